"""Learning a template: the gradients of a run, and the search from example pictures."""

from dataclasses import dataclass
from typing import Any, Iterable, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import choice, whole
from ._batches import Threads, map_images, thread_count
from ._images import cells_of
from ._planes import Array, BoundaryLike, grid, real_array, square_taps
from ._templates import Template
from ._terms import packed_plane

# These are in the order of the C enumerations.
_SYMMETRIES = ("any", "isotropic", "left-right", "up-down", "point", "none")
DIFFERENTIABLE_OUTPUTS = ("clamp", "full-range")
_ANY_START, _NUMBER, _INPUT = range(3)


@dataclass(frozen=True)
class RunGradients:
    """The loss's gradient with respect to each argument of `simulate`."""

    A: Array
    B: Array
    z: float | Array
    u: Array
    state: Array


@dataclass(frozen=True)
class Learned:
    """A template, and how it does on the examples when it is run until it settles."""

    template: Template
    symmetry: str
    exact: bool
    error: float  # the fraction of cells that are wrong
    rms: float  # the root mean square of output − target
    margin: float  # the relative error that every weight of an uncoupled template may have
    noise: float  # the relative size of the random noise in the weights that it survived
    cut_short: bool  # whether the time budget ran out


def _spread(name: str, value: ArrayLike, like: Array) -> Array:
    array = real_array(name, value, like.dtype)
    if array.shape == like.shape:
        return array
    if array.shape not in ((), like.shape[-2:]):
        raise ValueError(f"{name} has shape {array.shape}, not {like.shape}")
    return np.full(like.shape, array)


def simulate_backward(
    grad: ArrayLike,
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    z: ArrayLike,
    *,
    state: ArrayLike = 0.0,
    boundary: BoundaryLike = 0.0,
    step: float = 0.25,
    time: float,
    threads: Threads = 1,
    output: str = "clamp",
) -> RunGradients:
    """The gradients of `simulate`'s Euler run, given grad = ∂loss/∂x at `time`.

    In the result, `.z` has the shape of `z`, and `.u` and `.state` have that of `grad`. With a
    batch (N, H, W), the images are divided among `threads`, and the gradients of A, B and a shared
    z are summed. Memory grows with the square root of the number of steps.

    `output` is "clamp" or "full-range". σ' is taken as 0 at ±1, so no gradient passes through the
    output of a cell that starts there. None passes through a full-range cell that a step left at
    ±1.
    """
    last, inputs = real_array("grad", grad), real_array("u", u)
    if last.ndim not in (2, 3) or last.size == 0 or inputs.shape != last.shape:
        raise ValueError(
            f"grad and u must be grids or batches of one shape, not {last.shape} and {inputs.shape}"
        )
    if not (step > 0 and time >= 0):
        raise ValueError("step must be positive, and time 0 or more")
    a, b = square_taps("A", A, last), square_taps("B", B, last)
    starts, biases = _spread("state", state, last), real_array("z", z)
    workers = thread_count(threads)
    bias, maps = (0.0, _spread("z", biases, last)) if biases.ndim else (float(biases), None)
    settings = bias, a, b, boundary, choice("output", output, DIFFERENTIABLE_OUTPUTS), step, time
    if last.ndim == 2:
        return RunGradients(*_native.simulate_backward(last, inputs, starts, maps, *settings))

    def run(n: int) -> tuple[Any, ...]:
        own_map = None if maps is None else maps[n]
        return _native.simulate_backward(last[n], inputs[n], starts[n], own_map, *settings)

    results = map_images(run, len(last), workers)
    of_a, of_b, of_z, of_u, of_state = (np.array(part) for part in zip(*results))
    if biases.ndim < 3:
        of_z = of_z.sum(0) if biases.ndim else sum(of_z.tolist())
    return RunGradients(of_a.sum(0), of_b.sum(0), of_z, of_u, of_state)


def _pictures(name: str, values: Iterable[Any]) -> list[Array]:
    items = list(values)
    if items and np.ndim(items[0]) == 1:  # one grid, which has been taken apart into rows
        items = [values]
    return [grid(f"{name}[{n}]", cells_of(v)).astype(np.float32) for n, v in enumerate(items)]


def _examples(inputs: Iterable[Any], targets: Iterable[Any]) -> list[Array]:
    """Checks the pairs, and returns all the inputs followed by all the targets."""
    before, after = _pictures("inputs", inputs), _pictures("targets", targets)
    if len(before) != len(after) or not before:
        raise ValueError(f"there are {len(before)} inputs and {len(after)} targets")
    for n, (u, y) in enumerate(zip(before, after)):
        if u.shape != y.shape:
            raise ValueError(f"inputs[{n}] has shape {u.shape}, but its target has {y.shape}")
        if np.abs(y).max() > 1:
            raise ValueError(f"targets[{n}] must lie within -1 and 1")
    if all((y == after[0].flat[0]).all() for y in after):
        raise ValueError("the targets are blank, so there is nothing to learn")
    return before + after


def learn(
    inputs: Iterable[Any],
    targets: Iterable[Any],
    *,
    radius: int | None = 1,
    symmetry: str | None = None,
    state: float | Literal["input"] | None = None,
    boundary: float | str | None = -1.0,
    seed: int = 1,
    rounds: int = 6,
    budget: float = 60.0,
    threads: Threads = 1,
) -> Learned:
    """Finds a template that turns each input into its target, as `cenn learn` does.

    `inputs` and `targets` are batches or lists of grids, from white at −1 to black at +1. Bool,
    uint8 and uint16 pictures are converted as in `run`.

    `radius` is 1 for 3×3, up to 3. `symmetry` is "isotropic", "left-right", "up-down", "point" or
    "none". If either of these, `state` or `boundary` is None, the search chooses it. If no template
    is exact after `rounds` rounds of gradient descent, or after `budget` seconds, the result holds
    the best one found.
    """
    pictures = _examples(inputs, targets)
    if isinstance(state, str):
        choice("a named state", state, ("input",))
    if not budget > 0:
        raise ValueError(f"budget must be above 0, not {budget}")
    a, b, z, (start, level), (kind, value), tied, verdict = _native.learn(
        tuple(packed_plane(picture, picture) for picture in pictures),
        0 if radius is None else whole("radius", radius, 1, 3),
        0 if symmetry is None else choice("symmetry", symmetry, _SYMMETRIES),
        _ANY_START if state is None else _INPUT if isinstance(state, str) else _NUMBER,
        0.0 if state is None or isinstance(state, str) else state,
        boundary,
        whole("rounds", rounds),
        budget,
        whole("seed", seed, high=2**64 - 1),
        thread_count(threads),
    )
    outside = ("zero-flux", "periodic")[kind - 1] if kind else value
    first: float | Literal["input"] = "input" if start == _INPUT else level
    template = Template.linear(a, b, z, state=first, boundary=outside)
    return Learned(template, _SYMMETRIES[tied], *verdict)
