"""Templates as values, with all that it takes to run them."""

import itertools
import json
import textwrap
import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import PathLike, file_name
from ._dynamics import Simulation, simulate
from ._images import cells_of
from ._planes import Array, BoundaryLike, grid, taps

State = float | Literal["input"] | None

# As the command's JSON has them, in C's order.
_STARTS: dict[str, State] = {"image": "input", "second image": None}
_LARGEST = float(np.finfo(np.float32).max)


class Template:
    """A network with its initial state, boundary and time. It never changes.

    Get one from `cenn.template` or `Template.linear`. It prints as the file that `save` writes.
    """

    _fields: dict[str, Any]  # those of `cenn templates NAME --json`

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("make a Template with cenn.template or cenn.Template.linear")

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> "Template":
        made = cls.__new__(cls)
        made._fields = fields
        return made

    @classmethod
    def linear(
        cls,
        A: ArrayLike,
        B: ArrayLike,
        z: float = 0.0,
        *,
        state: State = 0.0,
        boundary: BoundaryLike = 0.0,
        time: float | None = None,
    ) -> "Template":
        """One layer: dx/dt = −x + A ⋆ σ(x) + B ⋆ u + z. The smaller of A and B is padded."""
        pair = [taps(name, values, np.empty(0)) for name, values in (("A", A), ("B", B))]
        a, b = (np.pad(m, (max(map(len, pair)) - len(m)) // 2).tolist() for m in pair)
        start = {ours: theirs for theirs, ours in _STARTS.items()}.get(state)
        fields: dict[str, Any] = {
            "name": None,
            "result": "",
            "A": a,
            "B": b,
            "z": float(z),
            "state": start or float(state or 0),
            "boundary": boundary.lower() if isinstance(boundary, str) else float(boundary),
            "time": None if time is None else float(time),
        }
        for name, value in fields.items():
            if isinstance(value, (float, list)) and not np.abs(value).max() <= _LARGEST:
                raise ValueError(f"{name} must be finite in float32")
        if time is not None and time <= 0:
            raise ValueError(f"time must be above 0 or None, not {time}")
        made = cls._of(fields)
        str(made)  # the writer checks the size and the boundary
        return made

    @property
    def name(self) -> str | None:
        """That of a built-in template, or the path of its file."""
        return None if self._fields["name"] is None else str(self._fields["name"])

    @property
    def A(self) -> Array:
        """A copy of the linear feedback, on the outputs."""
        return np.array(self._fields["A"])

    @property
    def B(self) -> Array:
        """A copy of the linear control, on the input."""
        return np.array(self._fields["B"])

    @property
    def z(self) -> float:
        return float(self._fields["z"])

    @property
    def state(self) -> State:
        """Where a run starts: a number, "input" for the image, or None if it must be given."""
        state: State = _STARTS.get(self._fields["state"], self._fields["state"])
        return state

    @property
    def boundary(self) -> BoundaryLike:
        boundary: BoundaryLike = self._fields["boundary"]
        return boundary

    @property
    def time(self) -> float | None:
        """When a run ends; None is once it has settled."""
        time: float | None = self._fields["time"]
        return time

    def save(self, path: PathLike) -> None:
        """Writes a file that `cenn run` and `cenn.template` read back exactly."""
        _native.write_file(file_name(path), str(self))

    def _values(self) -> tuple[Any, ...]:
        return self.A.tobytes(), self.B.tobytes(), self.z, self.state, self.boundary, self.time

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __str__(self) -> str:
        state = self._fields["state"]
        start, level = (1 + list(_STARTS).index(state), 0) if state in _STARTS else (0, state)
        return _native.format_template(
            self._fields["result"],
            len(self.A),
            self.A,
            self.B,
            self.z,
            start,
            level,
            self.boundary,
            self.time or 0,
        )

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<cenn.Template{name}\n{textwrap.indent(str(self), '  ')}>"


def templates() -> list[str]:
    """The names of the built-in templates."""
    names = map(_native.template_name, itertools.count())
    return [str(name) for name in itertools.takewhile(bool, names)]


def template(name_or_path: PathLike) -> Template:
    """A built-in template, or one from any file that `cenn run` reads."""
    return Template._of(json.loads(_native.read_template(file_name(name_or_path))))


def _as_template(given: Template | PathLike) -> Template:
    return given if isinstance(given, Template) else template(given)


def run(
    template: Template | PathLike,
    u: ArrayLike,
    *,
    state: ArrayLike | None = None,
    boundary: BoundaryLike | None = None,
    method: str | None = None,
    step: float | None = None,
    time: float | None = None,
    **options: Any,
) -> Simulation:
    """Runs a template, or the one of that name or path, on an image. None is the template's own.

    Black is +1 and white is −1. A bool, uint8 or uint16 image, as `u` or `state`, is converted as
    `read_image` would convert its file: 0 is black, and True, 255 or 65535 is white. For a mask
    that is True on its objects, pass `~mask`. `state` may also be "input".

    The result, the step and the other options, such as `threads` and `out`, are `simulate`'s.
    """
    network, inputs = _as_template(template), grid("u", cells_of(u))
    if inputs.min() >= 0 and inputs.max() > 2:
        warnings.warn(
            f"u runs from {inputs.min():g} to {inputs.max():g}, but black is +1 and white is -1; "
            "levels are converted only from bool, uint8 and uint16",
            stacklevel=2,
        )
    start = network.state if state is None else state
    if start is None:
        raise ValueError(
            f"{network.name or 'the template'} starts from a second image; give state="
        )
    return simulate(
        inputs,
        network.A,
        network.B,
        network.z,
        state=inputs if isinstance(start, str) and start == "input" else cells_of(start),
        boundary=network.boundary if boundary is None else boundary,
        method="euler" if method is None else method,
        step=step,
        time=network.time if time is None else time,
        **options,
    )
