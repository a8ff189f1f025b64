"""Templates run on images."""

from typing import Any, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import PathLike, warn
from ._dynamics import Simulation, describe, duration, simulate
from ._images import cells_of
from ._planes import Array, BoundaryLike, float_type, grid
from ._templates import Template, _as_template
from ._terms import has_entries


def input_of(u: ArrayLike, like: Array | None = None) -> Array:
    """Converts an image to a grid, with a warning if its floats look like grey levels."""
    inputs = grid("u", cells_of(u), like)
    if inputs.max() > 2 and inputs.min() >= 0:
        warn(
            f"u runs from {inputs.min():g} to {inputs.max():g}, but black is +1 and white is -1; "
            "levels are converted only from bool, uint8 and uint16"
        )
    return inputs


def start_of(network: Template, state: Any, inputs: Array) -> Any:
    """Converts an initial state for `simulate`. None means the template's own."""

    def cells(start: Any) -> Any:
        if start is None:
            name = network.name or "the template"
            raise ValueError(f"{name} starts from a second image; give state=")
        return inputs if isinstance(start, str) and start == "input" else cells_of(start)

    start = network.state if state is None else state
    return list(map(cells, start)) if has_entries(start) else cells(start)


def settings_of(network: Template, options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `simulate` that a template gives. An option that is not None overrides."""
    fields, name = network._fields, network.name or "the template"
    for option in network._needs():
        if options.get(option) is None:
            raise ValueError(f"{name} needs another image; give {option}=")
    fixed = dict(A=network.A, B=network.B, z=network.z, terms=fields["terms"])
    for key in fixed.keys() & options.keys():
        raise TypeError(f"{key} comes from the template, and cannot be given")
    own = {key: fields[key] for key in ("method", "step", "output")}
    own |= dict(boundary=network.boundary, tau=network.tau)
    return fixed | own | {key: value for key, value in options.items() if value is not None}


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
    """Runs a template on an image, and returns a Simulation.

    `template` is a Template, a built-in name or a path. Where `state`, `boundary`, `method`, `step`
    or `time` is None, the template's own setting is used. `state` may also be "input", or a list
    with an entry for each layer. The other options, such as `threads` and `out`, are those of
    `simulate`.

    Black is +1 and white is −1. A bool, uint8 or uint16 image, as `u` or `state`, is converted as
    `read_image` would convert its file: 0 is black, and True, 255 or 65535 is white. For a mask
    that is True on its objects, pass `~mask`.
    """
    network, inputs = _as_template(template), input_of(u)
    settings = settings_of(network, options | dict(boundary=boundary, method=method, step=step))
    start = start_of(network, state, inputs)
    return simulate(inputs, state=start, time=network.time if time is None else time, **settings)


def reach(
    template: Template | PathLike,
    *,
    method: str | None = None,
    step: float | None = None,
    time: float | None = None,
    dtype: DTypeLike = np.float32,
) -> tuple[int, int]:
    """How many rows and columns away a pixel can affect the result of `run` with these arguments.

    A tile with a margin this wide gets exactly the result that it would have in the whole image.
    Give the image's `dtype`, since the default step is computed from weights of that type.
    """
    network = _as_template(template)
    own = dict(method=method, step=step, bias_map=0, frozen=0)  # these maps reach no neighbour
    settings = settings_of(network, own)
    del settings["bias_map"], settings["frozen"]
    time = network.time if time is None else time
    if time is None or settings["method"].lower() == "rk45":
        raise ValueError("a run without a time, or with rk45, depends on all cells")
    # A template with maps fits only a grid of their size.
    shapes = [np.shape(term.weights)[:-2] for term in network.terms]
    shapes += map(np.shape, network._each("tau"))
    like = np.zeros(max((1, 1), *shapes), float_type(dtype))
    return _native.reach(describe(like, state=0.0, threads=1, **settings)[0], duration(time))
