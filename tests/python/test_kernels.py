import tracemalloc

import numpy as np
import pytest
from scipy import ndimage, signal

BOUNDARIES = {0.0: "constant", -1.5: "constant", "zero-flux": "nearest", "periodic": "grid-wrap"}


def star(template, image, boundary):
    level = 0 if isinstance(boundary, str) else boundary
    return ndimage.correlate(image.astype(float), template, mode=BOUNDARIES[boundary], cval=level)


@pytest.fixture
def arrays():
    random = np.random.default_rng(1)
    return *random.normal(size=(2, 19, 23)), *random.normal(scale=0.2, size=(2, 5, 5))


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("dtype, tolerance", [(np.float32, 1e-5), (np.float64, 1e-13)])
def test_forward_kernels_match_scipy(package, arrays, boundary, dtype, tolerance):
    y, u, A, B = arrays
    y = y.astype(dtype)
    x = star(A, y, boundary) + star(B, u, boundary) + 0.3
    results = [
        (package.correlate(y, A, boundary=boundary), star(A, y, boundary)),
        (package.drive(y, B, u, boundary=boundary), star(B, y, boundary) + u),
        (package.derivative(y, u, A, boundary=boundary), -y + star(A, y.clip(-1, 1), boundary) + u),
        (
            package.layer_forward(y, u, A, B, 0.3, boundary=boundary),
            0.01 * x + 0.99 * x.clip(-1, 1),
        ),
        (package.layer_forward(y, u, A, B, 0.3, boundary=boundary, activation="tanh"), np.tanh(x)),
    ]
    for got, wanted in results:
        assert got.dtype == dtype
        np.testing.assert_allclose(got, wanted, atol=tolerance, rtol=0)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("activation", ["pwl", "tanh", "logistic"])
def test_gradients_match_finite_differences(package, arrays, boundary, activation):
    random, options = np.random.default_rng(2), {"boundary": boundary, "activation": activation}
    arguments, grad = [*arrays, 0.3], random.normal(size=arrays[0].shape)
    y_next = package.layer_forward(*arguments, **options)
    gradients = package.layer_backward(grad, y_next, *arrays, **options)
    for index, name in enumerate(["y", "u", "A", "B", "b"]):
        nudge, moved = 1e-7 * random.normal(size=np.shape(arguments[index])), list(arguments)
        moved[index] = arguments[index] + nudge
        change = (grad * (package.layer_forward(*moved, **options) - y_next)).sum()
        assert change == pytest.approx((getattr(gradients, name) * nudge).sum(), rel=1e-4)


def padded(image, shape, ends, sides):
    """The sides go on last, so that they own the corners."""
    for boundary, widths in (ends, [(shape[0] // 2,) * 2, (0, 0)]), (
        sides,
        [(0, 0), (shape[1] // 2,) * 2],
    ):
        mode = {"zero-flux": {"mode": "edge"}, "periodic": {"mode": "wrap"}}
        image = np.pad(image, widths, **mode.get(boundary, {"constant_values": boundary}))
    return image


@pytest.mark.parametrize("shape", [(1, 7), (7, 1), (3, 5), (9, 3)])
@pytest.mark.parametrize(
    "pair", [(0.5, -1.0), ("periodic", "zero-flux"), (2.0, "periodic"), ("zero-flux", 1.0)]
)
@pytest.mark.parametrize("threads", [1, 2])
def test_rectangles_under_a_pair_of_boundaries(package, shape, pair, threads):
    random, options = np.random.default_rng(3), {"boundary": pair, "threads": threads}
    y, u, grad, nudge = random.normal(size=(4, 700, 530) if threads > 1 else (4, 19, 23))
    A, B = random.normal(scale=0.2, size=(2, *shape))

    def apply(weights, image):
        return signal.correlate2d(padded(image, shape, *pair), weights, "valid")

    x = apply(A, y) + apply(B, u) + 0.3
    y_next = package.layer_forward(y, u, A, B, 0.3, slope=1, **options)
    np.testing.assert_allclose(y_next, x, atol=1e-13)
    np.testing.assert_allclose(package.correlate(y, A, **options), apply(A, y), atol=1e-13)
    np.testing.assert_allclose(
        package.derivative(y, u, A, **options), apply(A, y.clip(-1, 1)) + u - y, atol=1e-13
    )
    gradients = package.layer_backward(grad, y_next, y, u, A, B, slope=1, **options)
    assert (gradients.y * nudge).sum() == pytest.approx(
        (grad * (apply(A, y + nudge) - apply(A, y))).sum()
    )
    assert (gradients.B * A).sum() == pytest.approx((grad * apply(A, u)).sum())


def unaligned(a):
    copy = np.frombuffer(bytearray(a.nbytes + 1), a.dtype, offset=1).reshape(a.shape)
    copy[...] = a
    return copy


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed rows": lambda a: a[::-1].copy()[::-1],
    "reversed columns": lambda a: a[:, ::-1].copy()[:, ::-1],
    "every other column": lambda a: a.repeat(2, axis=1)[:, ::2],
    "a window": lambda a: np.pad(a, 3)[3:-3, 3:-3],
    "unaligned": unaligned,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_gives_the_same_answer(package, arrays, layout):
    y, u, A, B = arrays
    out = layout(np.zeros_like(y))
    assert package.layer_forward(*map(layout, arrays), 0.3, out=out) is out
    np.testing.assert_array_equal(out, package.layer_forward(*arrays, 0.3))

    wanted = package.layer_backward(u, out, *arrays)
    reused = package.Gradients(*(layout(np.zeros_like(a)) for a in arrays), 0)
    got = package.layer_backward(layout(u), out, *map(layout, arrays), out=reused)
    assert got.A is reused.A
    for a, b in zip(got, wanted):
        np.testing.assert_array_equal(a, b)


def test_lists_integers_byte_order_broadcasts_and_aliased_outputs(package):
    west = [[0, 0, 0], [1, 0, 0], [0, 0, 0]]
    row = np.array([[1.0, 2, 3]])
    for image in (
        row.tolist(),
        row.astype(np.uint8),
        row.astype(">f8"),
        np.broadcast_to(row, (4, 3)),
    ):
        result = package.correlate(image, west)
        assert result.dtype == np.float64 and (result == [0, 1, 2]).all()
    package.correlate(row, west, out=row)
    assert row.tolist() == [[0, 1, 2]]


def test_rows_that_are_contiguous_are_not_copied(package):
    image, out = np.ones((2, 600, 600), np.float32)[:, ::2, 10:-10]
    tracemalloc.start()
    package.derivative(image, image, np.eye(3), out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 20 and out[5, 5] == 3


@pytest.mark.parametrize(
    "error, message, arguments",
    [
        (ValueError, "two-dimensional", {"image": np.ones(3)}),
        (ValueError, "not empty", {"image": np.ones((0, 3))}),
        (TypeError, "real numbers", {"image": np.ones((3, 3), complex)}),
        (ValueError, "odd size", {"template": np.ones((2, 2))}),
        (ValueError, "at most 15", {"template": np.ones((17, 17))}),
        (ValueError, "periodic", {"boundary": "mirror"}),
        (TypeError, "float64", {"out": np.ones((3, 3), np.float32)}),
        (ValueError, "shape", {"out": np.ones((3, 4))}),
        (ValueError, "writeable", {"out": np.broadcast_to(1.0, (3, 3))}),
    ],
)
def test_errors_are_exceptions(package, error, message, arguments):
    with pytest.raises(error, match=message):
        package.correlate(**{"image": np.ones((3, 3)), "template": [[1]], **arguments})


def test_variants_can_be_chosen(package, arrays):
    results = set()
    for isa in package.isas():
        package.select_isa(isa)
        assert package.isa() == isa
        results.add(package.layer_forward(*arrays, 0.3).tobytes())
    assert len(results) == 1
    with pytest.raises(ValueError):
        package.select_isa("mmx")
