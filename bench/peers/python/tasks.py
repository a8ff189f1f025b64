"""What the peers are asked to do, and cenn's own way to do it.

A peer's module has a function of the same name for each task that it can do. That yields one
form or several: a call to time, and a function from what the call returns to the results to check.
"""

from typing import Any, Callable, Iterator

import numpy as np

import cenn

Form = tuple[Callable[[], Any], Callable[[Any], list[Any]]]
Forms = Iterator[Form]

STEP, MEDIAN_STEP, TURING_STEP = 0.25, 1 / 512, 0.05
LAYERS, LAYERS_WITH_CHANNELS, IMAGES, SLOPE = 10, 4, 64, 0.01  # as in cenn-bench
CHECKED_STEPS = 8  # later on, rounding leads two runs apart


class Task:
    """Random arrays in f32. The templates are K×K."""

    def __init__(self, k: int, side: int, channels: int = 1, images: int = IMAGES) -> None:
        rng = np.random.default_rng(1)
        self.k, self.side, self.channels, self.images = k, side, channels, images
        self.y, self.u, self.grad = 2 * rng.random((3, side, side), np.float32) - 1
        self.A, self.B = (2 * rng.random((2, k, k), np.float32) - 1) / k
        self.steps = CHECKED_STEPS
        # Antisymmetric about its centre, so that no cell comes to rest and can be skipped.
        self.restless = np.array([[0.3, 0.9, -0.4], [1.1, 1.2, -1.1], [0.4, -0.9, -0.3]], "f4")
        self.drive = self.u / 10

    def network(self) -> tuple[Any, ...]:
        """A batch of images, its gradient, and each layer's A, B and bias."""
        rng = np.random.default_rng(1)
        u, grad = rng.random((2, IMAGES, self.side, self.side), np.float32)
        A, B = (2 * rng.random((2, LAYERS, self.k, self.k), np.float32) - 1) / self.k
        return u, grad, A, B, rng.random(LAYERS, np.float32) / 10

    def channel_network(self) -> tuple[Any, ...]:
        """The same with axes for channels, of which u has as many as y."""
        rng, c, k = np.random.default_rng(1), self.channels, self.k
        u, grad = rng.random((2, self.images, c, self.side, self.side), np.float32)
        A, B = (2 * rng.random((2, LAYERS_WITH_CHANNELS, c, c, k, k), np.float32) - 1) / (
            k * c**0.5
        )
        return u, grad, A, B, rng.random((LAYERS_WITH_CHANNELS, c), np.float32) / 10

    def levels(self) -> Any:
        """Two images in steps of 1/128, on which the median's arithmetic is exact."""
        return np.round(128 * np.stack([self.y, self.u])) / 128


def alone(result: Any) -> list[Any]:
    return [result]


def correlate(t: Task) -> Forms:
    yield lambda: cenn.correlate(t.y, t.A), alone


# A slope of 1 costs cenn the same as any other, and lets the peers leave out σ and δ.
def layer_forward(t: Task) -> Forms:
    y, u, A, B, out = t.y, t.u, t.A, t.B, np.empty_like(t.y)
    yield lambda: cenn.layer_forward(y, u, A, B, 0, slope=1, out=out), alone


def layer_backward(t: Task) -> Forms:
    arrays = t.grad, t.u, t.y, t.u, t.A, t.B
    yield lambda: cenn.layer_backward(*arrays, slope=1), lambda of: [of.y, of.A, of.B]


def simulate(t: Task) -> Forms:
    arrays = t.drive, t.restless, np.ones((1, 1), np.float32)
    time = t.steps * STEP
    yield lambda: cenn.simulate(*arrays, 0, state=t.y, step=STEP, time=time).state, alone


def simulate_backward(t: Task) -> Forms:
    arrays = t.grad, t.drive, t.restless, np.ones((1, 1), np.float32)
    time = t.steps * STEP
    yield (
        lambda: cenn.simulate_backward(*arrays, 0, state=t.y, step=STEP, time=time),
        lambda of: [of.state, of.A, of.u],
    )


def network_forward(t: Task) -> Forms:
    u, _, *weights = t.network()
    yield lambda: cenn.network_forward(u, *weights, slope=SLOPE, keep=False).output, alone


def both_ways(u: Any, grad: Any, *weights: Any) -> Forms:
    yield (
        lambda: cenn.network_backward(cenn.network_forward(u, *weights, slope=SLOPE), grad),
        lambda of: [of.A[1:], of.B, of.b],
    )


def network_both(t: Task) -> Forms:
    return both_ways(*t.network())


def channels_both(t: Task) -> Forms:
    return both_ways(*t.channel_network())


def system(name: str, image: Any, state: Any, step: float, steps: int) -> Forms:
    template = cenn.template(name)
    yield lambda: cenn.run(template, image, state=state, step=step, time=steps * step).state, alone


def median(t: Task) -> Forms:
    return system("median", t.levels()[0], t.levels()[0], MEDIAN_STEP, t.steps)


def turing(t: Task) -> Forms:
    return system("turing", t.y, t.levels(), TURING_STEP, t.steps)
