"""From NumPy arrays to the C API's planes."""

from typing import Any, Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Boundary, Plane, choice

Array = NDArray[np.floating[Any]]
BoundaryLike = float | str


def _is_plane(array: Array) -> bool:
    """Whether C can use the memory as it lies."""
    rows_fit = array.shape[1] == 1 or array.strides[1] == array.itemsize
    return array.flags.aligned and rows_fit and array.strides[0] % array.itemsize == 0


def real_array(name: str, values: ArrayLike, dtype: Any = None) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if dtype is None:
        dtype = np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64
    return array.astype(dtype, copy=False)


def grid(name: str, values: ArrayLike, like: Array | None = None) -> Array:
    array = real_array(name, values, None if like is None else like.dtype)
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"{name} must be two-dimensional and not empty, not {array.shape}")
    if like is not None and array.shape != like.shape:
        raise ValueError(f"{name} has shape {array.shape}, not {like.shape}")
    return array if _is_plane(array) else array.copy()


def taps(name: str, values: ArrayLike, like: Array) -> Array:
    array = real_array(name, values, like.dtype)
    if array.ndim != 2 or array.shape[0] != array.shape[1] or array.shape[0] % 2 == 0:
        raise ValueError(f"{name} must be square and of odd size, not {array.shape}")
    return np.require(array, requirements=["C", "A"])


def plane(array: Array | None) -> Plane:
    """The caller keeps the array alive."""
    if array is None:
        return Plane()
    rows, cols = array.shape
    stride = array.strides[0] // array.itemsize
    return Plane(array.ctypes.data, array.itemsize == 8, rows, cols, stride)


def boundary_of(boundary: BoundaryLike) -> Boundary:
    if isinstance(boundary, str):
        return Boundary(1 + choice("a named boundary", boundary, ("zero-flux", "periodic")), 0)
    return Boundary(0, float(boundary))


def check_out(out: Array, like: Array) -> None:
    if not isinstance(out, np.ndarray) or out.dtype != like.dtype:
        raise TypeError(f"out must be an array of {like.dtype}")
    if out.shape != like.shape or not out.flags.writeable:
        raise ValueError(f"out must be writeable and of shape {like.shape}")


def target_for(out: Array | None, like: Array, others: list[Array]) -> Array:
    """`out` itself if C may write there, or else a new array."""
    if out is not None:
        check_out(out, like)
        if _is_plane(out) and not any(np.may_share_memory(out, other) for other in others):
            return out
    return np.empty(like.shape, like.dtype)


def deliver(result: Array, out: Array | None) -> Array:
    if out is None or out is result:
        return result
    out[...] = result
    return out


def compute(kernel: Callable[[Plane], object], inputs: list[Array], out: Array | None) -> Array:
    """Runs a kernel whose result is like its first input."""
    result = target_for(out, inputs[0], inputs)
    kernel(plane(result))
    return deliver(result, out)
