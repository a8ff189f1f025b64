"""A job that one release began can be finished with another."""

import json
from pathlib import Path

import pytest

V1 = Path(__file__).with_name("v1")

PAPER = {
    **dict(kernel=5, layers=10, ensemble=8, team=0, zones=4, stationary=False, slope=0.00999999978),
    **dict(seed="1", epochs=30, budget=0, loss="insensitive", margin=0.9, schedule="geometric"),
    **dict(first_rate=0.0007, last_rate=0.0002, gain=64, readout_gain=1, weight_range=0.1),
    **dict(clip=0, warp=0, skip=0, validation=0, patience=0),
}
TEAMS = {
    **PAPER,
    **dict(layers=2, epochs=0, loss="hinge", margin=0, schedule="linear", last_rate=0),
    **dict(readout_gain=64, weight_range=0.3),
}
# These never change. A better recipe gets a new name, and a new entry.
RECIPES = {
    "paper": PAPER,
    "fast": {
        **TEAMS,
        **dict(ensemble=1, team=16, zones=6, budget=100000, replicas=2),
        **dict(gain=140, clip=1, warp=1, skip=0.999),
    },
    "best": {
        **TEAMS,
        **dict(kernel=7, ensemble=2, team=64, zones=8, budget=2000000),
        **dict(gain=80, clip=2, warp=1.3, skip=0.99),
    },
    "mixed": {
        **TEAMS,
        **dict(mixed=True, kernel=3, layers=3, ensemble=2, team=24, zones=8, budget=1500000),
        **dict(gain=4.5, readout_gain=1, weight_range=2, warp=0.5, skip=0.99),
    },
}
OF_THE_DATA = "rows", "cols", "background", "foreground", "extent", "labels", "data"


def test_every_recipe_is_pinned(cenn):
    refusal = cenn.refuses("train", "--recipe", "none", status=2)
    assert refusal.split("takes ")[1].replace(" or", ",").split(", ")[:-1] == list(RECIPES)


@pytest.mark.parametrize("name", RECIPES)
def test_a_released_recipe_keeps_its_settings(cenn, tmp_path, name):
    empty_shard = "--shard", "99/99", "-o", tmp_path / "s"
    cenn("train", "--data", "data.csv", "--recipe", name, *empty_shard, cwd=V1)
    settings = json.loads((tmp_path / "s").read_text())["settings"]
    assert {key: settings[key] for key in settings if key not in OF_THE_DATA} == RECIPES[name]


@pytest.mark.parametrize("option, value", [("team", 16), ("gain", 140.0), ("skip", 0.999)])
def test_an_old_checkpoint_resumes_with_a_value_that_is_now_the_default(
    cenn, tmp_path, option, value
):
    heading = json.loads((V1 / "fast.json.checkpoint").read_text().splitlines()[0])
    heading["settings"][option] = value
    (tmp_path / "m.checkpoint").write_text(json.dumps(heading) + "\n")
    train = "train --data data.csv --recipe fast --kernel 3 --layers 1 --zones 1 --ensemble 8"
    train = [*train.split(), "--resume", "--shard", "1/8", "-o", tmp_path / "m"]
    assert "cannot resume" in cenn.refuses(*train, cwd=V1)
    cenn(*train, f"--{option}", value, cwd=V1)
    stored = json.loads((tmp_path / "m").read_text())["settings"]
    assert (stored[option], stored["clip"]) == (value, 2)


def test_a_missing_shard_is_made_like_a_stored_one(cenn, tmp_path):
    like = ["train", "--data", "data.csv", "--like", "shard-1.json", "--shard", "2/2"]
    cenn(*like, "--recipe", "best", "-o", tmp_path / "s", cwd=V1)
    assert (tmp_path / "s").read_bytes() == (V1 / "shard-2.json").read_bytes()
    assert '"gain" differs' in cenn.refuses(*like, "--gain", 9, "-o", tmp_path / "t", cwd=V1)
    doubled = (V1 / "data.csv").read_text() * 2
    refusal = cenn.refuses(*like, "--data", "-", "-o", tmp_path / "t", cwd=V1, input=doubled)
    assert '"data" differs' in refusal
    assert "is an input" in cenn.refuses(
        "train", "--data", V1 / "data.csv", "--like", "s", "-o", "s", cwd=tmp_path, status=2
    )


@pytest.mark.parametrize("job", ["train --layers 1", "sweep --layers 1,2"])
def test_a_shard_gives_back_every_setting(cenn, digits, tmp_path, job):
    job = [*job.split(), "--data", digits, "--validation", 0.2, "--shard", "1/2"]
    unusual = (
        "--recipe fast --ensemble 2 --team 2 --zones 2 --stationary --epochs 2 --loss squared "
        "--margin 0.123456789012 --gain 7 --weight-range 0.2 --warp 0.5 --skip 0.1 --replicas 3 "
        "--patience 1 --shape 8x32"
    )
    cenn(*job, *unusual.split(), "-o", "first", cwd=tmp_path)
    cenn(*job, "--like", "first", "-o", "second", cwd=tmp_path)
    first, second = (json.loads((tmp_path / name).read_text()) for name in ("first", "second"))
    assert first["settings"] == second["settings"] and first.get("parts") == second.get("parts")
