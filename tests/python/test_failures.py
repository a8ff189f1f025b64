"""Failures inside the extension. Under the sanitizers, these show whatever such a path leaks."""

import json
import warnings

import numpy as np
import pytest
from conftest import ROOT

STORED = ROOT / "tests/compatibility"
X = np.random.default_rng(1).random((24, 16), np.float32)
Y = np.arange(24) % 3


def damaged(value):
    """Copies of a JSON value, in each of which one part is wrong. A list has its ends tried."""
    yield "wrong"
    if isinstance(value, dict):
        for key in value:
            yield from ({**value, key: other} for other in damaged(value[key]))
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], other] for other in damaged(value[-1]))


@pytest.mark.parametrize(
    "kind, name",
    [
        ("CellularClassifier", "v1/paper.json"),
        ("CellularClassifier", "v2/team.json"),
        ("MadaTronClassifier", "v1/committee.json"),
        ("MadaTronClassifier", "v1/backprop.json"),
        ("MadaTronClassifier", "v2/committee.json"),
    ],
)
def test_a_model_is_refused_wherever_it_is_damaged(package, tmp_path, kind, name):
    refused = 0
    for document in damaged(json.loads((STORED / name).read_text())):
        (tmp_path / "m").write_text(json.dumps(document))
        try:
            getattr(package, kind).load(tmp_path / "m")
        except ValueError as error:
            assert str(error).startswith(f"{tmp_path / 'm'}:")
            refused += 1
        else:
            assert "wrong" in [*document.get("labels", []), *document.get("columns", [])] + list(
                document.get("positive", [])
            )
    assert refused > 15


@pytest.mark.parametrize("ending", ["png", "tif", "pgm", "npy"])
def test_a_picture_is_refused_wherever_it_is_cut(package, tmp_path, ending):
    path = tmp_path / f"picture.{ending}"
    package.write_image(path, X)
    whole = path.read_bytes()
    for size in range(0, len(whole) * 3 // 4, 23):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="picture"):
            package.read_image(path)


@pytest.mark.parametrize(
    "kind, options, message",
    [
        ("CellularClassifier", {"weight_range": -1}, "^weight_range takes a number from 0 to"),
        ("CellularClassifier", {"recipe": "--slow"}, "^recipe takes .* not '--slow'$"),
        ("CellularClassifier", {"loss": 3}, "^loss cannot be 3"),
        ("CellularClassifier", {"gain": [1]}, "^gain cannot be"),
        ("CellularClassifier", {"patience": 2}, "^patience needs validation"),
        ("CellularClassifier", {"validation": 0.01}, "too few images"),
        ("CellularClassifier", {"team": 1024, "zones": 64}, "more than the limit"),
        ("MadaTronClassifier", {"hidden": 4}, "^hidden must be odd"),
        ("MadaTronClassifier", {"grid": (0, 1)}, "^grid: number 1 must be from 1"),
        ("MadaTronClassifier", {"circles": (1, 1, 1, 1)}, "^circles takes 3 numbers"),
        ("MadaTronClassifier", {"logic": "xor", "algorithm": "madaline"}, "^logic is for"),
        ("MadaTronClassifier", {"logic": "xor", "rate": 1}, "no rate or target"),
        ("MadaTronClassifier", {"algorithm": "tiling"}, "no committee"),
    ],
)
def test_a_wrong_option_is_named_as_python_spells_it(package, kind, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(package, kind)(**options).fit(X, Y)


@pytest.mark.parametrize("algorithm", ["madatron", "linear-least-action", "backprop"])
def test_a_committee_can_be_interrupted(package, monkeypatch, algorithm):
    def interrupt(fraction):
        raise KeyboardInterrupt

    estimator = package.MadaTronClassifier(algorithm=algorithm, steps=2e9, verbose=True)
    monkeypatch.setattr("cenn._estimators.base._show_progress", interrupt)
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(np.vstack([X, X]), [*Y, *(Y + 1) % 3])


def test_a_warning_that_is_an_error_drops_the_model(package):
    with warnings.catch_warnings(), pytest.raises(UserWarning, match="no other image"):
        warnings.simplefilter("error")
        package.CellularClassifier(epochs=1).fit(X, [*Y[:-1], 9])


def test_features_that_overflow_are_refused(package):
    with pytest.raises(ValueError, match="features overflow"):
        package.MadaTronClassifier().fit(np.where(X > 0.2, 3e38, -3e38), Y)
