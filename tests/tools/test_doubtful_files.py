"""Files whose name, header or numbers could mislead a reader."""

import json
import struct

import numpy as np
import pytest

ROWS = "0,7,2,3,4\n1,4,3,2,1\n"


@pytest.fixture
def train(cenn, tmp_path):
    """Returns the model and the warnings."""

    def on(text, name="d"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        result = cenn(
            "train", "--data", name, "--epochs", 1, "--layers", 1, "-o", "m", cwd=tmp_path
        )
        warnings = [line for line in result.stderr.splitlines() if f"{name}:" in line]
        return json.loads((tmp_path / "m").read_text()), "".join(warnings)

    return on


@pytest.mark.parametrize(
    "text, highest",
    [
        ("0\t1,000\t-1,000\t1,000\t1,000\n1\t-1,000\t-1,000\t1,000\t-1,000\n", 1),
        ('0,0,1,1,1\n1,"1,101",1,1,1\n', 1.101),
        ("0;0,5;1;1;1\n1;1.101;1;1;1\n", 1.101),
    ],
)
def test_a_doubtful_mark_is_a_decimal_mark_with_a_warning(train, text, highest):
    model, warnings = train(text)
    assert max(model["foreground"], model["background"]) == pytest.approx(highest)
    assert "was read as having decimals" in warnings and "--decimal-mark" in warnings


@pytest.mark.parametrize("name", ["d.png", "d.pgm", "d.JPG"])
def test_a_table_may_be_named_like_a_picture(train, name):
    assert train(ROWS, name) == train(ROWS)


@pytest.mark.parametrize("word", ["像素", "пиксель", "بكسل", "픽셀", "é"])
def test_a_header_may_be_in_any_script(train, word):
    names = [f"{word}{n}" for n in range(4)]
    model, warnings = train(",".join([word, *names]) + "\n" + ROWS)
    assert (model["columns"], warnings) == (names, "")


def test_a_column_of_notes_is_skipped_with_a_warning(train):
    model, warnings = train("label,a,b,note,c,d\n0,7,2,checked,3,4\n1,4,3,,2,1\n")
    assert model == train("label,a,b,c,d\n" + ROWS)[0] and "'note' was skipped" in warnings


def test_a_label_may_hold_other_separators(train):
    model, _ = train("5 kg, 2 m, 3 s\t7\t2\t3\t4\nother\t4\t3\t2\t1\n")
    assert model["labels"] == ["5 kg, 2 m, 3 s", "other"]


def test_a_row_of_totals_is_reported(train):
    assert "d:3: 'Total' is read as a label" in train(ROWS + "Total,11,5,5,5\n")[1]


def test_lost_digits_are_reported_once(train):
    warnings = train("0,1800000001,1,1,1\n1,1800000002,1,1,1\n")[1]
    assert warnings.count("rounded to 1800000000") == 1


@pytest.mark.parametrize("descr", ["'=f8'", "'f8'", '"<f8"', "\t'|f8'"])
def test_a_npy_header_is_read_as_numpy_reads_it(cenn, tmp_path, descr):
    header = f'{{"descr": {descr}, "fortran_order": False, "shape": (1,\n2)}}\n'.encode()
    start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header))
    (tmp_path / "in.npy").write_bytes(start + header + np.array([0.25, -0.5]).tobytes())
    cenn("run", "threshold", "in.npy", "--time", 0, "-o", "out.npy", cwd=tmp_path)
    assert np.load(tmp_path / "out.npy").tolist() == np.load(tmp_path / "in.npy").tolist()


def test_a_mask_of_zeros_and_ones_is_reported(cenn, tmp_path):
    np.save(tmp_path / "in.npy", np.eye(3, dtype="u1"))
    assert "all black" in cenn("run", "not", "in.npy", "-o", "out.pgm", cwd=tmp_path).stderr


def test_a_file_named_like_a_builtin_is_pointed_out(cenn, package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Median").write_text("z 5")
    (tmp_path / "edge").mkdir()
    assert "write ./Median" in cenn("templates", "Median").stderr
    assert not any(cenn("templates", *name).stderr for name in ([], ["edge"], ["./Median"]))
    with pytest.warns(UserWarning, match="write ./Median"):
        assert package.template("Median").z != package.template("./Median").z == 5
