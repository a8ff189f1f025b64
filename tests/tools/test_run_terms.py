"""The other simulators' nonlinear files, layers and chains, through the command."""

import numpy as np
import pytest
from conftest import ROOT
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

GREY = np.random.default_rng(1).integers(-8, 9, (9, 12)) / 8
BINARY = np.where(GREY > -0.5, 1.0, -1.0)
AROUND = sliding_window_view(np.pad(GREY, 1, "edge"), (3, 3))
HEADER = "%Setting: Input:P, IniState:P, Boundary:Zero-flux\n"


@pytest.fixture
def run(cenn, tmp_path):
    def final_state(text, *arguments, image=GREY, name="t.tem"):
        (tmp_path / name.split(":")[0]).write_text(text)
        np.save(tmp_path / "u.npy", image)
        cenn("run", name, *arguments, "u.npy", "-o", "x.npy", cwd=tmp_path)
        return np.load(tmp_path / "x.npy")

    return final_state


ONE_STEP = "--method", "discrete", "--time", 1


def test_candys_difference_is_centre_minus_neighbour_with_its_closed_side(run):
    d = GREY - AROUND[:, :, 1, 2]
    matrix = "0 0 0  0 0 {}  0 0 0\n"
    steps = "a 0 3 -0.25 1 0 2 5 3\n"
    wanted = np.select([d <= -0.25, d <= 0], [1, 2], 3)
    assert (
        run(HEADER + "nonlin_control " + matrix.format("a-") + steps, *ONE_STEP) == wanted
    ).all()
    assert (run(HEADER + "nonlin_d x-u#\n" + matrix.format("a") + steps, *ONE_STEP) == wanted).all()
    lines = "a 1 2 0 1 1 3\n"
    product = run(HEADER + "NONLIN_D: x-x#x-x " + matrix.format("A") + lines, *ONE_STEP)
    assert np.allclose(product, (1 + 2 * d) * d)
    alone = run(HEADER + "nonlin_feedback 0 0 0 0 4 a0 0 0 0\n" + lines, *ONE_STEP)
    assert np.allclose(alone, 4 * GREY + 1 + 2 * AROUND[:, :, 1, 2])


def test_candys_layers_and_delays(run):
    text = HEADER + (
        "%CNNModel: Multi-layer(2), DT-CNN\nnrlayers 2 neighborhood 0\nlayer 1 - first\n"
        "feedback from 1 0.5\nlayer 2\ncurrent 1 control from 1 2\n"
        "delay 2 delayed_feedback from 1 1"
    )
    assert (run(text, "--time", 4) == np.vstack([GREY / 16, 1 + 2.5 * GREY])).all()
    assert (run(text, "--time", 4, "--layer", 1) == GREY / 16).all()


LIBRARY = """R = [1 1 1; 1 0 1; 1 1 1];  % a ring
MID_A = 1; MID_Dd = 1/2 * R;
MID_d = [0 2 0 -1 2.5 1 12];
WEST_B = [0, 0, 0
          1, 0, 0
          0, 0, 0];
"""


def test_a_matcnn_library(run):
    assert abs(run(LIBRARY, name="l.m:MID") - np.median(AROUND, axis=(2, 3))).max() < 0.01
    west = run(LIBRARY.replace("\n", "\r\n"), name="l.m:west")
    assert np.allclose(west, (1 - 0.8**25) * AROUND[:, :, 1, 0], atol=1e-6)


@pytest.mark.parametrize(
    "settings, state",
    [("Input:-, IniState:P1", "image"), ("IniState:P2, Input:P1", "second image")]
    + [("Input:Arbitrary(0), IniState:P", "image"), ("Input:P, IniState:Arbitrary(0)", 0)],
)
def test_the_header_says_where_to_start(cenn, tmp_path, settings, state):
    (tmp_path / "t").write_text(f"%Setting: {settings}, BiasMap:-\nz 1")
    template = cenn.json("templates", tmp_path / "t")
    assert template["state"] == state and not template["needs_bias_map"]


def test_what_a_file_lacks_is_asked_for(cenn, tmp_path):
    np.save(tmp_path / "u.npy", GREY)
    command = "run", "t", "u.npy", "-o", "x.npy"
    for key, option in ("BiasMap", "--bias-map"), ("FixedStateMap", "--freeze"):
        (tmp_path / "t").write_text(f"%Setting: {key}:P2\nz 1")
        assert option in cenn.refuses(*command, status=2, cwd=tmp_path)
    (tmp_path / "t").write_text("A 0 0 0 0 2 0 0 0 0")
    assert "no initial state" in cenn(*command, cwd=tmp_path).stderr
    assert cenn(*command, "--state", "u.npy", cwd=tmp_path).stderr == ""


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("t", "term y steps 1 0 0 1 weights 1x1 1", "must ascend"),
        ("t", "term y lines" + " 1" * 130 + " weights 1x1 1", "64 points"),
        ("t", "term y from 2 weights 1x1 1", "no layer 2"),
        ("t", "term y delay -1 weights 1x1 1", "0 or more"),
        ("t", "term y weights 1x2 1 1", "odd number"),
        ("t", "term y weights 1x1 1 maps 9999x9999", "limit"),
        ("t", "term y weights 1x1 1 " * 65, "limit of 64 terms"),
        ("t", "layers 9", "from 1 to 8"),
        ("t", "tau -1", "above 0"),
        ("t", "nonlin_control a- 0 0 0 0 0 0 0 0", "function 'a'"),
        ("t", "nonlin_d x-w#", "x-u#"),
        ("t.m:T", "T_A = ones(3);", "no MATLAB"),
        ("t.m:T", "T_A = [1 2 3; 4 5];", "a row of 2"),
        ("t.m:T", "T_Bb = 1;", "no function"),
        ("t.m:T", "T_Dd = 1; T_d = [0 1 0 0 14];", "no two signals"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named_with_their_line(cenn, tmp_path, name, text, message):
    (tmp_path / name.split(":")[0]).write_text("\n" + text)
    error = cenn.refuses("templates", name, cwd=tmp_path)
    assert ":2: " in error and message in error


def test_a_chain_is_its_templates_one_by_one(cenn, tmp_path):
    def result(*arguments, output="out.pgm"):
        cenn("run", *arguments, "-o", output, cwd=tmp_path)
        return (tmp_path / output).read_bytes()

    np.save(tmp_path / "u.npy", BINARY)
    eroded = result("erode", "u.npy", output="eroded.pgm")
    pairs = [
        (["dilate"], ["dilate", "eroded.pgm"]),
        (["recall"], ["recall", "u.npy", "--state", "eroded.pgm"]),
        (["input:difference"], ["difference", "eroded.pgm", "--state", "u.npy"]),
        (["state:patch"], ["patch", "u.npy", "--state", "eroded.pgm"]),
    ]
    for link, alone in pairs:
        assert result("erode", *link, "u.npy") == result(*alone) != eroded


def test_layers_are_written_one_above_the_other(cenn, tmp_path):
    np.save(tmp_path / "u.npy", GREY)
    options = "--time", 1, "--frames", "film", "--boundary", "periodic,zero-flux"
    cenn("run", "spiral", "u.npy", "-o", "all.png", *options, cwd=tmp_path)
    both = np.array(Image.open(tmp_path / "all.png"))
    assert both.shape == (18, 12) and np.array_equal(Image.open(tmp_path / "film/000003.png"), both)
    cenn("run", "spiral", "u.npy", "-o", "one.png", "--layer", 2, *options, cwd=tmp_path)
    assert np.array_equal(Image.open(tmp_path / "one.png"), both[9:])


def test_the_manuals_template_marks_specks(run):
    text = (ROOT / "docs/templates.md").read_text().split("```text")[1].split("```")[0]
    distance = abs(np.median(AROUND, axis=(2, 3)) - GREY)
    marked = run(text, "--layer", 2) > 0
    assert marked[distance > 0.6].all() and not marked[distance < 0.4].any() and marked.any()
