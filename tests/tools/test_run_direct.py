"""When `cenn run` settles without integration, and what it then reports."""

import numpy as np
import pytest


@pytest.fixture
def picture(tmp_path):
    levels = np.random.default_rng(0).choice(np.uint8([0, 255]), (20, 70))
    (tmp_path / "in.pgm").write_bytes(b"P5\n70 20\n255\n" + levels.tobytes())
    return tmp_path / "in.pgm"


@pytest.mark.parametrize(
    "chain, report",
    [
        ("hole-fill", "settled directly (wave, "),
        ("threshold hole-fill edge", "settled directly (closed-form, wave, "),
        ("junction recall", "settled directly (closed-form, wave, "),
        ("dilate smooth", "in part directly (closed-form); the rest settled by t = "),
        ("smooth", "settled by t = "),
    ],
)
def test_the_picture_is_the_integrations(cenn, picture, tmp_path, chain, report):
    direct, stepped = tmp_path / "direct.pgm", tmp_path / "stepped.pgm"
    assert cenn("run", *chain.split(), picture, "-o", direct).stdout.startswith(report)
    forced = cenn("run", *chain.split(), picture, "-o", stepped, "--method", "euler")
    assert forced.stdout.startswith("settled by t = ")
    assert direct.read_bytes() == stepped.read_bytes()


def test_json_and_the_state_are_integrated_unless_asked(cenn, picture, tmp_path):
    words = "run", "hole-fill", picture, "-o", tmp_path / "x.npy"
    report = cenn.json(*words)
    state = np.load(tmp_path / "x.npy")
    assert report["ways"] == "integration" and report["steps"] > 0 and abs(state).max() > 1
    report = cenn.json(*words, "--method", "direct")
    assert (report["ways"], report["steps"], report["settled"]) == ("wave", 0, True)
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), np.clip(state, -1, 1))


def test_frames_need_steps(cenn, picture, tmp_path):
    words = "run", "edge", picture, "-o", tmp_path / "x.pgm", "--frames", tmp_path / "frames"
    assert "no --frames" in cenn.refuses(*words, "--method", "direct", status=2)
    assert cenn(*words).stdout.startswith("settled by t = ")
