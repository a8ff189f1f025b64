"""cenn.settle beside cenn.run and SciPy. tests/solvers/settle.c draws the random templates."""

import numpy as np
import pytest

LEVEL = 2 / 255
WAYS = {
    "closed-form": "edge edge-grey corner erode dilate and or not difference isolated despeckle "
    "junction diagonal shift-east threshold",
    "wave": "hole-fill shadow-left shadow-vertical recall patch concavity-fill",
    "rank": "median grey-erode grey-dilate",
}


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def dots(*shape, seed=0):
    return np.where(noise(*shape, seed=seed) < 100, 1, -1).astype(np.float32)


def check_builtin(package, name):
    u = dots(21, 70)
    state = np.minimum(u, dots(21, 70, seed=1)) if package.template(name).state is None else None
    output, ways = package.settle(name, u, state=state, return_ways=True)
    wanted = next((way for way, names in WAYS.items() if name in names.split()), "integration")
    assert ways == [wanted], name
    slack = 1 / 60 if wanted == "rank" else 0
    np.testing.assert_allclose(output, package.run(name, u, state=state).output, atol=slack, rtol=0)


def test_each_builtin_settles_to_what_it_runs_to(package):
    for name in package.templates():
        check_builtin(package, name)


@pytest.mark.parametrize("name", ["edge-grey", "erode", "threshold", "diffuse"])
def test_grey_bytes_give_bytes(package, name):
    u = noise(40, 530)
    output = package.settle(name, u)
    assert output.dtype == np.uint8
    np.testing.assert_allclose(1 - output * LEVEL, package.run(name, u).output, atol=LEVEL)


@pytest.mark.parametrize("name, rank", [("median", 4), ("grey-erode", 8), ("grey-dilate", 0)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_rank_filters_are_exact(package, name, rank, dtype):
    ndimage = pytest.importorskip("scipy.ndimage")
    u = noise(40, 530).astype(dtype)
    output = package.settle(name, u)
    assert output.dtype == dtype
    np.testing.assert_array_equal(output, ndimage.rank_filter(u, rank, 3, mode="nearest"))


@pytest.mark.parametrize("name", ["edge", "edge-grey", "not"])
def test_cells_that_barely_move_end_where_a_run_leaves_them(package, name):
    u = np.random.default_rng(1).uniform(-1, 1, (256, 256)).astype(np.float32)
    output, ways = package.settle(name, u, return_ways=True)
    assert ways == ["closed-form"]
    np.testing.assert_allclose(output, package.run(name, u).output, atol=LEVEL)


def test_holes_in_noise_are_filled_as_by_scipy(package):
    ndimage = pytest.importorskip("scipy.ndimage")
    black = noise(300, 333) < 100
    filled = package.settle("hole-fill", ~black)
    assert filled.dtype == bool
    np.testing.assert_array_equal(~filled, ndimage.binary_fill_holes(black))


def test_a_chain_is_its_stages_in_turn(package):
    u, names = noise(30, 90), ["median", "threshold", "smooth", "dilate", "edge"]
    wanted = u
    for name in names:
        wanted = package.settle(name, wanted)
    output, ways = package.settle(names, u, return_ways=True)
    np.testing.assert_array_equal(output, wanted)
    assert ways == ["rank", "closed-form", "integration", "closed-form", "closed-form"]


def test_a_chain_feeds_a_second_image_as_the_state(package):
    u = dots(30, 90)
    wanted = package.run("recall", u, state=package.run("junction", u).output).output
    np.testing.assert_array_equal(package.settle(["junction", "recall"], u), wanted)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_is_each_image_alone(package, threads):
    u, state = dots(3, 9, 11), dots(3, 9, 11, seed=1)
    output, ways = package.settle("and", u, state=state, threads=threads, return_ways=True)
    np.testing.assert_array_equal(output, np.minimum(u, state))
    assert ways == [["closed-form"]] * 3


@pytest.mark.parametrize("name", ["erode", "hole-fill"])
@pytest.mark.parametrize(
    "options",
    [
        {"boundary": "periodic"},
        {"boundary": (1.0, "zero-flux")},
        {"bias_map": 2 * dots(12, 66, seed=2)},
        {"frozen": dots(12, 66, seed=3) > 0},
    ],
)
def test_options_mean_what_they_do_for_run(package, name, options):
    u = -dots(12, 66).astype(np.float64)
    wanted = package.run(name, u, **options).output
    np.testing.assert_array_equal(package.settle(package.template(name), u, **options), wanted)


def test_out_may_be_the_input_or_have_gaps(package):
    u = noise(20, 40)
    wanted, spaced = package.settle("median", u), np.zeros((20, 80), np.uint8)[:, ::2]
    assert package.settle("median", u, out=spaced) is spaced
    np.testing.assert_array_equal(package.settle("median", u[::-1, ::-1]), wanted[::-1, ::-1])
    assert package.settle("median", u, out=u) is u
    np.testing.assert_array_equal([spaced, u], [wanted, wanted])


def test_a_second_call_finds_its_template_open(package):
    u, out, own = noise(9, 20), np.empty((9, 20), np.uint8), package.template("not")
    for template in "not", "not", own, own:
        assert package.settle(template, u, out=out) is out
        np.testing.assert_array_equal(out, np.where(u < 128, 255, 0))
        np.testing.assert_array_equal(package.settle(template, out), ~out)


def test_faults_are_named(package):
    u = dots(4, 5)
    with pytest.raises(ValueError, match="second image"):
        package.settle("recall", u)
    with pytest.raises(ValueError, match="state has shape"):
        package.settle("recall", u, state=u.T)
    with pytest.raises(ValueError, match="one template or more"):
        package.settle([], u)
    with pytest.raises(TypeError, match="out must be"):
        package.settle("erode", u, out=np.empty((4, 5), np.uint8))
    with pytest.raises(ValueError, match="finite|NaN"):
        package.settle("erode", u * np.nan)
