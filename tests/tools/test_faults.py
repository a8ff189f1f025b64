"""The command on a machine that lets it down, and on input past its limits."""

import gzip
import itertools
import os
import resource
import signal
import struct
import subprocess

import pytest
from conftest import QUICK, ROOT

STORED = ROOT / "tests/compatibility/v1"
MIB = 2**20


def with_closed_pipe(cenn, *arguments, **options):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        words = cenn.words + [str(word) for word in arguments]
        return subprocess.run(words, stdout=pipe, stderr=subprocess.PIPE, **options)


def test_a_closed_pipe_ends_the_command_and_loses_no_model(cenn, digits, model, tmp_path):
    result = with_closed_pipe(cenn, "train", "--data", digits, *QUICK, "-o", tmp_path / "m")
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")
    assert (tmp_path / "m").read_bytes() == model.read_bytes()


@pytest.mark.parametrize("line", ["info", "digits --count 1000", "templates --json"])
def test_a_closed_pipe_is_an_error_where_its_signal_is_ignored(cenn, line):
    result = with_closed_pipe(cenn, *line.split(), restore_signals=False)
    assert result.returncode == 1
    assert result.stderr.count(b"\n") == 1 and b"cannot write" in result.stderr


ALLOCATING = {
    "train": "train --data data.csv --kernel 1 --layers 1 --ensemble 1 --threads 1 -o {}",
    "names": "committee train --data ../../fuzz/seeds/table/named --steps 2 -o {}",
    "eval": "eval paper.json --data data.csv --threads 1 --json",
    "merge": "merge shard-1.json shard-2.json -o {}",
    "draw": "draw team.json data.csv -o {}",
    "committee train": "committee train --data data.csv --positive ring --steps 2 -o {}",
    "committee predict": "committee predict committee.json data.csv",
    "run": "run ../../fuzz/seeds/template/candy ../../fuzz/seeds/pnm/alpha --time 0.25 -o {}",
    "run a film": "run edge ../../fuzz/seeds/pnm/film --time 0.25 -o {}",
    "run a PNG": "run edge ../../fuzz/seeds/picture/png --time 0.25 -o {}",
    "run a TIFF": "run edge ../../fuzz/seeds/picture/tiff --time 0.25 -o {}",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        pytest.param(line, id=name, marks=[] if name in ("train", "merge") else pytest.mark.audit)
        for name, line in ALLOCATING.items()
    ],
)
def test_each_failed_allocation_is_an_error_or_harmless(cenn, build, tmp_path, line):
    output, flag = tmp_path / "out.pgm", tmp_path / "failed"
    preload = {"LD_PRELOAD": str(build / "tests/libfailing_malloc.so"), "FAILED_FLAG": str(flag)}

    def attempt(fail_at):
        for path in tmp_path.iterdir():
            path.unlink()
        output.write_bytes(b"old")
        result = subprocess.run(
            cenn.words + [word.format(output) for word in line.split()],
            capture_output=True,
            cwd=STORED,
            env={**preload, "FAIL_AT": str(fail_at), "HWLOC_SYNTHETIC": "core:1 pu:1"},
        )
        return result, output.read_bytes() if "{}" in line else result.stdout

    result, expected = attempt(0)
    assert result.returncode == 0
    errors = 0
    for fail_at in itertools.count(1):
        result, produced = attempt(fail_at)
        if not flag.exists():
            break
        errors += result.returncode
        assert result.returncode in (0, 1), (fail_at, result)
        assert result.stderr.count(b"cenn: ") == result.returncode, (fail_at, result)
        assert produced in [expected] + [b"old", b""] * result.returncode, fail_at
        assert {path.name for path in tmp_path.iterdir()} <= {
            *(output.name, flag.name, output.name + ".checkpoint")
        }, fail_at
    assert errors > 5


def sparse(start, size):
    def write(path):
        path.write_bytes(start)
        os.truncate(path, size)

    return write


def holding(make):
    return lambda path: path.write_bytes(make())


def bomb(start, unit):
    """20 GiB once unpacked."""
    return holding(lambda: gzip.compress(start) + gzip.compress(unit * (MIB // len(unit))) * 20480)


def idx(*sizes):
    return holding(lambda: struct.pack(f">4B{len(sizes)}I", 0, 0, 8, len(sizes), *sizes))


def model_with(old, new):
    return holding(lambda: (STORED / "paper.json").read_bytes().replace(old, new))


TRAIN, RUN = "train --data {} -o m", "run edge {} -o out.png"
PAST_THE_LIMITS = {
    "image": (RUN, holding(lambda: b"P5 16385 16384 255\n"), "limit"),
    "image side": (RUN, holding(lambda: b"P4 1048577 1\n"), "limit"),
    "packed image": (RUN, bomb(b"\x89PNG", b"0"), "limit"),
    "film's later frame": (
        "run not {} -o o.pgm",
        holding(lambda: b"P1 1 1 0 P5 99999 9999 1 "),
        "limit",
    ),
    "heading": (TRAIN, holding(lambda: b"a title\n" * 2**22), "no rows"),
    "template": ("run {} in.png -o out.png", holding(lambda: b"A" + b" 0" * 17**2), "limit"),
    "template file": ("run {} in.png -o out.png", bomb(b"", b"\n"), "limit"),
    "rows": (TRAIN, holding(lambda: b"1 0\n" * (2**21 + 1)), "limit"),
    "IDX rows": (TRAIN, idx(2**21 + 1, 1, 1), "limit"),
    "IDX pixels": (TRAIN, idx(1, 4097, 4096), "limit"),
    "IDX values": (TRAIN, idx(2**21, 32, 32), "limit"),
    "LIBSVM index": (TRAIN, holding(lambda: b"1 16777217:1\n"), "limit"),
    "line": (TRAIN, holding(lambda: b"1" * (160 * MIB)), "limit"),
    "data file": (TRAIN, sparse(b"1 0\n", 17 * 2**30), "limit"),
    "packed rows": (TRAIN, bomb(b"", b"1" + b" 0" * 255 + b"\n"), "limit"),
    "packed blanks": (TRAIN, bomb(b"", b"\n"), "limit"),
    "model file": ("predict {} -", sparse(b"[", 257 * MIB), "limit"),
    "packed model": ("predict {} -", bomb(b"[", b"0,"), "limit"),
    "layers": ("predict {} -", model_with(b'"layers":2', b'"layers":257'), "to 256"),
    "kernel": ("predict {} -", model_with(b'"kernel":3', b'"kernel":17'), "to 15"),
}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))  # against reading on, not against a slow CPU


@pytest.mark.slow
@pytest.mark.parametrize("line, write, message", PAST_THE_LIMITS.values(), ids=PAST_THE_LIMITS)
def test_input_past_a_limit_is_refused_in_little_memory(cenn, tmp_path, line, write, message):
    write(tmp_path / "input")
    error = cenn.refuses(*line.format("input").split(), cwd=tmp_path, preexec_fn=cap_resources)
    (tmp_path / "input").unlink()
    assert error.startswith("cenn: input") and message in error
