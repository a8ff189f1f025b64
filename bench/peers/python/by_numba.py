"""Loops over padded arrays, with fastmath and a constant K."""

from functools import cache
from typing import Any

import numba
import numpy as np
from tasks import MEDIAN_STEP, STEP, TURING_STEP, Forms, Task, alone

compiled = cache(numba.njit(fastmath=True, error_model="numpy"))
ONE, HALF = np.float32(1), np.float32(0.5)
TURING = np.array([[1, 0.25, -2], [-18, 4, 2]], np.float32)  # centre, edge, the other layer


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
    side, step = len(first), np.float32(STEP)
    x = first.copy()
    y, after = np.zeros((side + 2, side + 2), x.dtype), np.zeros((side + 2, side + 2), x.dtype)
    y[1:-1, 1:-1] = np.minimum(np.maximum(x, -ONE), ONE)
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
                own[j], out[j + 1] = moved, min(max(moved, -ONE), ONE)
        y, after = after, y
    return x


def simulate(t: Task) -> Forms:
    yield lambda: compiled(euler)(t.y, t.drive, t.restless, t.steps), alone


def median_steps(first: Any, u: Any, steps: int) -> Any:
    x, side, step = first.copy(), len(first), np.float32(MEDIAN_STEP)
    for _ in range(steps):
        for i in range(side):
            above, own, below, row = u[i], u[i + 1], u[i + 2], x[i]
            for j in range(side):
                here = row[j]
                total = max(-ONE, min(ONE, here))
                for near in (above[j], above[j + 1], above[j + 2], own[j]):
                    total += HALF if near > here else -HALF
                for near in (below[j], below[j + 1], below[j + 2], own[j + 2]):
                    total += HALF if near > here else -HALF
                row[j] = here + step * (total - here)
    return x


def median(t: Task) -> Forms:
    image = t.levels()[0]
    padded = np.pad(image, 1, "edge")
    yield lambda: compiled(median_steps)(image, padded, t.steps), alone


def turing_steps(first: Any, steps: int) -> Any:
    x, side, step = first.copy(), first.shape[1], np.float32(TURING_STEP)
    y = np.empty((2, side + 2, side + 2), x.dtype)
    for _ in range(steps):
        for m in range(2):
            for i in range(side + 2):
                source, row = x[m, (i - 1) % side], y[m, i]
                for j in range(side):
                    row[j + 1] = max(-ONE, min(ONE, source[j]))
                row[0], row[side + 1] = row[side], row[1]
        for m in range(2):
            centre, edge, link = TURING[m]
            for i in range(side):
                above, own, below, row = y[m, i], y[m, i + 1], y[m, i + 2], x[m, i]
                other = y[1 - m, i + 1]
                for j in range(side):
                    around = above[j + 1] + below[j + 1] + own[j] + own[j + 2]
                    total = centre * own[j + 1] + edge * around + link * other[j + 1]
                    row[j] += step * (total - row[j])
    return x


def turing(t: Task) -> Forms:
    first = t.levels()
    yield lambda: compiled(turing_steps)(first, t.steps), alone
