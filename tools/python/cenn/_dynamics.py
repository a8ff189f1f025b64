"""The network in time: dx/dt = −x + A ⋆ σ(x) + B ⋆ u + z, and any more terms and layers."""

import warnings
from dataclasses import dataclass
from typing import Any, Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import choice, whole
from ._batches import Threads, handle_of, simulate_each, thread_count
from ._images import holds_levels
from ._kernels import activate, correlate
from ._planes import Array, BoundaryLike, batch, check_out, deliver, grid, real_array
from ._terms import (
    Term,
    apply_term,
    by_layer,
    has_entries,
    needs_terms,
    split,
    system_of,
)

METHODS = ("euler", "rk4", "discrete", "discrete-sign", "rk45")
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
    threads: Threads = 1,
) -> Array:
    """B ⋆ u + z, for `derivative`. `z` is a number or a map."""
    inputs = batch("u", u)
    shared = inputs.ndim == 3 and np.ndim(z) == 2
    bias, bias_map = _number_or_map("z", z, inputs[0] if shared else inputs)
    if bias_map is None and not needs_terms(B, boundary):
        return _native.drive("u", inputs, "B", B, bias, boundary, out, handle_of(threads))
    if out is not None:
        check_out(out, inputs)
    sums = correlate(inputs, B, boundary=boundary, threads=threads)
    return deliver(sums + (bias if bias_map is None else bias_map), out)


def derivative(
    x: ArrayLike,
    drive: ArrayLike,
    A: ArrayLike,
    *,
    boundary: BoundaryLike = 0.0,
    out: Array | None = None,
    threads: Threads = 1,
) -> Array:
    """dx/dt = −x + A ⋆ clamp(x, −1, 1) + drive. A and the boundary are as in `correlate`."""
    try:
        return _native.derivative(x, drive, A, boundary, out, handle_of(threads))
    except (TypeError, ValueError):  # asking first would slow down the usual call
        if np.ndim(A) != 4:
            raise
    return apply_term(Term(A), x, drive, boundary, out)


def _first_state(state: Any, like: Array) -> Array:
    array = np.asarray(state)
    _warn_of_levels("state", array, 4)
    level, start = _number_or_map("state", array, like)
    return np.full(like.shape, level, like.dtype) if start is None else start.copy()


def _warn_of_levels(name: str, image: Any, depth: int) -> None:
    if holds_levels(image):
        warnings.warn(
            f"{name} holds {image.dtype} levels, which simulate takes as they are, where black "
            "is +1 and white is -1; cenn.run converts such images",
            stacklevel=depth,
        )


def simulate(
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    z: ArrayLike,
    *,
    state: ArrayLike | Sequence[ArrayLike] = 0.0,
    boundary: BoundaryLike = 0.0,
    method: str = "euler",
    step: float | None = None,
    time: float | None = None,
    threads: Threads = 1,
    frozen: ArrayLike | None = None,
    tolerance: float = 1e-4,
    max_time: float | None = None,
    on_frame: Callable[[Array, float], object] | None = None,
    frame_steps: int = 1,
    terms: Sequence[Term] = (),
    tau: float | Sequence[float] = 1.0,
    output: str = "clamp",
    bias_map: ArrayLike | None = None,
    out: Array | None = None,
) -> Simulation:
    """Runs to `time`, or until every |dx/dt| is below `tolerance`.

    `z` and `state` are numbers or maps, and cells keep their state where `frozen` is true. `method`
    is "euler", "rk4", "discrete" or "discrete-sign". A run that has not settled by `max_time`
    (1000 + 2 × cells) ends with `settled` false. `on_frame(state, time)` gets the first state, that
    after every `frame_steps` steps, and the last. `threads=0` uses all that are allowed. `out`
    receives the final state.

    `terms` add to A and B, which are the first layer's, as `bias_map` is. `z`, `tau` and `state`
    may have an entry for each layer, and several layers give results with a layer axis before the
    rows. `output` is "clamp", "full-range", "sign" or "tanh".

    With a batch (N, H, W) for u, a map or state that is an array of three axes or more has an entry
    for each image. Each runs for as long as it needs, so `time`, `settled` and `steps` are arrays.

    Without a `step` it takes 0.25, or less where A needs that, and the result's `step` says which.
    It warns of a step that may be unstable, and raises DivergedError if the state overflows. It
    warns once a run without a `time` looks periodic, and ends it unless there is a `max_time`.

    Black is +1 and white is −1. Bool and unsigned images are taken as they are, with a warning;
    `run` converts them.
    """
    u = np.asarray(u)
    if u.ndim == 3:
        return simulate_each(simulate, dict(locals()))
    _warn_of_levels("u", u, 3)
    inputs = grid("u", u)
    if not (isinstance(z, (int, float)) or has_entries(z)):
        z, own_map = _number_or_map("z", z, inputs)
        if own_map is not None:
            bias_map = own_map if bias_map is None else own_map + grid("bias_map", bias_map, inputs)
    if needs_terms(A):
        terms, A = [Term(A), *terms], [[0]]
    if needs_terms(B):
        terms, B = [Term(B, "u"), *terms], [[0]]
    ends, sides = split(boundary)
    usual = not terms and sides is None and output == "clamp" and not has_entries(state)
    if usual and isinstance(z, (int, float)) and isinstance(tau, float) and tau == 1:
        bias, system, x = z, None, _first_state(state, inputs)
    else:
        biases, taus, starts = by_layer(terms, z=z, tau=tau, state=state)
        bias, system = 0, system_of(terms, biases, taus, output, sides, inputs)
        x = np.stack([_first_state(start, inputs) for start in starts])
        x = x if len(x) > 1 else x[0]
    if out is not None:
        check_out(out, x)
    if not (all(t is None or t > 0 for t in (step, max_time)) and (time is None or time >= 0)):
        raise ValueError("step and max_time must be positive, and time 0 or more")

    def show(frame: Array, now: float) -> None:
        if on_frame:
            on_frame(frame.reshape(x.shape), now)

    stack = x.reshape(-1, x.shape[-1])
    kind = choice("method", method, METHODS)
    reached, settled, steps, taken = _native.simulate(
        (inputs, stack, A, B, bias_map, frozen),
        bias,
        ends,
        kind,
        step or 0,
        _UNTIL_SETTLED if time is None else time,
        max_time or 0,
        tolerance,
        thread_count(threads),
        on_frame and show,
        whole("frame_steps", frame_steps, low=1),
        system,
    )
    cell = "sign" if METHODS[kind] == "discrete-sign" else output.lower()
    y = activate(stack, activation=cell if cell in ("sign", "tanh") else "pwl").reshape(x.shape)
    result = Simulation(deliver(x, out), y, reached, settled, steps)
    vars(result)["step"] = taken
    return result
