"""CMakeLists.txt builds the library that meson builds."""

import json
import os
import re
import shlex

import pytest
from conftest import ROOT, Command
from consumers import build_fetching_project, cmake, one

pytestmark = pytest.mark.slow

# The flags that decide what is compiled, without those that each build system adds of its own.
SIGNIFICANT = re.compile(r"-(D|f|m|Wa,|std|-param)(?!diagnostics|_FILE_OFFSET_BITS)")


def compilations(build):
    found = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = os.path.relpath(os.path.join(entry["directory"], entry["file"]), ROOT)
        found.add((source, frozenset(filter(SIGNIFICANT.match, shlex.split(entry["command"])))))
    return found


@pytest.mark.rebuilds
def test_a_fresh_project_fetches_cenn_and_runs_the_readmes_example(repository, tmp_path):
    build = build_fetching_project(tmp_path, repository)
    assert Command(build / "program")().stdout == "3 1 2\n"
    assert one(build, "libcenn*").name == "libcenn.a"


def test_both_builds_compile_the_same_files_with_the_same_flags(tmp_path):
    parts = ["-Dauto_features=disabled", "-Dsleef=enabled", "-Dhwloc=enabled"]
    Command("meson")("setup", tmp_path / "meson", *parts, cwd=ROOT)
    cmake("-GNinja", "-B", tmp_path / "cmake", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", cwd=ROOT)
    by_meson = compilations(tmp_path / "meson")
    assert len(by_meson) > 100
    assert compilations(tmp_path / "cmake") == by_meson


def test_every_source_of_the_library_is_listed():
    listed = set(re.findall(r"(?m)^\w+ +(\S+)$", (ROOT / "sources.txt").read_text()))
    folders = "kernels", "dispatch", "solvers"
    assert listed == {str(p.relative_to(ROOT)) for f in folders for p in (ROOT / f).rglob("*.c")}
