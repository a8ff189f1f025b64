"""Loops over padded arrays, with fastmath and a constant K."""

from functools import cache
from typing import Any

import numba
import numpy as np
from tasks import STEP, Forms, Task, alone

compiled = numba.njit(fastmath=True, error_model="numpy")


@cache
def adder(k: int) -> Any:
    """Adds a row of a correlation to `sums`. Slices keep each index visibly above 0."""

    def add(taps: Any, padded: Any, i: int, sums: Any) -> None:
        for row in range(k):
            cells, weights = padded[i + row], taps[row]
            for j in range(len(sums)):
                total = sums[j]
                for column in range(k):
                    total += weights[column] * cells[j + column]
                sums[j] = total

    return compiled(add)


@cache
def correlator(k: int) -> Any:
    add = adder(k)

    def sum_of(taps: Any, grids: Any, out: Any) -> Any:
        for i in range(len(out)):
            out[i] = 0
            for n in range(len(taps)):
                add(taps[n], grids[n], i, out[i])
        return out

    return compiled(sum_of)


def correlations(t: Task, taps: list[Any], grids: list[Any]) -> Forms:
    arrays = np.stack(taps), np.stack([np.pad(grid, t.k // 2) for grid in grids]), t.grad.copy()
    run = correlator(t.k)
    yield lambda: run(*arrays), alone


def correlate(t: Task) -> Forms:
    return correlations(t, [t.A], [t.y])


def layer_forward(t: Task) -> Forms:
    return correlations(t, [t.A, t.B], [t.y, t.u])


def euler(first: Any, drive: Any, A: Any, steps: int) -> Any:
    """One pass a step, which also leaves the outputs for the next."""
    side, one, step = len(first), np.float32(1), np.float32(STEP)
    x = first.copy()
    y, after = np.zeros((side + 2, side + 2), x.dtype), np.zeros((side + 2, side + 2), x.dtype)
    y[1:-1, 1:-1] = np.minimum(np.maximum(x, -one), one)
    nw, n, ne, w, c, e, sw, s, se = A.ravel()
    for _ in range(steps):
        for i in range(side):
            above, level, below, own, driven, out = (
                y[i],
                y[i + 1],
                y[i + 2],
                x[i],
                drive[i],
                after[i + 1],
            )
            for j in range(side):
                total = driven[j] + nw * above[j] + n * above[j + 1] + ne * above[j + 2]
                total += w * level[j] + c * level[j + 1] + e * level[j + 2]
                total += sw * below[j] + s * below[j + 1] + se * below[j + 2]
                moved = own[j] + step * (total - own[j])
                own[j], out[j + 1] = moved, min(max(moved, -one), one)
        y, after = after, y
    return x


compiled_euler = compiled(euler)


def simulate(t: Task) -> Forms:
    yield lambda: compiled_euler(t.y, t.drive, t.restless, t.steps), alone
