"""Nonlinear terms, layers and delays, each against a result that was found in another way."""

import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])
RANDOM = np.random.default_rng(1)
GREY = RANDOM.uniform(-1, 1, (13, 18))
BINARY = np.where(GREY > 0.2, 1.0, -1.0)


def padded(image, rows, cols, ends, sides):
    modes = {"zero-flux": {"mode": "edge"}, "periodic": {"mode": "wrap"}}
    for width, kind in (((rows, rows), (0, 0)), ends), (((0, 0), (cols, cols)), sides):
        image = np.pad(image, width, **modes.get(kind, {"constant_values": kind}))
    return image


def windows(image, boundary="zero-flux"):
    return sliding_window_view(padded(image, 1, 1, boundary, boundary), (3, 3))


@pytest.mark.parametrize(
    "name, rank", [("median", np.median), ("grey-erode", np.min), ("grey-dilate", np.max)]
)
def test_rank_filters(package, name, rank):
    assert abs(package.run(name, GREY).output - rank(windows(GREY), axis=(2, 3))).max() < 0.01


def test_a_median_of_ones_own_takes_a_fine_step(package):
    compare = package.Term(RING / 2, "u", "x", package.steps([(0, -1), (2.5, 1)]))
    median = package.Template([package.Term(1), compare], state="input", boundary="zero-flux")
    wanted = np.median(windows(GREY), axis=(2, 3))
    assert abs(package.run(median, GREY, time=3).output - wanted).max() < 0.01


def test_global_extremes(package):
    assert abs(package.run("global-min", GREY, time=150).output - GREY.min()).max() < 1e-4
    assert abs(package.run("global-max", GREY, time=300).output - GREY.max()).max() < 1e-4


def test_terms_on_the_input_alone(package):
    gradient = abs(windows(GREY) - GREY[..., None, None]).sum(axis=(2, 3)) / 16
    assert abs(package.run("gradient", GREY).state - gradient).max() < 1e-3
    highest = windows(GREY, -1).max(axis=(2, 3)) <= GREY + 0.01
    assert ((package.run("local-max", GREY).output > 0) == highest).all()


def test_life_and_xor(package):
    count, alive = (windows(BINARY, -1) > 0).sum(axis=(2, 3)), BINARY > 0
    first, second = package.run("life", BINARY).output > 0
    assert ((first & ~second) == ((count == 3) | (alive & (count == 4)))).all()
    other = BINARY[::-1]
    assert (package.run("xor", BINARY, state=other).output == -BINARY * other).all()


@pytest.mark.parametrize("method", ["euler", "rk4"])
@pytest.mark.parametrize("delay, swings", [(1.15, False), (1.265, True)])
def test_a_delay_beyond_1_209_makes_a_cell_oscillate(package, method, delay, swings):
    assert not package.run("delayed-cell", [[0.0]], method=method).settled
    cell = package.Template([package.Term(-2, delay=delay)], state=0.1, step=0.01, method=method)
    path = []
    package.run(cell, [[0.0]], time=200, on_frame=lambda x, t: path.append(x[0, 0]), frame_steps=20)
    assert np.abs(path[-50:]).max() > 0.5 if swings else np.abs(path[-50:]).max() < 0.01


def test_a_run_waits_for_what_a_delay_will_bring(package):
    terms = [package.Term(2), package.Term(1, source=0, to=1, delay=60)]
    run = package.run(package.Template(terms, [0, -0.01], state=[0.01, 0]), [[0.0]])
    assert run.settled and run.time > 60 and abs(run.state[1, 0, 0] - 0.99) < 1e-3


def test_turing_waves_grow_at_their_rate(package):
    wave = np.tile(0.001 * np.cos(2 * np.pi * np.arange(48) / 6), (48, 1))
    assert abs(package.run("turing", wave).state[0] - 7.469951 * wave).max() < 1e-9
    turing = package.template("turing")
    free = package.Template(turing.terms, state=turing.state, boundary="periodic")
    run = package.run(free, wave + RANDOM.normal(0, 1e-6, wave.shape), time=10)
    assert run.step < 0.05 and abs(run.state[0]).max() < 0.01


def test_spiral_waves_have_their_period(package):
    path = []
    angle = np.arctan2(*(np.indices((40, 40)) - 15.5))
    package.run(
        "spiral",
        angle,
        state=[np.cos(angle), np.sin(angle)],
        time=300,
        on_frame=lambda x, t: path.append(x[0, 25, 25]),
    )
    late = np.array(path[1000:]) - np.mean(path[1000:])
    rises = np.flatnonzero((late[:-1] < 0) & (late[1:] >= 0))
    assert 12 < 0.1 * np.diff(rises).mean() < 19


def test_other_cells(package):
    terms = [package.Term(2), package.Term(0.5, "u")]
    limited = package.run(package.Template(terms, output="full-range"), BINARY)
    assert limited.settled and (limited.state == BINARY).all()
    signs = package.run(package.Template(terms, state="input", output="sign"), GREY)
    assert abs(signs.state - 2 * np.sign(GREY) - GREY / 2).max() < 1e-3
    assert (signs.output == np.sign(GREY)).all()


@pytest.mark.parametrize("shape", [(1, 5), (11, 15), (3, 3), (13, 18, 3, 1)])
@pytest.mark.parametrize("boundary", [(0.5, "periodic"), ("periodic", "zero-flux"), (-1, 2)])
def test_any_shape_of_weights_and_a_boundary_for_each_axis(package, shape, boundary):
    weights = np.random.default_rng(2).normal(size=shape) / 20

    def correlated(image):
        wide = padded(image, shape[-2] // 2, shape[-1] // 2, *boundary)
        return (sliding_window_view(wide, shape[-2:]) * weights).sum(axis=(2, 3))

    x, u = 2 * GREY, GREY[::-1]
    dxdt = -x + correlated(x.clip(-1, 1)) + correlated(u)
    drive = package.drive(u, weights, 0, boundary=boundary)
    assert np.allclose(package.correlate(x, weights, boundary=boundary), correlated(x))
    assert np.allclose(package.derivative(x, drive, weights, boundary=boundary), dxdt)
    both = package.correlate([x, u], weights, boundary=boundary)
    assert np.allclose(both, [correlated(x), correlated(u)])
    run = package.simulate(u, weights, weights, 0, state=x, boundary=boundary, step=0.1, time=0.1)
    assert np.allclose(run.state, x + 0.1 * dxdt)


@pytest.mark.filterwarnings("ignore:the network can oscillate")
def test_a_linear_template_of_terms_has_the_bits_of_simulate(package):
    A, B = np.random.default_rng(3).normal(size=(2, 3, 3)) / 3
    u = GREY.astype(np.float32)
    by_terms = package.simulate(
        u, [[0]], [[0]], 0.1, terms=[package.Term(A), package.Term(B, "u")], time=9
    )
    assert (by_terms.state == package.simulate(u, A, B, 0.1, time=9).state).all()


def test_every_kind_of_template_is_saved_whole(package, cenn, tmp_path):
    Term, f = package.Term, package.steps([(-0.1, 1 / 3), (1, 2)], closed=False)
    terms = [
        Term(RANDOM.normal(size=(13, 18, 1, 3)) / 9, "x", "u", f, times_v=True, source=1),
        Term([[0.1], [0.2], [0.3]], f=package.lines([(0, 0), (1, 2)]), to=1),
    ]
    settings = dict(tau=[1, 2], state=["input", 0.5], boundary=(0.5, "periodic"), time=1, step=0.1)
    made = package.Template(terms, [0.1, 0.2], **settings)
    delayed = package.Template([*terms, Term(1, delay=0.25)], method="rk4", **settings)
    np.save(tmp_path / "u.npy", GREY)
    for template in made, delayed:
        template.save(tmp_path / "t.tem")
        assert package.template(tmp_path / "t.tem") == template
        assert pickle.loads(pickle.dumps(template)) == template
        cenn("run", "t.tem", "u.npy", "-o", "x.npy", "--dtype", "f64", cwd=tmp_path)
        wanted = package.run(template, GREY).state
        assert (np.load(tmp_path / "x.npy").reshape(2, 13, 18) == wanted).all()
    x = np.stack([GREY, np.full(GREY.shape, 0.5)])
    assert np.allclose(x + 0.1 * made.derivative(x, GREY), package.run(made, GREY, time=0.1).state)
    with pytest.raises(ValueError, match="delay"):
        delayed.derivative(x, GREY)


def test_faults_are_named(package):
    Term, Template = package.Term, package.Template
    faults = {
        "ascend": lambda: package.lines([(1, 0), (0, 0)]),
        "64 points": lambda: package.steps([(p, 0) for p in range(65)]),
        "delay must": lambda: Term(1, delay=-1),
        "odd size": lambda: Term([[1, 2]]),
        "from 0 to 7": lambda: Term(1, to=8),
        "tau must": lambda: Template([], tau=-1),
        "names layer 2": lambda: Template([Term(1, source=2)], [0, 0]),
        "limit of 64": lambda: Template([Term(1)] * 65),
        "4096 steps": lambda: package.run(Template([Term(1, delay=1e6)]), GREY),
        "for a grid of": lambda: package.correlate(GREY, np.ones((2, 2, 1, 1))),
    }
    for message, fault in faults.items():
        with pytest.raises(ValueError, match=message):
            fault()
    with pytest.raises(package.DivergedError):
        package.run(Template([Term(3, "x")], state=1), GREY)
