"""Runs the last release's own C examples and Python tests against a build of this tree.

usage: released_programs.py BUILD_DIR
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "0769875725f33d1afb4035e6f0ae2f6b1d1d3368"
OUTPUTS = {
    "correlate.c": "3 1 2",
    "readme.c": "3 1 2",
    "gsl_hole_fill.c": "###..### ###..#.. ###..#.# ###..###",
}
# The released tests that expect a result which has since been corrected, and why.
CORRECTED = {}


def run(*command, **options):
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, **options).stdout


def check_examples(release, build):
    examples = release / "docs/examples"
    (readme,) = re.findall(r"(?s)```c\n(.*?)```", (release / "README.md").read_text())
    (examples / "readme.c").write_text(readme)
    assert {path.name for path in examples.glob("*.c")} == set(OUTPUTS)
    for name, wanted in OUTPUTS.items():
        program = release / "program"
        libraries = build / "libcenn.so.0", f"-Wl,-rpath,{build}", "-lgsl", "-lm"
        run("cc", "-I", release / "include", examples / name, "-o", program, *libraries)
        assert run(program, text=True).split() == wanted.split(), name
        print(name, "gives what it did")


def main(build):
    with tempfile.TemporaryDirectory() as folder:
        release = Path(folder)
        run("tar", "x", "-C", release, input=run("git", "-C", ROOT, "archive", RELEASE))
        check_examples(release, build)
        left_out = [f"--deselect=tests/python/{test}" for test in CORRECTED]
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "tests/python", *left_out],
            cwd=release,
            env={**os.environ, "CENN_BUILD": str(build)},
        ).returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
