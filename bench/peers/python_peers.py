"""Times the layers from Python beside SciPy and PyTorch, on one core, and prints JSON.

Each peer takes turns with cenn on the same arrays, and its results are checked. Both are spared σ.
The peer "c" is the library's own call from C, as `cenn profile` times it; give that command's path.

usage: python_peers.py [CENN]
"""

import importlib.util
import json
import os
import subprocess
import sys
import timeit
from typing import Any, Callable, Iterator

import numpy as np
import scipy
from scipy import ndimage

import cenn

Call = Callable[[], Any]
Arrays = tuple[Any, ...]
Contest = tuple[str, str, str, Call, Callable[[], Arrays]]  # kernel, peer, version, call, results

SECONDS = 0.3
SIDES = 16, 64, 256, 2048


def scipy_contests(y: Any, u: Any, grad: Any, A: Any, B: Any) -> Iterator[Contest]:
    feedback, control = np.empty_like(y), np.empty_like(y)

    def forward() -> None:
        ndimage.correlate(y, A, feedback, mode="constant")
        ndimage.correlate(u, B, control, mode="constant")

    yield "layer_forward", "scipy", scipy.__version__, forward, lambda: (feedback + control,)

    def correlate() -> Any:
        return ndimage.correlate(y, A, mode="constant")

    yield "correlate", "scipy", scipy.__version__, correlate, lambda: (correlate(),)


def torch_contests(*arrays: Any) -> Iterator[Contest]:
    import torch

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    y, u, grad, A, B = map(torch.from_numpy, arrays)
    margin = [len(A) // 2] * 2
    image, template = y[None, None], A[None, None]

    def correlate() -> Any:
        return torch.conv2d(image, template, padding=margin)

    yield "correlate", "pytorch", torch.__version__, correlate, lambda: (correlate()[0, 0],)
    for groups in 1, 2:  # two channels into one, or depthwise without the sum
        for layout in torch.contiguous_format, torch.channels_last:
            x = torch.stack([y, u])[None].contiguous(memory_format=layout)
            taps = torch.stack([A, B]).reshape(groups, -1, *A.shape)
            delta = grad.expand(1, groups, *y.shape).contiguous(memory_format=layout)

            def forward() -> Any:
                return torch.conv2d(x, taps, padding=margin, groups=groups)

            def backward() -> Any:
                return torch.ops.aten.convolution_backward(
                    delta,
                    x,
                    taps,
                    None,
                    [1, 1],
                    margin,
                    [1, 1],
                    False,
                    [0, 0],
                    groups,
                    [True, True, False],
                )

            def gradients() -> Arrays:
                of_x, of_taps, _ = backward()
                return (of_x[0, 0], *of_taps.reshape(2, *A.shape))

            yield "layer_forward", "pytorch", torch.__version__, forward, lambda: (
                forward().sum((0, 1)),
            )
            yield "layer_backward", "pytorch", torch.__version__, backward, gradients


def race(*calls: Call) -> list[float]:
    """The best time of each for one call, over bursts that take turns."""
    once = [min(timeit.repeat(call, number=1, repeat=2)) for call in calls]
    counts = [1 + int(2e-4 / seconds) for seconds in once]
    rounds = range(max(2, int(SECONDS / sum(np.multiply(once, counts)))))
    times = [[timeit.timeit(call, number=n) / n for call, n in zip(calls, counts)] for _ in rounds]
    return list(np.min(times, axis=0))


def measure(side: int, k: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(1)
    y, u, grad, out = rng.uniform(-1, 1, (4, side, side)).astype(np.float32)
    A, B = rng.uniform(-1 / k, 1 / k, (2, k, k)).astype(np.float32)
    ours: dict[str, Call] = {  # a slope of 1 costs the same as any other, and makes σ(x) = x
        "layer_forward": lambda: cenn.layer_forward(y, u, A, B, 0, slope=1, out=out),
        "correlate": lambda: cenn.correlate(y, A),
        "layer_backward": lambda: cenn.layer_backward(grad, u, y, u, A, B, slope=1),
    }
    gradients = ours["layer_backward"]()
    wanted = {
        "layer_forward": [ours["layer_forward"]().copy()],
        "correlate": [ours["correlate"]()],
        "layer_backward": [gradients.y, gradients.A, gradients.B],
    }
    for contests in [scipy_contests] + [torch_contests] * bool(importlib.util.find_spec("torch")):
        for kernel, peer, version, call, results in contests(y, u, grad, A, B):
            seconds, cenn_seconds = race(call, ours[kernel])
            for theirs, own in zip(results(), wanted[kernel], strict=True):
                np.testing.assert_allclose(theirs, own, atol=1e-3 * np.abs(own).max())
            yield dict(
                kernel=kernel,
                peer=peer,
                version=version,
                k=k,
                rows=side,
                cols=side,
                seconds=seconds,
                cenn_seconds=cenn_seconds,
            )


def beside_c(command: str, rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The smallest forward layer, where the difference is what a call from Python costs."""
    options = (
        f"--kernel layer_forward --shape {SIDES[0]}x{SIDES[0]} --k 3,5 --dtype f32 --seconds 2"
    )
    report = subprocess.check_output([command, "profile", "--json", *options.split()])
    for timed in json.loads(report)["kernels"]:
        same = [
            row for row in rows if all(row[key] == timed[key] for key in ("kernel", "k", "rows"))
        ]
        if same and timed["isa"] == cenn.isa():
            ours = min(same, key=lambda row: float(row["cenn_seconds"]))
            yield ours | {"peer": "c", "version": cenn.__version__, "seconds": timed["seconds"]}


def main(command: str | None = None) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    best: dict[tuple[Any, ...], dict[str, Any]] = {}
    for row in (row for side in SIDES for k in (3, 5) for row in measure(side, k)):
        key = row["kernel"], row["peer"], row["k"], row["rows"]
        best[key] = min(best.get(key, row), row, key=lambda form: float(form["seconds"]))
    rows = list(best.values())
    print(json.dumps(rows + (list(beside_c(command, rows)) if command else [])))


if __name__ == "__main__":
    main(*sys.argv[1:])
