"""Pictures into a classifier, and pictures of one."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import correlate


@pytest.fixture(scope="module")
def reader(cenn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    cenn("digits", "--count", 500, "--seed", 9, "-o", folder / "d")
    cenn(
        "train", "--data", "d", *"--recipe fast --team 6 --epochs 8".split(), "-o", "m", cwd=folder
    )
    return folder / "m"


def ink_of(digits):
    return (np.loadtxt(digits)[:10, 1:].reshape(10, 16, 16) + 1) / 2


def on_a_page(ink):
    """Enlarged, off centre, in pencil on grainy grey paper, and with a speck far away."""
    page = np.zeros((300, 400))
    page[30:158, 220:348] = np.kron(ink, np.ones((8, 8)))
    page[280:282, 10:12] = 1
    return 215 - 130 * page + np.random.default_rng(1).normal(0, 4, page.shape)


@pytest.mark.parametrize(
    "render, name",
    [
        (lambda ink: 255 - 255 * ink, "{}.png"),
        (lambda ink: 255 * ink, "{}.PGM"),
        (on_a_page, "{}.png"),
        (lambda ink: 255 - on_a_page(ink), "{}.png"),
        (on_a_page, "{}.jpg"),
        (on_a_page, "{}.tif"),
        (lambda ink: 140 - 100 * ink, "{}.bmp"),
        (lambda ink: np.dstack([255 + 0 * ink] * 3 + [255 * ink]), "{}.png"),
        (lambda ink: np.dstack([0 * ink] * 3 + [255 * ink]), "{}.png"),
        (lambda ink: np.kron(np.dstack([255 + 0 * ink, 255 * ink]), np.ones((3, 3, 1))), "{}.png"),
    ],
)
def test_scans_of_either_polarity_and_any_size(cenn, reader, digits, tmp_path, render, name):
    paths = [tmp_path / name.format(n) for n in range(10)]
    for path, ink in zip(paths, ink_of(digits)):
        picture = Image.fromarray(render(ink).round().clip(0, 255).astype(np.uint8))
        picture.save(path)
    result = cenn("predict", reader, *paths)
    assert result.stdout.split() == list("0123456789")
    assert ("scaled to 16x16" in result.stderr) == (picture.size != (16, 16))


def test_a_blank_page_is_refused(cenn, reader, tmp_path):
    Image.new("L", (40, 40), 250).save(tmp_path / "a.png")
    assert "no ink" in cenn.refuses("predict", reader, tmp_path / "a.png")


def test_grey_paper_gets_the_scores_of_white_paper(cenn, reader, digits, tmp_path):
    ink = np.round(ink_of(digits)[3] / ink_of(digits)[3].max() * 5)
    for name, levels in ("white.png", 255 - 51 * ink), ("grey.png", 150 - 20 * ink):
        Image.fromarray(levels.astype(np.uint8)).save(tmp_path / name)
    white, grey = cenn.json("predict", reader, "white.png", "grey.png", "--scores", cwd=tmp_path)[
        "scores"
    ]
    assert grey == pytest.approx(white, abs=1e-4)


def test_scores_explain_the_labels(cenn, reader, digits):
    result = cenn.json("predict", reader, digits, "--scores")
    assert np.shape(result["scores"]) == (60, 10) and result["classes"] == list(range(10))
    assert np.argmax(result["scores"], axis=1).tolist() == result["labels"]
    rows = np.loadtxt(cenn("predict", reader, digits, "--scores").stdout.splitlines())
    assert np.allclose(rows, np.column_stack([result["labels"], result["scores"]]), rtol=1e-5)


def test_a_folder_of_scans_is_scored_as_each_would_be(cenn, reader, digits, tmp_path):
    for label, ink in enumerate(ink_of(digits)):
        (tmp_path / str(label)).mkdir()
        Image.fromarray(on_a_page(ink).astype(np.uint8)).save(tmp_path / f"{label}/scan.png")
    assert cenn.json("eval", reader, "--data", tmp_path)["accuracy"] == 1
    assert cenn("predict", reader, tmp_path).stdout.split() == list("0123456789")


def test_the_drawing_shows_the_input_the_templates_and_the_states(cenn, model, digits, tmp_path):
    cenn("draw", model, digits, "--image", 3, "-o", tmp_path / "p.png")
    shades = 1 - np.asarray(Image.open(tmp_path / "p.png"), float) / 127.5
    assert shades.shape == (4 + 10 * 72, 76 + 2 * 106)
    u, y, top = ink_of(digits)[2], np.zeros((16, 16)), 5 + 7 * 72
    assert np.allclose(shades[top : top + 64 : 4, 5:69:4], 2 * u - 1, atol=0.01)
    for t, layer in enumerate(json.loads(model.read_text())["parts"][7]["networks"][0]):
        a, b, left = np.array(layer.get("A", [[0]])), np.array(layer["B"]), 77 + 106 * t
        x = correlate(y, a, mode="constant") + correlate(u, b, mode="constant") + layer["b"]
        y = x.clip(-1, 1) + 0.01 * (x - x.clip(-1, 1))
        assert np.allclose(
            shades[top + 34 : top + 64 : 6, left : left + 30 : 6], b / abs(b).max(), atol=0.01
        )
        assert np.allclose(
            shades[top : top + 64 : 4, left + 34 : left + 98 : 4], y.clip(-1, 1), atol=0.01
        )


def test_a_mixed_network_is_drawn_from_the_outputs_of_all(cenn, digits, tmp_path):
    small = "--recipe mixed --team 3 --layers 2 --ensemble 1 --epochs 1".split()
    cenn("train", "--data", digits, *small, "-o", tmp_path / "m")
    cenn("draw", tmp_path / "m", digits, "-o", tmp_path / "p.png")
    shades = 1 - np.asarray(Image.open(tmp_path / "p.png"), float) / 127.5
    networks = json.loads((tmp_path / "m").read_text())["parts"][0]["networks"]
    last = networks[1][1]

    def drive(layer):
        return correlate(ink_of(digits)[0], np.array(layer["B"]), mode="constant") + layer["b"]

    x = drive(last)
    for (first, _), a in zip(networks, np.reshape(last["A"], (3, 3, 3))):
        y = 0.99 * drive(first).clip(-1, 1) + 0.01 * drive(first)
        x += correlate(y, a, mode="constant")
    assert np.allclose(shades[77:141:4, 217:281:4], x.clip(-1, 1), atol=0.01)


def test_templates_alone_and_numbers_out_of_range(cenn, reader, digits, tmp_path):
    draw = ["draw", reader, "-o", tmp_path / "p.png"]
    cenn(*draw)
    team = json.loads(reader.read_text())["team"]
    assert Image.open(tmp_path / "p.png").height == 4 + 72 * team
    assert "has 60" in cenn.refuses(*draw, digits, "--image", 61, status=2)
    assert "has 1" in cenn.refuses(*draw, "--member", 2, status=2)
