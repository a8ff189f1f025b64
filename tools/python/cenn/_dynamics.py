"""The network in time: dx/dt = −x + A ⋆ σ(x) + B ⋆ u + z, and any more terms and layers."""

from dataclasses import dataclass
from typing import Any, Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import choice, warn, whole
from ._batches import Threads, handle_of, thread_count
from ._images import holds_levels
from ._kernels import activate, correlate
from ._planes import Array, BoundaryLike, batch, check_out, deliver, grid, plain_array, real_array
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
_ACTIVATIONS = {"clamp": "pwl", "full-range": "pwl", "sign": "sign", "tanh": "tanh"}


@dataclass(frozen=True)
class Simulation:
    """The result of a run: the final state x, its output σ(x), and how far the run went."""

    state: Array
    output: Array
    time: float
    settled: bool
    steps: int
    step = 0.25  # the step size used. It is no field, so that astuple() keeps five values.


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
    """B ⋆ u + z, the constant part of `derivative`. `z` is a number, or a grid of them."""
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


def first_state(state: Any, layers: int, like: Array) -> Array:
    """The initial state, with a layer axis if there are several. One value serves all layers."""
    starts = list(state) if has_entries(state) else [state] * layers
    if len(starts) != layers:
        raise ValueError(f"state has {len(starts)} entries, for {layers} layers")
    x = np.empty((layers, *like.shape), like.dtype)
    for layer, start in zip(x, map(plain_array, starts)):
        _warn_of_levels("state", start)
        level, cells = _number_or_map("state", start, like)
        layer[...] = level if cells is None else cells
    return x if layers > 1 else x.reshape(like.shape)


def _warn_of_levels(name: str, image: Any) -> None:
    if holds_levels(image):
        warn(
            f"{name} holds {image.dtype} levels, which simulate takes as they are, where black "
            "is +1 and white is -1; cenn.run converts such images"
        )


def describe(
    like: Array,
    A: ArrayLike,
    B: ArrayLike,
    z: Any,
    *,
    state: Any,
    boundary: BoundaryLike,
    method: str,
    step: float | None,
    threads: Threads,
    terms: Sequence[Term],
    tau: Any,
    output: str,
    frozen: ArrayLike | None = None,
    bias_map: ArrayLike | None = None,
    max_time: float | None = None,
    tolerance: float = 1e-4,
    rtol: float = 1e-3,
    atol: float = 1e-6,
) -> tuple[tuple[object, ...], int]:
    """Packs `simulate`'s arguments for the extension. Also returns the number of layers."""
    if not (isinstance(z, (int, float)) or has_entries(z)):
        z, own_map = _number_or_map("z", z, like)
        if own_map is not None:
            bias_map = own_map if bias_map is None else own_map + grid("bias_map", bias_map, like)
    if needs_terms(A):
        terms, A = [Term(A), *terms], [[0]]
    if needs_terms(B):
        terms, B = [Term(B, "u"), *terms], [[0]]
    ends, sides = split(boundary)
    usual = not terms and sides is None and output == "clamp" and not has_entries(state)
    if usual and isinstance(z, (int, float)) and isinstance(tau, float) and tau == 1:
        bias, system, layers = z, None, 1
    else:
        biases, taus, _ = by_layer(terms, z=z, tau=tau, state=state)
        bias, system, layers = 0, system_of(terms, biases, taus, output, sides, like), len(biases)
    if not all(t is None or t > 0 for t in (step, max_time)):
        raise ValueError("step and max_time must be positive")
    if not (0 <= rtol <= 1 and 0 < atol < np.inf):
        raise ValueError(f"rtol must be from 0 to 1 and atol above 0, not {rtol} and {atol}")
    steps = choice("method", method, METHODS), step or 0, max_time or 0
    grids, tolerances = (like, A, B, bias_map, frozen), (tolerance, rtol, atol)
    return (grids, bias, ends, system, steps, tolerances, thread_count(threads)), layers


def duration(time: float | None) -> float:
    if time is not None and not time >= 0:
        raise ValueError(f"time must be 0 or more, not {time}")
    return _UNTIL_SETTLED if time is None else time


def _for_each_image(u: Array, **values: Any) -> dict[str, Any]:
    """Selects the values that have an entry for each image of the batch u."""
    own = {name: v for name, v in values.items() if u.ndim == 3 and getattr(v, "ndim", 0) >= 3}
    for name, value in own.items():
        if len(value) != len(u):
            raise ValueError(f"{name} has shape {value.shape}, not {u.shape}")
    return own


def _starts_of(u: Array, state: Any, terms: Sequence[Term], **values: Any) -> Any:
    """Lists each image's initial state, or a single state that all images share.

    With a batch, a list of states goes by layer if there are several layers, and otherwise by
    image.
    """
    if u.ndim != 3 or getattr(state, "ndim", 0) >= 3 or not has_entries(state) or len(state) == 1:
        return _for_each_image(u, state=state).get("state", [state])
    if len(by_layer(terms, **values)[0]) > 1:
        return [state]
    if len(state) != len(u):
        raise ValueError(f"state has {len(state)} entries, for {len(u)} images of one layer")
    return state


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
    tau: ArrayLike | Sequence[ArrayLike] = 1.0,
    output: str = "clamp",
    bias_map: ArrayLike | None = None,
    out: Array | None = None,
    rtol: float = 1e-3,
    atol: float = 1e-6,
) -> Simulation:
    """Integrates dx/dt = −x + A ⋆ σ(x) + B ⋆ u + z on the image u, and returns a Simulation.

    The run ends at `time`. Without a time it ends once it has settled: every |dx/dt| is below
    `tolerance`, and the state has little distance left to go. If that has not happened by
    `max_time` (default: 1000 + 2 × the number of cells), it ends with `settled` false. A run that
    looks periodic gets a warning, and ends there unless you give a `max_time`.

    The bias `z`, the time constant `tau` and the initial `state` are numbers or grids. Cells keep
    their state where `frozen` is true. `output` chooses σ: "clamp", "full-range", "sign" or "tanh".
    `out` receives the final state.

    `method` is "euler", "rk4", "discrete", "discrete-sign" or "rk45". The last adapts its step to
    keep each step's error within atol + rtol · |x|. The default `step` is 0.25, or less if A needs
    that, and the result's `step` reports it. There is a warning if the default cannot be shown to
    be safe, or if your step may be unstable. DivergedError is raised if the state overflows.

    `on_frame(state, time)` is called with the initial state, after every `frame_steps` steps, and
    with the final state. `threads=0` uses all available CPUs.

    `terms` adds nonlinear, delayed or cross-layer terms; see `Term`. A, B and `bias_map` belong to
    the first layer. With several layers, `z`, `tau` and `state` may have an entry for each, and the
    results have a layer axis before the rows.

    `u` may be a batch (N, H, W). A `z`, `bias_map`, `frozen` or `state` with three axes or more
    then has an entry for each image, and so does a list of states if there is one layer. Each image
    runs for as long as it needs, so the result's `time`, `settled` and `steps` are arrays.

    Black is +1 and white is −1. Bool and unsigned images are taken as they are, with a warning;
    `run` converts them.
    """
    u = plain_array(u)
    _warn_of_levels("u", u)
    inputs = batch("u", u) if u.ndim == 3 else grid("u", u)
    images = inputs if u.ndim == 3 else inputs[None]
    if on_frame and u.ndim == 3:
        raise ValueError("on_frame is for one grid, not for a batch")
    options: dict[str, Any] = dict(z=z, frozen=frozen, bias_map=bias_map)
    own_maps = _for_each_image(u, **options)
    starts = _starts_of(u, state, terms, z=own_maps["z"][0] if "z" in own_maps else z, tau=tau)
    options |= dict(state=starts[0], boundary=boundary, method=method, step=step, threads=threads)
    options |= dict(terms=terms, tau=tau, output=output, max_time=max_time)
    options |= dict(tolerance=tolerance, rtol=rtol, atol=atol)
    networks = [
        describe(images[0], A, B, **options | {name: own[n] for name, own in own_maps.items()})
        for n in range(len(images) if own_maps else 1)
    ]
    layers = networks[0][1]
    x = first_state(starts[0], layers, images[0])
    if u.ndim == 3:
        x = np.repeat(x[None], len(u), axis=0)
        for n in range(1, len(starts)):
            x[n] = first_state(starts[n], layers, images[0])
    if out is not None:
        check_out(out, x)

    def show(frame: Array, now: float) -> None:
        if on_frame:
            on_frame(frame.reshape(x.shape), now)

    # The images that share a network go to C together.
    stacks = x.reshape(len(images), -1, x.shape[-1])
    size, outcomes = len(images) // len(networks), []
    for n, (description, _) in enumerate(networks):
        part = slice(n * size, (n + 1) * size)
        found, taken = _native.simulate(
            description,
            images[part],
            stacks[part],
            duration(time),
            on_frame and show,
            whole("frame_steps", frame_steps, low=1),
            handle_of(threads) if size > 1 else None,
        )
        outcomes += found
    sigma = _ACTIVATIONS["sign" if method.lower() == "discrete-sign" else output.lower()]
    y = activate(x.reshape(-1, x.shape[-1]), activation=sigma).reshape(x.shape)
    summary: Any = map(np.array, zip(*outcomes)) if u.ndim == 3 else outcomes[0]
    result = Simulation(deliver(x, out), y, *summary)
    vars(result)["step"] = taken
    return result
