"""The library for Windows, built with MinGW and run under Wine.

CENN_WINDOWS_BUILD names a meson build from tests/cross/windows.ini, with both libraries.
"""

import json
import re
import shlex
import shutil

import pytest
from conftest import ROOT, Command, folder_from
from consumers import STRICT, block_of, build_fetching_project, cmake, one, source_that_uses

pytestmark = [pytest.mark.slow, pytest.mark.windows]

HEADERS = sorted((ROOT / "include/cenn").iterdir())
TRAIN = ["-std=c11", f"-I{ROOT}", f"-I{ROOT}/include", ROOT / "tests/packaging/train.c"]
mingw, objdump = Command("x86_64-w64-mingw32-gcc"), Command("x86_64-w64-mingw32-objdump")
# No Microsoft SDK is at hand, so the standard headers are clang's own.
clang_cl = Command("clang", "--driver-mode=cl", "/W4", "/WX", "/clang:-ffreestanding")


def wine(program, *arguments, dll=None, **options):
    if dll:
        shutil.copy(dll, program.parent)
    return Command("wine", program)(*arguments, **options).stdout


@pytest.fixture(scope="module", autouse=True)
def windows_build():
    return folder_from("CENN_WINDOWS_BUILD")


@pytest.fixture(scope="module")
def dll(windows_build):
    return windows_build / "libcenn-0.dll"


@pytest.fixture(scope="module")
def check_bits(cenn, build, tmp_path_factory):
    """Checks that train.c, linked to a library for Windows, prints what it does here."""
    native = tmp_path_factory.mktemp("native") / "train"
    Command("cc")(*TRAIN, f"-L{build}", f"-Wl,-rpath,{build}", "-lcenn", "-o", native)
    wanted = Command(native)("scalar", 1).stdout
    assert len(wanted.splitlines()) == 4

    def check(folder, library, dll=None):
        mingw(*STRICT, *TRAIN, library, "-o", folder / "train.exe")
        for threads, isa in enumerate(cenn.json("info")["isas"], start=1):
            assert wine(folder / "train.exe", isa, threads, dll=dll) == wanted, isa

    return check


def check_dll(dll):
    """It exports the API and no more, and needs nothing that Windows lacks."""
    listing = objdump("-p", dll).stdout
    names = listing.split("[Ordinal/Name Pointer] Table")[1].split("\n\n")[0]
    exported = re.findall(r"(?m)\] .*?(\w+)$", names)
    assert set(exported) == set((ROOT / "tests/compatibility/symbols.txt").read_text().split())
    assert set(re.findall(r"DLL Name: (\S+)", listing)) == {"KERNEL32.dll", "msvcrt.dll"}


def test_the_dll_stands_alone(dll):
    check_dll(dll)


def test_models_have_the_same_bits_as_here(check_bits, windows_build, dll, tmp_path):
    check_bits(tmp_path, windows_build / "libcenn.a")
    check_bits(tmp_path, windows_build / "libcenn.dll.a", dll)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_fresh_project_fetches_cenn_and_runs_the_readmes_example(
    repository, check_bits, tmp_path, monkeypatch, compiler
):
    text = (ROOT / "docs/porting.md").read_text().replace("\\\n", "")
    line = rf"(?m)^    (?:LDFLAGS=(\S+) +)?cmake -B build (.*COMPILER=\S*{compiler}\b.*)"
    ((link_flags, options),) = re.findall(line, text)
    monkeypatch.setenv("LDFLAGS", link_flags)
    build = build_fetching_project(tmp_path, repository, *shlex.split(options))
    dll = one(build, "libcenn.dll") if "BUILD_SHARED_LIBS" in options else None
    assert wine(build / "program.exe", dll=dll) == "3 1 2\n"
    check_bits(tmp_path, one(build, "libcenn*.a"), dll)
    if dll:
        check_dll(build / dll.name)


def test_cmake_finds_an_installed_copy(windows_build, dll, tmp_path):
    Command("meson")("install", "-C", windows_build, "--no-rebuild", "--destdir", tmp_path / "root")
    (tmp_path / "main.c").write_text(block_of("README.md", "c"))
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(consumer C)\nfind_package(cenn REQUIRED)\n"
        "add_executable(static main.c)\ntarget_link_libraries(static cenn::static)\n"
        "add_executable(shared main.c)\ntarget_link_libraries(shared cenn::cenn)\n"
        'file(GENERATE OUTPUT dlls.txt CONTENT "$<TARGET_RUNTIME_DLLS:shared>")\n'
    )
    prefix = one(tmp_path, "cenn.h").parents[2]
    platform = ["-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={mingw.words[0]}"]
    cmake("-GNinja", "-B", "build", *platform, f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    cmake("--build", "build", cwd=tmp_path)
    assert wine(tmp_path / "build/static.exe") == "3 1 2\n"
    installed_dll = (tmp_path / "build/dlls.txt").read_text()
    assert installed_dll.endswith(dll.name)
    assert wine(tmp_path / "build/shared.exe", dll=installed_dll) == "3 1 2\n"


def test_no_wide_move_needs_an_aligned_stack(windows_build, dll):
    """Debian patches its MinGW to the same end, so only the flag protects users of any other."""
    commands = json.loads((windows_build / "compile_commands.json").read_text())
    wide = [entry["command"] for entry in commands if "-mavx" in entry["command"]]
    assert wide and all("-Wa,-muse-unaligned-vector-move" in command for command in wide)
    moves = re.findall(r"\bvmov(\w+) .*%[yz]mm", objdump("-d", dll).stdout)
    assert "ups" in moves and not {"aps", "apd", "dqa", "dqa32", "dqa64"} & set(moves)


@pytest.mark.parametrize("language", ["/TC", "/TP"])
def test_each_header_compiles_in_msvc_mode(tmp_path, language):
    for header in HEADERS:
        (tmp_path / "use.c").write_text(source_that_uses(header))
        # MSVC refuses gcc's extensions, and warns where a double becomes a float unasked.
        strict = ["-Wpedantic", "-Wgnu", "-Wconversion", "-D__attribute__=is_not_in_msvc"]
        clang_cl(language, "/Zs", *strict, f"-I{ROOT}/include", "use.c", cwd=tmp_path)


def test_the_headers_use_no_name_that_windows_h_defines():
    def expansion(header):
        source = f"#include <stdint.h>\n#include <{header}>\nSTART\n#include <cenn/cenn.h>\n"
        text = mingw(f"-I{ROOT}/include", "-E", "-P", "-x", "c", "-", input=source).stdout
        return text.split("\nSTART\n")[1].split()

    assert expansion("windows.h") == expansion("stddef.h")


def test_a_program_with_msvcs_conventions_calls_the_dll(windows_build, dll, tmp_path):
    """It has no C runtime, so its exit status is its only output."""
    (tmp_path / "main.cpp").write_text(
        """#include <cenn/cenn.h>
        extern "C" { int _fltused; }
        static float row[] = {1, 2, 3}, moved[3], west[] = {1, 0, 0};
        static cenn_plane weights = {west, CENN_F32, 1, 3, 3}, in = {row, CENN_F32, 1, 3, 3},
                          out = {moved, CENN_F32, 1, 3, 3};
        extern "C" int start()
        {
            if (cenn_correlate(&weights, {CENN_BOUNDARY_FIXED, 2}, &in, &out) != CENN_OK)
                return 1;
            return static_cast<int>(100 * moved[0] + 10 * moved[1] + moved[2]);
        }"""
    )
    clang_cl("/c", "/O1", "/GS-", f"-I{ROOT}/include", "main.cpp", cwd=tmp_path)
    flags = ["/entry:start", "/subsystem:console", "/nodefaultlib", "/out:main.exe"]
    Command("lld-link")(*flags, "main.obj", windows_build / "libcenn.dll.a", cwd=tmp_path)
    wine(tmp_path / "main.exe", dll=dll, status=212)
