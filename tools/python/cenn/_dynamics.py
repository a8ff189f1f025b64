"""The network in time: dx/dt = −x + A ⋆ σ(x) + B ⋆ u + z."""

import warnings
from dataclasses import dataclass
from typing import Callable

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import choice, whole
from ._images import holds_levels
from ._kernels import activate
from ._planes import Array, BoundaryLike, check_out, deliver, grid, real_array

_METHODS = ("euler", "rk4", "discrete", "discrete-sign")
_UNTIL_SETTLED = -1.0


@dataclass(frozen=True)
class Simulation:
    state: Array
    output: Array
    time: float
    settled: bool
    steps: int
    step = 0.25  # the one taken. Not a field, so that astuple() keeps its five values.


def _number_or_map(name: str, value: ArrayLike, like: Array) -> tuple[float, Array | None]:
    array = real_array(name, value)
    return (float(array), None) if array.ndim == 0 else (0.0, grid(name, array, like))


def drive(
    u: ArrayLike,
    B: ArrayLike,
    z: ArrayLike,
    *,
    boundary: BoundaryLike = 0.0,
    out: Array | None = None,
) -> Array:
    """B ⋆ u + z, for `derivative`. `z` is a number or a map."""
    inputs = grid("u", u)
    bias, bias_map = _number_or_map("z", z, inputs)
    if bias_map is None:
        return _native.drive("u", inputs, "B", B, bias, boundary, out)
    if out is not None:
        check_out(out, inputs)
    return deliver(drive(inputs, B, 0, boundary=boundary) + bias_map, out)


def derivative(
    x: ArrayLike,
    drive: ArrayLike,
    A: ArrayLike,
    *,
    boundary: BoundaryLike = 0.0,
    out: Array | None = None,
) -> Array:
    """dx/dt = −x + A ⋆ clamp(x, −1, 1) + drive."""
    return _native.derivative(x, drive, A, boundary, out)


def simulate(
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    z: ArrayLike,
    *,
    state: ArrayLike = 0.0,
    boundary: BoundaryLike = 0.0,
    method: str = "euler",
    step: float | None = None,
    time: float | None = None,
    threads: int = 1,
    frozen: ArrayLike | None = None,
    tolerance: float = 1e-4,
    max_time: float | None = None,
    on_frame: Callable[[Array, float], object] | None = None,
    frame_steps: int = 1,
    out: Array | None = None,
) -> Simulation:
    """Runs to `time`, or until every |dx/dt| is below `tolerance`.

    `z` and `state` are numbers or maps, and cells keep their state where `frozen` is true. `method`
    is "euler", "rk4", "discrete" or "discrete-sign". A run that has not settled by `max_time`
    (1000 + 2 × cells) ends with `settled` false. `on_frame(state, time)` gets the first state, that
    after every `frame_steps` steps, and the last. `threads=0` uses all that are allowed. `out`
    receives the final state.

    Without a `step` it takes 0.25, or less where A needs that, and the result's `step` says which.
    It warns of a step that may be unstable, and raises DivergedError if the state overflows. It
    warns once a run without a `time` looks periodic, and ends it unless there is a `max_time`.

    Black is +1 and white is −1. Bool and unsigned images are taken as they are, with a warning;
    `run` converts them.
    """
    u, state = np.asarray(u), np.asarray(state)
    for name, image in ("u", u), ("state", state):
        if holds_levels(image):
            warnings.warn(
                f"{name} holds {image.dtype} levels, which simulate takes as they are, where black "
                "is +1 and white is -1; cenn.run converts such images",
                stacklevel=2,
            )
    inputs = grid("u", u)
    bias, bias_map = _number_or_map("z", z, inputs)
    level, start = _number_or_map("state", state, inputs)
    x = np.full(inputs.shape, level, inputs.dtype) if start is None else start.copy()
    if out is not None:
        check_out(out, inputs)
    if not (all(t is None or t > 0 for t in (step, max_time)) and (time is None or time >= 0)):
        raise ValueError("step and max_time must be positive, and time 0 or more")

    kind = choice("method", method, _METHODS)
    reached, settled, steps, taken = _native.simulate(
        (inputs, x, A, B, bias_map, frozen),
        bias,
        boundary,
        kind,
        step or 0,
        _UNTIL_SETTLED if time is None else time,
        max_time or 0,
        tolerance,
        whole("threads", threads, high=1024),
        on_frame,
        whole("frame_steps", frame_steps, low=1),
    )
    output = activate(x, activation="sign" if _METHODS[kind] == "discrete-sign" else "pwl")
    result = Simulation(deliver(x, out), output, reached, settled, steps)
    vars(result)["step"] = taken
    return result
