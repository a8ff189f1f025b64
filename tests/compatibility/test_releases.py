"""Every release's programs, command lines and half-finished jobs, against this tree.

Each release is taken from git, and its command is built once, under the build folder.
"""

import json
import re
import shutil
import subprocess
import sys
import time

import pytest
from conftest import ROOT, Command

pytestmark = pytest.mark.audit

RELEASES = {
    "0.1.0": "0769875725f33d1afb4035e6f0ae2f6b1d1d3368",
    "0.2.0": "6a02ab0d6eadf4412f8528119a39ce6dfe2e5708",
}
OUTPUTS = {
    "correlate.c": "3 1 2",
    "readme.c": "3 1 2",
    "gsl_hole_fill.c": "###..### ###..#.. ###..#.# ###..###",
    "layouts.c": " ".join("012045" * 3),
}
# The released tests that expect a result which has since been corrected, and why.
CORRECTED = {"0.1.0": {}, "0.2.0": {}}

TABLE = "0\t1,000\t-1,000\t1,000\t1,000\n1\t-1,000\t-1,000\t1,000\t-1,000\n" * 2
CANDY = "neighborhood 1\nfeedback 0 0 0 0 2 0 0 0 0\ncontrol 0 0 0 0 1 0 0 0 0\ncurrent 0.3\n"
FILES = {
    "commas.tsv": TABLE,
    "table.png": TABLE.replace(",000", ""),
    "candy.m": CANDY,
    "median": CANDY,
    "library.m": "T_A = 2; T_B = 1;",
    "in.pgm": "P2 4 2 9 0 9 3 7 9 0 5 1\n",
}
# The files that a release did not read.
UNREAD = {"0.1.0": {"library.m:T"}, "0.2.0": {"candy.m", "commas.tsv", "table.png"}}
QUICK = "--epochs 1 --layers 2 --ensemble 1"
# In order, since a line may use what an earlier one wrote. Pictures must come out the same.
LINES = [
    "info",
    "templates hole-fill",
    "templates candy.m",
    "run edge in.pgm -o edge.pgm",
    "run candy.m in.pgm -o candy.pgm",
    "run ./median in.pgm -o median.pgm",
    "run library.m:T in.pgm -o library.pgm",
    "run hole-fill in.pgm --method rk4 --step 0.1 --time 2 --boundary periodic -o filled.png",
    "run threshold filled.png --time 0 -o filled.pgm",
    f"train --data commas.tsv {QUICK} -o commas.json",
    f"train --data table.png {QUICK} -o table.json",
    f"train --data digits.txt {QUICK} -o model.json",
    "eval model.json --data digits.txt",
    "predict model.json digits.txt",
    "committee train --data digits.txt --positive odd --steps 20 -o committee.json",
    "committee eval committee.json --data digits.txt",
    "committee predict committee.json digits.txt",
    "capacity --inputs 5 --hidden 1 --sets 2 --steps 100",
]


@pytest.fixture(scope="module", params=RELEASES)
def release(request, build):
    """The folder of its source."""
    folder = build / "releases" / request.param
    if not folder.exists():
        folder.mkdir(parents=True)
        Command("git")("archive", "-o", folder / "source.tar", RELEASES[request.param], cwd=ROOT)
        Command("tar")("xf", "source.tar", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def old(release):
    """Its command."""
    if not (release / "build/tools/cenn").exists():
        parts = [f"-D{part}=disabled" for part in ("bench", "tests", "python")]
        Command("meson")("setup", "build", "-Doptimization=1", *parts, cwd=release)
        Command("ninja")("-C", "build", "tools/cenn", cwd=release)
    return Command(release / "build/tools/cenn")


@pytest.fixture
def job(old, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old("digits", "-o", "digits.txt")
    return tmp_path


def test_its_c_examples_run_on_this_library(release, build, tmp_path):
    (readme,) = re.findall(r"(?s)```c\n(.*?)```", (release / "README.md").read_text())
    (release / "docs/examples/readme.c").write_text(readme)
    libraries = build / "libcenn.so.0", f"-Wl,-rpath,{build}", "-lgsl", "-lm"
    for source in set(release.glob("docs/examples/*.c")) - {release / "docs/examples/plugin.c"}:
        Command("cc")("-I", release / "include", source, "-o", tmp_path / "program", *libraries)
        words = Command(tmp_path / "program")().stdout.split()
        if source.name == "network.c":  # its losses, whose last digits follow the order of sums
            assert float(words[-1]) < float(words[0]) / 20
        else:
            assert words == OUTPUTS[source.name].split(), source.name


def test_its_python_tests_pass_on_this_package(release, build):
    left_out = [f"--deselect=tests/python/{test}" for test in CORRECTED[release.name]]
    Command(sys.executable, "-m", "pytest", "-q", "-m", "not audit")(
        "tests/python", *left_out, cwd=release, env={"CENN_BUILD": str(build)}
    )


def test_its_command_lines_keep_their_keys_and_pictures(release, old, cenn, job):
    for name, text in FILES.items():
        (job / name).write_text(text)
    twin = shutil.copytree(job, job / "twin")
    for words in map(str.split, LINES):
        if UNREAD[release.name].isdisjoint(words):
            assert old.json(*words).keys() <= cenn.json(*words, cwd=twin).keys(), words
    for picture in job.glob("*.pgm"):
        assert picture.read_bytes() == (twin / picture.name).read_bytes(), picture.name
    for line in "predict model.json digits.txt", "committee predict committee.json digits.txt":
        assert cenn.json(*line.split())["labels"] == old.json(*line.split())["labels"]


@pytest.mark.parametrize(
    "line",
    [
        "train --layers 2 --epochs 1 --ensemble 2",
        "train --recipe fast --epochs 2 --ensemble 4",
        "train --recipe fast --team 16 --epochs 2 --ensemble 4",
        "train --recipe best --layers 2 --epochs 2 --ensemble 4",
        "sweep --kernels 3,5 --layers 1,2 --epochs 1 --ensemble 1",
    ],
)
def test_its_interrupted_job_resumes(old, cenn, job, line):
    words, checkpoint = f"{line} --data digits.txt --threads 1 -o m".split(), job / "m.checkpoint"
    with subprocess.Popen(old.words + words, stderr=subprocess.DEVNULL) as process:
        while not checkpoint.exists() or checkpoint.read_bytes().count(b"\n") < 2:
            assert process.poll() is None, "it ended before it could be interrupted"
            time.sleep(0.002)
        process.kill()
    finished = json.loads(checkpoint.read_text().splitlines()[1])
    cenn(*words, "--resume")
    result = json.loads((job / "m").read_text())
    if line.startswith("sweep"):
        assert len(result["runs"]) == 4
    else:
        assert result["parts"][finished["part"]]["networks"] == finished["networks"]


@pytest.mark.parametrize("recipe", ["paper", "fast", "best"])
def test_its_sharded_job_can_be_finished(old, cenn, job, recipe):
    settings = f"--recipe {recipe} --layers 2 --ensemble 2 --epochs 1".split()
    old("train", "--data", "digits.txt", *settings, "--shard", "1/2", "-o", "1.json")
    cenn("train", "--data", "digits.txt", "--like", "1.json", "--shard", "2/2", "-o", "2.json")
    cenn("merge", "1.json", "2.json", "-o", "m")
    first = json.loads((job / "1.json").read_text())["parts"][0]
    assert json.loads((job / "m").read_text())["parts"][0]["networks"] == first["networks"]
