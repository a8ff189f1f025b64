"""Times cenn.torch's network beside the same one made of conv2d, on one core, and prints JSON.

Ten layers run over 64 images. PyTorch has the best of four forms, and its results are checked.

usage: torch_networks.py [SIDE...]
"""

import itertools
import json
import os
import sys
from typing import Any, Iterator

import torch
from python_peers import race

from cenn.torch import CellularNetwork

LAYERS, IMAGES = 10, 64


def by_conv2d(network: Any, u: Any, depthwise: bool, layout: Any) -> Any:
    """Depthwise, the images are the channels."""
    groups = IMAGES if depthwise else 1
    u = u.reshape(-1, groups, *u.shape[1:]).contiguous(memory_format=layout)

    def correlate(images: Any, taps: Any, bias: Any = None) -> Any:
        weights = taps.expand(groups, 1, *taps.shape)
        return torch.conv2d(images, weights, bias, padding=network.k // 2, groups=groups)

    y: Any = None
    for A, B, b in zip(network.A, network.B, network.b):
        x = correlate(u, B, b.expand(groups))
        x = x if y is None else x + correlate(y, A)
        y = torch.lerp(torch.nn.functional.hardtanh(x), x, network.slope)
    return y.reshape(IMAGES, *u.shape[2:])


def measure(side: int, k: int, backward: bool) -> Iterator[dict[str, Any]]:
    network, (u, grad) = CellularNetwork(LAYERS, k), torch.rand(2, IMAGES, side, side)
    torch.set_grad_enabled(backward)

    def finish(output: Any) -> Any:
        return torch.autograd.grad(output, [*network.parameters()], grad)[1] if backward else output

    for form in itertools.product([False, True], [torch.contiguous_format, torch.channels_last]):
        calls = lambda: finish(by_conv2d(network, u, *form)), lambda: finish(network(u))
        theirs, ours = (call() for call in calls)
        assert (theirs - ours).abs().max() <= 1e-2 * ours.abs().max()
        seconds, cenn_seconds = race(*calls)
        kernel = "network_both" if backward else "network_forward"
        yield dict(kernel=kernel, k=k, side=side, seconds=seconds, ratio=seconds / cenn_seconds)


def main(*sides: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    torch.manual_seed(1)
    for side, k, backward in itertools.product(sides or (8, 16, 17, 28, 32), (3, 5), (False, True)):
        forms = measure(int(side), k, backward)
        print(json.dumps(min(forms, key=lambda row: float(row["seconds"]))))


if __name__ == "__main__":
    main(*sys.argv[1:])
