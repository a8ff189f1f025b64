"""Each template against an algorithm that knows nothing of networks."""

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image
from scipy import ndimage

EIGHT = np.ones((3, 3))


def neighbours(p):
    return ndimage.correlate(p.astype(int), EIGHT, mode="constant") - p


def neighbour(p, down, right):
    return np.pad(p, 1)[1 + down :, 1 + right :][: p.shape[0], : p.shape[1]]


def packed_runs(p):
    runs = (p & ~neighbour(p, 0, -1)).sum(axis=1, keepdims=True)
    from_right = np.arange(p.shape[1])[::-1]
    return (from_right % 2 == 0) & (from_right < 2 * runs)


def concavities_filled(p):
    grown = p | (neighbours(p) >= 4)
    return p if (grown == p).all() else concavities_filled(grown)


ONE_IMAGE = {
    "edge": lambda p: p & (neighbours(p) < 8),
    "edge-grey": lambda p: 8 * (2 * p - 1) - (2 * neighbours(p) - 8) - 0.5 > 0,
    "corner": lambda p: p & (neighbours(p) <= 3),
    "hole-fill": ndimage.binary_fill_holes,
    "components": packed_runs,
    "shadow-left": lambda p: np.logical_or.accumulate(p[:, ::-1], axis=1)[:, ::-1],
    "shadow-vertical": lambda p: np.broadcast_to(p.any(axis=0), p.shape),
    "erode": lambda p: ndimage.binary_erosion(p, EIGHT),
    "dilate": lambda p: ndimage.binary_dilation(p, EIGHT),
    "not": lambda p: ~p,
    "isolated": lambda p: p & (neighbours(p) == 0),
    "despeckle": lambda p: p & (neighbours(p) >= 1),
    "junction": lambda p: p & (neighbours(p) >= 3),
    "diagonal": lambda p: p
    & neighbour(p, -1, 1)
    & neighbour(p, 1, -1)
    & ~neighbour(p, -1, -1)
    & ~neighbour(p, 1, 1),
    "shift-east": lambda p: neighbour(p, 0, -1),
    "patch": lambda p: np.full(p.shape, p.any()),
    "concavity-fill": concavities_filled,
}
TWO_IMAGES = {
    "and": lambda p, q: p & q,
    "or": lambda p, q: p | q,
    "difference": lambda p, q: q & ~p,
    "recall": lambda p, q: ndimage.binary_propagation(q, EIGHT, p),
}
INEXACT = {"threshold", "diffuse", "halftone", "halftone5", "smooth"}


def save(path, pixels):
    """True is black."""
    grey = np.where(pixels, 0, 255) if pixels.dtype == bool else pixels
    Image.fromarray(grey.astype(np.uint8)).save(path)
    return path


def load(path):
    return np.asarray(Image.open(path).convert("L")).astype(int)


@pytest.fixture
def run(cenn, tmp_path):
    def run_template(name, pixels, *flags):
        image = save(tmp_path / "in.png", pixels)
        outcome = cenn.json("run", name, image, "-o", tmp_path / "out.png", *flags)
        return load(tmp_path / "out.png"), outcome

    return run_template


def test_every_template_is_tested(cenn):
    listed = [line.split()[0] for line in cenn("templates").stdout.splitlines()]
    assert listed == [template["name"] for template in cenn.json("templates")["templates"]]
    files = [ROOT / "tests/python" / name for name in ("test_terms.py", "test_products.py")]
    with_terms = "".join(file.read_text() for file in files)
    linear = {*ONE_IMAGE, *TWO_IMAGES, *INEXACT}
    assert set(listed) == linear | {name for name in listed if f'"{name}"' in with_terms}
    assert "4-connected" in cenn("templates", "Hole-Fill").stdout


@pytest.mark.parametrize("name", [*ONE_IMAGE, *TWO_IMAGES])
def test_exact_results_on_random_images(run, tmp_path, name):
    random = np.random.default_rng(1)
    for density in 0, 0.01, 0.15, 0.4, 0.85:
        p = random.random(random.integers(20, 110, 2)) < density
        q = random.random(p.shape) < 0.5
        if name == "recall":
            q = p & (random.random(p.shape) < 0.02)
        flags = ["--state", save(tmp_path / "q.png", q)] if name in TWO_IMAGES else []
        result, outcome = run(name, p, *flags)
        wanted = TWO_IMAGES[name](p, q) if flags else ONE_IMAGE[name](p)
        assert outcome["settled"]
        np.testing.assert_array_equal(result, np.where(wanted, 0, 255))


def spiral(side):
    """Black, with one white corridor that winds from the border to the middle."""
    walls = np.ones((side, side), bool)
    i, j, down, right = 1, -1, 0, 1
    for length in [side - 1, *(side - 3 - 2 * (turn // 2) for turn in range(side - 3))]:
        for _ in range(length):
            i, j = i + down, j + right
            walls[i, j] = False
        down, right = right, -down
    return walls


@pytest.mark.slow
@pytest.mark.parametrize("plugged", [False, True])
def test_hole_fill_waits_for_a_wave_down_a_long_spiral(run, plugged):
    walls = spiral(151)
    assert ndimage.label(~walls)[1] == 1 and (~walls).sum() > 11000
    walls[75, 61] = plugged
    result, outcome = run("hole-fill", walls)
    np.testing.assert_array_equal(result == 0, ndimage.binary_fill_holes(walls))
    assert (result == 0).sum() > walls.sum() or not plugged
    assert outcome["settled"] and outcome["time"] > 5000


RAMP = np.tile(np.arange(256), (64, 1))


def test_threshold_follows_the_bias(run):
    np.testing.assert_array_equal(run("threshold", RAMP)[0] == 0, RAMP <= 127)
    np.testing.assert_array_equal(run("threshold", RAMP, "--bias", -0.5)[0] == 0, RAMP <= 63)


def test_diffusion_blurs_and_keeps_the_mean(run):
    noise = np.random.default_rng(2).integers(0, 256, (50, 60))
    result, outcome = run("diffuse", noise)
    assert outcome["time"] == 5 and not outcome["settled"]
    assert abs(result.mean() - noise.mean()) < 0.1 and result.std() < noise.std() / 3


@pytest.mark.parametrize("name", ["halftone", "halftone5"])
def test_halftones_are_binary_and_follow_the_grey(run, name):
    result, outcome = run(name, RAMP)
    assert outcome["settled"] and set(np.unique(result)) == {0, 255}
    assert np.abs((result - RAMP).reshape(64, 8, 32).mean(axis=(0, 2))).max() < 20


def test_smoothing_removes_a_speck_and_keeps_a_block(run):
    p = np.zeros((20, 20), bool)
    p[2, 2] = p[8:16, 8:16] = True
    result = run("smooth", p)[0] == 0
    assert not result[2, 2] and result[9:15, 9:15].all()


DOT = np.pad([[True]], ((2, 2), (6, 0)))


@pytest.mark.parametrize("boundary, black", [("periodic", 1), ("zero-flux", 0), ("1", 5)])
def test_the_boundary_can_be_chosen(run, boundary, black):
    assert (run("shift-east", DOT, "--boundary", boundary)[0] == 0).sum() == black


@pytest.mark.parametrize("method", ["rk4", "discrete", "discrete-sign"])
def test_other_methods_and_f64_agree_on_a_robust_template(run, method):
    p = np.random.default_rng(3).random((40, 70)) < 0.4
    result, _ = run("hole-fill", p, "--method", method, "--dtype", "f64", "--bias", -1.5)
    np.testing.assert_array_equal(result == 0, ndimage.binary_fill_holes(p))


def test_frozen_cells_stop_a_wave_and_a_bias_map_starts_one(run, tmp_path):
    wall = np.zeros_like(DOT)
    wall[:, 3] = True
    result, _ = run("patch", DOT, "--freeze", save(tmp_path / "wall.png", wall))
    assert (result[:, :4] == 255).all() and (result[:, 4:] == 0).all()
    result, _ = run("threshold", DOT, "--state", 0, "--bias-map", tmp_path / "wall.png")
    np.testing.assert_array_equal(result == 0, wall)


def test_frames_run_from_the_first_state_to_the_last(run, tmp_path):
    result, outcome = run("patch", DOT, "--time", 2.5, "--frames", tmp_path / "frames")
    frames = [load(path) for path in sorted((tmp_path / "frames").iterdir())]
    assert (outcome["time"], outcome["frames"], len(frames)) == (2.5, 4, 4)
    assert ((frames[0] == 0) == DOT).all() and (frames[-1] == result).all()
    assert frames[0].sum() > frames[1].sum() > frames[2].sum()


def test_the_cap_is_reported(cenn, tmp_path):
    image = save(tmp_path / "in.png", spiral(31))
    result = cenn("run", "hole-fill", image, "-o", image, "--max-time", 3)
    assert "still moving at t = 3" in result.stdout and "without settling" in result.stderr


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("edge in.png -o out.png --state other.png", 1, "other.png is 256x64, but in.png is 7x5"),
        ("edge absent.png -o out.png", 1, "absent.png: cannot read"),
        ("edge in.png -o out.jpg", 2, ".png, .pgm or .pbm"),
        ("edge in.png -o out.png --boundary mirror", 2, "--boundary"),
        ("and in.png -o out.png", 2, "--state"),
        ("hole-full in.png -o out.png", 2, "cenn templates"),
    ],
)
def test_a_failed_run_leaves_the_old_output(cenn, tmp_path, arguments, status, message):
    save(tmp_path / "in.png", DOT)
    save(tmp_path / "other.png", RAMP)
    (tmp_path / "out.png").write_text("old")
    assert message in cenn.refuses("run", *arguments.split(), status=status, cwd=tmp_path)
    assert (tmp_path / "out.png").read_text() == "old"
