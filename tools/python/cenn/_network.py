"""Whole networks: T layers at once, forward and backward."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._batches import Threads, handle_of
from ._planes import Array, BoundaryLike, batch, real_array


class NetworkGradients(NamedTuple):
    """The weights' are summed over the batch. `u` is None unless it was asked for."""

    A: Array
    B: Array
    b: Array
    u: Array | None


class _Kept(NamedTuple):
    settings: tuple[Array, Array, Array, float, BoundaryLike]
    workspace: bytearray
    lock: Any  # a backward pass writes to the workspace


class NetworkRun:
    """The last layer's `output`, and what a backward pass needs. A copy has the output alone."""

    def __init__(self, output: Array, kept: _Kept | None = None) -> None:
        self.output = output
        self._kept = kept

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkRun, (self.output,)


def _weights(like: Array, *given: ArrayLike) -> tuple[Array, Array, Array]:
    """Copies, so that an optimiser may change the caller's before the backward pass."""
    A, B, b = (real_array(name, values, like.dtype).copy() for name, values in zip("ABb", given))
    if A.ndim != 3 or A.size == 0 or A.shape[1] != A.shape[2] or A.shape[1] % 2 == 0:
        raise ValueError(f"A must have shape (T, K, K) with K odd, not {A.shape}")
    if B.shape != A.shape or b.shape != A.shape[:1]:
        raise ValueError(
            f"B and b must have shapes {A.shape} and {A.shape[:1]}, not {B.shape} and {b.shape}"
        )
    return A, B, b


def network_forward(
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    b: ArrayLike,
    *,
    slope: float = 0.01,
    boundary: BoundaryLike = 0.0,
    keep: bool = True,
    out: Array | None = None,
    threads: Threads = 1,
) -> NetworkRun:
    """y ← σ(A[t] ⋆ y + B[t] ⋆ u + b[t]) for each layer t, from y = 0.

    `u` is a grid or a batch (N, H, W). A and B are (T, K, K), and b is (T,). The output has the
    bits of layer_forward, layer by layer. `keep=False` stores nothing for network_backward.
    """
    u = batch("u", u)
    settings = *_weights(u, A, B, b), slope, boundary
    layers, k = settings[0].shape[:2]
    output, workspace = _native.network_forward(
        settings, layers, k, u, keep, out, handle_of(threads)
    )
    return NetworkRun(output, _Kept(settings, workspace, threading.Lock()) if keep else None)


def network_backward(
    run: NetworkRun, grad: ArrayLike, *, input_gradient: bool = False, threads: Threads = 1
) -> NetworkGradients:
    """The gradients of a network, given grad = ∂loss/∂run.output. A run may serve many calls."""
    if run._kept is None:
        raise ValueError("this run kept nothing for a backward pass: it is a copy, or keep=False")
    settings, workspace, lock = run._kept
    grad = batch("grad", grad, run.output)
    A, B, b = (np.empty_like(weights) for weights in settings[:3])
    of_u = np.empty(grad.shape, grad.dtype) if input_gradient else None
    with lock:
        _native.network_backward(
            settings, len(A), len(A[0]), grad, workspace, (A, B, b, of_u), handle_of(threads)
        )
    return NetworkGradients(A, B, b, of_u)
