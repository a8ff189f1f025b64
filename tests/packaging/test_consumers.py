"""Programs outside the checkout, through each way that cenn can be had."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

import numpy
import pytest
from conftest import ROOT, Command
from consumers import STRICT, block_of, cmake, one, source_that_uses

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "docs/examples/correlate.c"
# These tests are of the packaging, and optimising the kernels would take most of their time.
SMALL_CODE = {"CFLAGS": "-O0"}
meson = Command("meson")


def pkg_config(root, *arguments):
    folder = one(root, "cenn.pc").parent
    prefix = one(root, "cenn.h").parents[2]
    command = Command("pkg-config", f"--define-variable=prefix={prefix}")
    return command(*arguments, env={"PKG_CONFIG_PATH": str(folder)}).stdout.split()


def output_of(source, root, tmp_path, *packages):
    flags = pkg_config(root, "--cflags", "--libs", "cenn", *packages)
    Command("cc")(*STRICT, source, "-o", tmp_path / "program", *flags)
    library = {"LD_LIBRARY_PATH": str(one(root, "libcenn.so").parent)}
    return Command(tmp_path / "program")(env=library).stdout


def test_the_libraries_define_only_cenn_symbols(installed):
    def defined(*arguments):
        listing = Command("nm")("--defined-only", "--extern-only", *arguments).stdout
        return set(re.findall(r"(?m)^\w+ \w (\S+)$", listing))

    folder = one(installed, "cenn.h").parent  # plugin.h declares the user's functions
    headers = "".join(path.read_text() for path in folder.iterdir() if path.name != "plugin.h")
    declared = set(re.findall(r"(?m)^CENN_API[^(;]*\b(cenn_\w+)\(", headers))
    listed = set((ROOT / "tests/compatibility/symbols.txt").read_text().split())
    assert defined("-D", one(installed, "libcenn.so")) == declared == listed
    archive = defined(one(installed, "libcenn.a"))
    assert declared <= archive and all(name.startswith("cenn_") for name in archive)
    assert "[libcenn.so.0]" in Command("readelf")("-d", one(installed, "libcenn.so")).stdout


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
def test_each_header_compiles_alone(installed, language, standard):
    folder = one(installed, "cenn.h").parent
    for header in folder.iterdir():
        Command("cc")(
            "-x",
            language,
            f"-std={standard}",
            *STRICT,
            "-fsyntax-only",
            "-I",
            folder.parent,
            "-",
            input=source_that_uses(header),
        )


def test_an_output_array_need_not_be_initialised(installed, tmp_path):
    source = """#include <cenn/plane.h>
        int main(void) { float out[4]; return cenn_plane_f32(out, 2, 2, 2).rows != 2; }"""
    flags = [*STRICT, "-O0", *pkg_config(installed, "--cflags", "cenn")]
    Command("cc")(*flags, "-x", "c", "-", "-o", tmp_path / "program", input=source)


def test_the_readmes_example(installed, tmp_path):
    (tmp_path / "example.c").write_text(block_of("README.md", "c"))
    assert output_of(tmp_path / "example.c", installed, tmp_path) == "3 1 2\n"


def test_pkg_config(installed, tmp_path):
    assert output_of(EXAMPLE, installed, tmp_path) == "3 1 2\n"
    flags = pkg_config(installed, "--cflags", "--libs", "cenn", "sleef", "hwloc")
    static = [one(installed, "libcenn.a") if flag == "-lcenn" else flag for flag in flags]
    Command("cc")(EXAMPLE, "-o", tmp_path / "static", *static, "-lm")
    assert {"-lsleef", "-lhwloc", "-lm"} <= set(pkg_config(installed, "--static", "--libs", "cenn"))
    assert Command(tmp_path / "static")().stdout == "3 1 2\n"


def test_the_gsl_example(installed, tmp_path):
    picture = output_of(ROOT / "docs/examples/gsl_hole_fill.c", installed, tmp_path, "gsl")
    assert picture.split() == ["###..###", "###..#..", "###..#.#", "###..###"]


def test_the_frames_example(installed, tmp_path):
    source = ROOT / "docs/examples/frames.c"
    frames = output_of(source, installed, tmp_path).split()
    assert (frames[0], frames[-1]) == ("##.###......", ".........#.#") and len(set(frames)) > 3
    assert len(source.read_text().splitlines()) < 50
    program = Command(tmp_path / "program")
    library = {"LD_LIBRARY_PATH": str(one(installed, "libcenn.so").parent)}
    (tmp_path / "black.tem").write_text("z 1")
    assert program(tmp_path / "black.tem", env=library).stdout.split()[-1] == "#" * 12
    (tmp_path / "bad.tem").write_text("z 1\nA 1 2")
    assert "bad.tem:2: " in program(tmp_path / "bad.tem", env=library, status=1).stderr


def test_the_layouts_example(installed, tmp_path):
    lines = output_of(ROOT / "docs/examples/layouts.c", installed, tmp_path).splitlines()
    assert [line.split() for line in lines] == [list("012045")] * 3


def test_the_network_example(installed, tmp_path):
    errors = output_of(ROOT / "docs/examples/network.c", installed, tmp_path).split()
    assert float(errors[-1]) < float(errors[0]) / 20


def test_cmake(installed, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(consumer C)\n"
        "find_package(cenn 99 QUIET)\n"
        'if(cenn_FOUND)\nmessage(FATAL_ERROR "a later version was found")\nendif()\n'
        "find_package(cenn 0.1 REQUIRED)\n"
        f'add_executable(shared "{EXAMPLE}")\ntarget_link_libraries(shared cenn::cenn)\n'
        f'add_executable(static "{EXAMPLE}")\ntarget_link_libraries(static cenn::static)\n'
    )
    prefix = one(installed, "cenn.h").parents[2]
    cmake("-GNinja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    cmake("--build", "build", cwd=tmp_path)
    for program in "shared", "static":
        assert Command(tmp_path / "build" / program)().stdout == "3 1 2\n"


@pytest.mark.rebuilds
def test_a_meson_wrap(repository, tmp_path):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/cenn.wrap").write_text(
        f"[wrap-git]\nurl = file://{repository}\nrevision = main\n"
        "[provide]\ndependency_names = cenn\n"
    )
    shutil.copy(EXAMPLE, tmp_path / "main.c")
    (tmp_path / "meson.build").write_text(
        "project('consumer', 'c')\n"
        "executable('program', 'main.c', dependencies: dependency('cenn'))\n"
    )
    meson("setup", "build", "--force-fallback-for=cenn", cwd=tmp_path, env=SMALL_CODE)
    compiled = (tmp_path / "build/compile_commands.json").read_text()
    folders = set(re.findall(r'"file": "../subprojects/cenn/(\w+)/', compiled))
    assert folders == {"kernels", "dispatch", "solvers"}
    meson("compile", "-C", "build", cwd=tmp_path)
    assert Command(tmp_path / "build/program")().stdout == "3 1 2\n"


@pytest.mark.rebuilds
def test_the_dist_archive_builds_without_sleef_and_hwloc(repository, tmp_path):
    meson("setup", tmp_path / "dist", cwd=repository)
    meson("dist", "-C", tmp_path / "dist", "--no-tests", "--formats", "gztar")
    shutil.unpack_archive(one(tmp_path / "dist", "cenn-*.tar.gz"), tmp_path / "source")
    build, root = tmp_path / "build", tmp_path / "root"
    meson(
        "setup",
        build,
        "--buildtype=debug",
        "-Dwerror=true",
        "-Dsleef=disabled",
        "-Dhwloc=disabled",
        "-Dbench=disabled",
        "-Dtests=disabled",  # they run without the two libraries in the build for Windows
        cwd=next((tmp_path / "source").iterdir()),
    )
    meson("install", "-C", build, "--destdir", root)
    assert not re.search("sleef|hwloc", Command("readelf")("-d", one(root, "libcenn.so")).stdout)
    assert "built without it" in Command(build / "tools/cenn")("info").stdout
    assert output_of(EXAMPLE, root, tmp_path) == "3 1 2\n"


def test_the_package_is_installed_where_its_interpreter_looks(installed):
    site = "/" + str(one(installed, "py.typed").parents[1].relative_to(installed))
    prefix = one(installed, "cenn.h").parents[2].relative_to(installed)
    if str(prefix) != "usr/local":
        pytest.skip("the build has a prefix of its own")
    assert site == sysconfig.get_path("platlib")


@pytest.mark.rebuilds
def test_a_wheel_from_a_git_url_works_in_a_clean_environment(repository, tmp_path):
    pip = Command(sys.executable, "-m", "pip", "--disable-pip-version-check")
    offline = ["--no-index", "--no-deps", "--no-cache-dir"]
    url = f"git+file://{repository}"
    pip("wheel", *offline, "--no-build-isolation", url, cwd=tmp_path, env=SMALL_CODE)
    Command(sys.executable)("-m", "venv", "--without-pip", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    pip("--python", python, "install", *offline, one(tmp_path, "cenn-*.whl"))
    site = one(tmp_path / "env", "_native.pyi").parents[1]
    (site / "numpy").symlink_to(Path(numpy.__file__).parent)
    script = """if True:
        import cenn
        cenn.write_image("out.png", cenn.run("not", [[1, -1]]).output)
        print(cenn.read_image("out.png"), cenn.__file__)
    """
    result = Command(python)("-Ic", script, cwd=tmp_path)
    assert result.stdout == f"[[-1.  1.]] {site}/cenn/__init__.py\n"
    exported = Command("nm")("-D", "--defined-only", one(site, "_native.abi3.so")).stdout
    assert exported.split()[2::3] == ["PyInit__native"]
