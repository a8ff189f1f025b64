"""What the library does to the process that it is in, and how it builds away from Linux."""

import os
import platform
import sys

import pytest
from conftest import ROOT, Command

pytestmark = pytest.mark.slow

FLAGS = ["-std=c11", f"-I{ROOT}", f"-I{ROOT}/include", "-DCENN_HAVE_SLEEF=0", "-DCENN_HAVE_HWLOC=0"]


def test_loading_the_library_keeps_denormals(build):
    script = """if True:
        import ctypes, sys
        ctypes.CDLL(sys.argv[1]).cenn_isa()
        print(sys.float_info.min / len(sys.argv) * 2 == sys.float_info.min)"""
    assert Command(sys.executable)("-c", script, build / "libcenn.so").stdout == "True\n"


@pytest.mark.ci
def test_first_calls_and_the_pool_do_not_race(build, tmp_path):
    """tools/audit runs the solvers and kernels under ThreadSanitizer as well."""
    runtime = [f"dispatch/runtime/{name}.c" for name in ("posix", "pool", "quota")]
    sources = ["dispatch/cpu/cpu.c", "dispatch/cpu/variants.c", *runtime]
    Command("clang")(
        *FLAGS,
        *["-D_XOPEN_SOURCE=700", "-fsanitize=thread", "-o", tmp_path / "threads"],
        *["tests/dispatch/threads.c", *sources, build / "libcenn.a", "-lcmocka", "-lsleef", "-lm"],
        cwd=ROOT,
    )
    # The sanitizer's fixed layout does not fit under every kernel's random addresses.
    Command("setarch", platform.machine(), "-R", tmp_path / "threads")()


def test_the_fallback_for_other_systems_counts_the_cpus(tmp_path):
    (tmp_path / "main.c").write_text(
        '#include "dispatch/runtime/os.h"\n#include <unistd.h>\n'
        "int main(void) { return cenn_os_allowed_cpus() != sysconf(_SC_NPROCESSORS_ONLN); }\n"
    )
    flags = [*FLAGS, "-U__linux__", "-Wall", "-Wextra", "-Werror"]
    Command("cc")(
        *flags, "main.c", ROOT / "dispatch/runtime/posix.c", "-o", "program", cwd=tmp_path
    )
    one = {min(os.sched_getaffinity(0))}
    Command(tmp_path / "program")(preexec_fn=lambda: os.sched_setaffinity(0, one))
