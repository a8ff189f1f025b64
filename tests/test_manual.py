"""The manual says what the product does."""

import gzip
import os
import re
import shlex
import shutil

import pytest
from conftest import ROOT, Command
from PIL import Image

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MAN_PAGE = re.sub(r"\\f.", "", (ROOT / "docs/cenn.1").read_text().replace("\\-", "-"))
COMMITTEE = [f"committee {verb}" for verb in ("train", "eval", "predict")]
PLACEHOLDERS = {
    "--algorithm": "madaline",
    "--hidden": 3,
    "--batch": 2,
    "--features": "grey",
    "--recipe": "fast",
    "--seed": 1,
}
BRIEFLY = {
    "profile": "--seconds 0.05 --shape 16x16",
    "train": "--epochs 1 --layers 2",
    "sweep": "--epochs 1 --ensemble 1 --layers 1,2",
    "capacity": "--steps 200 --sets 3",
    "committee": "--steps 200",
}


def commands_of(cenn):
    return re.findall(r"(?m)^  (\w+) ", cenn("--help").stdout)


def shell_lines(page):
    """The indented lines that call one of the programs."""
    text = re.sub(r"\\\n +", "", page.read_text())
    lines = re.findall(r"(?m)^    ((?:cenn[ -]|parallel cenn |ffmpeg |cc .*plugin).*)", text)
    placeholder = rf"({'|'.join(PLACEHOLDERS)}) [A-Z]+\b"
    return [re.sub(placeholder, lambda m: f"{m[1]} {PLACEHOLDERS[m[1]]}", x) for x in lines]


@pytest.fixture
def shell(cenn, build, plot, digits, model, tmp_path):
    """Runs a line among the files that the manual names, with every long job cut short."""
    cases = "".join(f'{command}) set -- "$@" {flags};;\n' for command, flags in BRIEFLY.items())
    cases = "profile:*.json) ;;\n" + cases.replace(") set", ":*) set")  # saved ones take no shape
    programs = {
        "cenn": f'case $1:$2 in\n{cases}esac\nexec {shlex.join(cenn.words)} "$@"',
        "cenn-bench": f'exec {build}/bench/cenn-bench "$@" --benchmark_min_time=0.001',
        "cenn-plot": f'exec {shlex.join(plot.words)} "$@"',
        "ffmpeg": 'if [ "$1" = -i ]; then cat in.pgm in.pgm; else cat >out.mp4; fi',
    }
    (tmp_path / "bin").mkdir()
    for name, script in programs.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    picture = Image.open(ROOT / "docs/templates.png").convert("L").resize((48, 32))
    picture.save(tmp_path / "in.pgm")
    for name in "in digit shapes marker before after other".split():
        picture.save(tmp_path / f"{name}.png")
    for name in "zip.train.gz", "zip.test.gz":
        (tmp_path / name).write_bytes(gzip.compress(digits.read_bytes()))
    shutil.copy(model, tmp_path / "model.json")
    cenn("templates", "edge", "-o", tmp_path / "mine.tem")
    for name, version in ("laptop.json", "v1"), ("server.json", "v2"):
        shutil.copy(ROOT / "tests/compatibility" / version / "profile.json", tmp_path / name)
    for name in "docs", "include":
        (tmp_path / name).symlink_to(ROOT / name)
    isas = ",".join(cenn.json("info")["isas"])
    environment = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    bash = Command("bash", "-o", "pipefail", "-c")

    def run(line):
        if "--compare" in line:  # noise may pass for a regression
            line = f"{{ {line}\n}} >compared || grep -q REGRESSION compared"
        bash(line.replace("avx2,avx512", isas), cwd=tmp_path, env=environment)

    return run


@pytest.mark.slow
@pytest.mark.parametrize("page", filter(shell_lines, PAGES), ids=lambda page: page.name)
def test_a_pages_commands_run(shell, page):
    for line in shell_lines(page):
        shell(line)


@pytest.mark.slow
def test_the_man_pages_examples_run(shell):
    for line in MAN_PAGE.split(".EX\n")[1].split(".EE")[0].splitlines():
        shell(line)


def test_the_man_page_and_the_help_have_the_same_commands(cenn):
    entries = re.findall(r"(?m)^\.TP\n(?:\.B )?cenn (\w+)", MAN_PAGE)
    assert sorted(entries) == sorted(commands_of(cenn))
    helps = "".join(cenn(*words.split(), "--help").stdout for words in [*entries, *COMMITTEE])
    assert set(re.findall(r"--[a-z][a-z-]+", MAN_PAGE)) - {"--version", "--help"} <= set(
        re.findall(r"--[a-z][a-z-]+", helps)
    )


def test_every_command_is_documented(cenn):
    for command in commands_of(cenn):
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
