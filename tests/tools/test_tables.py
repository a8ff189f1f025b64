"""The same data, saved in many ways, must train the same model."""

import bz2
import gzip
import lzma

import pytest
from conftest import QUICK


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def quoted(separator):
    return each_line(lambda line: separator.join(f'"{field}"' for field in line.split()))


NAMES = ",".join(["label"] + [f"pixel {n}" for n in range(256)])
SAVED_AS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no last newline": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n,,,\n"),
    "aligned": each_line(lambda line: "  " + line.replace(" ", "   ") + " "),
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas": lambda text: text.replace(" ", ","),
    "commas and spaces": lambda text: text.replace(" ", ", "),
    "trailing commas": each_line(lambda line: line.replace(" ", ",") + ",,"),
    "semicolons": lambda text: text.replace(" ", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(" ", "\t").replace(".", ","),
    "quotes": quoted(","),
    "quoted decimal commas": lambda text: quoted(",")(text.replace(".", ",")),
    "decimal labels": each_line(lambda line: line.replace(" ", ".0000 ", 1)),
    "title and header": lambda text: f"Digits 2026\n\n{NAMES}\n" + text.replace(" ", ","),
    "numbered header": lambda text: " ".join(map(str, range(257))) + "\n" + text,
    "half-named header": lambda text: "label " + " ".join(map(str, range(256))) + "\n" + text,
    "comments": lambda text: "# 1 2 3\n" + text + "# end\n",
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_saved_forms_agree(cenn, digits, model, tmp_path, name):
    saved = SAVED_AS[name](digits.read_text())
    (tmp_path / "d").write_bytes(saved.encode() if isinstance(saved, str) else saved)
    cenn("train", "--data", "d", "-o", "m", *QUICK, cwd=tmp_path)
    assert (tmp_path / "m").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    "content, message",
    [
        (b"0 1 2 3 4.5\n\n1 1 2 3\n", "d:3: 4 columns, but line 1 has 5"),
        (b"0 1 x 3 4\n", "d:1: column 3 holds 'x'"),
        (b"0 1 1 1 1\n1 nan 1 1 1\n", "d:2: column 2 holds 'nan'"),
        (b"0 1 1 1 1e39\n", "d:1: column 5"),
        (b"0,1,,1,1\n", "d:1: column 3 is empty"),
        (b"0\t1\t\t1\t1\n", "d:1: column 3 is empty"),
        (b"0 1 1 1 1\nx y z\n", "d:2: column 1"),
        (b"0 1 1 1 \x1b[2J\n", "holds '?[2J'"),
        (b"0.5 1 1 1 1\n", "d:1: the label 0.5"),
        (b"3 0 1 1 1\n3 1 1 1 0\n", "every label is 3"),
        (b"0 1 1 1 1\n1 1 1 1 1\n", "every pixel is 1"),
        (b",a,b,c,d,e\n0,1,1,1,1,1\n", "row numbers"),
        (b"only a title\n", "no rows"),
        (b"", "empty"),
        ("0 1 1 1 1\n".encode("utf-16"), "UTF-16"),
        (gzip.compress(b"0 1 1 1 1\n" * 99999)[:-200], "cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_named_with_its_line(cenn, tmp_path, content, message):
    (tmp_path / "d").write_bytes(content)
    assert message in cenn.refuses("train", "--data", "d", "-o", "m", cwd=tmp_path)
    assert not (tmp_path / "m").exists()


def test_data_that_does_not_suit_the_model(cenn, model):
    def error(row):
        return cenn.refuses("eval", model, "--data", "-", input=row)

    assert "expected a label and 256 pixels" in error("1" + " 0" * 64)
    assert "a pixel is 255" in error("1 255" + " 0" * 255)
    assert "label 12 was not in the training data" in error("12 1" + " -1" * 255)
    assert "only from 0 to 1" in cenn("predict", model, "-", input="1" + " 0" * 255).stderr


@pytest.mark.parametrize("name", ["zip_test.bom.csv", "zip_test.header.csv"])
def test_public_copies_of_usps_agree(cenn, model, public_data, name):
    original = cenn.json("eval", model, "--data", public_data / "usps/zip.test.gz")
    assert original["count"] == 2007
    assert cenn.json("eval", model, "--data", public_data / "tables" / name) == original


@pytest.mark.parametrize("first", ["0,1,about 2,3,4", "0,−1,−2,−3,4", "0;(1);(2);(3);4"])
def test_a_damaged_first_row_is_not_skipped_as_a_heading(cenn, tmp_path, first):
    (tmp_path / "rows").write_text(f"{first}\n0,1,2,3,4\n1,4,3,2,1\n", "utf-8")
    assert "rows:1: column" in cenn.refuses("train", "--data", "rows", "-o", "m", cwd=tmp_path)
