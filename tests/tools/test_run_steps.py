"""The choice of a step, and the ways in which a run ends."""

import json
import signal
import subprocess
import time

import numpy as np
import pytest

STIFF = "neighborhood 1 feedback 0 3 0 3 -11 3 0 3 0"
RESTLESS = "neighborhood 1 feedback .3 .9 -.4 1.1 1.2 -1.1 .4 -.9 -.3"


@pytest.fixture
def words(tmp_path):
    """The arguments that run a template from a random state."""

    def arguments(template, side=24):
        (tmp_path / "t.tem").write_text(template)
        start = tmp_path / "in.npy"
        np.save(start, np.random.default_rng(1).uniform(-1, 1, (side, side)).astype("f4"))
        return ["run", tmp_path / "t.tem", start, "--state", start, "-o", tmp_path / "out.npy"]

    return arguments


def test_a_stiff_template_gets_a_stable_step(cenn, words, tmp_path):
    flags = "--boundary", "periodic", "--time", 40
    assert cenn.json(*words(STIFF), *flags)["step"] == 1 / 32
    mean = np.load(tmp_path / "in.npy").mean()
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), mean, atol=1e-3)
    assert "steps of 0.03125" in cenn(*words(STIFF), *flags).stdout


def test_a_step_beyond_the_limit_draws_a_warning(cenn, words):
    run = *words(STIFF), "--time", 1
    assert "--step 0.03125 is safe" in cenn(*run, "--step", 0.09).stderr
    assert cenn(*run, "--step", 0.08).stderr == ""
    assert cenn(*run, "--step", 0.09, "--method", "rk4").stderr == ""


def test_built_in_templates_keep_the_usual_step(cenn, words):
    _, _, *rest = words("", 4)
    for name in "edge", "halftone5", "smooth", "diffuse":
        assert cenn.json("run", name, *rest)["step"] == 0.25
    assert cenn.json("run", "edge", *rest, "--method", "discrete")["step"] == 1


@pytest.mark.parametrize("flags", [("--step", 0.002), ("--tolerance", 1e-7)])
def test_a_state_that_cannot_change_has_settled(cenn, words, flags):
    outcome = cenn.json(*words("neighborhood 0 feedback 2 current 9.3"), *flags)
    assert outcome["settled"] and outcome["time"] < 30


def test_an_oscillation_is_named_early(cenn, words):
    result = cenn(*words(RESTLESS, 100), "--json")
    assert "looks periodic" in result.stderr and "--time" in result.stderr
    assert json.loads(result.stdout)["time"] < 10000
    result = cenn(*words(RESTLESS), "--max-time", 2000, "--json")
    assert result.stderr.count("looks periodic") == 1
    assert json.loads(result.stdout)["time"] == 2000


def test_ctrl_c_writes_the_state_so_far(cenn, words, tmp_path):
    frames = tmp_path / "frames"
    flags = ["--time", 1e9, "--frames", frames, "--frame-steps", 10**9, "--json"]
    process = subprocess.Popen(
        [*cenn.words, *map(str, words(RESTLESS) + flags)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (frames / "000000.png").exists() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    report, message = process.communicate(timeout=60)
    assert process.returncode == -signal.SIGINT and b"interrupted" in message
    reached = np.load(tmp_path / "out.npy")
    cenn(*words(RESTLESS), "--time", json.loads(report)["time"])
    np.testing.assert_array_equal(reached, np.load(tmp_path / "out.npy"))


def test_a_run_that_diverges_leaves_the_old_output(cenn, words, tmp_path):
    (tmp_path / "out.npy").write_text("old")
    warning, error = cenn(*words("neighborhood 0"), "--step", 3, status=1).stderr.splitlines()
    assert "--step 0.25 is safe" in warning and "--step 3 is too large" in error
    assert (tmp_path / "out.npy").read_text() == "old"


def test_a_step_at_the_printed_limit_draws_no_warning(cenn, words):
    run = *words("neighborhood 0 feedback -2"), "--time", 1
    assert "limit is 0.667" in cenn(*run, "--step", 0.668).stderr
    assert cenn(*run, "--step", 0.667).stderr == ""


def test_rk45_meets_its_tolerances(cenn, words, tmp_path):
    run = *words("neighborhood 0"), "--time", 3, "--dtype", "f64", "--method", "rk45"
    rough = cenn.json(*run)["steps"]
    assert cenn.json(*run, "--rtol", 1e-10, "--atol", 1e-12)["steps"] > rough
    wanted = np.load(tmp_path / "in.npy").astype("f8") * np.exp(-3)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), wanted, atol=1e-9)
    assert "adaptive steps" in cenn(*run).stdout
    assert "without --method rk45" in cenn(*words("z 1"), "--rtol", 0.1).stderr


def test_rk45_names_what_it_cannot_serve(cenn, words):
    _, _, *rest = words("")
    assert "has a delay" in cenn.refuses("run", "delayed-cell", *rest, "--method", "rk45")


def test_a_default_step_in_doubt_names_rk45(cenn, words):
    swinging = "layers 2 term y from 2 weights 1x1 -3 term y weights 1x1 2 time 1 "
    swinging += "layer 2 term y from 1 weights 1x1 3 term y weights 1x1 2 "
    assert "--method rk45" in cenn(*words(swinging)).stderr
    for choice in ("--step", 0.01), ("--method", "rk45"):
        assert cenn(*words(swinging), *choice).stderr == ""
    assert cenn(*words(swinging + "step 0.01")).stderr == ""


@pytest.mark.parametrize("name", ["t.tem", "t.m:T"])
def test_settled_replaces_a_templates_own_time(cenn, words, tmp_path, name):
    _, _, *rest = words("z 0.5 time 5")
    (tmp_path / "t.m").write_text("T_I = 0.5;")
    run = "run", tmp_path / name, *rest
    outcome = cenn.json(*run, "--time", "settled")
    assert outcome["settled"] and outcome["time"] > 5
    assert cenn.json(*run, "--time", "settled", "--max-time", 2)["time"] == 2
    assert "--max-time has no effect" in cenn(*run, "--max-time", 2).stderr
    assert "or 'settled'" in cenn(*run, "--time", "soon", status=2).stderr
