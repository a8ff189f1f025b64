"""The template layer, forward and backward."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._batches import Threads, handle_of
from ._planes import Array, BoundaryLike
from ._terms import Term, apply_term


class Gradients(NamedTuple):
    """The loss's gradient with respect to each argument of layer_forward."""

    y: Array
    u: Array
    A: Array
    B: Array
    b: float


def correlate(
    image: ArrayLike,
    template: ArrayLike,
    *,
    boundary: BoundaryLike = 0.0,
    out: Array | None = None,
    threads: Threads = 1,
) -> Array:
    """template ⋆ image. `boundary` is a number, "zero-flux" or "periodic", or a pair of these.

    The template may be rectangular, or (H, W, rows, columns) with a matrix for each cell. A NaN
    spreads to every cell whose template covers it, even with a tap of 0.
    An integer image is converted to float64. From bytes to bytes, `fixed_layer` is much faster.
    """
    try:
        return _native.drive(
            "image", image, "template", template, 0.0, boundary, out, handle_of(threads)
        )
    except (TypeError, ValueError):  # asking first would slow down the usual call
        if np.ndim(template) != 4:
            raise
    return apply_term(Term(template, "x"), image, None, boundary, out)


def activate(
    x: ArrayLike, *, activation: str = "pwl", slope: float = 0.0, out: Array | None = None
) -> Array:
    """σ(x): "pwl", which is clamp(x, −1, 1) with `slope` beyond, "sign", "tanh" or "logistic"."""
    return _native.activate(x, activation, slope, out)


def layer_forward(
    y: ArrayLike,
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    b: float,
    *,
    slope: float = 0.01,
    boundary: BoundaryLike = 0.0,
    activation: str = "pwl",
    out: Array | None = None,
    threads: Threads = 1,
) -> Array:
    """σ(A ⋆ y + B ⋆ u + b)."""
    return _native.layer_forward(
        y, u, A, B, float(b), slope, boundary, activation, out, handle_of(threads)
    )


def layer_backward(
    grad: ArrayLike,
    y_next: ArrayLike,
    y: ArrayLike,
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    *,
    slope: float = 0.01,
    boundary: BoundaryLike = 0.0,
    activation: str = "pwl",
    out: Gradients | None = None,
    threads: Threads = 1,
) -> Gradients:
    """The gradients of a layer, given grad = ∂loss/∂y_next.

    Those of A, B and b are summed over a batch. `out` is an earlier result whose four arrays
    are to be used again.
    """
    given = (None,) * 4 if out is None else (out.y, out.u, out.A, out.B)
    return Gradients(
        *_native.layer_backward(
            grad, y_next, y, u, A, B, slope, boundary, activation, given, handle_of(threads)
        )
    )
