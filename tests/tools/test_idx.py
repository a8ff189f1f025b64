import gzip
import json
import struct

import numpy as np
import pytest
from conftest import QUICK

TYPES = {"u1": 8, "i1": 9, "i2": 11, "i4": 12, "f4": 13, "f8": 14}


def idx(array, kind="u1"):
    array = np.asarray(array)
    header = struct.pack(f">HBB{array.ndim}I", 0, TYPES[kind], array.ndim, *array.shape)
    return header + array.astype(">" + kind).tobytes()


@pytest.mark.parametrize("kind", TYPES)
def test_every_type_trains_what_its_table_does(cenn, tmp_path, kind):
    low = 0 if kind == "u1" else -100
    images = np.random.default_rng(1).integers(low, low + 200, (12, 3, 5))
    labels = np.arange(12) % 3 + low
    np.savetxt(tmp_path / "table", np.column_stack([labels, images.reshape(12, -1)]))
    (tmp_path / "images").write_bytes(gzip.compress(idx(images, kind)))
    (tmp_path / "labels").write_bytes(idx(labels, kind))
    cenn("train", "--data", "table", "--shape", "3x5", "-o", "a", *QUICK, cwd=tmp_path)
    cenn("train", "--data", "images", "--labels", "labels", "-o", "b", *QUICK, cwd=tmp_path)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert (
        cenn("predict", "a", "images", cwd=tmp_path).stdout
        == cenn("predict", "a", "table", cwd=tmp_path).stdout
    )


IMAGES, LABELS = idx(np.arange(12).reshape(2, 2, 3)), idx([0, 1])


@pytest.mark.parametrize(
    "images, labels, flags, message",
    [
        (IMAGES, None, [], "--labels"),
        (LABELS, IMAGES, [], "holds labels"),
        (IMAGES, IMAGES, [], "holds images"),
        (IMAGES, idx([0, 1, 1]), [], "3 labels for the 2 images"),
        (IMAGES[:-1], LABELS, [], "cut short"),
        (IMAGES + b"\0", LABELS, [], "more in the file"),
        (IMAGES, LABELS, ["--shape", "3x2"], "are 2x3, but expected 3x2"),
        (idx(np.ones((2, 2, 2, 3))), LABELS, [], "several channels"),
        (idx([[[0, np.nan]]] * 2, "f4"), LABELS, [], "d:1: a pixel is nan"),
        (IMAGES, idx([0, 0.5], "f4"), [], "l:2: the label '0.5'"),
        (b"\0\0\x08\x03" + b"\xff" * 12, LABELS, [], "past the limit"),
        (b"\0\0\x07\x03", LABELS, [], "neither"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(cenn, tmp_path, images, labels, flags, message):
    (tmp_path / "d").write_bytes(images)
    if labels:
        (tmp_path / "l").write_bytes(labels)
        flags = [*flags, "--labels", "l"]
    assert message in cenn.refuses("train", "--data", "d", "-o", "m", *flags, cwd=tmp_path)


@pytest.mark.slow
def test_mnist_reads(cenn, public_data, tmp_path):
    data = ["--data", "t10k-images-idx3-ubyte.gz", "--labels", "t10k-labels-idx1-ubyte.gz"]
    flags = ["--recipe", "fast", "--epochs", 1, "--validation", 0.1, "-o", tmp_path / "m"]
    assert cenn.json("train", *data, *flags, cwd=public_data("mnist"))["validation_accuracy"] > 0.9
    saved = json.loads((tmp_path / "m").read_text())
    assert (saved["rows"], saved["foreground"], round(28 * saved["extent"])) == (28, 255, 20)
