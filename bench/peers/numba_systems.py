"""Times the median and the Turing system under Numba and under cenn, in f32 on one core."""

import timeit
from typing import Any, Callable

import numba
import numpy as np

import cenn

SIDE, STEPS = 512, 256
ONE, HALF = np.float32(1), np.float32(0.5)
TURING = np.array([[1, 0.25, -2], [-18, 4, 2]], np.float32)  # centre, edge, the other layer


def median(u: Any, x: Any, step: Any) -> None:
    for _ in range(STEPS):
        for i in range(SIDE):
            above, own, below, row = u[i], u[i + 1], u[i + 2], x[i]
            for j in range(SIDE):
                here = row[j]
                total = max(-ONE, min(ONE, here))
                for near in (above[j], above[j + 1], above[j + 2], own[j]):
                    total += HALF if near > here else -HALF
                for near in (below[j], below[j + 1], below[j + 2], own[j + 2]):
                    total += HALF if near > here else -HALF
                row[j] = here + step * (total - here)


def turing(y: Any, x: Any, step: Any) -> None:
    for _ in range(STEPS):
        for m in range(2):
            for i in range(SIDE + 2):
                source, row = x[m, (i - 1) % SIDE], y[m, i]
                for j in range(SIDE):
                    row[j + 1] = max(-ONE, min(ONE, source[j]))
                row[0], row[SIDE + 1] = row[SIDE], row[1]
        for m in range(2):
            centre, edge, link = TURING[m]
            for i in range(SIDE):
                above, own, below, row = y[m, i], y[m, i + 1], y[m, i + 2], x[m, i]
                other = y[1 - m, i + 1]
                for j in range(SIDE):
                    around = above[j + 1] + below[j + 1] + own[j] + own[j + 2]
                    total = centre * own[j + 1] + edge * around + link * other[j + 1]
                    row[j] += step * (total - row[j])


def compare(name: str, loop: Callable[..., None], helper: Any, start: Any, step: float) -> None:
    compiled = numba.njit(fastmath=True)(loop)
    image = start.reshape(-1, SIDE, SIDE)[0]

    def by_numba() -> Any:
        x = start.copy()
        compiled(helper, x, np.float32(step))
        return x

    def by_cenn() -> Any:
        return cenn.run(name, image, state=start, step=step, time=STEPS * step).state

    if np.abs(by_numba() - by_cenn()).max() > 1e-2:
        raise SystemExit(f"{name}: the results differ")
    theirs, ours = (min(timeit.repeat(f, number=1, repeat=9)) for f in (by_numba, by_cenn))
    print(f"{name}: Numba {theirs * 1e3:.1f} ms, cenn {ours * 1e3:.1f} ms, {theirs / ours:.2f}x")


def main() -> None:
    levels = (np.random.default_rng(1).integers(0, 256, (2, SIDE, SIDE)) / 128 - 1).astype("f4")
    compare("median", median, np.pad(levels[0], 1, "edge"), levels[0], 1 / 512)
    compare("turing", turing, np.empty((2, SIDE + 2, SIDE + 2), "f4"), levels, 0.05)


if __name__ == "__main__":
    main()
