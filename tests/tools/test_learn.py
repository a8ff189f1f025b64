"""cenn learn, judged by cenn run on new pictures."""

import signal
import subprocess
import time

import numpy as np
import pytest
from scipy import ndimage


def neighbours(p):
    return ndimage.correlate(p.astype(int), np.ones((3, 3)), mode="constant") - p


def moved(p, down, across):
    return ndimage.shift(p.astype(int), (down, across), order=0) > 0


def diagonal(p):
    return p & moved(p, 1, -1) & moved(p, -1, 1) & ~moved(p, 1, 1) & ~moved(p, -1, -1)


# The black cells' density, and the rule.
TASKS = {
    "edge": (0.75, lambda p: p & (neighbours(p) < 8)),
    "corner": (0.5, lambda p: p & (neighbours(p) <= 3)),
    "erode": (0.8, lambda p: p & (neighbours(p) == 8)),
    "dilate": (0.15, lambda p: p | (neighbours(p) > 0)),
    "isolated": (0.15, lambda p: p & (neighbours(p) == 0)),
    "diagonal": (0.5, diagonal),
    "shift-east": (0.5, lambda p: moved(p, 0, 1)),
    "dilate-5x5": (0.04, lambda p: ndimage.binary_dilation(p, np.ones((5, 5)))),
    "shadow-left": (0.04, lambda p: np.maximum.accumulate(p[:, ::-1], 1)[:, ::-1]),
    "shadow-vertical": (0.04, lambda p: p | p.any(0)),
    "hole-fill": (0.5, ndimage.binary_fill_holes),
    "inverted-hole-fill": (0.5, lambda p: ~ndimage.binary_fill_holes(p)),
    "xor": (0.5, lambda p: p ^ moved(p, 0, 1)),
}


def save(path, black):
    levels = np.where(black, 0, 255).astype(np.uint8)
    path.write_bytes(b"P5 %d %d 255\n" % black.shape[::-1] + levels.tobytes())
    return path


def examples(folder, task, shapes=((8, 8), (12, 20), (24, 24), (16, 9))):
    density, rule = TASKS[task]
    random, files = np.random.default_rng(1), []
    for n, shape in enumerate(shapes):
        p = random.random(shape) < density
        files += save(folder / f"in{n}.pgm", p), save(folder / f"target{n}.pgm", rule(p))
    return files


def output_of(cenn, template, image):
    cenn("run", template, image, "-o", image.with_name("out.npy"))
    return np.clip(np.load(image.with_name("out.npy")), -1, 1)


@pytest.mark.parametrize("task", [task for task in TASKS if task != "xor"])
def test_a_learned_template_is_exact_on_a_new_picture(cenn, tmp_path, task):
    report = cenn.json(
        "learn", *examples(tmp_path, task), "-o", tmp_path / "t.tem", "--budget", 600
    )
    assert report["exact"] and report["error"] == 0 and report["noise"] >= 0.02
    density, rule = TASKS[task]
    p = np.random.default_rng(2).random((64, 64)) < density
    output = output_of(cenn, tmp_path / "t.tem", save(tmp_path / "new.pgm", p))
    assert np.allclose(output, np.where(rule(p), 1, -1), atol=1e-3)


def test_a_seed_gives_one_file_on_every_variant_and_thread_count(cenn, tmp_path):
    files, texts = examples(tmp_path, "hole-fill"), set()
    for threads, isa in enumerate(cenn.json("info")["isas"], 1):
        cenn(
            "learn",
            *files,
            "-o",
            tmp_path / "t.tem",
            "--threads",
            threads,
            "--symmetry",
            "isotropic",
            "--boundary",
            -1,
            "--budget",
            600,
            env={"CENN_ISA": isa},
        )
        texts.add((tmp_path / "t.tem").read_text())
    assert len(texts) == 1


def test_an_impossible_task_gets_the_best_template_and_its_true_error(cenn, tmp_path):
    image, target = examples(tmp_path, "xor", [(16, 16)])
    arguments = (
        "learn",
        image,
        target,
        "-o",
        tmp_path / "t.tem",
        "--rounds",
        1,
        "--symmetry",
        "none",
    )
    result = cenn(*arguments, "--json", "--picture", tmp_path / "p.pgm")
    assert '"exact": false' in result.stdout and "no exact template" in result.stderr
    wanted = 1 - np.fromfile(target, np.uint8)[-256:].reshape(16, 16) / 127.5
    wrong = abs(output_of(cenn, tmp_path / "t.tem", image) - wanted) >= 1 / 255
    assert f'"error": {wrong.mean()}' in result.stdout and 0 < wrong.mean() < 0.3
    sheet = np.fromfile(tmp_path / "p.pgm", np.uint8)[-160 * 592 :].reshape(160, 592)[::8, ::8]
    assert np.array_equal(sheet[2:18, 56:72] < 255, wrong)


def test_the_budget_ends_the_search(cenn, tmp_path):
    result = cenn(
        "learn",
        *examples(tmp_path, "xor"),
        "-o",
        tmp_path / "t.tem",
        "--rounds",
        10**6,
        "--budget",
        0.2,
    )
    assert "--budget ran out" in result.stderr and "not exact" in (tmp_path / "t.tem").read_text()


def catches_interrupt(pid):
    status = dict(line.split(":", 1) for line in open(f"/proc/{pid}/status"))
    return int(status["SigCgt"], 16) >> (signal.SIGINT - 1) & 1


def test_an_interrupt_keeps_the_best_so_far(build, tmp_path):
    command = [build / "tools/cenn", "learn", *examples(tmp_path, "xor"), "-o", tmp_path / "t.tem"]
    with subprocess.Popen(
        [*command, "--rounds", "999999"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not catches_interrupt(process.pid):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stderr.read() and process.wait() == -signal.SIGINT
    assert "not exact" in (tmp_path / "t.tem").read_text()


def test_bad_examples_are_explained_and_the_output_is_left_alone(cenn, tmp_path):
    small, target, large, *_ = examples(tmp_path, "edge")
    blank, kept = save(tmp_path / "blank.pgm", np.zeros((8, 8), bool)), tmp_path / "t.tem"
    kept.write_text("mine")
    assert "is 20x12, but its target" in cenn.refuses("learn", large, target, "-o", kept)
    assert f"{large} has no target" in cenn.refuses(
        "learn", small, target, large, "-o", kept, status=2
    )
    assert "blank" in cenn.refuses("learn", small, blank, "-o", kept)
    assert "--state" in cenn.refuses("learn", small, target, "-o", kept, "--state", "x", status=2)
    assert kept.read_text() == "mine"
