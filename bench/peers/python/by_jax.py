"""Compiled by XLA, on arrays that JAX already holds."""

from functools import partial
from typing import Any, Callable

import jax
import jax.numpy as jnp
from tasks import STEP, Form, Forms, Task

jax.config.update("jax_cpu_enable_async_dispatch", False)


def stencil(taps: Any, grid: Any) -> Any:
    """As shifted slices, which XLA fuses into one loop."""
    k, side = len(taps), len(grid)
    padded = jnp.pad(grid, k // 2)
    return sum(taps[i, j] * padded[i : i + side, j : j + side] for i in range(k) for j in range(k))


def form_of(function: Callable[..., list[Any]], *arrays: Any) -> Form:
    run, held = jax.jit(function), jax.device_put(arrays)
    return lambda: jax.block_until_ready(run(*held)), list


def correlate(t: Task) -> Forms:
    yield form_of(lambda A, y: [stencil(A, y)], t.A, t.y)


def layer(y: Any, A: Any, B: Any, u: Any) -> Any:
    return stencil(A, y) + stencil(B, u)


def layer_forward(t: Task) -> Forms:
    yield form_of(lambda *arrays: [layer(*arrays)], t.y, t.A, t.B, t.u)


def layer_backward(t: Task) -> Forms:
    def gradients(grad: Any, u: Any, *arrays: Any) -> list[Any]:
        return list(jax.vjp(partial(layer, u=u), *arrays)[1](grad))

    yield form_of(gradients, t.grad, t.u, t.y, t.A, t.B)


def euler(steps: int, first: Any, A: Any, drive: Any) -> Any:
    def step(x: Any, _: None) -> tuple[Any, None]:
        return x + STEP * (drive + stencil(A, jnp.clip(x, -1, 1)) - x), None

    return jax.lax.scan(step, first, length=steps)[0]


def simulate(t: Task) -> Forms:
    yield form_of(lambda *arrays: [euler(t.steps, *arrays)], t.y, t.restless, t.drive)


def simulate_backward(t: Task) -> Forms:
    def gradients(grad: Any, *arrays: Any) -> list[Any]:
        return list(jax.vjp(partial(euler, t.steps), *arrays)[1](grad))

    yield form_of(gradients, t.grad, t.y, t.restless, t.drive)
