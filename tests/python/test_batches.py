"""Batches, threads and whole networks."""

import copy
import os
import pickle
import time
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import correlate2d

BOUNDARIES = [0.0, -0.5, "zero-flux", "periodic"]


def draw(*shape, dtype=np.float32):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(dtype)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("shape", [(1, 6, 5), (17, 8, 4), (32, 9, 17), (1, 300, 301)])
def test_each_image_gets_the_bits_of_a_single_call(package, shape, boundary):
    y, u, grad = draw(3, *shape)
    A, B = draw(2, 5, 5) / 4
    calls = [
        lambda y, u, **more: package.correlate(y, A, boundary=boundary, **more),
        lambda y, u, **more: package.drive(y, B, grad[0], boundary=boundary, **more),
        lambda y, u, **more: package.derivative(y, u, A, boundary=boundary, **more),
        lambda y, u, **more: package.layer_forward(y, u, A, B, 0.1, boundary=boundary, **more),
        lambda y, u, **more: package.derivative(y, u, A[1:4], boundary=(boundary, 1), **more),
        lambda y, u, **more: package.activate(2 * y),
    ]
    with package.Pool(3) as pool:
        for call in calls:
            singles = [call(*pair) for pair in zip(y, u)]
            for threads in 1, 2, pool:
                assert_array_equal(call(y, u, threads=threads), singles)
        whole = package.layer_backward(grad, 2 * y, y, u, A, B, boundary=boundary, threads=pool)
    singles = [
        package.layer_backward(*own, A, B, boundary=boundary) for own in zip(grad, 2 * y, y, u)
    ]
    of_y, of_u, *shared = zip(*singles)
    assert_array_equal(whole[:2], [of_y, of_u])
    for got, terms in zip(whole[2:], shared):
        assert_array_equal(got, np.cumsum(terms, axis=0, dtype=np.float32)[-1])


def test_batches_as_they_lie_in_memory(package):
    images, A = draw(20, 6, 7), draw(3, 3)
    views = images[::-1], images[::2, 1:, :5], images.T, images.swapaxes(0, 1)
    for view in *views, np.broadcast_to(images[0], images.shape), images.tolist():
        wanted = [package.correlate(image, A) for image in view]
        assert_array_equal(package.correlate(view, A), wanted)
    wanted = package.correlate(images, A)
    for out in np.empty((6, 20, 7), np.float32).swapaxes(0, 1), images:
        assert package.correlate(images, A, out=out) is out
        assert_array_equal(out, wanted)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.filterwarnings("ignore:the network can oscillate")
def test_each_run_of_a_batch_ends_in_its_own_time(package, threads):
    u, state = draw(2, 17, 6, 5)
    A, B, z, out = draw(3, 3) / 2, draw(5, 5), draw(6, 5), np.empty_like(u)
    runs = package.simulate(u, A, B, z, state=state, threads=threads, out=out)
    assert runs.state is out and len(set(runs.steps)) > 1
    for n in range(len(u)):
        one = package.simulate(u[n], A, B, z, state=state[n], threads=package.Pool(1))
        assert_array_equal([runs.state[n], runs.output[n]], [one.state, one.output])
        assert (runs.time[n], runs.settled[n], runs.step) == (one.time, one.settled, one.step)


@pytest.mark.filterwarnings("ignore:the network can oscillate")
def test_a_batch_of_runs_with_layers(package):
    u, A = draw(2, 6, 5), draw(3, 3)
    options = dict(state=[0, u[0]], terms=[package.Term(A, to=1)], time=2)
    singles = [package.simulate(image, A, A, [0, 1], **options).state for image in u]
    assert_array_equal(package.simulate(u, A, A, [0, 1], **options).state, singles)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("shape", [(7, 6), (1, 7, 6), (23, 7, 6)])
def test_a_network_is_its_layers(package, shape, boundary):
    u, grad = draw(2, *shape, dtype=float)
    (A, B), b = draw(2, 4, 3, 3, dtype=float) / 2, draw(4, dtype=float)
    ys = [np.zeros_like(u)]
    for layer in zip(A, B, b):
        ys.append(package.layer_forward(ys[-1], u, *layer, boundary=boundary))
    run = package.network_forward(u, A, B, b, boundary=boundary)
    assert_array_equal(run.output, ys[-1])
    got = package.network_backward(run, grad, input_gradient=True)
    assert package.network_backward(run, grad).u is None
    of_u = 0
    for t in 3, 2, 1, 0:
        own = package.layer_backward(grad, ys[t + 1], ys[t], u, A[t], B[t], boundary=boundary)
        for name in "ABb":
            assert_allclose(getattr(got, name)[t], getattr(own, name), atol=1e-12)
        grad, of_u = own.y, of_u + own.u
    assert_array_equal(got.u, of_u)


def test_a_run_does_not_see_later_changes_to_its_arguments(package):
    u, (A, B), b = draw(16, 5, 5), draw(2, 2, 3, 3), draw(2)
    run = package.network_forward(u, A, B, b)
    before = package.network_backward(run, np.ones_like(u), input_gradient=True)
    for array in u, A, B, b, run.output:
        array *= 2
    after = package.network_backward(run, np.ones_like(u), input_gradient=True)
    assert all(np.array_equal(*pair) for pair in zip(before, after))


def test_what_does_not_fit_is_named(package):
    u, A, b = draw(4, 5, 5), draw(2, 3, 3), draw(2)
    out = np.zeros_like(u)
    run = package.network_forward(u, A, A, b)
    for message, call in [
        ("not empty", lambda: package.correlate(u[:0], A[0])),
        ("empty", lambda: package.simulate(u[:0], A[0], A[0], 0)),
        ("not empty", lambda: package.network_forward(u[:0], A, A, b)),
        ("u has shape", lambda: package.layer_forward(u, u[:3], A[0], A[0], 0, out=out)),
        ("u has shape", lambda: package.layer_forward(u[:1], u[0], A[0], A[0], 0)),
        ("state has shape", lambda: package.simulate(u, A[0], A[0], 0, state=u[:3], out=out)),
        ("square", lambda: package.correlate(u, A[:1], out=out)),
        ("threads", lambda: package.correlate(u, A[0], threads=-1, out=out)),
        (r"\(T, K, K\)", lambda: package.network_forward(u, A[0], A[0], b, out=out)),
        ("B and b", lambda: package.network_forward(u, A, A, b[:1], out=out)),
        ("at most 15", lambda: package.network_forward(u, *draw(2, 2, 17, 17), b, out=out)),
        ("slope", lambda: package.network_forward(u, A, A, b, slope=-1, out=out)),
        ("grad has shape", lambda: package.network_backward(run, u[:3])),
        ("kept nothing", lambda: package.network_backward(copy.deepcopy(run), u)),
        (
            "kept nothing",
            lambda: package.network_backward(package.network_forward(u, A, A, b, keep=False), u),
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert not out.any()


def test_threads_last_as_long_as_their_pool(package):
    def threads():
        return set(os.listdir("/proc/self/task"))

    before = threads()
    with package.Pool(3) as pool:
        own = threads() - before
        assert len(own) == 2
    deadline = time.monotonic() + 10  # a thread that has been joined can still be listed
    while own & threads() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not own & threads()
    assert package.correlate([[2.0]], [[3]], threads=pool) == 6
    assert pickle.loads(pickle.dumps(pool)).threads == 3


def conv_layers(u, A, B, b, slope):
    """The network with channels, by SciPy, under a boundary of 0."""
    y = np.zeros((len(u), A.shape[1], *u.shape[2:]))
    for a, control, bias in zip(A, B, b):
        inputs, weights = np.concatenate([y, u], axis=1), np.concatenate([a, control], axis=1)
        x = np.array(
            [
                [sum(map(partial(correlate2d, mode="same"), image, row)) for row in weights]
                for image in inputs
            ]
        )
        x += bias[:, None, None]
        y = np.clip(x, -1, 1) * (1 - slope) + slope * x
    return y


@pytest.mark.parametrize("shape", [(16, 2, 5, 6), (1, 2, 33, 30)])
def test_channels_have_the_axes_of_conv2d(package, shape):
    given = [
        draw(*size, dtype=float) / 2 for size in (shape, (2, 3, 3, 3, 3), (2, 3, 2, 3, 3), (2, 3))
    ]
    run = package.network_forward(*given)
    assert_allclose(run.output, conv_layers(*given, 0.01), atol=1e-13)
    grad = draw(*run.output.shape, dtype=float)
    *of_weights, of_u = package.network_backward(run, grad, input_gradient=True)
    for index, found in enumerate([of_u, *of_weights]):
        step, moved = 1e-7 * draw(*found.shape, dtype=float)[::-1], list(given)
        moved[index] = given[index] + step
        change = (package.network_forward(*moved).output - run.output) * grad
        assert_allclose(change.sum(), (found * step).sum(), rtol=1e-4)


def test_channels_as_they_lie_in_memory(package):
    u, A, B, b = draw(3, 2, 6, 7), draw(2, 4, 4, 3, 3), draw(2, 4, 2, 3, 3), draw(2, 4)
    wanted = package.network_forward(u, A, B, b).output
    channels_last = np.empty((3, 6, 7, 4), np.float32).transpose(0, 3, 1, 2)
    for view in np.asfortranarray(u), u[::-1].copy()[::-1]:
        assert package.network_forward(view, A, B, b, out=channels_last).output is channels_last
        assert_array_equal(channels_last, wanted)
    alone = package.network_forward(u[1], A, B, b)
    assert_array_equal(alone.output, wanted[1])
    assert package.network_backward(alone, wanted[1], input_gradient=True).u.shape == u[1].shape
    many = draw(1, 65, 65, 1, 1)
    for message, arguments in [
        (r"\(2, 4, 1, 3, 3\)", (u[:, :1], A, B, b)),
        ("N, Cu, H, W", (u[0, 0], A, B, b)),
        ("as many channels", (u, B, B, b)),
        ("not empty", (u[:0], A, B, b)),
        ("at most 64 channels", (u, many, many[:, :, :2], many[:, 0, :, 0, 0])),
    ]:
        with pytest.raises(ValueError, match=message):
            package.network_forward(*arguments)
