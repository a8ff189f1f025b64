"""The rules of docs/architecture.md."""

import re
from graphlib import TopologicalSorter

from conftest import ROOT, Command

# Each may include itself and those on earlier lines.
LAYERS = [
    ["include"],
    ["kernels"],
    ["dispatch"],
    ["solvers"],
    ["tools/formats"],
    ["tools/formats/json"],
    ["tools/formats/image", "tools/formats/table"],
    ["tools/formats/data", "bench", "bench/profile"],
    ["tools/models"],
    ["tools/cenn/classifier", "bench/capacity"],
    ["tools/cenn/options"],
    ["tools/cenn"],
    ["tools/cenn/jobs", "tools/cenn/run"],
    ["tools/cenn/commands", "tools/python", "tools/octave"],
]
SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in {name.split("/")[0] for layer in LAYERS for name in layer}
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".c", ".h", ".cpp")
}
INCLUDES = [
    (path, header)
    for path, text in SOURCES.items()
    for header in re.findall(r'#include "(.+/.+)"', text)
]


def place_of(path):
    places = [
        (height, folder)
        for height, layer in enumerate(LAYERS)
        for folder in layer
        if path.startswith(folder + "/")
    ]
    assert places, f"{path} is in no layer"
    return max(places, key=lambda place: len(place[1]))


def files_with(pattern):
    return {path for path, text in SOURCES.items() if re.search(pattern, text)}


def test_includes_point_one_way():
    assert INCLUDES
    for path, header in INCLUDES:
        own, other = place_of(path), place_of(header)
        assert other == own or other[0] < own[0], f"{path} includes {header}"


def test_the_tools_use_public_headers_alone():
    private = r'#include ["<](\.\./|kernels/|dispatch/|solvers/)'
    assert files_with(private)
    assert [path for path in files_with(private) if path.startswith("tools/")] == []


def test_python_includes_nothing_of_the_command():
    for path, header in INCLUDES:
        if path.startswith("tools/python/"):
            assert not header.startswith(("tools/cenn/", "bench/")), f"{path} includes {header}"


def test_the_extension_neither_exits_nor_jumps(build):
    extension = next((build / "tools/python").glob("_native*.so"))
    imported = set(re.findall(r" U (\w+)", Command("nm")("-D", extension).stdout))
    assert "json_pack" in imported
    assert not [name for name in imported if re.fullmatch(r"_*([eE]xit|(sig)?longjmp\w*)", name)]


def module_of(path):
    """In tools/, a source counts as the header that declares its first public function."""
    defined = re.search(r"^(?!static)\w[^(\n]*?(\w+\()[^;{]*\n{", SOURCES[path], re.M)
    if path.startswith("tools/") and path.endswith(".c") and defined:
        declared = re.compile(rf"^\w.*\b{re.escape(defined[1])}", re.M)
        for source, header in INCLUDES:
            if source == path and declared.search(SOURCES[header]):
                return header
    return path


def test_includes_form_no_circle():
    modules = TopologicalSorter()
    for path, header in INCLUDES:
        if module_of(path) != header:
            modules.add(module_of(path), header)
    assert list(modules.static_order())  # raises CycleError, which names the circle


def test_intrinsics_stay_in_the_kernels():
    assert {place_of(path)[1] for path in files_with(r"intrin\.h|arm_neon\.h")} == {"kernels"}


def test_one_file_knows_of_linux():
    assert files_with(r"__linux__|_GNU_SOURCE|<linux/|<sys/auxv") == {"dispatch/runtime/posix.c"}
