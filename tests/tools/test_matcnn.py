"""MatCNN libraries as people keep them, with comments and MATLAB of their own."""

import pytest


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return (tmp_path / "l.m").write_text


@pytest.mark.parametrize(
    "rest",
    [
        "%{\nT_I = 5;\n  %{\n  %}\nT_I = 6;\n%}",
        "%{ a comment of one line",
        "OTHER_A = zeros(3); OTHER_I = 1;",
        "OTHER_A = [sin(1) 2\nT_I == 5];",
        "fprintf('%d; T_I = 5; [', x'); clear x",
        "if x, OTHER_I = 2; end",
        "global T_A T_I",
        "T_I(1) = 5; T_I = -1;",
    ],
)
def test_what_a_template_does_not_use_is_skipped(cenn, library, rest):
    library(f"T_I = -1;\n{rest}\nT_A = 2;\n")
    result = cenn("templates", "l.m:T")
    library("T_I = -1; T_A = 2;")
    assert (result.stdout, result.stderr) == (cenn("templates", "l.m:T").stdout, "")


@pytest.mark.parametrize(
    "rest", ["T_A(2, 2) = 3;", "if x, T_A = 3; end", "x = eye(3);\nT_A = 2 * x;", "T_A = [1 2 3]';"]
)
def test_what_it_does_use_is_refused_with_its_line(cenn, library, rest):
    library(f"T_A = 2;\n{rest}")
    assert "l.m:2: " in cenn.refuses("templates", "l.m:T")


@pytest.mark.parametrize(
    "rest", ["load more.mat", "eval('T_A = 5')", "[T_A, T_I] = deal(1, 2);", "return"]
)
def test_a_command_that_could_matter_is_reported(cenn, library, rest):
    library(f"T_A = 2;\n{rest}")
    assert f"l.m:2: skipped '{rest[:4]}" in cenn("templates", "l.m:T").stderr


def test_a_template_file_may_be_named_like_a_library(cenn, library):
    library("neighborhood 1\nfeedback 0 0 0 0 2 0 0 0 0\ncurrent 5\n")
    assert cenn.json("templates", "l.m")["layers"][0]["z"] == 5


def test_a_library_is_listed(cenn, library):
    library("w = 2;\nEDGE_A = w; BAD_B = rand(3);\nedge_I = 1; HALF_TONE_B = 1;\nX_a = [0 1 0 0];")
    result = cenn("templates", "l.m")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["EDGE", "HALF_TONE"]
    assert "BAD is left out: l.m:2: " in result.stderr
    listed = cenn.json("templates", "l.m")["templates"]
    assert [(t["name"], t["layers"][0]["z"]) for t in listed] == [("EDGE", 1), ("HALF_TONE", 0)]
