"""cenn.simulate_backward and cenn.learn."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

BOUNDARIES = [
    0.0,
    -1.0,
    1.5,
    "zero-flux",
    "periodic",
    ("periodic", 0.5),
    (-1.0, "zero-flux"),
    ("zero-flux", "periodic"),
]


def network(shape, k, dtype=np.float64):
    random = np.random.default_rng([k, *shape])
    shapes = {"u": shape, "A": (k, k), "B": (3, 3), "z": shape, "state": shape, "grad": shape}
    values = {name: random.uniform(-1.3, 1.3, size) for name, size in shapes.items()}
    values["A"] /= k
    return {name: value.astype(dtype) for name, value in values.items()}


@pytest.mark.parametrize("output", ["clamp", "full-range"])
@pytest.mark.parametrize("boundary", BOUNDARIES, ids=str)
@pytest.mark.parametrize(
    "shape, k, time",
    [((1, 1), 3, 1), ((2, 9), 7, 1.1), ((19, 5), 5, 2), ((21, 4), 1, 2), ((170, 200), 3, 12.9)],
)
def test_gradients_match_finite_differences(package, shape, k, time, boundary, output):
    values = network(shape, k)
    grad, settings = values.pop("grad"), {"boundary": boundary, "step": 0.25, "time": time}
    settings["output"] = output
    found = package.simulate_backward(grad, **values, **settings)
    for name, value in values.items():
        nudge = 1e-8 * np.random.default_rng(0).normal(size=value.shape)
        up, down = (
            package.simulate(**{**values, name: value + n}, **settings).state
            for n in (nudge, -nudge)
        )
        wanted = (grad * (up - down)).sum() / 2
        assert (getattr(found, name) * nudge).sum() == pytest.approx(
            wanted, rel=1e-4, abs=1e-15 * grad.size**0.6 + 1e-14
        ), name


@pytest.mark.parametrize("boundary", [-1.0, "zero-flux", "periodic"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gradients_have_the_same_bits_on_every_variant(package, boundary, dtype):
    results = set()
    for isa in package.isas():
        package.select_isa(isa)
        found = package.simulate_backward(**network((37, 23), 5, dtype), boundary=boundary, time=30)
        results.add(b"".join((value + 0).tobytes() for value in vars(found).values()))
    package.select_isa(None)
    assert len(results) == 1 and found.A.dtype == dtype


def test_checkpoints_change_nothing(package):
    """A run too long to keep whole equals two that are not, one after the other."""
    values = network((120, 120), 3)
    grad, first = values.pop("grad"), values.pop("state")
    whole = package.simulate_backward(grad, **values, state=first, time=26)
    middle = package.simulate(**values, state=first, step=0.25, time=13).state
    late = package.simulate_backward(grad, **values, state=middle, time=13)
    early = package.simulate_backward(late.state, **values, state=first, time=13)
    assert np.allclose(whole.A, early.A + late.A) and np.allclose(whole.u, early.u + late.u)
    assert np.allclose(whole.state, early.state, atol=1e-12)


def test_a_batch_sums_what_is_shared(package):
    values = {**network((3, 6, 7), 3), "z": 0.2}
    whole = package.simulate_backward(**values, time=2, threads=2)
    grids = [
        {**values, **{name: values[name][n] for name in ("grad", "u", "state")}} for n in range(3)
    ]
    parts = [package.simulate_backward(**one, time=2) for one in grids]
    assert np.allclose(whole.A, sum(part.A for part in parts))
    assert whole.z == pytest.approx(sum(part.z for part in parts))
    assert np.array_equal(whole.u, [part.u for part in parts])


def test_a_batch_may_share_a_map_and_a_first_state(package):
    values = network((3, 6, 7), 3)
    shared = {"z": values["z"][0], "state": values["state"][0]}
    found = package.simulate_backward(**values | shared, time=2)
    repeated = {name: np.stack([grid] * 3) for name, grid in shared.items()}
    apart = package.simulate_backward(**values | repeated, time=2)
    assert np.array_equal(found.z, apart.z.sum(0)) and np.array_equal(found.state, apart.state)


def test_outputs_with_no_gradient_are_refused(package):
    with pytest.raises(ValueError, match="clamp, full-range, not 'sign'"):
        package.simulate_backward(**network((4, 5), 3), time=1, output="sign")


def test_a_run_of_no_time_passes_the_gradient_on(package):
    values = network((4, 5), 3)
    found = package.simulate_backward(**values, time=0)
    assert np.array_equal(found.state, values["grad"]) and not found.A.any() and not found.u.any()


def test_a_run_that_overflows_is_an_error(package):
    with pytest.raises(package.DivergedError):
        package.simulate_backward(**network((4, 5), 3), step=9, time=9000)


def signed(mask):
    return np.where(mask, 1.0, -1.0)


def test_a_wave_is_learned_from_pairs_of_different_sizes(package):
    random = np.random.default_rng(1)
    masks = [random.random(shape) < 0.04 for shape in ((5, 30), (40, 17), (9, 9), (64, 64))]
    *targets, wanted = [signed(np.maximum.accumulate(mask, 0)) for mask in masks]
    *inputs, new = map(signed, masks)
    learned = package.learn(inputs, targets, symmetry="left-right")
    assert learned.exact and learned.error == 0 and learned.noise >= 0.05 and learned.margin == 0
    assert np.array_equal(package.run(learned.template, new).output, wanted)


@pytest.mark.parametrize("state", [None, "input", -1.0])
def test_the_margin_holds_in_the_worst_case(package, state):
    masks = np.random.default_rng(2).random((4, 32, 32)) < 0.7
    targets = signed([ndimage.binary_erosion(mask, np.ones((3, 3))) for mask in masks])
    learned = package.learn(signed(masks), targets, state=state)
    assert learned.margin == pytest.approx(1 / 17 if state is None else 2 / 3 / 17)
    t = learned.template
    for share in 0.99 * learned.margin, -0.99 * learned.margin:
        worst = package.simulate(
            signed(masks[0]),
            t.A,
            t.B * (1 + share),
            t.z * (1 - share),
            boundary=-1.0,
            state=signed(masks[0]) if state == "input" else t.state,
        )
        assert np.allclose(worst.output, targets[0], atol=1e-3)


@pytest.mark.parametrize("state", [None, "input", -1.0])
@pytest.mark.parametrize("levels", [(-1, 1), (-0.1, 0.1), (-5, 5), (-0.25, 0.75)], ids=str)
def test_the_margin_holds_when_the_feedback_is_off_too(package, levels, state):
    """A wide margin leaves the drive its sign, but cells must also still saturate."""
    mask = np.random.default_rng(3).random((12, 12)) < 0.5
    u, target = np.where(mask, *levels).astype(np.float32), signed(mask)
    learned = package.learn(u, target, state=state, boundary=0.0)
    assert learned.exact and learned.margin > 0.3
    t, share = learned.template, 0.98 * learned.margin
    for a, b, z in itertools.product([1 - share, 1 + share], repeat=3):
        first = u if state == "input" else t.state
        run = package.simulate(u, t.A * a, t.B * b, t.z * z, boundary=0.0, state=first)
        assert np.allclose(run.output, target, atol=1 / 255), (a, b, z)


def test_an_inverter_has_the_margin_at_which_it_just_saturates(package):
    u = signed(np.random.default_rng(3).random((12, 12)) < 0.5)
    assert package.learn(u, -u).margin == pytest.approx(2 / 3)


def test_a_threshold_on_grey_needs_only_the_centre(package):
    u = np.random.default_rng(4).uniform(-1, 1, (24, 24))
    t = package.learn(u, signed(u > 0.3)).template
    assert np.count_nonzero(t.B) == 1 and -t.z / t.B.sum() == pytest.approx(0.3, abs=0.01)


def test_a_few_slips_in_the_target_do_not_hide_the_rule(package):
    random = np.random.default_rng(5)
    mask, slips = random.random((32, 32)) < 0.5, random.random((32, 32)) < 0.005
    target = ndimage.binary_fill_holes(mask) ^ slips
    learned = package.learn(signed(mask), signed(target), symmetry="isotropic", rounds=2)
    assert not learned.exact and 0 < learned.error <= slips.mean()


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(40, 40), (16, 200)])
def test_a_recursive_filter_is_recovered_to_the_rounding_of_its_picture(package, shape):
    made = package.Template.linear(
        [[0, 0, 0], [0.5, 0, 0], [0, 0.2, 0]], [[0.25]], boundary="zero-flux"
    )
    seen, new = ndimage.gaussian_filter(
        np.random.default_rng(3).normal(0, 1.2, (2, *shape)), (0, 1, 1)
    )
    before, wanted = (np.round(package.run(made, u).output * 127) / 127 for u in (seen, new))
    learned = package.learn(seen, before, boundary=None)
    errors = [np.std(package.run(t, new).output - wanted) for t in (learned.template, made)]
    assert learned.exact and errors[0] < 1.1 * errors[1]


@pytest.mark.parametrize(
    "inputs, targets, message",
    [
        ([np.eye(3)], [np.eye(4)], "has shape"),
        ([np.eye(3)] * 2, [np.eye(3)], "2 inputs and 1 targets"),
        ([], [], "0 inputs"),
        ([np.eye(3)], [np.ones((3, 3))], "blank"),
        ([np.eye(3)], [255 * np.eye(3)], "within -1 and 1"),
        ([np.eye(3) * np.nan], [np.eye(3)], "NaN|finite"),
    ],
)
def test_bad_examples_are_explained(package, inputs, targets, message):
    with pytest.raises(ValueError, match=message):
        package.learn(inputs, targets)
