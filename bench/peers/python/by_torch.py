import itertools
from typing import Any, Iterator

import torch
from tasks import IMAGES, SLOPE, Forms, Task, alone

torch.set_num_threads(1)
LAYOUTS = torch.contiguous_format, torch.channels_last


def correlate(t: Task) -> Forms:
    image, taps = (torch.from_numpy(array)[None, None] for array in (t.y, t.A))
    yield lambda: torch.conv2d(image, taps, padding=t.k // 2), lambda out: [out[0, 0]]


def layers(t: Task) -> Iterator[tuple[int, Any, Any, Any]]:
    """Two channels into one, or depthwise and without the sum, in either layout."""
    y, u, grad, A, B = map(torch.from_numpy, (t.y, t.u, t.grad, t.A, t.B))
    for groups, layout in itertools.product((1, 2), LAYOUTS):
        x = torch.stack([y, u])[None].contiguous(memory_format=layout)
        delta = grad.expand(1, groups, *y.shape).contiguous(memory_format=layout)
        yield groups, x, torch.stack([A, B]).reshape(groups, -1, t.k, t.k), delta


def layer_forward(t: Task) -> Forms:
    for groups, x, taps, _ in layers(t):
        yield lambda: torch.conv2d(x, taps, None, 1, t.k // 2, 1, groups), lambda y: [y.sum((0, 1))]


def layer_backward(t: Task) -> Forms:
    for groups, x, taps, delta in layers(t):
        settings = None, [1, 1], [t.k // 2] * 2, [1, 1], False, [0, 0], groups, [True, True, False]
        yield (
            lambda: torch.ops.aten.convolution_backward(delta, x, taps, *settings),
            lambda of: [of[0][0, 0], *of[1].reshape(2, t.k, t.k)],
        )


def network(u: Any, weights: list[Any], groups: int, layout: Any) -> Any:
    """With more than one group, the images are the channels of a depthwise convolution."""
    images = u.reshape(-1, groups, *u.shape[1:]).contiguous(memory_format=layout)

    def term(cells: Any, taps: Any, bias: Any = None) -> Any:
        each = taps.expand(groups, 1, *taps.shape)
        return torch.conv2d(cells, each, bias, padding=len(taps) // 2, groups=groups)

    y: Any = None
    for A, B, b in zip(*weights):
        x = term(images, B, b.expand(groups))
        x = x if y is None else x + term(y, A)
        y = torch.lerp(torch.nn.functional.hardtanh(x), x, SLOPE)
    return y.reshape(u.shape)


def network_forward(t: Task) -> Forms:
    u, _, *weights = map(torch.from_numpy, t.network())
    for form in itertools.product((1, IMAGES), LAYOUTS):
        yield lambda: network(u, weights, *form), alone


def network_both(t: Task) -> Forms:
    u, grad, *weights = map(torch.from_numpy, t.network())
    for weight in weights:
        weight.requires_grad_()
    for form in itertools.product((1, IMAGES), LAYOUTS):
        yield (
            lambda: torch.autograd.grad(network(u, weights, *form), weights, grad),
            lambda of: [of[0][1:], *of[1:]],
        )


def channel_network(u: Any, weights: list[Any], joins: bool) -> Any:
    """A layer is one convolution over y and u joined, or the sum of two."""
    y: Any = None
    for A, B, b in zip(*weights):
        reach = A.shape[-1] // 2
        if y is not None and joins:
            x = torch.conv2d(torch.cat([y, u], 1), torch.cat([A, B], 1), b, padding=reach)
        else:
            x = torch.conv2d(u, B, b, padding=reach)
            x = x if y is None else x + torch.conv2d(y, A, padding=reach)
        y = torch.lerp(torch.nn.functional.hardtanh(x), x, SLOPE)
    return y


def channels_both(t: Task) -> Forms:
    """Plain and compiled, in either layout. Changing the layout is not timed."""
    u, grad, *weights = map(torch.from_numpy, t.channel_network())
    for weight in weights:
        weight.requires_grad_()
    for compiles, layout, joins in itertools.product((False, True), LAYOUTS, (False, True)):
        torch.compiler.reset()  # after a few compilations of one function, it would stop compiling
        options = dict(fullgraph=True, dynamic=False, disable=not compiles)
        forward = torch.compile(channel_network, **options)
        images, delta = (tensor.contiguous(memory_format=layout) for tensor in (u, grad))
        yield (
            lambda: torch.autograd.grad(forward(images, weights, joins), weights, delta),
            lambda of: [of[0][1:], *of[1:]],
        )
