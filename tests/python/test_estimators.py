import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator

X, Y = load_digits(return_X_y=True)
QUICK = {"CellularClassifier": {"epochs": 20}, "MadaTronClassifier": {"steps": 500}}


@pytest.fixture(params=QUICK)
def estimator(package, request):
    return getattr(package, request.param)(**QUICK[request.param])


def flags_of(options):
    for name, value in options.items():
        yield "--" + {"random_state": "seed"}.get(name, name).replace("_", "-")
        if value is not True:
            yield "x".join(map(str, value)) if isinstance(value, tuple) else value


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_scikit_learns_checks_pass_with_no_exemption(estimator):
    check_estimator(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.slow
def test_a_pipeline_is_cross_validated_in_other_processes(estimator):
    pipeline = make_pipeline(MinMaxScaler(clip=True), estimator)
    scores = cross_val_score(pipeline, X[:400], Y[:400], cv=2, n_jobs=2)
    assert scores.tolist() == cross_val_score(pipeline, X[:400], Y[:400], cv=2).tolist()
    assert scores.min() > 0.7


@pytest.mark.parametrize(
    "options",
    [
        {"recipe": "fast", "epochs": 2, "random_state": 2**63},
        {
            "recipe": "best",
            "team": 2,
            "epochs": 2,
            "kernel": 3,
            "weight_range": 0.2,
            "shape": (8, 32),
        },
        {"recipe": "paper", "layers": 2, "ensemble": 1, "epochs": 3, "stationary": True},
        {"recipe": "fast", "epochs": 4, "validation": 0.3, "patience": 1, "loss": "squared"},
    ],
)
def test_the_classifiers_file_is_the_commands(package, cenn, digits, tmp_path, options):
    (tmp_path / "d").write_text(
        digits.read_text().replace("\n3 ", "\nthree ").replace("\n2 ", "\n10 ")
    )
    table = np.loadtxt(tmp_path / "d", str)
    pixels, labels = table[:, 1:].astype(np.float32), table[:, 0]
    cenn("train", "--data", "d", "-o", "wanted", *flags_of(options), cwd=tmp_path)
    images = pixels.reshape(-1, *options.get("shape", (16, 16)))
    fitted = package.CellularClassifier(**options, n_jobs=2).fit(images, labels)
    assert (pixels == table[:, 1:].astype(np.float32)).all()
    fitted.save(tmp_path / "got")
    assert (tmp_path / "got").read_bytes() == (tmp_path / "wanted").read_bytes()
    wanted = cenn.json("predict", "wanted", "d", cwd=tmp_path)["labels"]
    assert package.CellularClassifier.load(tmp_path / "got").predict(pixels).tolist() == wanted
    assert fitted.predict(pixels).tolist() == list(map(str, wanted))


@pytest.mark.parametrize(
    "names, options",
    [
        ([0, 1], {}),
        ([3, 8], {"hidden": 2, "logic": "xor", "thresholds": True}),
        (["b", "a"], {"features": "grey", "grid": (4, 5), "random_state": 7}),
        (["b", "c", "a"], {"algorithm": "backprop", "hidden": 4}),
    ],
)
def test_the_committees_file_is_the_commands(package, cenn, tmp_path, names, options):
    chosen = np.flatnonzero(Y < len(names))[:90]
    frame = pd.DataFrame(X[chosen]).add_prefix("p")
    labels = np.array(names)[Y[chosen]]
    frame.set_index(labels).to_csv(tmp_path / "d", header=False)
    train = ["committee", "train", "--data", "d", "-o", "wanted", "--one-against-rest"]
    cenn(*train, *flags_of(options), cwd=tmp_path)
    fitted = package.MadaTronClassifier(**options).fit(frame.to_numpy(), labels)
    fitted.save(tmp_path / "got")
    assert (tmp_path / "got").read_bytes() == (tmp_path / "wanted").read_bytes()
    for model in fitted, package.MadaTronClassifier.load(tmp_path / "wanted"):
        assert model.predict(X[chosen]).tolist() == labels.tolist()


def test_column_names_are_kept(estimator, tmp_path):
    frame = pd.DataFrame(X[:40]).add_prefix("p")
    estimator.fit(frame, Y[:40] > 4).save(tmp_path / "m")
    loaded = estimator.load(tmp_path / "m")
    assert loaded.feature_names_in_.tolist() == list(frame)
    assert loaded.predict(frame).tolist() == list(map(str, estimator.predict(frame)))


def test_a_flag_of_0_is_off(package, tmp_path):
    package.CellularClassifier(epochs=1, stationary=0).fit(X, Y).save(tmp_path / "m")
    assert package.CellularClassifier.load(tmp_path / "m").stationary is False


def test_a_committee_separates_the_irises_or_says_that_it_did_not(package):
    flowers, kinds = load_iris(return_X_y=True)
    with pytest.warns(ConvergenceWarning):
        fitted = package.MadaTronClassifier(steps=300).fit(
            flowers[::2], kinds[::2] + (np.arange(75) == 0)
        )
    assert fitted.errors_ > 0 and fitted.score(flowers[1::2], kinds[1::2]) > 0.8


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.slow
def test_probabilities_are_calibrated_on_easy_and_on_noisy_labels(package, tmp_path, noise):
    rng = np.random.default_rng(1)
    labels = np.where(rng.random(len(Y)) < noise, rng.integers(0, 10, len(Y)), Y)
    train, test, known, truth = train_test_split(1000 - 50 * X, labels, random_state=1)
    fitted = package.CellularClassifier(epochs=15).fit(train, known)
    assert fitted.predict_proba(test).max(axis=1).mean() == pytest.approx(
        fitted.score(test, truth), abs=0.04
    )
    fitted.calibrate(test, truth).save(tmp_path / "m")
    assert (fitted.load(tmp_path / "m").predict_proba(test) == fitted.predict_proba(test)).all()


@pytest.mark.parametrize("validation, copies", [(0, 0), (0.2, 1)])
@pytest.mark.slow
def test_float32_images_are_copied_only_to_hold_some_out(package, validation, copies):
    images = np.random.default_rng(1).random((4000, 20, 20), np.float32)
    classifier = package.CellularClassifier(epochs=1, team=1, validation=validation)
    tracemalloc.start()
    classifier.fit(images, np.arange(4000) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (copies + 0.5) * images.nbytes


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_labels_that_no_file_can_hold_still_train(estimator, tmp_path):
    for names in ["NA", "EU"], ["6", "06"]:
        labels = np.array(names)[Y[Y < 2]]
        assert estimator.fit(X[Y < 2], labels).score(X[Y < 2], labels) > 0.95
        with pytest.raises(ValueError, match="cannot hold"):
            estimator.save(tmp_path / "m")


def test_mistakes_name_their_cause(package, estimator, capfd):
    with pytest.raises(NotFittedError):
        estimator.save("never")
    for options, message in [
        ({"shape": (7, 9)}, "shape is"),
        ({"patience": 0.5}, "^patience takes a whole number"),
        ({"random_state": -1}, "random_state"),
    ]:
        with pytest.raises(ValueError, match=message):
            type(estimator)(**options).fit(X, Y)
    with pytest.raises(ValueError, match="^kernel must be odd"):
        package.CellularClassifier(kernel=4).fit(X, Y)
    with pytest.raises(package.DivergedError):
        package.CellularClassifier("paper", gain=1e12, weight_range=1e6).fit(X[:50], Y[:50])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        estimator.set_params(verbose=True).fit(X[:20], Y[:20])
    assert capfd.readouterr().err.endswith("training 100%\n")
    with pytest.warns(UserWarning, match="from 0 to 16"):
        estimator.predict(X * 16)


def test_a_committee_keeps_its_scale(package, tmp_path):
    units = 2.0 ** np.arange(-32, 32)  # exact, so the scaled features are the same numbers
    plain = package.MadaTronClassifier(scale=True).fit(X[Y < 2], Y[Y < 2])
    package.MadaTronClassifier(scale=True).fit(X[Y < 2] * units, Y[Y < 2]).save(tmp_path / "m")
    loaded = package.MadaTronClassifier.load(tmp_path / "m")
    assert loaded.scale
    assert (loaded.predict(X[Y < 2] * units) == plain.predict(X[Y < 2])).all()
    with pytest.warns(UserWarning, match="give scale=True"):
        package.MadaTronClassifier(steps=1).fit(X, Y)


def test_a_feature_with_a_large_offset_is_centred_before_it_is_rounded(package, tmp_path):
    for dtype in float, np.int64:
        clock, late = np.arange(1.8e9, 1.8e9 + 4000, 10, dtype)[:, None], np.arange(400) // 203
        fitted = package.MadaTronClassifier(1, thresholds=True).fit(clock[180:220], late[180:220])
        assert fitted.score(clock[180:220], late[180:220]) == 1
    with pytest.warns(UserWarning, match="subtract their offsets"):
        fitted.save(tmp_path / "m")
    assert package.MadaTronClassifier.load(tmp_path / "m").score(clock, late) > 0.95


@pytest.mark.parametrize("axis", [1, 3])
def test_images_may_have_an_axis_of_one_channel(package, axis):
    images, labels = np.random.default_rng(1).random((12, 4, 5)), np.arange(12) % 2
    deep, estimator = np.expand_dims(images, axis), package.CellularClassifier(epochs=1)
    wanted = estimator.fit(images, labels).decision_function(images)
    assert np.array_equal(estimator.fit(deep, labels).decision_function(deep), wanted)
