"""The manual says what the product does."""

import gzip
import re
import shlex
import shutil

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MAN_PAGE = re.sub(r"\\f.", "", (ROOT / "docs/cenn.1").read_text().replace("\\-", "-"))


def commands_of(cenn):
    return re.findall(r"(?m)^  (\w+) ", cenn("--help").stdout)


@pytest.mark.slow
def test_the_readmes_commands_run(cenn, digits, tmp_path):
    shutil.copy(ROOT / "docs/templates.png", tmp_path / "in.png")
    shutil.copy(ROOT / "docs/templates.png", tmp_path / "digit.png")
    for name in "zip.train.gz", "zip.test.gz":
        (tmp_path / name).write_bytes(gzip.compress(digits.read_bytes()))
    lines = re.findall(r"(?m)^    cenn (.*)", PAGES[0].read_text())
    assert lines
    for words in (shlex.split(line, comments=True) for line in lines):
        briefly = ["--shape", "16x16", "--seconds", 0.2] if words[0] == "profile" else []
        cenn(*words, *briefly, cwd=tmp_path)


def test_every_command_is_documented(cenn):
    for command in commands_of(cenn):
        assert f"cenn {command}" in MAN_PAGE
        assert f"`cenn {command}" in (ROOT / "docs/commands.md").read_text()


def test_documented_options_exist(cenn):
    helps = {command: cenn(command, "--help").stdout for command in commands_of(cenn)}
    helps["committee"] = cenn("committee", "train", "--help").stdout
    text = MAN_PAGE + "".join(page.read_text().replace("\\\n", " ") for page in PAGES)
    uses = re.findall(rf"\bcenn ({'|'.join(helps)})\b([^`#\n]*)", text)
    assert uses
    for command, rest in uses:
        for option in re.findall(r"--[a-z-]+", rest):
            assert f"{option} " in helps[command], f"cenn {command}{rest}"


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
