"""The +cenn package, in Octave. The .m files here hold the checks that need nothing else."""

import os
import re
import shutil
import signal
import subprocess
import threading
import time

import numpy as np
import pytest
from conftest import ROOT, Command
from scipy.io import loadmat, savemat

HERE, SOURCE = ROOT / "tests/octave", ROOT / "tools/octave"
OCTAVE = ["octave-cli", "--quiet", "--norc", "--no-history"]
SCRIPTS = ["kernels", "runs", "matcnn", "errors"]

pytestmark = pytest.mark.slow  # Octave cannot load a sanitized MEX file


@pytest.fixture(scope="session")
def mex_file(build):
    if not shutil.which(OCTAVE[0]):
        pytest.skip("Octave is not installed")
    if not (build / "tools/octave/libcenn.mex").exists():
        pytest.skip("the build has no MEX file, which needs Octave's headers")
    return build / "tools/octave/libcenn.mex"


@pytest.fixture(scope="session")
def environment(mex_file, build, tmp_path_factory):
    """Puts the installed package on Octave's path, as the porting guide says to."""
    root = tmp_path_factory.mktemp("octave")
    Command("meson", "install")("-C", build, "--no-rebuild", "--tags", "octave", "--destdir", root)
    pkg_config = Command("pkg-config", "--variable=libdir")
    libdir = pkg_config(build / "meson-private/cenn.pc").stdout.strip()
    return {"OCTAVE_PATH": f"{root}{libdir}/cenn/octave:{HERE}"}


@pytest.fixture
def octave(environment, tmp_path):
    """Runs code in `tmp_path`, and returns what it printed."""

    def run(code, **variables):
        command = Command(*OCTAVE, "--eval")
        return command(code, cwd=tmp_path, env=environment | variables).stdout

    return run


@pytest.fixture
def counted_heap(environment, build):
    """Octave gets heap_bytes, and glibc keeps no cache of freed blocks that would count as used."""
    if not (build / "tests/heap_bytes.mex").exists():
        pytest.skip("the build has no heap_bytes.mex, which needs the C tests and glibc")
    path = f"{environment['OCTAVE_PATH']}:{build}/tests"
    return {"OCTAVE_PATH": path, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_passes(octave, script):
    octave(f"source('{HERE}/{script}.m')")


def test_nothing_leaks(octave, counted_heap):
    octave(f"source('{HERE}/leaks.m')", **counted_heap)


@pytest.mark.audit
@pytest.mark.parametrize("script", SCRIPTS)
def test_valgrind_finds_no_fault(environment, tmp_path, script):
    """Octave has leaks of its own, so only what happens within a MEX call counts."""
    valgrind = Command("valgrind", "--leak-check=full", "--num-callers=30")
    report = valgrind(*OCTAVE, HERE / f"{script}.m", cwd=tmp_path, env=environment).stderr
    assert "LEAK SUMMARY" in report
    assert not [fault for fault in re.split(r"(?m)^==\d+== $", report) if "call_mex" in fault]


def test_every_builtin_gives_the_commands_result(octave, cenn, tmp_path):
    random = np.random.default_rng(1)
    u, second = np.where(random.random((2, 13, 22)) < 0.5, 1.0, -1.0)
    np.save(tmp_path / "u.npy", u)
    np.save(tmp_path / "second.npy", second)
    savemat(tmp_path / "in.mat", {"u": u, "second": second})
    names = octave(
        """
        load in.mat
        for name = cenn.template()'
          [t, state] = deal(cenn.template(name{1}), {});
          if strcmp(t.state, 'required'), state = {'state', second}; end
          [y, x, outcome] = cenn.run(name{1}, u, state{:});
          [~, x_single] = cenn.run(name{1}, single(u), state{:});
          assert(cenn.settle(name{1}, u, state{:}), y, 1 / 60)
          save('-v7', [name{1} '.mat'], 'x', 'x_single', 'outcome', 'state')
          disp(name{1})
        end
        """
    ).split()
    assert names == [template["name"] for template in cenn.json("templates")["templates"]]
    for name in names:
        found = loadmat(tmp_path / f"{name}.mat", simplify_cells=True)
        run = [
            "run",
            name,
            "u.npy",
            "-o",
            "x.npy",
            *["--state", "second.npy"] * len(found["state"]),
        ]
        for key, dtype in ("x_single", "f32"), ("x", "f64"):
            outcome = cenn.json(*run, "--dtype", dtype, cwd=tmp_path)
            stacked = np.vstack(np.moveaxis(np.atleast_3d(found[key]), 2, 0))
            assert np.array_equal(stacked, np.load(tmp_path / "x.npy").reshape(stacked.shape)), name
        for key in "time", "settled", "step":
            assert found["outcome"][key] == pytest.approx(outcome[key]), name


def test_learn_finds_the_commands_template(octave, cenn, tmp_path):
    u = np.where(np.random.default_rng(2).random((20, 31)) < 0.5, 1.0, -1.0)
    target = np.minimum(u, np.pad(u, 1, constant_values=-1)[:-2, 2:])  # and the north-east cell
    savemat(tmp_path / "in.mat", {"u": u, "target": target})
    np.save(tmp_path / "u.npy", u)
    np.save(tmp_path / "target.npy", target)
    cenn("learn", "u.npy", "target.npy", "-o", "t.tem", "--radius", 1, cwd=tmp_path)
    octave(
        """
        load in.mat
        [ours, theirs] = deal(cenn.learn(u, target), cenn.template('t.tem'));
        assert({ours.A, ours.B, ours.z, ours.state}, {theirs.A, theirs.B, theirs.z, theirs.state})
        """
    )


def test_every_function_has_an_example_that_runs(octave):
    names = [f"cenn.{path.stem}" for path in (SOURCE / "+cenn").glob("*.m")]
    helps = octave("".join(f"help {name}\n" for name in names))
    examples = re.findall(r"(?s)Example:\n(.*?)\n\n", helps)
    assert names and len(examples) == len(names)
    for name, example in zip(names, examples):
        assert f"{name}(" in example and "assert(" in example
    octave("\nclear -variables\n".join(examples) + "\nassert(lastwarn(), '')")


def manual_blocks():
    return re.findall(r"(?s)```matlab\n(.*?)```", (ROOT / "docs/porting.md").read_text())


def test_the_porting_guides_example_runs(octave, tmp_path):
    shutil.copy(ROOT / "docs/learning.png", tmp_path / "in.png")
    octave(manual_blocks()[0] + "assert(lastwarn(), '')")
    assert (tmp_path / "out.png").exists()


def test_the_porting_guides_mex_command_builds_the_package(octave, build, tmp_path):
    """Only MATLAB has libut, so here the command runs with a stand-in that reports Ctrl-C."""
    shutil.copytree(SOURCE, tmp_path / "tools/octave")
    (tmp_path / "ut.c").write_text("_Bool utIsInterruptPending(void) { return 1; }")
    Command("cc")("-shared", "-fPIC", "ut.c", "-o", "libut.so", cwd=tmp_path)
    output = octave(
        manual_blocks()[1].replace("mex(", "mex('-DMATLAB_MEX_FILE', ")
        + """
        disp(cenn.correlate([1 2 3], [1 0 0]))
        try, cenn.run('spiral', ones(200), 'time', 1e4); catch caught, disp(caught.identifier), end
        """,
        OCTAVE_PATH="",
        CPATH=str(ROOT / "include"),
        LIBRARY_PATH=f"{build}:{tmp_path}",
        LD_LIBRARY_PATH=f"{build}:{tmp_path}",
    )
    assert output.split() == ["0", "1", "2", "cenn:interrupted"]


def test_the_mex_file_takes_only_ctrl_c_from_octaves_own_interface(mex_file):
    symbols = Command("nm", "--dynamic", "--undefined-only")(mex_file).stdout
    assert "mexCallMATLAB" in symbols
    assert re.findall(r"\b_Z\w+|\w*octave\w*", symbols) == ["octave_interrupt_state"]


def test_the_race_agrees(octave):
    lines = octave(f"addpath {ROOT}/bench/peers; race_octave(24, 0)").splitlines()
    assert sum("cenn.run" in line or "cenn.correlate" in line for line in lines) == 6


def answer_to(process, code):
    """Types code at the prompt, and returns what it prints after '='. Any other output fails."""
    print(code, file=process.stdin, flush=True)
    lines = (re.sub(r"octave:\d+> ", "", line).strip() for line in process.stdout)
    line = next(filter(None, lines), "Octave has ended")
    assert line.startswith("="), line
    return line[1:]


def interrupt(process, call):
    """Returns the bytes on the heap afterwards. Like any Ctrl-C, this one is not for `try`."""
    code = f"disp('=started'), fflush(stdout); try, {call}; end; disp('not stopped')"
    assert answer_to(process, code) == "started"
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    start = time.monotonic()
    heap_bytes = answer_to(process, r"printf('=%d\n', heap_bytes()); fflush(stdout);")
    assert time.monotonic() - start < 10
    return int(heap_bytes)


@pytest.mark.parametrize(
    "call",
    [
        "cenn.run('spiral', u, 'time', 1e9, 'threads', 2)",
        "cenn.settle('delayed-cell', u, 'time', 1e9)",
        "cenn.learn(u, sign(randn(200)), 'rounds', 1e6, 'budget', 1e6)",
    ],
    ids=["run", "settle", "learn"],
)
def test_ctrl_c_returns_to_the_prompt(counted_heap, tmp_path, call):
    with subprocess.Popen(
        [*OCTAVE, "--interactive", "--no-line-editing"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=tmp_path,
        env=os.environ | counted_heap,
    ) as process:
        deadline = threading.Timer(60, process.kill)  # no call would end by then
        deadline.start()
        try:
            answer_to(process, "randn('state', 1); u = sign(randn(200)); disp('=')")
            sizes = [interrupt(process, call) for _ in range(4)]
            assert sizes[3] - sizes[1] < 10_000  # less than one template or picture
        finally:
            deadline.cancel()
            process.kill()
