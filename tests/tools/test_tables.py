"""The same data, saved in many ways, must train the same model."""

import bz2
import gzip
import json
import lzma
import re

import pytest
from conftest import QUICK


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def quoted(separator):
    return each_line(lambda line: separator.join(f'"{field}"' for field in line.split()))


def numbered(text, form, separator):
    return "".join(
        form.format(n) + line.replace(" ", separator)
        for n, line in enumerate(text.splitlines(True))
    )


def as_libsvm(line, first=1):
    label, *pixels = line.split()
    return " ".join([f"+{label}"] + [f"{n}:{v}" for n, v in enumerate(pixels, first) if float(v)])


LABEL_LAST = each_line(lambda line: ",".join(line.split()[1:] + line.split()[:1]))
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
    "label last, by its name": lambda text: NAMES[6:] + ",Class\n" + LABEL_LAST(text),
    "label last, numbered header": lambda text: ",".join(map(str, range(256)))
    + ",target\n"
    + LABEL_LAST(text),
    "label amid": lambda text: "a,DIGIT"
    + NAMES[13:]
    + "\n"
    + each_line(lambda line: "{1},{0},{2}".format(*line.replace(" ", ",").split(",", 2)))(text),
    "row numbers from pandas": lambda text: f",{NAMES}\n" + numbered(text, "{},", ","),
    "row names from R": lambda text: " ".join(f'"V{n}"' for n in range(257))
    + "\n"
    + numbered(text, '"{}" ', " "),
    "libsvm": each_line(as_libsvm),
    "libsvm under a title": lambda text: "Run 12:30\r\n"
    + each_line(lambda line: as_libsvm(line) + " # x\r")(text),
    "a header and units": lambda text: f"{NAMES}\n{',grey' * 256}\n" + text.replace(" ", ","),
    "two files joined": lambda text: f"{NAMES}\n"
    + text.replace(" ", ",").replace("\n", f"\n{NAMES}\n", 1),
    "a line break in a name": lambda text: NAMES.replace("pixel 7,", '"pixel\r\n7",')
    + "\n"
    + text.replace(" ", ","),
    "a feature named y": lambda text: "y" + NAMES[13:] + ",label\n" + LABEL_LAST(text),
    "libsvm from 0": each_line(lambda line: as_libsvm(line, 0)),
    "comments": lambda text: "# 1 2 3\n" + text + "# end\n",
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_saved_forms_agree(cenn, digits, model, tmp_path, name):
    saved = SAVED_AS[name](digits.read_text())
    (tmp_path / "d").write_bytes(saved.encode() if isinstance(saved, str) else saved)
    cenn("train", "--data", "d", "-o", "m", *QUICK, cwd=tmp_path)
    assert re.sub(r'"columns":\[.*?\],', "", (tmp_path / "m").read_text()) == model.read_text()


@pytest.mark.parametrize(
    "content, message",
    [
        (b"0 1 2 3 4.5\n\n1 1 2 3\n", "d:3: 4 columns, but line 1 has 5"),
        (b"0 1 x 3 4\n", "d:1: column 3 holds 'x'"),
        (b"0 1 1 1 1\n1 nan 1 1 1\n", "d:2: column 2 holds 'nan'"),
        (b"0 1 1 1 1e39\n", "d:1: column 5"),
        (b"0,1,,1,1\n", "d:1: column 3 is empty"),
        (b"0\t1\t\t1\t1\n", "d:1: column 3 is empty"),
        (b"0 1 1 1 1\nx y z\n", "d:2: 3 columns"),
        (b"0 1 1 \x1b[2J 1\n", "holds '?[2J'"),
        (b"0.5 1 1 1 1\n", "d:1: the label '0.5' is not a whole"),
        (b"3 0 1 1 1\n3 1 1 1 0\n", "every label is 3"),
        (b"0 1 1 1 1\n1 1 1 1 1\n", "every pixel is 1"),
        (b"a 0 1 1 1\nNaN 1 1 1 1\n", "d:2: the label 'NaN' stands for a missing"),
        (b"0,1,1,1,1\n#N/A,1,1,1,1\n", "d:2: the label '#N/A'"),
        (b"a,b,c,d,class\n#DIV/0!,1,1,1,1\n", "d:2: column 1 holds '#DIV/0!'"),
        (b",0,1,1,1\n", "d:1: the label '' stands for a missing"),
        (b"caf\xe9 0 1 1 1\n", "UTF-8"),
        (b"a\x1b[2J 0 1 1 1\n", "printable"),
        (b"".join(b"%d 0 1 1 1\n" % n for n in range(5000)), "d:4097: more than the limit"),
        (b"#N/A 1:1 4:1\n", "d:1: the label '#N/A'"),
        (b"1 1:1\n2 2:1\n#N/A 1:1 4:1\n", "d:3: the label '#N/A'"),
        (b"cat,NA,NA,NA,NA\ndog,1,2,3,4\n", "d:1: column 2 holds 'NA'"),
        (b"a,b,c,label\nabout 1,2,3,cat\n1,2,3,dog\n", "d:2: column 1 holds 'about 1'"),
        (b"cat ? ? ? 1\ndog 1 2 3 4\n", "d:1: column 2 holds '?'"),
        (b"a,b,c,d,label\n1,2,3,4,\n4,3,2,1,0\n", "d:2: the label '' stands for a missing"),
        (b'a,1,2,3,4\n"b,1,2,3,4\nb",4,3,2,1\n', "d:2: a quote is not closed"),
        (b'a,1,2,3,4\n"b\n', "d:2: a quote is not closed"),
        (b"0.5 0 0 1 1 0\n0 1 0.5 1 0 1\n", "give --one-hot 2"),
        (b"% made by hand\n@RELATION r\n@data\n1,2,3,4,0\n", "d:2: ARFF"),
        (b"PK\3\4\0\0", "zip file"),
        (b"P5\n1 1 255\n\0", "a picture has no label"),
        (b"1 1:1\n2 3:1 2:1\n", "d:2: at '2:1'"),
        (b"1 1:1\n2 1:x\n", "d:2: '1:x' is not INDEX:VALUE"),
        (b"1 99999999999:1\n", "d:1: past the limit"),
        (b"1 16000000:1\n" * 100, "d:68: past the limit"),
        (b"1\n2\n", "labels but no pixels"),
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
    assert "label '12' was not in the training data" in error("12 1" + " -1" * 255)
    assert "only from 0 to 1" in error(("1 1" + " 0" * 255 + "\n") * 10)
    assert "index 257 is past" in error("1 257:1")
    assert "every row has 2 pixels" in error("1 1:-1 2:1\n" * 2)
    assert "only from 0 to 1" in cenn("predict", model, "-", input="1" + " 0" * 255).stderr


@pytest.mark.parametrize("name", ["zip_test.bom.csv", "zip_test.header.csv"])
def test_public_copies_of_usps_agree(cenn, model, public_data, name):
    original = cenn.json("eval", model, "--data", public_data("usps") / "zip.test.gz")
    assert original["count"] == 2007
    assert cenn.json("eval", model, "--data", public_data("tables") / name) == original


@pytest.mark.parametrize("first", ["0,1,about 2,3,4", "0,−1,−2,−3,4", "0;(1);(2);(3);4"])
def test_a_damaged_first_row_is_not_skipped_as_a_heading(cenn, tmp_path, first):
    (tmp_path / "rows").write_text(f"{first}\n0,1,2,3,4\n1,4,3,2,1\n", "utf-8")
    assert "rows:1: column" in cenn.refuses("train", "--data", "rows", "-o", "m", cwd=tmp_path)


def test_a_last_label_without_a_header_must_be_asked_for(cenn, digits, model, tmp_path):
    whole = each_line(lambda line: " ".join(str(round(float(v))) for v in line.split()))
    (tmp_path / "first").write_text(whole(digits.read_text()))
    (tmp_path / "last").write_text(LABEL_LAST(whole(digits.read_text())))
    evaluate = ["eval", model, "--data"]
    assert "--label-column" in cenn.refuses(*evaluate, "last", cwd=tmp_path)
    assert "named 'kind'" in cenn.refuses(*evaluate, "last", "--label-column", "kind", cwd=tmp_path)
    (tmp_path / "named").write_text(NAMES[6:] + ",Kind\n" + (tmp_path / "last").read_text())
    wanted = cenn.json(*evaluate, "first", cwd=tmp_path)
    for name, column in ("last", "last"), ("named", "kind"):
        assert cenn.json(*evaluate, name, "--label-column", column, cwd=tmp_path) == wanted


@pytest.mark.parametrize("form", ['"{}",{}', '{1},"{0}"', '"{}";{}', '"{}"\t{}', '"{}" {}'])
def test_labels_may_be_words(cenn, tmp_path, form):
    words = ['a "b", c; d', "nöel york", -3]
    separator = form[-3] if form[0] == '"' else ","
    rows = [
        form.format(
            str(word).replace('"', '""'), separator.join("1" if c == n else "0" for c in range(9))
        )
        for n, word in enumerate(words)
    ]
    (tmp_path / "d").write_text("\n".join(rows * 5), "utf-8")
    cenn(
        "train",
        "--data",
        "d",
        "-o",
        "m",
        "--recipe",
        "fast",
        "--warp",
        0,
        "--epochs",
        30,
        cwd=tmp_path,
    )
    assert cenn.json("predict", "m", "d", cwd=tmp_path)["labels"] == words * 5
    assert cenn("predict", "m", "d", cwd=tmp_path).stdout.splitlines()[:2] == words[:2]
    assert cenn.json("eval", "m", "--data", "d", cwd=tmp_path)["labels"] == [-3, *words[:2]]
    assert (
        len(set(map(len, cenn("eval", "m", "--data", "d", cwd=tmp_path).stdout.splitlines()[-4:])))
        == 1
    )


def test_a_file_of_word_labels_may_have_a_header(cenn, tmp_path):
    (tmp_path / "d").write_text("0 1 1 1\n1 1 1 0\n0 1 1 1\n")
    (tmp_path / "l").write_text('Pets, 2026\r\nkind\r\nCat\r\n"big dog"\r\n\r\ncat\r\n')
    warning = cenn("train", "--data", "d", "--labels", "l", "-o", "m", *QUICK, cwd=tmp_path).stderr
    assert "'Cat' and 'cat' are two classes" in warning
    assert json.loads((tmp_path / "m").read_text())["labels"] == ["Cat", "big dog", "cat"]


def test_a_label_that_stands_alone_is_pointed_out(cenn, tmp_path):
    rows = '5" nail,0,1,1,1\nscrew,1,1,1,0\n' * 3 + "Total,3,6,6,3\n"
    warning = cenn("train", "--data", "-", "-o", tmp_path / "m", *QUICK, input=rows).stderr
    assert "input:7: no other image has the label 'Total'" in warning
    assert json.loads((tmp_path / "m").read_text())["labels"] == ['5" nail', "Total", "screw"]


def test_dark_on_light_data_trains_the_same_weights(cenn, digits, model, tmp_path):
    negate = each_line(
        lambda line: " ".join([line[0]] + [str(-float(v)) for v in line.split()[1:]])
    )
    cenn("train", "--data", "-", "-o", tmp_path / "m", *QUICK, input=negate(digits.read_text()))
    inverted = json.loads((tmp_path / "m").read_text())
    assert (inverted["background"], inverted["foreground"]) == (1, -1)
    assert inverted["parts"] == json.loads(model.read_text())["parts"]


def test_public_tables_with_other_layouts(cenn, public_data, tmp_path):
    tables = public_data("tables")
    train = ["train", "-o", tmp_path / "m", "--recipe", "fast", "--epochs", 2, "--team", 6]
    optical = cenn.json(*train, "--data", "optdigits.tra", "--test", "optdigits.tes", cwd=tables)
    assert (optical["train_count"], optical["test_count"]) == (3823, 1797)
    assert optical["test_accuracy"] > 0.9
    assert cenn.json(*train, "--data", tables / "usps.t.first299")["train_count"] == 299
    saved = json.loads((tmp_path / "m").read_text())
    assert (saved["rows"], saved["labels"]) == (16, list(range(1, 11)))
