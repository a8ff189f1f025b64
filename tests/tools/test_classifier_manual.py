"""A model rebuilt in NumPy from docs/classifier.md and docs/formats.md alone."""

import json

import numpy as np
import pytest
from conftest import QUICK, QUICK_TEAMS


def correlate(weights, images):
    radius = len(weights) // 2
    padded = np.pad(images, [(0, 0), (radius, radius), (radius, radius)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, np.shape(weights), (1, 2))
    return np.tensordot(windows, weights)


def windows(zones, cells):
    spacing = cells / zones
    peaks = (np.arange(zones)[:, None] + 0.5) * spacing - 0.5
    heights = np.maximum(0, 1 - abs(np.arange(cells) - peaks) / max(spacing, 1))
    return heights / heights.sum(axis=1, keepdims=True)


def round_weights(weights, bits):
    weights = np.float32(weights).astype(float)
    if bits is None:
        return weights
    for shift in range(40, -40, -1):
        whole = np.trunc(weights * 2.0**shift + np.copysign(0.5, weights))
        if -(2 ** (bits - 1)) <= whole.min() and whole.max() < 2 ** (bits - 1):
            return whole / 2.0**shift


def round_state(x, bits):
    levels = 2 ** (bits - 1) - 1
    return np.rint(np.clip(x, -1, 1) * levels) / levels


def last_outputs(model, networks, u, weight_bits, state_bits):
    k, outputs = model["kernel"], []
    for t in range(model["layers"]):
        before, outputs = outputs, []
        for n, network in enumerate(networks):
            layer = network[0 if model["stationary"] else t]
            stacked = np.vstack([layer[name] for name in "AB" if name in layer])
            *A, B = round_weights(stacked, weight_bits).reshape(-1, k, k)
            seen = before if model.get("mixed") else before[n : n + 1]
            x = correlate(B, u) + layer["b"] + sum(map(correlate, A, seen))
            clamped = np.clip(x, -1, 1)
            y = clamped + model["slope"] * (x - clamped)
            outputs.append(round_state(x, state_bits) if state_bits else y)
    return outputs


def scores_of(model, pixels, weight_bits=None, state_bits=None):
    u = (pixels - model["background"]) / (model["foreground"] - model["background"])
    u = u.reshape(-1, model["rows"], model["cols"])
    u = round_state(u, state_bits) if state_bits else u
    down, across = (windows(model["zones"], model[side]) for side in ("rows", "cols"))
    scores = np.zeros((len(u), len(model["labels"])))
    for p, part in enumerate(model["parts"]):
        outputs = last_outputs(model, part["networks"], u, weight_bits, state_bits)
        if model["team"]:
            features = np.hstack([(down @ y @ across.T).reshape(len(u), -1) for y in outputs])
            scores += features @ round_weights(part["readout"], weight_bits).T
        else:
            scores[:, p // model["ensemble"]] += outputs[0].mean(axis=(1, 2))
    return scores / model["ensemble"]


@pytest.fixture(scope="module")
def samples(cenn, tmp_path_factory):
    """Their count leaves a last group that is too small for the lanes."""
    path = tmp_path_factory.mktemp("samples") / "digits.txt"
    cenn("digits", "--count", 97, "--seed", 5, "-o", path)
    return path, np.loadtxt(path)


@pytest.fixture(
    scope="module",
    params=[
        [*QUICK, "--layers", 3, "--ensemble", 2],
        [*QUICK, "--layers", 3, "--stationary"],
        [*QUICK_TEAMS, "--zones", 5],
        [*QUICK_TEAMS, "--zones", 20, "--ensemble", 1],
        [
            "--recipe",
            "mixed",
            "--team",
            5,
            "--layers",
            3,
            "--zones",
            3,
            "--epochs",
            40,
            "--gain",
            20,
        ],
    ],
    ids=["paper", "stationary", "teams", "more-zones-than-cells", "mixed"],
)
def trained(request, cenn, digits, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "model.json"
    cenn("train", "--data", digits, "-o", path, *request.param)
    return path, json.loads(path.read_text())


def test_the_manual_gives_the_same_scores_and_labels(cenn, trained, samples):
    (path, model), (data, rows) = trained, samples
    wanted, got = scores_of(model, rows[:, 1:]), cenn.json("predict", path, data, "--scores")
    np.testing.assert_allclose(got["scores"], wanted, atol=1e-4)
    assert got["labels"] == [model["labels"][c] for c in wanted.argmax(axis=1)]


def test_fewer_bits_give_the_accuracy_that_the_manual_defines(cenn, trained, samples):
    (path, model), (data, rows) = trained, samples
    report = cenn.json(
        "eval", path, "--data", data, "--weight-bits", "2-3,8", "--state-bits", "2,4"
    )
    pairs = [(row["weight_bits"], row["state_bits"]) for row in report["rounded"]]
    assert pairs == [(w, s) for w in (2, 3, 8) for s in (2, 4)]
    for row, bits in zip(report["rounded"], pairs):
        scores = scores_of(model, rows[:, 1:], *bits)
        # So few bits make classes tie, and float32 may then choose any of them.
        best = scores >= scores.max(axis=1, keepdims=True) - 1e-5
        is_best = best[np.arange(len(rows)), rows[:, 0].astype(int)]
        right = round(row["accuracy"] * len(rows))
        assert (is_best & (best.sum(axis=1) == 1)).sum() <= right <= is_best.sum()
    assert len({row["accuracy"] for row in report["rounded"]}) > 1


def test_one_list_leaves_the_other_in_floats(cenn, model, digits):
    plain = cenn.json("eval", model, "--data", digits)
    report = cenn.json("eval", model, "--data", digits, "--weight-bits", 16)
    rounded = [{"weight_bits": 16, "state_bits": None, "accuracy": plain["accuracy"]}]
    assert report == plain | {"rounded": rounded}
    text = cenn("eval", model, "--data", digits, "--state-bits", "15,16").stdout
    assert text.splitlines()[-1].split() == ["float", *[f"{plain['accuracy']:.2%}"] * 2]
    for bits in "1", "17", "4,", "x", "":
        assert "from 2 to 16" in cenn.refuses(
            "eval", model, "--data", digits, "--state-bits", bits, status=2
        )
