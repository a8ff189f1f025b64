"""Templates run on images."""

import warnings
from typing import Any, Sequence

from numpy.typing import ArrayLike

from ._arguments import PathLike
from ._dynamics import Simulation, simulate
from ._images import cells_of
from ._planes import BoundaryLike, grid
from ._templates import Template, _as_template
from ._terms import has_entries


def run(
    template: Template | PathLike,
    u: ArrayLike,
    *,
    state: ArrayLike | Sequence[ArrayLike] | None = None,
    boundary: BoundaryLike | None = None,
    method: str | None = None,
    step: float | None = None,
    time: float | None = None,
    **options: Any,
) -> Simulation:
    """Runs a template, or the one of that name or path, on an image. None is the template's own.

    Black is +1 and white is −1. A bool, uint8 or uint16 image, as `u` or `state`, is converted as
    `read_image` would convert its file: 0 is black, and True, 255 or 65535 is white. For a mask
    that is True on its objects, pass `~mask`. `state` may also be "input", or a list by layers.

    The result, the step and the other options, such as `threads` and `out`, are `simulate`'s.
    """
    network, inputs = _as_template(template), grid("u", cells_of(u))
    if inputs.min() >= 0 and inputs.max() > 2:
        warnings.warn(
            f"u runs from {inputs.min():g} to {inputs.max():g}, but black is +1 and white is -1; "
            "levels are converted only from bool, uint8 and uint16",
            stacklevel=2,
        )
    fields, name = network._fields, network.name or "the template"
    for need, option in ("needs_bias_map", "bias_map"), ("needs_mask", "frozen"):
        if fields[need] and options.get(option) is None:
            raise ValueError(f"{name} needs another image; give {option}=")

    def start_of(start: Any) -> Any:
        if start is None:
            raise ValueError(f"{name} starts from a second image; give state=")
        return inputs if isinstance(start, str) and start == "input" else cells_of(start)

    start: Any = network.state if state is None else state
    return simulate(
        inputs,
        network.A,
        network.B,
        network.z,
        state=list(map(start_of, start)) if has_entries(start) else start_of(start),
        boundary=network.boundary if boundary is None else boundary,
        method=fields["method"] if method is None else method,
        step=fields["step"] if step is None else step,
        time=network.time if time is None else time,
        terms=fields["terms"],
        **{"tau": network.tau, "output": fields["output"], **options},
    )
