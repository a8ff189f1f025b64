"""What a table's reader leaves out, it reports. Columns are matched by name."""

import json

import numpy as np
import pytest
from conftest import QUICK

ROWS = "0,9,8,1,2\n1,1,2,9,8\n" * 6


@pytest.fixture
def train(cenn, tmp_path):
    def on(text, *flags):
        """The count of rows, the model, and the warnings."""
        (tmp_path / "d").write_text(text)
        result = cenn("train", "--data", "d", "-o", "m", *QUICK, "--json", *flags, cwd=tmp_path)
        model = json.loads((tmp_path / "m").read_text())
        return json.loads(result.stdout)["train_count"], model, result.stderr

    return on


@pytest.mark.parametrize("separator", ",; \t")
@pytest.mark.parametrize("label", ["#", "#fff", "a;b", "5'"])
@pytest.mark.parametrize("order", [1, -1])
def test_odd_labels_are_classes(train, separator, label, order):
    label = label.replace(separator, ":")
    rows = [separator.join([name, *"9812"]) for name in [label] * 3 + ["z"] * 3][::order]
    count, model, warnings = train("# a remark\n" + "\n".join(rows))
    assert (count, model["labels"], warnings) == (6, [label, "z"], "")


def test_a_label_may_have_a_line_break(cenn, train, tmp_path):
    text = ROWS.replace("0,", '"big\r\ndog",')
    count, model, _ = train(text)
    assert (count, model["labels"]) == (12, [1, "big dog"])
    assert "input:19: column 2" in cenn.refuses(
        "train", "--data", "-", "-o", tmp_path / "m", input=text + "1,x,1,1,1"
    )


def test_a_hash_is_a_label_in_libsvm_and_in_a_file_of_labels(train, tmp_path):
    assert train("# remark\n# 1:1 4:2\nz 2:1\n")[1]["labels"] == ["#", "z"]
    (tmp_path / "l").write_text("# remark\n#\nz\n")
    assert train("1 2 3 4\n4 3 2 1\n", "--labels", "l")[1]["labels"] == ["#", "z"]


def with_first_column(name, values):
    rows = [f"{value},{row}" for value, row in zip(values, ROWS.split())]
    return "\n".join([f"{name},label,a,b,c,d", *rows])


@pytest.mark.parametrize(
    "text, warning",
    [
        ("A title\n\nlabel,a,b,c,d\n" + ROWS + "# the end\n", None),
        ("a,b,c,d\n" + ROWS, None),
        (with_first_column("id", range(1, 13)), None),
        (with_first_column("", range(99, 0, -7)), None),
        (with_first_column("index", [1.5, 1.3] * 6), "d:1: column 1 was skipped"),
        ("label,a,b,c,d\n,mm,mm,g,g\n" + ROWS, "d:2: skipped"),
        ("label,a,b,c,d\n-,-,-,-,-\n" + ROWS, "d:2: skipped"),
        ("cat,high,high,low,2\n" + ROWS, "d:1: taken as the header"),
        ("z,,,,\n" + ROWS.replace("0,", "z,"), "d:1: skipped as a heading, though 'z'"),
        ("#0,9,8,1,2\n" + ROWS, "d:1: skipped as a comment"),
        (ROWS + "# 0,9,8,1,2\n", "d:13: skipped as a comment"),
        (ROWS.replace("0,", "z,") + "#z,9,8,1,2\n", "d:13: skipped as a comment"),
        ("0,1,2,3,4\n" + ROWS[10:], "d:1: read as a row"),
        (ROWS[:60] + "0,9999,8,1,2\n" + ROWS[70:], "d:7: a pixel is 9999"),
        (ROWS[:60] + "0,-999,8,1,2\n" + ROWS[70:], "d:7: a pixel is -999"),
    ],
    ids=lambda value: value if value and "\n" not in value else "",
)
def test_only_doubtful_skips_are_reported(train, text, warning):
    count, model, warnings = train(text)
    assert (count, model["rows"], model["cols"], len(model["labels"])) == (12, 2, 2, 2)
    assert warning in warnings and warnings.count("\n") == 1 if warning else warnings == ""


def test_a_row_of_units_costs_no_column(cenn):
    text = "length,width,mass,label\ncm,cm,g,\n" + "3,2,50,0\n8,3,51,1\n" * 3
    assert cenn.json("committee", "train", "--data", "-", input=text)["inputs"] == 3


@pytest.mark.parametrize(
    "row, flags, highest",
    [
        ('1,"1,101",1,1,1', ["--decimal-mark", "point"], 1101),
        ('1,"1,101",1,1,1', ["--decimal-mark", "comma"], 1.101),
        ('1,"1,101","0,5",1,1', [], 1.101),
        ('1,"1,234,567.5",1,1,1', [], 1234567.5),
        ('1,"1.234,5",1,1,1', [], 1234.5),
    ],
)
def test_thousands(train, row, flags, highest):
    assert train(f"0,0,0,0,0\n{row}\n", *flags)[1]["foreground"] == pytest.approx(highest)


def table(names, order):
    values = np.random.default_rng(1).integers(0, 99, (20, 6))
    values[:, 0] = values[:, 1] > values[:, 4]
    lines = [[names[c] for c in order], *values[:, order]]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize("command, flags", [([], QUICK), (["committee"], [])])
def test_columns_are_matched_by_name(cenn, tmp_path, command, flags):
    names, model = ["kind", "x", "X", "top", "low", "more"], tmp_path / "m"
    clean = table(names, range(5))
    cenn(*command, "train", "--data", "-", "-o", model, *flags, input=clean)
    evaluate = [*command, "eval", model, "--data", "-"]
    predict = [*command, "predict", model, "-"] + ["--scores"] * (not command)
    for order in [0, 4, 3, 2, 1], [2, 1, 4, 0, 3]:
        text = table(names, order).replace("top", "TOP")
        assert cenn(*evaluate, input=text).stdout == cenn(*evaluate, input=clean).stdout
    for order in [4, 3, 2, 1], [4, 3, 0, 2, 1], [0, 5, 4, 3, 2, 1]:
        result = cenn(*predict, input=table(names, order))
        assert result.stdout == cenn(*predict, input=clean).stdout
        assert ("'more' was skipped" in result.stderr) == (5 in order)
    error = cenn.refuses(*evaluate, input=table(names, [0, 1, 5, 2, 3]))
    assert "input:1: column 3 is 'more', but in training it was 'X'" in error
    renamed = cenn(*evaluate, input=table("kabcde", range(5)))
    assert (
        renamed.stdout == cenn(*evaluate, input=clean).stdout and "in their order" in renamed.stderr
    )


def test_shards_keep_the_names(cenn, train, tmp_path):
    whole = train("label,a,b,c,d\n" + ROWS)[1]
    for shard in "12":
        cenn("train", "--data", "d", "--shard", f"{shard}/2", "-o", shard, *QUICK, cwd=tmp_path)
    cenn("merge", "2", "1", "-o", "merged", cwd=tmp_path)
    assert json.loads((tmp_path / "merged").read_text()) == whole
    assert whole["columns"] == list("abcd")
