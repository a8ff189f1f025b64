"""Whole networks: T layers at once, forward and backward."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._batches import Threads, handle_of
from ._planes import Array, BoundaryLike, batch, check_out, deliver, real_array

MAX_CHANNELS = 64  # CENN_MAX_CHANNELS


class NetworkGradients(NamedTuple):
    """The gradients of A, B and b, summed over the batch, and that of u if it was asked for."""

    A: Array
    B: Array
    b: Array
    u: Array | None


class _Kept(NamedTuple):
    settings: tuple[Array, Array, Array, float, BoundaryLike]
    u_shape: tuple[int, ...]
    workspace: Array
    lock: Any  # a backward pass writes to the workspace


class NetworkRun:
    """The last layer's `output`, and what a backward pass needs. A copy keeps only the output."""

    def __init__(self, output: Array, kept: _Kept | None = None) -> None:
        self.output = output
        self._kept = kept

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkRun, (self.output,)


def _weights(like: Array, *given: ArrayLike) -> tuple[Array, Array, Array]:
    """Checks and copies A, B and b, since an optimiser may change them before the backward pass."""
    A, B, b = (real_array(name, values, like.dtype).copy() for name, values in zip("ABb", given))
    if A.ndim not in (3, 5) or A.size == 0 or A.shape[-1] != A.shape[-2] or A.shape[-1] % 2 == 0:
        raise ValueError(f"A must have shape (T, K, K) or (T, C, C, K, K), K odd, not {A.shape}")
    wanted = A.shape, A.shape[:1]
    if A.ndim == 5:
        if A.shape[1] != A.shape[2]:
            raise ValueError(f"A must have as many channels in as out, not {A.shape}")
        if like.ndim not in (3, 4):
            raise ValueError(f"with channels, u must have shape (N, Cu, H, W), not {like.shape}")
        if max(A.shape[1], like.shape[-3]) > MAX_CHANNELS:
            raise ValueError(f"a network has at most {MAX_CHANNELS} channels, in or out")
        wanted = A.shape[:2] + (like.shape[-3],) + A.shape[3:], A.shape[:2]
    if (B.shape, b.shape) != wanted:
        raise ValueError(
            f"B and b must have shapes {wanted[0]} and {wanted[1]}, not {B.shape} and {b.shape}"
        )
    return A, B, b


def _sizes(B: Array) -> tuple[int, ...]:
    """The number of layers, the template size, and the channels of y and of u."""
    return len(B), B.shape[-1], *(B.shape[1:3] if B.ndim == 5 else (1, 1))


def _planes(images: Array) -> Array:
    """Flattens (N, C, H, W) to (N·C, H, W), as the library takes all channels as one batch."""
    if images.ndim != 4:
        return images
    return images.reshape(len(images) * images.shape[1], *images.shape[2:])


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

    `u` is a grid or a batch (N, H, W). A and B are (T, K, K), and b is (T,). The output is
    exactly that of calling `layer_forward` for each layer. With `keep=False`, nothing is stored for
    `network_backward`.

    With channels, A is (T, C, C, K, K), B is (T, C, Cu, K, K) and b is (T, C). As in conv2d, the
    output's channel comes before the input's. `u` is then (N, Cu, H, W) and the output
    (N, C, H, W), or both lack the N.
    """
    u = real_array("u", u)
    A, B, b = _weights(u, A, B, b)
    planes = batch("u", _planes(u) if A.ndim == 5 else u)
    shape = u.shape[:-3] + A.shape[1:2] + u.shape[-2:] if A.ndim == 5 else u.shape
    if out is not None:
        check_out(out, np.broadcast_to(u.dtype.type(0), shape))
    direct = out is not None and out.flags.carray and not np.may_share_memory(out, planes)
    output = out if out is not None and direct else np.empty(shape, u.dtype)
    settings = A, B, b, slope, boundary
    workspace = _native.network_forward(
        settings, _sizes(B), planes, keep, _planes(output), handle_of(threads)
    )
    kept = _Kept(settings, u.shape, workspace, threading.Lock()) if keep else None
    return NetworkRun(output if direct else deliver(output, out), kept)


def network_backward(
    run: NetworkRun, grad: ArrayLike, *, input_gradient: bool = False, threads: Threads = 1
) -> NetworkGradients:
    """The gradients of a network, given grad = ∂loss/∂run.output. A run can be used many times."""
    if run._kept is None:
        raise ValueError("this run kept nothing for a backward pass: it is a copy, or keep=False")
    settings, u_shape, workspace, lock = run._kept
    grad = real_array("grad", grad, run.output.dtype)
    if grad.shape != run.output.shape:
        raise ValueError(f"grad has shape {grad.shape}, not {run.output.shape}")
    A, B, b = (np.empty_like(weights) for weights in settings[:3])
    of_u = np.empty(u_shape, grad.dtype) if input_gradient else None
    gradients = A, B, b, None if of_u is None else _planes(of_u)
    with lock:
        _native.network_backward(
            settings, _sizes(B), _planes(grad), workspace, gradients, handle_of(threads)
        )
    return NetworkGradients(A, B, b, of_u)
