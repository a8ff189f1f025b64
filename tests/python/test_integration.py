"""Steps that can be trusted, RK45, and the run that lives across calls."""

import os
import signal
import threading
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp


def solved(template, start, time):
    def slope(_, x):
        return template.derivative(x.reshape(start.shape)).ravel()

    path = solve_ivp(slope, (0, time), start.ravel(), rtol=1e-9, atol=1e-11)
    return path.y[:, -1].reshape(start.shape)


def turning_network(package, random, kind):
    """Mostly antisymmetric couplings, and a symmetric part that is too weak to make it grow."""
    Term, bias = package.Term, random.uniform(-0.2, 0.2)
    if kind in ("template", "maps"):
        skew = random.uniform(-2, 2, (3, 3))
        A = skew - skew[::-1, ::-1] + random.uniform(-0.06, 0.06, (3, 3))
        weights = A if kind == "template" else np.broadcast_to(A, (5, 6, 3, 3))
        return package.Template([Term(weights)], bias, boundary="periodic")
    layers = int(random.integers(2, 6))
    skew = random.uniform(-4, 4, (layers, layers))
    f = package.lines([(-1, -1), (0, 0), (1, 1)]) if kind == "functions" else None
    pairs = [(m, n) for m in range(layers) for n in range(layers) if m != n]
    return package.Template(
        [Term((skew - skew.T)[p], f=f, to=p[0], source=p[1]) for p in pairs], bias
    )


@pytest.mark.parametrize("method", ["euler", "rk4", "rk45"])
@pytest.mark.parametrize("kind", ["template", "maps", "layers", "functions"])
@pytest.mark.slow
def test_the_default_step_follows_a_network_that_turns(package, kind, method):
    random = np.random.default_rng(3)
    for _ in range(3):
        template = turning_network(package, random, kind)
        start = random.uniform(-0.1, 0.1, (template.layers, 5, 6)).squeeze()
        run = package.run(template, np.zeros((5, 6)), state=start, method=method, time=25)
        assert_allclose(run.state, solved(template, start, 25), atol=2e-3)


@pytest.mark.slow
def test_rk45_follows_random_templates_to_its_tolerance(package):
    random = np.random.default_rng(4)
    for boundary in 0.5, "periodic", "zero-flux":
        terms, tau = [package.Term(random.uniform(-2, 2, (3, 3)))], random.uniform(1, 2, (4, 7))
        template = package.Template(terms, 0.1, tau=tau, boundary=boundary, method="rk45")
        start = random.uniform(-1, 1, (4, 7))
        run = package.run(template, 0 * start, state=start, time=3, rtol=1e-8, atol=1e-10)
        assert_allclose(run.state, solved(template, start, 3), atol=1e-4)
        assert run.time == 3


def chaotic_cells(package):
    """Zou and Nossek's three cells."""
    A = np.array([[1.25, -3.2, -3.2], [-3.2, 1.1, -4.4], [-3.2, 4.4, 1]])
    terms = [package.Term(w, to=m, source=n) for (m, n), w in np.ndenumerate(A)]
    return package.Template(terms, state=[0.1, 0.1, 0.1])


@pytest.mark.slow
def test_a_chaotic_network_draws_a_warning_and_rk45_follows_it(package):
    template, u = chaotic_cells(package), np.zeros((1, 1))
    with pytest.warns(RuntimeWarning, match="oscillate.*rk45"):
        package.run(template, u, time=1)
    run = package.run(template, u, time=20, method="rk45", rtol=1e-10, atol=1e-12)
    assert_allclose(run.state, solved(template, np.full((3, 1, 1), 0.1), 20), atol=1e-3)


def test_a_loop_of_more_than_two_cells_draws_the_warning_too(package):
    A = [[-0.13, 0.48, 1.86], [-1.51, 0.97, -0.04], [0.02, 0.12, -0.39]]
    with pytest.warns(RuntimeWarning, match="oscillate.*rk45"):
        package.simulate(np.zeros((5, 8)), A, [[0]], 0, time=1)


def test_the_built_in_templates_draw_no_warning(package):
    u = np.zeros((4, 4))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for name in package.templates():
            run = package.run(name, u, state=0, time=1, bias_map=u, frozen=u)
            assert run.time == 1


def test_rk45_settles_and_names_what_it_cannot_serve(package):
    u = np.sign(np.random.default_rng(5).normal(size=(9, 9)))
    adaptive = package.run("hole-fill", u, method="rk45")
    assert adaptive.settled
    assert_array_equal(adaptive.output, package.run("hole-fill", u).output)
    for name, options, reason in [
        ("delayed-cell", {}, "a delay"),
        ("median", {}, "function of steps"),
        ("edge", {"output": "sign"}, "sign output"),
        ("edge", {"output": "full-range"}, "full-range"),
        ("edge", {"rtol": -1}, "rtol"),
    ]:
        with pytest.raises(ValueError, match=reason):
            package.run(name, u, method="rk45", **options)


@pytest.mark.parametrize("method", ["euler", "rk4", "rk45", "discrete"])
def test_a_state_that_overflows_is_an_error(package, method):
    u, terms = np.zeros((1, 2), "f4"), [package.Term(3, "x")]
    with pytest.raises(package.DivergedError):
        package.simulate(u, [[0]], [[0]], 0, state=[[1, -1]], terms=terms, method=method)


@pytest.mark.parametrize("method", ["euler", "rk4", "discrete"])
@pytest.mark.parametrize("output", ["clamp", "full-range", "sign"])
def test_frozen_cells_keep_any_state(package, method, output):
    x, options = np.array([[1.5, 0.2, -3]]), dict(method=method, output=output, time=2)
    run = package.simulate(0 * x, [[1, 1, 1]], [[0]], 0.1, state=x, frozen=[[1, 0, 1]], **options)
    assert run.state[0, 0] == 1.5 and run.state[0, 2] == -3 and run.state[0, 1] != 0.2


def test_weights_for_each_cell_take_the_step_of_their_template(package):
    for A in package.template("smooth").A * 3, np.array([[1.8, 0.2, -1.8]]), np.array([[-9.0]]):
        steps = [
            package.simulate(np.ones((4, 4)), weights, [[0]], 0, time=1).step
            for weights in (A, np.broadcast_to(A, (4, 4, *A.shape)))
        ]
        assert steps[0] == steps[1]


def test_a_step_at_the_limit_is_not_called_beyond_it(package):
    u = np.zeros((1, 1))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        package.simulate(u, [[-2]], [[0]], 0, step=2 / 3, time=1)
    with pytest.warns(RuntimeWarning, match="step=0.667 .* limit of 0.66666"):
        package.simulate(u, [[-2]], [[0]], 0, step=0.667, time=1)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_slow_diffusion_reaches_its_equilibrium(package, dtype):
    rod = np.zeros((1, 121), dtype)
    rod[0, 0], ends = 0.8, np.arange(121)[None] % 120 == 0
    run = package.simulate(0 * rod, [[0.5, 0, 0.5]], [[0]], 0, state=rod, frozen=ends, max_time=1e6)
    assert run.settled
    assert_allclose(run.state[0], np.linspace(0.8, 0, 121), atol=0.01)


@pytest.mark.parametrize("name", ["delayed-cell", "hole-fill", "turing", "median", "halftone5"])
def test_advances_equal_one_run(package, name):
    u = np.random.default_rng(6).uniform(-1, 1, (20, 23)).astype("f4")
    simulator = package.Simulator(name, u)
    for _ in range(60):
        simulator.advance(0.1)
        assert simulator.output.dtype == u.dtype
    run = package.run(name, u, time=6)
    assert_array_equal([simulator.state, simulator.output], [run.state, run.output])
    assert (simulator.time, simulator.step) == (6, run.step)


def test_a_simulator_can_be_changed_and_closed(package):
    first, second = np.random.default_rng(7).uniform(0, 1, (2, 12, 12)) > 0.4
    with package.Simulator("hole-fill", first) as simulator:
        simulator.advance(None)
        assert simulator.settled
        assert_array_equal(simulator.state, package.run("hole-fill", first).state)
        simulator.template, simulator.u, simulator.state = "edge", second, 0
        assert not simulator.settled
        for name, wrong in ("u", first[1:]), ("state", np.nan), ("template", "turing"):
            with pytest.raises(ValueError):
                setattr(simulator, name, wrong)
        simulator.advance(2)
        assert_array_equal(simulator.state, package.run("edge", second, state=0, time=2).state)
    with pytest.raises(ValueError, match="closed"):
        simulator.advance(1)


def test_a_signal_stops_a_threaded_batch_and_an_advance(package):
    class Stopped(Exception):
        pass

    def stop(*_):
        raise Stopped

    x, A = np.random.default_rng(8).uniform(-1, 1, (2, 300, 300)), [[2, 1.1, -2]]
    options = dict(boundary="periodic", step=0.25, threads=2)
    simulator = package.Simulator(package.Template([package.Term(A)]), x[0], state=x[0], **options)
    before = signal.signal(signal.SIGUSR1, stop)
    try:
        for endless in (
            lambda: package.simulate(x, A, [[0]], 0, state=x, time=1e9, **options),
            lambda: simulator.advance(1e9),
        ):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1)).start()
            with pytest.raises(Stopped):
                endless()
    finally:
        signal.signal(signal.SIGUSR1, before)
    reached = simulator.time
    simulator.advance(1)
    assert 0 < reached < 1e9 and simulator.time == reached + 1
