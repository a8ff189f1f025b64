import runpy
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import QUICK_TEAMS, ROOT, Command
from scipy import ndimage

HOLE_FILL = [[0, 1, 0], [1, 3, 1], [0, 1, 0]], [[4]], -1
RESTLESS = np.array([[0.3, 0.9, -0.4], [1.1, 1.2, -1.1], [0.4, -0.9, -0.3]])
NOISE = np.random.default_rng(1).uniform(-1, 1, (70, 90))


def test_holes_are_filled_and_inputs_left_alone(package):
    u, state = np.where(NOISE > 0.2, 1, -1).astype(np.float32), np.ones(NOISE.shape, np.float32)
    run = package.simulate(u, *HOLE_FILL, state=state, boundary=-1, threads=2)
    assert run.settled and run.time == run.steps / 4 and run.output.dtype == np.float32
    np.testing.assert_array_equal(run.output, np.where(ndimage.binary_fill_holes(u > 0), 1, -1))
    assert (state == 1).all() and np.abs(run.state).max() > 1


@pytest.mark.filterwarnings("ignore:the network can oscillate")
def test_frames_follow_euler_with_a_bias_map_and_frozen_cells(package):
    frames, frozen, x = [], NOISE > 0.8, NOISE.T.copy().T
    run = package.simulate(
        NOISE,
        RESTLESS,
        [[0.5]],
        -NOISE,
        state=x,
        frozen=frozen,
        time=1,
        boundary="periodic",
        on_frame=lambda state, time: frames.append((time, state)),
    )
    assert [time for time, _ in frames] == [0, 0.25, 0.5, 0.75, 1] and not run.settled
    for _, state in frames:
        np.testing.assert_allclose(state, x, atol=1e-14)
        dxdt = -x + ndimage.correlate(x.clip(-1, 1), RESTLESS, mode="wrap") - 0.5 * NOISE
        x = x + 0.25 * dxdt * ~frozen


def test_a_run_that_oscillates_says_that_it_needs_a_time(package):
    swing = [[0, 0, 0], [2, 2, -2], [0, 0, 0]]
    with pytest.warns(RuntimeWarning, match="periodic.*give it a time") as warned:
        run = package.simulate(np.zeros((300, 2)), swing, [[0]], 0, state=0.1)
    assert not run.settled and len(warned) == 1 and warned[0].filename == __file__


def test_failures_are_exceptions(package):
    with pytest.raises(package.DivergedError), pytest.warns(RuntimeWarning, match="is safe"):
        package.simulate(NOISE, *HOLE_FILL, step=2.5, time=100)
    with pytest.raises(ValueError, match="NaN"):
        package.simulate(NOISE * np.nan, *HOLE_FILL)
    with pytest.raises(ValueError, match="time"):
        package.simulate(NOISE, *HOLE_FILL, time=-1)
    with pytest.raises(ZeroDivisionError):
        package.simulate(NOISE, *HOLE_FILL, on_frame=lambda state, time: 1 / 0)


@pytest.mark.parametrize(
    "call",
    [
        f"simulate(noise, {RESTLESS.tolist()}, [[0.1]], 0, state=noise, time=1e7)",
        "train_committee(noise.T[:, :3], labels, max_steps=10**15)",
        "adatron(noise.T[:, :3], labels, max_sweeps=10**15)",
        "CellularClassifier(epochs=10**6, skip=0, n_jobs=2).fit(noise.T[:, :64], labels)",
        "MadaTronClassifier(steps=10**9).fit(noise.T[:, :3], labels)",
    ],
)
def test_ctrl_c_stops_a_long_run(package, call):
    """In a process of its own, since pytest's workers need not run tests on the main thread."""
    script = f"""if True:
        import os, signal, threading, cenn
        noise, _ = cenn.gaussian_patterns(70, 90)
        labels = cenn.gaussian_patterns(90, 1)[1]
        signal.signal(signal.SIGINT, signal.default_int_handler)
        cenn.{call.split("(")[0]}  # an estimator's imports come before the signal
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            cenn.{call}
        except KeyboardInterrupt:
            print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
    """
    site = Path(package.__file__).parents[1]
    assert (
        Command("timeout", "-sKILL", 30, sys.executable)("-c", script, cwd=site).stdout == "True\n"
    )


def test_other_threads_run_during_a_kernel(package):
    """Only without the GIL can this thread see an output that is half written."""
    image, out = np.ones((2, 1000, 1000), np.float32)
    out[...] = 0
    package.select_isa("scalar")
    worker = threading.Thread(
        target=package.correlate, args=(image, np.ones((15, 15))), kwargs={"out": out}
    )
    worker.start()
    halfway = False
    while worker.is_alive() and not halfway:
        halfway = out[0, 0] != 0 and out[-1, -1] == 0
    worker.join()
    package.select_isa(None)
    assert halfway


def test_a_model_predicts_as_the_command_does(package, cenn, model, digits, tmp_path):
    classifier, pixels = package.Classifier.load(model), np.loadtxt(digits)[:, 1:]
    labels = cenn.json("predict", model, digits)["labels"]
    assert classifier.predict(pixels, threads=2).tolist() == labels
    assert classifier.predict(pixels.reshape(6, 10, 16, 16)).ravel().tolist() == labels
    assert classifier.scores(pixels[0].reshape(16, 16)).shape == (10,)
    with pytest.raises(ValueError, match="shape"):
        classifier.predict(np.zeros((8, 8)))
    with pytest.raises(ValueError, match="from -1 to 1"):
        classifier.predict(pixels * 255)
    for old, new in ('"version":1', '"version":2'), ('"b"', '"c"'), ('"layers":2', '"layers":3'):
        (tmp_path / "m").write_text(model.read_text().replace(old, new))
        with pytest.raises(ValueError, match="m: "):
            package.Classifier.load(tmp_path / "m")


@pytest.mark.parametrize("flags", [[], ["--stationary"]])
def test_a_team_with_word_labels_predicts_as_the_command_does(
    package, cenn, digits, tmp_path, flags
):
    (tmp_path / "d").write_text(digits.read_text().replace("\n3 ", "\nthree "))
    cenn("train", "--data", "d", "-o", "m", *QUICK_TEAMS, "--epochs", 9, *flags, cwd=tmp_path)
    labels = package.Classifier.load(tmp_path / "m").predict(np.loadtxt(digits)[:, 1:]).tolist()
    assert labels == cenn.json("predict", "m", "d", cwd=tmp_path)["labels"]
    assert {1, "three"} <= set(labels)


def test_the_scipy_example_agrees_with_the_solver(package):
    evolve = runpy.run_path(ROOT / "docs/examples/scipy_solve_ivp.py")["evolve"]
    u, x0, B = NOISE[:9, :12], NOISE[9:18, :12], np.eye(3)
    run = package.simulate(
        u, RESTLESS, B, 0.2, state=x0, boundary=-1, method="rk4", step=0.002, time=2
    )
    np.testing.assert_allclose(evolve(u, x0, RESTLESS, B, 0.2, 2), run.state, atol=1e-3)
