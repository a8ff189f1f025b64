import json

import numpy as np
import pytest


@pytest.fixture(scope="module")
def committee(cenn, digits):
    path = digits.with_name("committee.json")
    cenn("committee", "train", "--data", digits, "-o", path, "--features", "grey", "--logic", "xor")
    return path


def centre_of(cenn, tmp_path, image, *options):
    """The features of an image, as the mean of a file that holds it twice."""
    np.savetxt(tmp_path / "rows", [[label, *np.ravel(image)] for label in (0, 1)])
    cenn(
        "committee",
        "train",
        "--data",
        tmp_path / "rows",
        "-o",
        tmp_path / "m",
        "--steps",
        1,
        *options,
    )
    return np.array(json.loads((tmp_path / "m").read_text())["features"]["centre"])


@pytest.mark.parametrize(
    "options",
    [
        "--algorithm madatron --thresholds",
        "--logic 0110 --hidden 2 --positive 3,8",
        "--algorithm madaline --features hough --positive EVEN",
        "--algorithm linear-least-action --features grey --grid 5x7",
        "--algorithm backprop --hidden 4",
        "--algorithm backprop4",
        "--algorithm quickprop",
    ],
)
def test_a_model_learns_and_is_read_back(cenn, digits, tmp_path, options):
    model = tmp_path / "m"
    report = cenn.json("committee", "train", "--data", digits, "-o", model, *options.split())
    assert report["learned"] and report["train_error"] == 0
    assert cenn.json("committee", "eval", model, "--data", digits) == {
        "test_error": 0,
        "test_count": 60,
    }
    labels = np.loadtxt(digits)[:, 0]
    positive = np.isin(labels, (3, 8)) if "3,8" in options else labels % 2 != ("EVEN" in options)
    predicted = cenn("committee", "predict", model, digits).stdout.split()
    assert predicted == ["1" if sign else "-1" for sign in positive]


def test_the_file_means_what_the_manual_says(committee, digits):
    model, rows = json.loads(committee.read_text()), np.loadtxt(digits)
    fine = np.kron(rows[:, 1:].reshape(-1, 16, 16), np.ones((3, 3)))
    grey = fine.reshape(-1, 6, 8, 6, 8).mean(axis=(2, 4)).reshape(-1, 36)
    np.testing.assert_allclose(model["features"]["centre"], grey.mean(axis=0), atol=1e-6)
    units = (grey - grey.mean(axis=0)) @ np.transpose(model["weights"]) > 0
    outputs = np.array(model["table"])[units @ [1, 2, 4]]
    np.testing.assert_array_equal(outputs > 0, rows[:, 0] % 2 == 1)


def test_hough_bins_find_a_line_and_a_circle(cenn, tmp_path):
    i, j = np.indices((16, 16))
    options = "--features", "hough", "--lines", "16x16", "--circles", "16x16x4"
    for image, angle, offset in (j == 3, 0, 3), (i == 12, 8, 12):
        lines = centre_of(cenn, tmp_path, 5 * image - 2, *options)[:256].reshape(16, 16)
        assert lines[angle, offset] == lines.max() == 5
    ring = abs(np.hypot(i - 6, j - 9) - 4) < 0.5
    circles = centre_of(cenn, tmp_path, ring, *options)[256:].reshape(16, 16, 4)
    assert circles[6, 9, 2] == circles.max() > 0.8
    pooled = centre_of(cenn, tmp_path, ring, *options, "--circles", "2x4x2")[256:]
    np.testing.assert_array_equal(pooled, circles.reshape(2, 8, 4, 4, 2, 2).max((1, 3, 5)).ravel())


def test_a_task_that_cannot_be_learned_says_so(cenn, tmp_path):
    (tmp_path / "rows").write_text("1 1 2\n2 1 2\n1 -3 1\n2 3 -1\n")
    result = cenn("committee", "train", "--data", tmp_path / "rows", "--steps", 50, "--json")
    report = json.loads(result.stdout)
    assert (report["learned"], report["steps"], report["train_error"]) == (False, 50, 0.25)
    assert "1 wrong" in result.stderr
    assert "no label" in cenn.refuses(
        "committee", "train", "--data", tmp_path / "rows", "--positive", 7
    )


def test_validation_rows_are_held_out(cenn, digits):
    report = cenn.json("committee", "train", "--data", digits, "--validation", 0.5)
    assert report["train_count"] == report["validation_count"] == 30
    assert report["train_error"] == 0 < report["validation_error"]


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"version":1', '"version":4', "newer"),
        ("cenn-committee", "cenn-classifier", "not a cenn-committee"),
        ('"hidden":3', '"hidden":5', "weights"),
        ('"grid":[6,6]', '"grid":[6,0]', "grid"),
        ('"kind":"grey"', '"kind":"green"', "kind"),
        ('"table":[-1', '"table":[0', "table"),
        ('"positive":"odd"', '"positive":[]', "positive"),
    ],
)
def test_a_damaged_model_is_refused(cenn, committee, digits, tmp_path, old, new, message):
    (tmp_path / "m").write_text(committee.read_text().replace(old, new))
    assert message in cenn.refuses("committee", "eval", tmp_path / "m", "--data", digits)


@pytest.mark.slow
def test_odd_against_even_on_usps(cenn, public_data):
    train, test = (public_data("usps") / f"zip.{part}.gz" for part in ("train", "test"))
    options = (
        "--features hough --lines 8x8 --circles 6x6x2 --thresholds --hidden 7 --steps 20000".split()
    )
    assert (
        cenn.json("committee", "train", "--data", train, "--test", test, *options)["test_error"]
        <= 0.052
    )


def test_word_labels_need_a_list_of_positives(cenn, tmp_path):
    (tmp_path / "rows").write_text("cat,1,0\ndog,0,1\n7,1,1\n")
    train = ["committee", "train", "--data", "rows", "-o", "m", "--thresholds"]
    assert "neither odd nor even" in cenn.refuses(*train, cwd=tmp_path)
    cenn(*train, "--positive", "dog,7", cwd=tmp_path)
    assert (
        cenn.json(
            "committee", "eval", "m", "--data", "rows", "--label-column", "first", cwd=tmp_path
        )["test_error"]
        == 0
    )
    assert cenn("committee", "predict", "m", "rows", cwd=tmp_path).stdout.split() == [
        "-1",
        "1",
        "1",
    ]


def write_blobs(path, labels):
    """Twenty rows around a corner of its own for each label. Returns the labels by row."""
    rows = np.random.default_rng(1).normal(0, 0.1, (20 * len(labels), 4))
    rows += np.tile(np.eye(4)[: len(labels)], (20, 1))
    path.write_text("".join(f"{y},{','.join(map(str, x))}\n" for y, x in zip(labels * 20, rows)))
    return labels * 20


@pytest.mark.parametrize(
    "labels, positive",
    [([0, 1], 1), ([3, 8], 3), ([-1, 1], 1), ([4, 2], 4), (["yes", "no"], "yes"), ([1, "a"], "a")],
)
def test_two_labels_need_no_positive_and_can_be_printed(cenn, tmp_path, labels, positive):
    wanted = write_blobs(tmp_path / "d", labels)
    cenn("committee", "train", "--data", "d", "-o", "m", cwd=tmp_path)
    predict = ["committee", "predict", "m", "d"]
    signs = [1 if label == positive else -1 for label in wanted]
    assert cenn.json(*predict, cwd=tmp_path)["labels"] == signs
    assert cenn.json(*predict, "--print-labels", cwd=tmp_path)["labels"] == wanted


@pytest.mark.parametrize("algorithm", ["madatron", "backprop"])
def test_one_against_rest(cenn, tmp_path, algorithm):
    wanted = write_blobs(tmp_path / "d", ["c", 7, "a"])
    train = ["committee", "train", "--data", "d", "-o", "m", "--one-against-rest"]
    assert cenn.json(*train, "--algorithm", algorithm, cwd=tmp_path)["train_error"] == 0
    assert cenn.json("committee", "predict", "m", "d", cwd=tmp_path)["labels"] == wanted
    write_blobs(tmp_path / "swapped", ["a", 7, "c"])
    score = cenn.json("committee", "eval", "m", "--data", "swapped", cwd=tmp_path)
    assert score["test_error"] == pytest.approx(2 / 3)
    write_blobs(tmp_path / "other", ["a", "b"])
    assert "other:2" in cenn.refuses("committee", "eval", "m", "--data", "other", cwd=tmp_path)
    assert "--positive" in cenn.refuses(*train, "--positive", "a", status=2, cwd=tmp_path)


def test_a_split_of_many_labels_has_none_to_print(cenn, committee, digits):
    assert "no labels" in cenn.refuses("committee", "predict", committee, digits, "--print-labels")


def test_scaled_features_are_learned_whatever_their_units(cenn, tmp_path):
    values = np.random.default_rng(1).normal(size=(200, 4))
    labels = values[:, :3].sum(axis=1) > values[:, :3].sum(axis=1).mean()
    rows = values * [1e-3, 1, 1e3, 0] + [0, 0, 0, 7]
    np.savetxt(tmp_path / "rows", np.column_stack([labels, rows]))
    train = [
        "committee",
        "train",
        "--data",
        "rows",
        "--label-column",
        "first",
        "--steps",
        2000,
        "-o",
        "m",
    ]
    assert "give --scale" in cenn(*train, cwd=tmp_path).stderr
    assert json.loads((tmp_path / "m").read_text())["version"] == 1

    assert cenn.json(*train, "--scale", cwd=tmp_path)["learned"]
    model = json.loads((tmp_path / "m").read_text())
    assert model["version"] == 3  # which a release that would ignore the scale refuses
    assert np.allclose(model["features"]["scale"], [*1 / rows[:, :3].std(axis=0), 1], rtol=1e-5)
    assert (
        cenn.json(
            "committee", "eval", "m", "--data", "rows", "--label-column", "first", cwd=tmp_path
        )["test_error"]
        == 0
    )
    assert "--scale" not in cenn(*train, "--scale", "--steps", 1, cwd=tmp_path).stderr
