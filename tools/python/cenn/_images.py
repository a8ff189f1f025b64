"""Pictures as a network sees them: black is +1 and white is −1."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import PathLike, file_name, warn
from ._planes import Array, float_type, grid, plain_array


def holds_levels(array: NDArray[Any]) -> bool:
    """Whether the array has a type that picture libraries use for grey levels, with black at 0."""
    return array.ndim >= 2 and array.dtype.kind in "bu" and array.itemsize <= 2


def warn_of_zeros_and_ones(levels: NDArray[Any]) -> None:
    """Warns of a mask passed as grey levels. A first pixel above 1 saves the search."""
    if levels.dtype.kind == "u" and levels.size and levels.item(0) <= 1 and levels.max() == 1:
        warn(
            f"a {levels.dtype} picture of 0s and 1s is all black; for a mask that is 1 on its "
            "objects, pass `mask == 0`"
        )


def cells_of(image: ArrayLike) -> NDArray[Any]:
    """Converts grey levels to the range ±1, as `read_image` does. Other arrays pass unchanged."""
    array = plain_array(image)
    if not holds_levels(array):
        return array
    warn_of_zeros_and_ones(array)
    white = 1 if array.dtype == bool else np.iinfo(array.dtype).max
    cells = (2 * np.arange(white, -1, -1) / white - 1).astype(np.float32)
    return np.asarray(cells[array.astype(np.uint16, copy=False)])


def read_image(path: PathLike, *, dtype: DTypeLike = np.float32) -> Array:
    """Reads any picture that `cenn run` reads, in grey, with black at +1 and white at −1."""
    return _native.read_image(file_name(path), float_type(dtype) == np.float64)


def write_image(path: PathLike, image: ArrayLike) -> None:
    """Writes a picture in the format that the file's extension names. Black is +1 and white is −1.

    Bool, uint8 and uint16 arrays hold grey levels, from black at 0 to white at True, 255 or 65535.
    """
    cells = grid("image", cells_of(image))
    if np.isnan(cells.min()):
        raise ValueError("image holds a NaN")
    _native.write_image(file_name(path), cells)
