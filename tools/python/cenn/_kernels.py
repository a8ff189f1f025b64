"""The template layer, forward and backward."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._library import Activation, Layer, LayerGradients, choice, lib
from ._planes import (
    Array,
    BoundaryLike,
    boundary_of,
    compute,
    deliver,
    grid,
    plane,
    taps,
    target_for,
)


class Gradients(NamedTuple):
    """The loss's gradient with respect to each argument of layer_forward."""

    y: Array
    u: Array
    A: Array
    B: Array
    b: float


def _activation(name: str, slope: float) -> Activation:
    if not 0 <= slope < float("inf"):
        raise ValueError(f"slope must be finite and 0 or more, not {slope}")
    return Activation(choice("activation", name, ("pwl", "sign", "tanh", "logistic")), slope)


def _templates(A: ArrayLike, B: ArrayLike, like: Array) -> tuple[Array, Array]:
    feedback, control = taps("A", A, like), taps("B", B, like)
    if feedback.shape != control.shape:
        raise ValueError(f"A and B must be of one size, not {feedback.shape} and {control.shape}")
    return feedback, control


def biased_correlation(
    cells: Array, weights: Array, bias: float, boundary: BoundaryLike, out: Array | None
) -> Array:
    edge = boundary_of(boundary)
    return compute(
        lambda result: lib.cenn_drive(plane(weights), bias, edge, plane(cells), result),
        [cells, weights],
        out,
    )


def correlate(
    image: ArrayLike, template: ArrayLike, *, boundary: BoundaryLike = 0.0, out: Array | None = None
) -> Array:
    """template ⋆ image. `boundary` is a number, "zero-flux" or "periodic"."""
    cells = grid("image", image)
    return biased_correlation(cells, taps("template", template, cells), 0, boundary, out)


def activate(
    x: ArrayLike, *, activation: str = "pwl", slope: float = 0.0, out: Array | None = None
) -> Array:
    """σ(x): "pwl", which is clamp(x, −1, 1) with `slope` beyond, "sign", "tanh" or "logistic"."""
    cells, sigma = grid("x", x), _activation(activation, slope)
    return compute(lambda result: lib.cenn_activate(sigma, plane(cells), result), [cells], out)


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
) -> Array:
    """σ(A ⋆ y + B ⋆ u + b)."""
    outputs = grid("y", y)
    inputs = grid("u", u, outputs)
    feedback, control = _templates(A, B, outputs)
    sigma = _activation(activation, slope)
    layer = Layer(plane(feedback), plane(control), float(b), sigma, boundary_of(boundary))
    return compute(
        lambda result: lib.cenn_layer_forward(layer, plane(outputs), plane(inputs), result),
        [outputs, inputs, feedback, control],
        out,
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
) -> Gradients:
    """The gradients of a layer, given grad = ∂loss/∂y_next.

    `out` is an earlier result whose four arrays are to be used again.
    """
    first = grid("grad", grad)
    grids = [first, grid("y_next", y_next, first), grid("y", y, first), grid("u", u, first)]
    feedback, control = _templates(A, B, first)
    sigma = _activation(activation, slope)
    layer = Layer(plane(feedback), plane(control), 0, sigma, boundary_of(boundary))

    given: list[Array | None] = [None] * 4 if out is None else [out.y, out.u, out.A, out.B]
    results: list[Array] = []
    for wanted, like in zip(given, [first, first, feedback, control]):
        result = target_for(wanted, like, [*grids, feedback, control, *results])
        results.append(result if like is first else np.ascontiguousarray(result))
    gradients = LayerGradients(*map(plane, results))
    lib.cenn_layer_backward(layer, *map(plane, grids), gradients)
    of_y, of_u, of_a, of_b = map(deliver, results, given)
    return Gradients(of_y, of_u, of_a, of_b, gradients.bias)
