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
    """Correlates an image with a template, whose top-left weight is for the north-west neighbour.

    `boundary` is what lies outside the image: a number, "zero-flux" or "periodic". A pair of these
    is for above and below, and for left and right.

    The template has odd sides and may be rectangular. One of shape (H, W, rows, columns) gives each
    cell a matrix of its own. A NaN spreads to every cell whose template covers it, even with a
    weight of 0. An integer image is converted to float64; for 8-bit results, `fixed_layer` is much
    faster.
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
    """Applies the output function σ, which is "pwl", "sign", "tanh" or "logistic".

    "pwl" is piecewise linear: x itself between −1 and 1, and a line of the given `slope` beyond.
    """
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
    """One layer, σ(A ⋆ y + B ⋆ u + b). See `activate` for σ, and `correlate` for `boundary`."""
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
    """The gradients of `layer_forward`, given its result y_next and grad = ∂loss/∂y_next.

    The gradients of A, B and b are summed over a batch. Pass an earlier result as `out` to reuse
    its four arrays.
    """
    given = (None,) * 4 if out is None else (out.y, out.u, out.A, out.B)
    return Gradients(
        *_native.layer_backward(
            grad, y_next, y, u, A, B, slope, boundary, activation, given, handle_of(threads)
        )
    )
