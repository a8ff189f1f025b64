"""The rules of docs/architecture.md."""

import re

from conftest import ROOT

# Each may include itself and those on earlier lines.
LAYERS = [
    ["include"],
    ["kernels"],
    ["dispatch"],
    ["solvers"],
    ["tools/formats", "bench"],
    ["tools/classifier", "tools/committee", "tools/profile"],
    ["tools/cli"],
]
SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in {name.split("/")[0] for layer in LAYERS for name in layer}
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".c", ".h", ".cpp")
}


def place_of(path):
    for height, layer in enumerate(LAYERS):
        for folder in layer:
            if path.startswith(folder + "/"):
                return height, folder
    raise AssertionError(f"{path} is in no layer")


def files_with(pattern):
    return {path for path, text in SOURCES.items() if re.search(pattern, text)}


def test_includes_point_one_way():
    includes = [
        (path, header)
        for path, text in SOURCES.items()
        for header in re.findall(r'#include "(.+/.+)"', text)
    ]
    assert includes
    for path, header in includes:
        own, other = place_of(path), place_of(header)
        assert other == own or other[0] < own[0], f"{path} includes {header}"


def test_intrinsics_stay_in_the_kernels():
    assert {place_of(path)[1] for path in files_with(r"intrin\.h|arm_neon\.h")} == {"kernels"}


def test_one_file_knows_of_linux():
    assert files_with(r"__linux__|_GNU_SOURCE|<linux/|<sys/auxv") == {"dispatch/os.c"}
