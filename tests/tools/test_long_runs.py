"""Sweeps, shards and checkpoints: however the work is cut up, the result is the same."""

import contextlib
import json
import resource
import signal
import subprocess
import time

import pytest
from conftest import QUICK, QUICK_TEAMS, Command

SWEEP = "--kernels 3,5 --layers 1-2 --seeds 4,7 --ensemble 1 --epochs 2 --validation 0.2".split()
SLOW = ["--layers", 2, "--ensemble", 4, "--epochs", 100]


def untimed(path):
    sweep = json.loads(path.read_text())
    assert all(run.pop("train_seconds") > 0 for run in sweep["runs"])
    return sweep


def interrupt(cenn, arguments, checkpoint, how):
    """Once two networks are done. False if the run got to its end first."""
    with subprocess.Popen(
        cenn.words + [str(word) for word in arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ignored under `&`
    ) as process:
        while process.poll() is None:
            with contextlib.suppress(FileNotFoundError):
                if checkpoint.read_bytes().count(b"\n") > 2:
                    break
            time.sleep(0.001)
        process.send_signal(how)
    return process.returncode == -how and checkpoint.exists()


def file_limit(size):
    def apply():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return apply


def test_a_sweep_reports_what_training_does(cenn, digits, tmp_path):
    data = ["--data", digits, "--test", digits]
    runs = cenn.json("sweep", *data, *SWEEP)["runs"]
    assert [(run["kernel"], run["layers"], run["seed"]) for run in runs] == [
        (k, t, seed) for k in (3, 5) for t in (1, 2) for seed in (4, 7)
    ]
    alone = cenn.json("train", *data, *SWEEP[6:], "--layers", 2, "--seed", 7, "-o", tmp_path / "m")
    for key in "validation_accuracy", "test_accuracy":
        assert runs[-1][key] == alone[key]
    right = {
        part: runs[-1][f"{part}_accuracy"] * runs[-1][f"{part}_count"]
        for part in ("train", "validation", "test")
    }
    assert right["train"] + right["validation"] == pytest.approx(right["test"])
    last_row = cenn("sweep", *data, *SWEEP).stdout.splitlines()[-1].split()
    assert last_row[:3] + last_row[5:6] == ["5", "2", "7", f"{alone['test_accuracy']:.2%}"]


def test_a_sweep_outlives_a_run_that_diverges_and_can_be_drawn(cenn, plot, digits, tmp_path):
    flags = ["--layers", "1,30", "--weight-range", 50, "--ensemble", 1, "--epochs", 1]
    assert "diverged" in cenn("sweep", "--data", digits, *flags, "-o", "s", cwd=tmp_path).stdout
    assert [run["diverged"] for run in json.loads((tmp_path / "s").read_text())["runs"]] == [
        False,
        True,
    ]
    plot("s", "-o", "s.svg", cwd=tmp_path)
    assert "train accuracy" in (tmp_path / "s.svg").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        "--layers 0",
        "--layers 3-1",
        "--layers 1,",
        "--kernels 3,4",
        "--seeds 1-9999",
        "--seeds -1",
        "--seeds 1-1000 --layers 1-200",
        "--shard 3/2",
        "--shard 1",
        "--shard 1/0",
        "--resume",
        "--patience 2",
        "--layers 1,256 --ensemble 100",
    ],
)
def test_bad_usage_shows_before_any_run(cenn, digits, flags):
    cenn.refuses("sweep", "--data", digits, "--epochs", 1000000, *flags.split(), status=2)


@pytest.mark.parametrize(
    "job, numbers",
    [
        (["train", *QUICK], "1 2 3"),
        (["train", *QUICK_TEAMS], "0 1 2 3"),
        (["sweep", *SWEEP], "1 2 3"),
    ],
    ids=["networks", "teams", "sweep"],
)
def test_shards_from_gnu_parallel_merge_into_one_machines_result(
    cenn, digits, tmp_path, job, numbers
):
    job, count = [*job, "--data", digits], len(numbers.split())
    cenn(*job, "-o", "whole", cwd=tmp_path)
    sharded = [*cenn.words, *job, "--shard", f"{{}}/{count}", "-o", "shard{}"]
    Command("parallel", "--will-cite", "-q")(*sharded, ":::", *numbers.split(), cwd=tmp_path)
    shards = sorted(tmp_path.glob("shard*"), reverse=True)
    cenn("merge", *shards, "-o", "merged", cwd=tmp_path)
    read = untimed if job[0] == "sweep" else lambda path: path.read_bytes()
    assert read(tmp_path / "merged") == read(tmp_path / "whole")

    assert "a shard is missing" in cenn.refuses("merge", *shards[:-2], "-o", "m", cwd=tmp_path)
    cenn(*job, "--gain", 9, "--shard", "1/2", "-o", "other", cwd=tmp_path)
    assert '"gain" differs' in cenn.refuses("merge", *shards, "other", "-o", "m", cwd=tmp_path)
    assert not (tmp_path / "m").exists()


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_resuming_ends_as_an_unbroken_run_does(cenn, digits, tmp_path, how):
    model, checkpoint = tmp_path / "m", tmp_path / "m.checkpoint"
    train = ["train", "--data", digits, *SLOW, "-o", model]
    assert any(interrupt(cenn, train, checkpoint, how) for _ in range(10))
    assert '"seed" differs' in cenn.refuses(*train, "--resume", "--seed", 2)
    assert '"data" differs' in cenn.refuses(
        *train, "--resume", "--data", "-", input=digits.read_text() * 2
    )

    # A marked weight shows that finished networks are taken as they are, not trained again.
    heading, first, *rest = checkpoint.read_text().splitlines()
    entry = json.loads(first)
    entry["networks"][0][0]["b"] = 0.125
    checkpoint.write_text("\n".join([heading, json.dumps(entry), *rest, first[:50]]))
    cenn(*train, "--resume")
    resumed = json.loads(model.read_text())
    assert not checkpoint.exists()
    cenn(*train)
    unbroken = json.loads(model.read_text())
    unbroken["parts"][entry["part"]]["networks"][0][0]["b"] = 0.125
    assert resumed == unbroken


def test_a_sweep_resumes_in_the_middle_of_a_run(cenn, digits, tmp_path):
    sweep = ["sweep", "--data", digits, *QUICK, "--ensemble", 2, "--seeds", "1-2"]
    sweep += ["-o", tmp_path / "s"]
    cenn(*sweep, preexec_fn=file_limit(33000), status=1)
    finished = json.loads((tmp_path / "s.checkpoint").read_text().splitlines()[21])
    assert cenn.json(*sweep)["runs"][0] == finished
    resumed = untimed(tmp_path / "s")
    cenn(*sweep)
    assert resumed == untimed(tmp_path / "s")


def test_a_full_disk_keeps_the_old_model_and_the_finished_networks(cenn, digits, model, tmp_path):
    (tmp_path / "m").write_text("old")
    train = ["train", "--data", digits, *QUICK, "-o", tmp_path / "m"]
    assert "cannot write" in cenn.refuses(*train, preexec_fn=file_limit(5000))
    assert (tmp_path / "m").read_text() == "old"
    kept = (tmp_path / "m.checkpoint").read_text()
    cenn(*train, "--resume")
    assert (tmp_path / "m").read_bytes() == model.read_bytes()

    (tmp_path / "m.checkpoint").write_text(kept.replace("\n", "\n{\n", 1))
    assert "m.checkpoint:2: damaged" in cenn.refuses(*train)
    unusable = (tmp_path / "m.checkpoint").read_text()
    (tmp_path / "m.checkpoint.1").write_text("set aside before")
    assert "m.checkpoint.2\n" in cenn(*train, "--seed", 2).stderr
    assert (tmp_path / "m.checkpoint.1").read_text() == "set aside before"
    assert (tmp_path / "m.checkpoint.2").read_text() == unusable
    (tmp_path / "m.checkpoint").write_text("someone's notes")
    assert "not a cenn-checkpoint" in cenn.refuses(*train)
