"""The 8-bit layer against NumPy's integers, and quantising against the float layer."""

import itertools

import numpy as np
import pytest

TYPES = [np.int8, np.uint8]
MODES = {"zero-flux": "edge", "periodic": "wrap"}


def padded(cells, axis, radius, boundary):
    widths = [(0, 0)] * cells.ndim
    widths[axis] = radius, radius
    if isinstance(boundary, str):
        return np.pad(cells, widths, MODES[boundary])
    return np.pad(cells, widths, constant_values=boundary)


def reference(y, u, A, B, b, shift, boundary=0):
    ends, sides = boundary if isinstance(boundary, tuple) else (boundary, boundary)
    total = b
    for cells, weights in (y, A), (u, B):
        if weights is not None:
            limits, (rows, cols) = np.iinfo(cells.dtype), np.shape(weights)
            whole = padded(
                padded(cells.astype(np.int64), -2, rows // 2, ends), -1, cols // 2, sides
            )
            windows = np.lib.stride_tricks.sliding_window_view(whole, (rows, cols), (-2, -1))
            total = total + np.tensordot(windows, np.asarray(weights, np.int64))
    return np.clip(total >> shift, limits.min, limits.max)


def draw(random, dtype, *shape):
    return random.integers(0, 256, shape, np.uint8).view(dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("boundary", [0, 77, "zero-flux", "periodic", ("periodic", 5)])
def test_the_layer_is_exact(package, dtype, boundary):
    random = np.random.default_rng(1)
    for shape, size in itertools.product([(1, 1), (9, 70), (3, 5, 20)], [(3, 3), (5, 5), (1, 15)]):
        y, u = draw(random, dtype, 2, *shape)
        A, B = draw(random, np.int8, 2, *size)
        for layer in (y, u, A, B, 999), (None, u, None, B, -5), (y, None, A, None, 0):
            result = package.fixed_layer(*layer, shift=9, boundary=boundary)
            assert result.dtype == dtype
            np.testing.assert_array_equal(result, reference(*layer, 9, boundary))


def test_any_view_any_integer_weights_and_any_out_will_do(package):
    random = np.random.default_rng(2)
    big, A = draw(random, np.uint8, 40, 60), [[1, -2, 3]] * 3
    views = (
        big[::-1][:20, :20],
        big.T[:20, :20],
        big[::2, ::3],
        np.broadcast_to(big[0, 0], (20, 20)),
    )
    for y in views:
        wanted = reference(y, y, A, A, 7, 3)
        for out in None, np.zeros((20, 20), np.uint8).T, np.zeros((40, 40), np.uint8)[::2, 5:25]:
            result = package.fixed_layer(y, y, A, np.int64(A), np.int32(7), shift=3, out=out)
            assert out is None or result is out
            np.testing.assert_array_equal(result, wanted)
    wanted = reference(big, None, A, None, 0, 2)
    np.testing.assert_array_equal(
        package.fixed_layer(big, None, A, None, 0, shift=2, out=big), wanted
    )


def test_threads_change_nothing(package):
    random = np.random.default_rng(3)
    layer = *draw(random, np.int8, 2, 500, 700), *draw(random, np.int8, 2, 5, 5), 0
    results = [package.fixed_layer(*layer, shift=9, boundary="periodic", threads=n) for n in (1, 3)]
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    "change, error, message",
    [
        ({"y": np.zeros((4, 4))}, TypeError, "y must be int8 or uint8, not float64"),
        ({"y": None}, TypeError, "y must be int8 or uint8"),
        ({"u": np.zeros((4, 4), np.int8)}, TypeError, "u must be uint8, not int8"),
        ({"u": np.zeros((4, 5), np.uint8)}, ValueError, "u has shape"),
        ({"y": np.zeros((0, 4), np.uint8)}, ValueError, "not empty"),
        ({"A": np.full((3, 3), 0.5)}, TypeError, "A must hold integers.*quantise"),
        ({"B": np.full((3, 3), 128, np.uint8)}, ValueError, "B must be from -128 to 127"),
        ({"A": np.ones((2, 2), np.int8)}, ValueError, "odd size"),
        ({"A": [[1]]}, ValueError, "of one size"),
        ({"A": np.ones((17, 1), int), "B": None}, ValueError, "at most 15"),
        ({"A": None, "B": None}, ValueError, "cannot both be None"),
        ({"b": 0.5}, TypeError, "b must be a whole number"),
        ({"b": 2**31}, ValueError, "b must be from"),
        ({"b": 2**70}, ValueError, "b must be from"),
        ({"shift": 32}, ValueError, "shift must be from 0 to 31"),
        ({"boundary": -1}, ValueError, "from 0 to 255"),
        ({"boundary": (0, 0.5)}, ValueError, "whole number"),
        ({"out": np.zeros((4, 4), np.int8)}, TypeError, "out must be an array of uint8"),
    ],
)
def test_faults_are_named(package, change, error, message):
    cells, taps = np.zeros((4, 4), np.uint8), np.ones((3, 3), np.int8)
    with pytest.raises(error, match=message):
        package.fixed_layer(**dict(y=cells, u=cells, A=taps, B=taps, b=0, shift=0) | change)


def test_the_float_kernels_still_convert_bytes(package):
    image = np.full((3, 3), 200, np.uint8)
    result = package.correlate(image, np.ones((3, 3), np.int8))
    assert result.dtype == np.float64 and result[1, 1] == 1800


def values(cells):
    return cells / 127 if cells.dtype == np.int8 else (255 - 2.0 * cells) / 255


def errors(package, y, u, A, B, b, boundary, q):
    exact = package.layer_forward(values(y), values(u), A, B, b, slope=0, boundary=boundary)
    return abs(
        values(package.fixed_layer(y, u, *q[:3], shift=q.shift, boundary=q.boundary)) - exact
    )


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("bits", [2, 3, 4, 8])
def test_the_reported_error_holds_and_is_nearly_reached(package, dtype, bits):
    """Every 1×3 window of extreme cells is tried, which includes the worst."""
    random, limits = np.random.default_rng(bits), np.iinfo(dtype)
    corners = np.array(list(itertools.product([limits.min, limits.max], repeat=6)), dtype)
    for boundary in 0.0, -1.0, 0.3, "zero-flux":
        (A, B), b = random.uniform(-0.12, 0.12, (2, 1, 3)), random.uniform(-0.1, 0.1)
        q = package.quantise(A, B, b, bits=bits, dtype=dtype, boundary=boundary)
        weights = np.concatenate([q.A, q.B]).astype(int)
        assert -(2 ** (bits - 1)) <= weights.min() and weights.max() < 2 ** (bits - 1)
        assert abs(weights).max() >= 2 ** (bits - 2)
        worst = errors(package, corners[:, :3], corners[:, 3:], A, B, b, boundary, q).max()
        assert q.error - 2.1 / 127 <= worst <= q.error + 1e-12


@pytest.mark.parametrize("dtype", TYPES)
def test_the_reported_error_holds_where_the_output_saturates(package, dtype):
    random = np.random.default_rng(4)
    y, u = draw(random, dtype, 2, 60, 60)
    A, B = random.normal(0, 0.4, (2, 5, 5))
    q = package.quantise(A, B, 0.2, dtype=dtype, boundary=1.0)
    assert errors(package, y, u, A, B, 0.2, 1.0, q).max() <= q.error < 0.2


def test_a_blur_of_a_picture_keeps_its_weights_and_rounds_to_nearest(package):
    blur = np.outer([1, 2, 1], [1, 2, 1])
    q = package.quantise(None, blur / 16, 0, bits=4, dtype=np.uint8, boundary="zero-flux")
    assert (q.A, q.B.tolist(), q.b, q.shift) == (None, blur.tolist(), 8, 4)
    assert q.boundary == "zero-flux" and q.error == pytest.approx(1 / 255)


@pytest.mark.parametrize(
    "change, error, message",
    [
        ({"bits": 9}, ValueError, "bits must be from 2 to 8"),
        ({"bits": 2}, ValueError, "too large for 2 bits"),
        ({"dtype": np.int16}, TypeError, "int8 or uint8"),
        ({"boundary": 2}, ValueError, "from -1 to 1"),
        ({"b": np.nan}, ValueError, "NaN"),
        ({"B": np.ones((3, 3))}, ValueError, "of one shape"),
        ({"A": None}, ValueError, "cannot both be None"),
    ],
)
def test_faults_of_quantising_are_named(package, change, error, message):
    with pytest.raises(error, match=message):
        package.quantise(**dict(A=[[3.0]], B=None, b=0) | change)
