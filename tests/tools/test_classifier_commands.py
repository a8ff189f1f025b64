import json
import os
import pty
import re
import resource
import signal
import struct
import subprocess

import pytest
from conftest import QUICK, QUICK_TEAMS


@pytest.mark.slow
def test_training_learns_synthetic_digits(cenn, tmp_path):
    cenn("digits", "--count", 600, "--seed", 1, "-o", tmp_path / "train")
    cenn("digits", "--count", 200, "--seed", 2, "-o", tmp_path / "test")
    trained = cenn.json(
        "train",
        "--data",
        "train",
        "--test",
        "test",
        "-o",
        "m",
        "--layers",
        4,
        "--ensemble",
        1,
        cwd=tmp_path,
    )
    assert trained["test_accuracy"] > 0.9 and trained["train_seconds"] > 0

    scored = cenn.json("eval", "m", "--data", "test", cwd=tmp_path)
    assert (scored["count"], scored["accuracy"]) == (200, trained["test_accuracy"])
    predicted = cenn("predict", "m", "test", cwd=tmp_path).stdout.split()
    confusion = [[0] * 10 for _ in range(10)]
    for index, label in enumerate(predicted):
        confusion[index % 10][int(label)] += 1
    assert scored["confusion"] == confusion
    table = cenn("eval", "m", "--data", "test", cwd=tmp_path).stdout.splitlines()[-10:]
    assert [[int(count) for count in row.split()[1:]] for row in table] == confusion


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags, least",
    [
        ("--recipe fast", 0.954),
        ("--ensemble 1 --layers 6", 0.95),
        pytest.param("--recipe paper", 0.963, marks=pytest.mark.audit),
        pytest.param("--recipe best", 0.974, marks=pytest.mark.audit),
    ],
)
def test_usps_is_learned(cenn, public_data, tmp_path, flags, least):
    data = ["--data", "zip.train.gz", "--test", "zip.test.gz", "-o", tmp_path / "m"]
    trained = cenn.json("train", *data, *flags.split(), cwd=public_data("usps"))
    assert trained["test_accuracy"] >= least


def test_any_shape_and_any_whole_labels(cenn, tmp_path):
    (tmp_path / "d").write_text("-7 9 9 9 0 0 0\n123456789012 0 0 0 9 9 9\n" * 20)
    train = ["train", "--data", "d", "-o", "m", "--layers", 2, "--kernel", 3]
    assert "--shape" in cenn.refuses(*train, cwd=tmp_path)
    cenn(*train, "--shape", "2x3", cwd=tmp_path)
    unlabelled = "0 0 0 9 9 9\n9 9 9 0 0 0\n"
    assert cenn.json("predict", "m", "-", input=unlabelled, cwd=tmp_path) == {
        "labels": [123456789012, -7]
    }


def test_labels_may_come_in_a_file_of_their_own(cenn, digits, model, tmp_path):
    rows = [line.split(" ", 1) for line in digits.read_text().splitlines()]
    (tmp_path / "labels").write_text("".join(f"{label}\n" for label, _ in rows))
    (tmp_path / "pixels").write_text("".join(f"{pixels}\n" for _, pixels in rows))
    train = ["train", "--data", "pixels", "--labels", "labels", "-o", "m", *QUICK]
    cenn(*train, cwd=tmp_path)
    assert (tmp_path / "m").read_bytes() == model.read_bytes()
    (tmp_path / "labels").write_text("1\n2\n")
    assert "2 labels for the 60 images" in cenn.refuses(*train, cwd=tmp_path)


def test_the_model_file_keeps_every_bit(model):
    numbers = re.findall(r"-?\d+\.\d+(?:e-?\d+)?", model.read_text())
    assert len(numbers) == 4 + 10 * (2 * 51 - 25)
    for text in numbers:
        (single,) = struct.unpack("f", struct.pack("f", float(text)))
        assert float(f"{single:.9g}") == float(text)


@pytest.mark.parametrize("recipe", [QUICK, QUICK_TEAMS], ids=["paper", "teams"])
def test_the_model_is_the_same_on_every_variant_and_thread_count(cenn, digits, tmp_path, recipe):
    models = set()
    for isa in cenn.json("info")["isas"]:
        for threads in 1, 2:
            train = ["train", "--data", digits, "-o", tmp_path / "m", *recipe, "--threads", threads]
            assert cenn.json(*train, env={"CENN_ISA": isa})["isa"] == isa
            models.add((tmp_path / "m").read_bytes())
    assert len(models) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "--recipe fast --epochs 6",
        "--recipe fast --epochs 8 --stationary --zones 16 --team 6",
        "--layers 10 --ensemble 1 --stationary",
        "--layers 4 --ensemble 1 --loss squared --patience 3",
    ],
)
def test_other_ways_of_learning(cenn, tmp_path, flags):
    cenn("digits", "--count", 500, "-o", tmp_path / "d")
    trained = cenn.json(
        "train", "--data", "d", "-o", "m", "--validation", 0.2, *flags.split(), cwd=tmp_path
    )
    assert (trained["train_count"], trained["validation_count"]) == (400, 100)
    assert trained["validation_accuracy"] >= 0.75
    right = round(500 * cenn.json("eval", "m", "--data", "d", cwd=tmp_path)["accuracy"])
    assert right >= 375
    layers = json.loads((tmp_path / "m").read_text())["parts"][0]["networks"][0]
    assert (sorted(layers[0]) == ["A", "B", "b"] and len(layers) == 1) == ("stationary" in flags)


def test_flags_change_a_recipe_wherever_they_stand(cenn, digits, tmp_path):
    cenn(
        "train",
        "--team",
        3,
        "--recipe",
        "BEST",
        "--epochs",
        1,
        "--data",
        digits,
        "-o",
        tmp_path / "m",
    )
    saved = json.loads((tmp_path / "m").read_text())
    assert saved["team"] == 3 and len(saved["parts"]) == saved["ensemble"] > 1


def test_held_out_images_do_not_shape_the_model(cenn, digits, tmp_path):
    rows = digits.read_text().splitlines(keepends=True)
    (tmp_path / "kept").write_text("".join(rows[:10] + rows[20:30] + rows[40:50]))
    cenn("train", "--data", "kept", "-o", "a", *QUICK, cwd=tmp_path)
    cenn("train", "--data", digits, "--validation", 0.5, "-o", "b", *QUICK, cwd=tmp_path)
    a, b = (json.loads((tmp_path / name).read_text())["parts"] for name in "ab")
    assert a == b


def edit(change):
    def damage(text):
        model = json.loads(text)
        change(model)
        return json.dumps(model)

    return damage


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda text: text[:2000], "m:1: not a cenn-classifier file"),
        (lambda text: "", "empty"),
        (lambda text: "[1]", "not a cenn-classifier"),
        (edit(lambda m: m.update(version=2)), "newer cenn"),
        (edit(lambda m: m.update(layers=3)), '"layers" must be a list of 3'),
        (edit(lambda m: m.update(rows=-1)), '"rows"'),
        (edit(lambda m: m.update(slope=-1)), '"slope"'),
        (edit(lambda m: m.update(ensemble=1024, layers=256)), "limit"),
        (edit(lambda m: m.pop("parts")), '"parts"'),
        (edit(lambda m: m["labels"].reverse()), '"labels"'),
        (edit(lambda m: m["labels"].__setitem__(9, "\x1b[2J")), '"labels"'),
        (edit(lambda m: m.update(team=1, ensemble=10)), '"readout"'),
        (edit(lambda m: m.update(stationary=1)), '"stationary"'),
        (edit(lambda m: m.update(extent=0)), '"extent"'),
        (edit(lambda m: m["parts"][3]["networks"][0][1]["A"][2].pop()), '"A"'),
        (edit(lambda m: m["parts"][3]["networks"][0][1].update(b=1e39)), '"b"'),
    ],
)
def test_a_damaged_model_is_named(cenn, digits, model, tmp_path, damage, message):
    (tmp_path / "m").write_text(damage(model.read_text()))
    assert message in cenn.refuses("eval", "m", "--data", digits, cwd=tmp_path)


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


@pytest.mark.parametrize(
    "flags, options, message",
    [
        (["--gain", "1e9"], {}, "diverged"),
        (["--test", "absent"], {}, "absent: cannot read"),
        (["--epochs", "0"], {"status": 2}, "--epochs"),
        ([], {"preexec_fn": limit_file_size}, "cannot write"),
    ],
)
def test_a_failed_run_leaves_the_old_model(cenn, digits, tmp_path, flags, options, message):
    (tmp_path / "m").write_text("old")
    train = ["train", "--data", digits, "-o", "m", *QUICK, *flags]
    assert message in cenn.refuses(*train, cwd=tmp_path, **options)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("m", "old")]


def test_a_bad_output_shows_before_training(cenn, digits, tmp_path):
    endless = ["train", "--data", digits, "--epochs", 1000000, "-o"]
    assert "No such file" in cenn.refuses(*endless, tmp_path / "absent/m")
    assert "directory" in cenn.refuses(*endless, tmp_path)
    assert "is an input" in cenn.refuses(*endless, digits, status=2)


def test_saving_keeps_links_and_modes(cenn, digits, model, tmp_path):
    (tmp_path / "real").touch(0o640)
    (tmp_path / "link").symlink_to("real")
    cenn("train", "--data", digits, "-o", tmp_path / "link", *QUICK)
    assert (tmp_path / "real").read_bytes() == model.read_bytes()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640


def test_a_terminal_gets_a_bar_and_a_pipe_does_not(cenn, digits, tmp_path):
    train = ["train", "--data", str(digits), "-o", str(tmp_path / "m")]
    assert cenn(*train, *QUICK).stderr == ""
    screen, terminal = pty.openpty()
    with subprocess.Popen(cenn.words + train + ["--epochs", "100000"], stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 200).decode()
        process.terminate()
    os.close(screen)
    assert re.search(r"training \[[#.]{30}\] +\d+% +\d+:\d\d left", shown)
