"""Converts arrays to layouts that C can use. The extension calls these when an array has none."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arguments import warn

Array = NDArray["np.floating[Any]"]  # in quotes for NumPy 1.21, which cannot subscript it
Bytes = NDArray[np.int8] | NDArray[np.uint8]
BoundaryLike = float | str | tuple[float | str, float | str]


def _is_plane(array: Array) -> bool:
    """Whether C can use the array without a copy: it is aligned, and its rows are contiguous."""
    rows_fit = array.shape[-1] == 1 or array.strides[-1] == array.itemsize
    return array.flags.aligned and rows_fit and not any(s % array.itemsize for s in array.strides)


def float_type(dtype: DTypeLike) -> "np.dtype[Any]":
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    return np.dtype(dtype)


def plain_array(values: ArrayLike) -> NDArray[Any]:
    """np.asarray, with a warning if that drops a mask."""
    if hasattr(values, "filled") and np.any(getattr(values, "mask", False)):
        warn("the values under an array's mask are used as they are; choose them with .filled()")
    return np.asarray(values)


def warn_of_colour(images: NDArray[Any]) -> None:
    if images.ndim == 3 and images.shape[2] in (3, 4) and min(images.shape[:2]) >= 32:
        warn(
            f"an array of shape {images.shape} is taken as a batch (N, H, W); if it is a colour "
            "picture, make it grey, or put its channels first with np.moveaxis(a, -1, 0)"
        )


def real_array(name: str, values: ArrayLike, dtype: Any = None) -> Array:
    array = plain_array(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if dtype is None:
        dtype = np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64
    return array.astype(dtype, copy=False)


def contiguous(array: Array) -> Array:
    if array.flags.c_contiguous and array.flags.aligned:  # np.require is slow to find that out
        return array
    return np.require(array, requirements=["C", "A"])


def grid(name: str, values: ArrayLike, like: Array | None = None) -> Array:
    """Converts to a grid, or with `like` to that array's type and shape, which may be a batch."""
    array = real_array(name, values, None if like is None else like.dtype)
    if (array.ndim != 2 or array.size == 0) and (like is None or like.ndim == 2):
        raise ValueError(f"{name} must be two-dimensional and not empty, not {array.shape}")
    if like is not None and array.shape != like.shape:
        raise ValueError(f"{name} has shape {array.shape}, not {like.shape}")
    return array if _is_plane(array) else array.copy()


def _check_batch(name: str, array: Array) -> None:
    if array.ndim not in (2, 3) or array.size == 0:
        raise ValueError(
            f"{name} must be two-dimensional or a batch of such, and not empty, not {array.shape}"
        )


def batch(name: str, values: ArrayLike, like: Array | None = None) -> Array:
    array = real_array(name, values)
    _check_batch(name, array)
    return grid(name, array, array if like is None else like)


def taps(name: str, values: ArrayLike, like: Array) -> Array:
    array = real_array(name, values, like.dtype)
    if array.ndim != 2 or array.size % 2 == 0:
        raise ValueError(f"{name} must be a square or a rectangle of odd size, not {array.shape}")
    return contiguous(array)


def square_taps(name: str, values: ArrayLike, like: Array) -> Array:
    array = real_array(name, values, like.dtype)
    if array.ndim != 2 or array.shape[0] != array.shape[1] or array.size % 2 == 0:
        raise ValueError(f"{name} must be square and of odd size, not {array.shape}")
    return contiguous(array)


def byte_cells(name: str, values: ArrayLike, like: Array | None = None) -> Array:
    """A grid or batch for the 8-bit layer. No other type is converted, as that could lose data."""
    array = np.asarray(values)
    wanted = ["int8", "uint8"] if like is None else [like.dtype.name]
    if array.dtype.name not in wanted:
        found = None if values is None else array.dtype
        raise TypeError(f"{name} must be {' or '.join(wanted)}, not {found}")
    _check_batch(name, array)
    return grid(name, array, array if like is None else like)


def byte_taps(name: str, values: ArrayLike, like: None = None) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "biu":
        raise TypeError(f"{name} must hold integers, not {array.dtype}; see cenn.quantise")
    narrowed: NDArray[Any] = array.astype(np.int8)
    if array.size and not -128 <= int(array.min()) <= int(array.max()) <= 127:
        raise ValueError(f"the weights of {name} must be from -128 to 127")
    return taps(name, narrowed, narrowed)


def check_out(out: Array, like: Array) -> None:
    if not isinstance(out, np.ndarray) or out.dtype != like.dtype:
        raise TypeError(f"out must be an array of {like.dtype}")
    if out.shape != like.shape or not out.flags.writeable:
        raise ValueError(f"out must be writeable and of shape {like.shape}")


def stand_in(out: Array, like: Array) -> Array:
    """Checks an `out` that C cannot write to directly, and returns an array to use in its place."""
    check_out(out, like)
    return np.empty(like.shape, like.dtype)


def deliver(result: Array, out: Array | None) -> Array:
    if out is None:
        return result
    out[...] = result
    return out
