"""The network in time: dx/dt = −x + A ⋆ σ(x) + B ⋆ u + z."""

import ctypes
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np
from numpy.typing import ArrayLike

from ._callbacks import deferred_exceptions
from ._kernels import activate, biased_correlation
from ._library import Frame, Outcome, Progress, Settings, choice, lib, whole
from ._planes import (
    Array,
    BoundaryLike,
    boundary_of,
    check_out,
    compute,
    deliver,
    grid,
    plane,
    real_array,
    taps,
)

_METHODS = ("euler", "rk4", "discrete", "discrete-sign")
_UNTIL_SETTLED = -1.0


@dataclass(frozen=True)
class Simulation:
    state: Array
    output: Array
    time: float
    settled: bool
    steps: int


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
        return biased_correlation(inputs, taps("B", B, inputs), bias, boundary, out)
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
    state = grid("x", x)
    force, feedback, edge = grid("drive", drive, state), taps("A", A, state), boundary_of(boundary)
    return compute(
        lambda dxdt: lib.cenn_derivative(plane(feedback), edge, plane(state), plane(force), dxdt),
        [state, force, feedback],
        out,
    )


def _copy_of(shown: Any, like: Array) -> Array:
    state = np.empty_like(like)
    ctypes.memmove(state.ctypes.data, shown.contents.data, state.nbytes)
    return state


def simulate(
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    z: ArrayLike,
    *,
    state: ArrayLike = 0.0,
    boundary: BoundaryLike = 0.0,
    method: str = "euler",
    step: float = 0.25,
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
    receives the final state. Raises DivergedError if the step is too large.
    """
    inputs = grid("u", u)
    feedback, control = taps("A", A, inputs), taps("B", B, inputs)
    bias, bias_map = _number_or_map("z", z, inputs)
    level, start = _number_or_map("state", state, inputs)
    x = np.full(inputs.shape, level, inputs.dtype) if start is None else start.copy()
    mask = None if frozen is None else grid("frozen", frozen, inputs)
    if out is not None:
        check_out(out, inputs)
    if not (step > 0 and (time is None or time >= 0) and (max_time is None or max_time > 0)):
        raise ValueError("step and max_time must be positive, and time 0 or more")

    kind, outcome = choice("method", method, _METHODS), Outcome()
    settings = Settings(
        ctypes.sizeof(Settings),
        plane(feedback),
        plane(control),
        bias,
        plane(bias_map),
        plane(mask),
        boundary_of(boundary),
        kind,
        step,
        _UNTIL_SETTLED if time is None else time,
        max_time or 0,
        tolerance,
        whole("threads", threads, high=1024),
        frame_steps=whole("frame_steps", frame_steps, low=1),
    )
    with deferred_exceptions() as guarded:
        settings.progress = Progress(guarded(lambda *_: None))  # lets signal handlers run
        if on_frame is not None:
            show = on_frame
            settings.frame = Frame(guarded(lambda _, shown, t: show(_copy_of(shown, x), t)))
        lib.cenn_simulate(settings, plane(inputs), plane(x), outcome)
    output = activate(x, activation="sign" if _METHODS[kind] == "discrete-sign" else "pwl")
    return Simulation(deliver(x, out), output, outcome.time, bool(outcome.settled), outcome.steps)
