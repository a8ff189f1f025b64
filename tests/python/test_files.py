"""Templates, images and models as values, and the failures of their files."""

import contextlib
import copy
import ctypes
import dataclasses
import gc
import gzip
import json
import locale
import os
import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, Command
from PIL import Image

V1 = ROOT / "tests/compatibility/v1"
LEVELS = np.random.default_rng(1).integers(0, 256, (21, 34), np.uint8)
STIFF = [[0, 5, 0], [5, -19, 5], [0, 5, 0]]


def test_every_built_in_template_runs_as_in_the_command(package, cenn, tmp_path):
    Image.fromarray(LEVELS).save(tmp_path / "u.png")
    Image.fromarray(LEVELS[::-1]).save(tmp_path / "x.png")
    assert package.templates() == [t["name"] for t in cenn.json("templates")["templates"]]
    for name in package.templates():
        template = package.template(name)
        template.save(tmp_path / "t.tem")
        assert package.template(tmp_path / "t.tem") == template
        assert str(template) == cenn("templates", name).stdout
        state = LEVELS[::-1] if template.state is None else None
        flags = [] if state is None else ["--state", "x.png"]
        report = cenn.json("run", "t.tem", "u.png", "-o", "wanted.pgm", *flags, cwd=tmp_path)
        run = package.run(name, LEVELS, state=state)
        package.write_image(tmp_path / "got.pgm", run.output.reshape(-1, LEVELS.shape[1]))
        assert (tmp_path / "got.pgm").read_bytes() == (tmp_path / "wanted.pgm").read_bytes(), name
        assert (run.time, run.settled) == (report["time"], report["settled"])


def test_a_template_of_ones_own(package, tmp_path):
    A = np.random.default_rng(1).normal(size=(5, 5)) / 9
    made = package.Template.linear(A, [[1 / 3]], 0.1, state="input", boundary="Periodic", time=2)
    made.save(tmp_path / "t")
    read = package.template(tmp_path / "t")
    assert read == made and hash(read) == hash(made) and read != package.template("edge")
    assert (read.A == A).all() and read.B[2, 2] == read.B.sum() == 1 / 3
    assert (read.z, read.state, read.boundary, read.time) == (0.1, "input", "periodic", 2)
    u = LEVELS / 255
    wanted = package.simulate(u, A, [[1 / 3]], 0.1, state=u, boundary="periodic", time=2)
    assert (package.run(read, u).state == wanted.state).all()
    assert package.Template.linear([[1]], [[0]], state=None).state is None
    bad = {"A": np.ones((17, 17)), "z": np.nan, "boundary": "mirror", "time": 0, "state": "x"}
    for name, value in bad.items():
        with pytest.raises(ValueError):
            package.Template.linear(**{"A": [[1]], "B": [[1]], name: value})
    with pytest.raises(ValueError, match="give state="):
        package.run("and", u)


@pytest.mark.parametrize("levels", [LEVELS, LEVELS > 99, LEVELS.astype(np.uint16) * 251])
def test_levels_are_converted_as_their_file_is_but_for_simulate(package, tmp_path, levels):
    Image.fromarray(levels).save(tmp_path / "u.png")
    cells = package.read_image(tmp_path / "u.png")
    assert (package.run("diffuse", levels, time=0).state == cells).all()
    assert package.read_image(tmp_path / "u.png", dtype=float).dtype == np.float64
    with pytest.warns(UserWarning, match="u holds .* levels"):
        run = package.simulate(levels, [[0]], [[1]], 0, step=1, time=1)
    assert (run.state == levels).all()
    with pytest.warns(UserWarning, match="runs from 0 to 255"):
        package.run("edge", LEVELS.astype(float))


def test_the_default_step_is_stable_and_a_long_one_draws_a_warning(package):
    u = LEVELS / 255
    options = {"state": u, "boundary": "periodic", "time": 300}
    run = package.simulate(u, STIFF, [[0]], 0, **options)
    assert run.step <= 0.05 and np.ptp(run.state) < 1e-6 and len(dataclasses.astuple(run)) == 5
    with pytest.warns(RuntimeWarning, match=f"step={run.step:g} is safe"):
        assert package.simulate(u, STIFF, [[0]], 0, step=0.25, **options).step == 0.25
    assert package.run("edge", u).step == 0.25


def test_every_object_survives_copies_and_pickles(package):
    patterns, labels = package.gaussian_patterns(9, 9)
    makers = [
        (
            lambda: package.Classifier.load(V1 / "team.json"),
            lambda c: c.scores(patterns.clip(0, 1)),
        ),
        (
            lambda: package.CellularClassifier(epochs=2).fit(patterns, labels),
            lambda c: c.predict_proba(patterns),
        ),
        (
            lambda: package.MadaTronClassifier().fit(patterns, labels),
            lambda c: c.decision_function(patterns),
        ),
        (lambda: package.template("diffuse"), repr),
        (lambda: package.run("edge", LEVELS, step=0.5), lambda run: run.state * run.step),
        (lambda: package.train_committee(patterns, labels), lambda c: c.weights),
        (lambda: package.adatron(patterns, labels), lambda p: p.weights),
        (lambda: package.layer_backward(*[patterns] * 6), lambda g: g.A),
        (lambda: package.DivergedError("why"), repr),
    ]
    for make, use in makers:
        for twin in copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing)):
            original = make()
            wanted, other = use(original), twin(original)
            del original
            gc.collect()
            np.testing.assert_array_equal(use(other), wanted)


def test_a_classifier_is_made_of_parsed_json_too(package):
    parsed = package.Classifier(json.loads((V1 / "paper.json").read_text()))
    images = np.loadtxt(V1 / "data.csv", delimiter=",", usecols=range(1, 10))
    assert (
        parsed.scores(images) == package.Classifier.load(V1 / "paper.json").scores(images)
    ).all()


def failures(package, folder):
    """Calls that fail at different depths of each reader and writer, with what they raise."""
    text, committee = (V1 / "team.json").read_text(), (V1 / "committee.json").read_text()
    noise = np.random.default_rng(1).integers(0, 256, (300, 300), np.uint8)
    Image.fromarray(noise).save(folder / "whole.png")
    Image.fromarray(noise).save(folder / "whole.jpg")
    np.save(folder / "whole.npy", noise)
    packed = gzip.compress(json.dumps(noise.tolist()).encode())
    files = {
        "cut.json.gz": (package.Classifier.load, packed[:-999]),
        "weights.json": (package.Classifier.load, text.replace("readout", "other").encode()),
        "committee.json": (
            package.MadaTronClassifier.load,
            committee.replace("weights", "w").encode(),
        ),
        "other.json": (package.MadaTronClassifier.load, text.encode()),
        "empty.tem": (package.template, b""),
        "short.tem": (package.template, b"A 1 2\n"),
        "cut.png": (package.read_image, (folder / "whole.png").read_bytes()[:-999]),
        "cut.jpg": (package.read_image, (folder / "whole.jpg").read_bytes()[:-999]),
        "cut.npy": (package.read_image, (folder / "whole.npy").read_bytes()[:-999]),
        "cut.pgm": (package.read_image, b"P5 300 300 255 abc"),
        "text.png": (package.read_image, b"no picture"),
    }
    for name, (reader, content) in files.items():
        (folder / name).write_bytes(content)
        yield ValueError, name, reader, folder / name
    for reader in package.template, package.read_image, package.Classifier.load:
        yield FileNotFoundError, "absent", reader, folder / "absent"
        yield IsADirectoryError, folder.name, reader, folder
    for writer in package.template("edge").save, lambda path: package.write_image(path, noise):
        yield FileNotFoundError, "absent", writer, folder / "absent/out.png"
    yield ValueError, "out.xyz", lambda path: package.write_image(path, noise), folder / "out.xyz"
    yield ValueError, "neither a file", package.template, "hole-full"


def provoke(failure):
    error, message, call, path = failure
    with pytest.raises(error, match=message):
        call(path)


def test_failures_raise_and_leave_nothing_behind_on_any_thread(package, tmp_path):
    def process_state():
        return os.listdir("/proc/self/fd"), signal.pthread_sigmask(signal.SIG_BLOCK, [])

    cases = list(failures(package, tmp_path))
    before, files = process_state(), set(tmp_path.iterdir())
    for case in cases:
        provoke(case)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(provoke, cases * 10))
    assert process_state() == before and set(tmp_path.iterdir()) == files


class HeapStatistics(ctypes.Structure):
    _fields_ = [("values", ctypes.c_size_t * 10)]


@pytest.mark.slow
def test_failures_leak_no_memory(package, tmp_path):
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = HeapStatistics

    def growth(error, message, call, path):
        before = mallinfo2().values
        for _ in range(30):
            with contextlib.suppress(error):
                call(path)
        return sum(mallinfo2().values[i] - before[i] for i in (4, 7))  # mapped, and on the heap

    for case in failures(package, tmp_path):
        assert any(growth(*case) < 30 * 24 for _ in range(9)), case  # caches fill at first


def test_numpy_alone_is_enough(package):
    script = """if True:
        import sys
        sys.modules.update(sklearn=None, scipy=None, joblib=None)
        from cenn import *
        import cenn
        try:
            cenn.CellularClassifier
        except ImportError as error:
            print(run("not", [[1]]).output, error)
    """
    printed = Command(sys.executable)("-c", script, cwd=Path(package.__file__).parents[1]).stdout
    assert printed.startswith("[[-1.]] cenn.CellularClassifier needs scikit-learn")


def test_templates_ignore_the_hosts_locale(package, tmp_path, monkeypatch):
    """Turkish has a decimal comma, and an I that is not the capital of i."""
    recipe = ["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR"]
    if not shutil.which("localedef") or subprocess.run(recipe, capture_output=True).returncode:
        pytest.skip("no Turkish locale can be made")
    usual, before = str(package.template("turing")), locale.setlocale(locale.LC_ALL)
    (tmp_path / "t.tem").write_text(usual.upper())
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    locale.setlocale(locale.LC_ALL, "tr_TR")
    try:
        assert locale.localeconv()["decimal_point"] == ","
        foreign = str(package.template(tmp_path / "t.tem"))
    finally:
        monkeypatch.undo()
        locale.setlocale(locale.LC_ALL, before)
    assert foreign.splitlines()[1:] == usual.splitlines()[1:]
