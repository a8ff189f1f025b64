import re

import pytest
from conftest import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_the_examples_run(package, tmp_path, monkeypatch):
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())
    assert len(examples) >= 5
    monkeypatch.chdir(tmp_path)
    exec("".join(examples), {})
