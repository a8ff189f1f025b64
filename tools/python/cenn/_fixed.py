"""The layer on 8-bit cells, and the conversion of a float layer to it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import whole
from ._batches import Threads, handle_of
from ._planes import BoundaryLike, Bytes, taps


class Quantised(NamedTuple):
    """Arguments for `fixed_layer`, and a bound on their rounding error, on a scale of ±1."""

    A: NDArray[np.int8] | None
    B: NDArray[np.int8] | None
    b: int
    shift: int
    boundary: int | str
    error: float


def fixed_layer(
    y: ArrayLike | None,
    u: ArrayLike | None,
    A: ArrayLike | None,
    B: ArrayLike | None,
    b: int,
    *,
    shift: int,
    boundary: BoundaryLike = 0,
    threads: Threads = 1,
    out: Bytes | None = None,
) -> Bytes:
    """floor((A ⋆ y + B ⋆ u + b) / 2**shift), clipped to the range of the cells' type.

    y and u are both int8 or both uint8, and so is the result. A and B hold integers from −128 to
    127. One of them may be None, and its input is then ignored. Nothing else rounds or saturates.
    """
    return _native.fixed_layer(y, u, A, B, b, shift, boundary, out, handle_of(threads))


def quantise(
    A: ArrayLike | None,
    B: ArrayLike | None,
    b: float,
    *,
    bits: int = 8,
    dtype: DTypeLike = np.int8,
    boundary: float | str = 0.0,
) -> Quantised:
    """Rounds the layer clamp(A ⋆ y + B ⋆ u + b, −1, 1) to weights of `bits` bits for `fixed_layer`.

    `dtype` is the cells' type. An int8 cell n stands for n / 127. A uint8 cell is a picture's grey
    level, and stands for (255 − 2n) / 255, so that black is +1. The result's `error` bounds the
    difference between the two layers' values, for any cells.
    """
    if np.dtype(dtype) not in (np.int8, np.uint8):
        raise TypeError(f"dtype must be int8 or uint8, not {np.dtype(dtype)}")
    given = {"A": A, "B": B}
    exact = {name: taps(name, w, np.empty(0)) for name, w in given.items() if w is not None}
    if not exact:
        raise ValueError("A and B cannot both be None")
    rounded = {name: np.empty(w.shape, np.int8) for name, w in exact.items()}
    bias, shift, level, error = _native.quantise(
        (exact.get("A"), exact.get("B")),
        float(b),
        boundary,
        whole("bits", bits, 2, 8),
        np.dtype(dtype) == np.uint8,
        (rounded.get("A"), rounded.get("B")),
    )
    outside: int | str = boundary if isinstance(boundary, str) else level
    return Quantised(rounded.get("A"), rounded.get("B"), bias, shift, outside, error)
