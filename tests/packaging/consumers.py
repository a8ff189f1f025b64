"""What the tests of outside programs share."""

import re

from conftest import ROOT, Command

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
cmake = Command("cmake")


def one(root, pattern):
    (path,) = root.rglob(pattern)
    return path


def block_of(page, language):
    """A page's only block of code in that language."""
    (block,) = re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())
    return block


def source_that_uses(header):
    """Includes a public header alone, and expands each of its initialisers."""
    source = f"#include <cenn/{header.name}>\n"
    for name in re.findall(r"#define CENN_(\w+)_INIT", header.read_text()):
        source += f"cenn_{name.lower()} the_{name} = CENN_{name}_INIT;\n"
    return source


def build_fetching_project(folder, repository, *options):
    """Builds the README's C example with the porting guide's CMakeLists.txt, in folder/build."""
    project = re.sub(r"https://\S+", f"file://{repository}", block_of("docs/porting.md", "cmake"))
    (folder / "CMakeLists.txt").write_text(project)
    (folder / "main.c").write_text(block_of("README.md", "c"))
    # These tests are of the packaging, and optimising the kernels would take most of their time.
    quick = ["-GNinja", "-DCENN_OPTIMIZATION=-O0", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    cmake("-B", "build", *quick, f"-DCMAKE_C_FLAGS={' '.join(STRICT)}", *options, cwd=folder)
    cmake("--build", "build", cwd=folder)
    return folder / "build"
