"""Arrays, folders, sparse rows and one-hot labels train what their table does."""

import io

import numpy as np
import pytest
from conftest import QUICK
from PIL import Image

IMAGES = np.random.default_rng(1).integers(0, 100, (12, 3, 5))
IMAGES[:, 0, 0] = IMAGES[:, -1, -1] = 0
LABELS = np.arange(12) // 4
FLAT, HOT = IMAGES.reshape(12, -1), np.eye(3, dtype=int)[LABELS]


@pytest.fixture
def train(cenn, tmp_path):
    def with_flags(*flags):
        """The warnings, if the model is that of the plain table."""
        np.savetxt(tmp_path / "table", np.column_stack([LABELS, FLAT]))
        cenn("train", "--data", "table", "--shape", "3x5", "-o", "a", *QUICK, cwd=tmp_path)
        result = cenn("train", "--data", *flags, "-o", "b", *QUICK, cwd=tmp_path)
        assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
        return result.stderr

    return with_flags


@pytest.mark.parametrize(
    "images, labels, flags",
    [
        *[(IMAGES.astype(t), LABELS.astype(t), []) for t in "u1 >i2 <u8 f2 >f4 f8".split()],
        (np.asfortranarray(IMAGES), np.asfortranarray(HOT), []),
        (IMAGES[:, None], LABELS[:, None], []),
        (IMAGES[..., None], HOT.astype(bool), []),
        (FLAT, LABELS.astype(str), ["--shape", "3x5"]),
        (IMAGES.transpose(0, 2, 1), LABELS.astype("S1"), ["--transpose"]),
    ],
)
def test_npy(train, tmp_path, images, labels, flags):
    np.save(tmp_path / "x", images)
    np.save(tmp_path / "y", labels)
    assert train("x.npy", "--labels", "y.npy", *flags) == ""


def test_npy_with_words_and_with_one_image(cenn, tmp_path):
    np.save(tmp_path / "x", IMAGES)
    np.save(tmp_path / "y", np.array(["é", "猫", "🐈s"])[LABELS])
    np.save(tmp_path / "one", IMAGES[5])
    cenn("train", "--data", "x.npy", "--labels", "y.npy", "-o", "m", *QUICK, cwd=tmp_path)
    result = cenn.json("predict", "m", "x.npy", "one.npy", "--scores", cwd=tmp_path)
    assert result["classes"] == ["é", "猫", "🐈s"] and result["scores"][12:] == result["scores"][5:6]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "images, labels, message",
    [
        (npy(IMAGES)[:-1], npy(LABELS), "cut short"),
        (npy(IMAGES) + b"\0", npy(LABELS), "more in the file"),
        (npy(IMAGES.astype(complex)), npy(LABELS), "astype"),
        (npy(IMAGES), npy(LABELS.astype(object)), "Python objects"),
        (npy(np.ones((12, 3, 5, 3))), npy(LABELS), "several channels"),
        (npy(IMAGES), npy(HOT + HOT[::-1]), "l:1: the label is not one-hot"),
        (npy(IMAGES).replace(b"(12, 3, 5), }      ", b"(9999999, 3, 5), } "), b"", "limit"),
        (npy(IMAGES).replace(b"shape", b"shade"), b"", "no 'shape'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_an_array_is_named(cenn, tmp_path, images, labels, message):
    (tmp_path / "d").write_bytes(images)
    (tmp_path / "l").write_bytes(labels)
    assert message in cenn.refuses("train", "--data", "d", "--labels", "l", "-o", "m", cwd=tmp_path)


@pytest.mark.parametrize(
    "columns, flags",
    [
        ([FLAT, HOT], "--one-hot 3"),
        ([HOT, FLAT], "--one-hot 3 --label-column first"),
        ([FLAT], "--labels hot"),
        ([FLAT], "--labels numbered"),
        ([LABELS, IMAGES.transpose(0, 2, 1).reshape(12, -1)], "--transpose"),
    ],
)
def test_other_tables(train, tmp_path, columns, flags):
    np.savetxt(tmp_path / "d", np.column_stack(columns), "%d")
    np.savetxt(tmp_path / "hot", HOT, "%d", ",")
    np.savetxt(
        tmp_path / "numbered", list(enumerate(LABELS)), "%d", ",", header="id,label", comments=""
    )
    assert train("d", "--shape", "3x5", *flags.split()) == ""


def test_decimals_of_every_length_are_read_exactly(cenn, tmp_path):
    random = np.random.default_rng(1)
    texts = [
        [f"{v:.{n % 18}f}" for n, v in enumerate(row)] for row in random.normal(0, 99, (12, 36))
    ]
    np.savetxt(tmp_path / "d", texts, "%s")
    np.save(tmp_path / "d.npy", np.array(texts, float))
    np.save(tmp_path / "y", LABELS)
    for name in "d", "d.npy":
        cenn(
            "train", "--data", name, "--labels", "y.npy", "-o", f"{name}.json", *QUICK, cwd=tmp_path
        )
    assert (tmp_path / "d.json").read_bytes() == (tmp_path / "d.npy.json").read_bytes()


def test_where_libsvm_indices_leave_their_start_open(train, tmp_path):
    for first in 0, 1:
        rows = [[f"{n}:{v}" for n, v in enumerate(row, first) if v] for row in FLAT]
        text = "".join(f"{label} {' '.join(row)}\n" for label, row in zip(LABELS, rows))
        (tmp_path / str(first)).write_text(text)
        assert train(str(first), "--shape", "3x5", "--first-index", first) == ""
    assert "start from 1; if from 0" in train("1", "--shape", "3x5")
    (tmp_path / "said").write_text(
        "# Column indices are zero-based\n" + (tmp_path / "0").read_text()
    )
    assert train("said", "--shape", "3x5") == ""


def test_a_folder_for_each_class(cenn, train, tmp_path):
    folder = tmp_path / "classes"
    for n, (image, label) in enumerate(zip(IMAGES, LABELS)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        ending = ["png", "PGM", "bmp", "tif"][n % 4]
        Image.fromarray(image.astype(np.uint8)).save(folder / f"{label}/{n:02}.{ending}")
    for litter in ".DS_Store", "1/Thumbs.db", "1/notes.txt":
        (folder / litter).write_text("x")
    assert train(folder) == f"cenn: warning: {folder}/1/notes.txt: skipped, as it is no picture\n"
    assert cenn.json("eval", tmp_path / "b", "--data", folder)["count"] == 12

    again = ["train", "--data", folder, "-o", tmp_path / "m", *QUICK]
    Image.fromarray(np.eye(6, 10, dtype=np.uint8)).save(folder / "2/large.png")
    assert "large.png: 6x10, but those before it are 3x5" in cenn(*again, status=1).stderr
    assert cenn.json(*again, "--shape", "3x5")["train_count"] == 13
    assert "inside a class's folder" in cenn(*again[:2], tmp_path, *again[3:], status=1).stderr
