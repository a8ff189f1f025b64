import re

import pytest
from conftest import ROOT


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_the_examples_run(package, tmp_path, monkeypatch):
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())
    assert len(examples) >= 5
    monkeypatch.chdir(tmp_path)
    exec("".join(examples), {})


def test_the_readmes_example(package, tmp_path, monkeypatch):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())
    monkeypatch.chdir(tmp_path)
    package.write_image("in.png", [[1, 1, 1], [1, -1, 1], [1, 1, -1]])
    exec(example, {})
    assert package.read_image("out.png").tolist() == [[1, 1, 1], [1, 1, 1], [1, 1, -1]]


def test_the_examples_of_eight_bits_run(package):
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/fixed-point.md").read_text())
    assert len(examples) >= 2
    exec("".join(examples), {})
