"""Compressed input, films through pipes, and outputs that harm nothing."""

import bz2
import gzip
import lzma
import os
import resource
import subprocess
import threading

import numpy as np
import pytest

FRAMES = [np.random.default_rng(n).choice(np.uint8([0, 255]), (8 + n, 9)) for n in range(3)]


def pgm(image):
    return b"P5\n%d %d\n255\n" % image.shape[::-1] + image.tobytes()


FILM, NEGATIVE = b"".join(map(pgm, FRAMES)), b"".join(pgm(~frame) for frame in FRAMES)


def zstd(data, *flags):
    return subprocess.run(["zstd", *flags], input=data, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_a_damaged_byte_is_noticed_or_harmless(cenn, compress):
    def run(data):
        result = subprocess.run(
            [*cenn.words, "run", "not", "-", "-o", "-"], input=data, capture_output=True
        )
        assert result.returncode == 1 or (result.returncode, result.stdout) == (0, NEGATIVE)
        return result.returncode

    first = compress(pgm(FRAMES[0]))
    packed = first + compress(FILM[len(pgm(FRAMES[0])) :])
    assert run(packed) == 0 and run(packed[:-3]) == 1
    places = [len(first), *range(0, len(packed), len(packed) // 24)]
    noticed = [run(packed[:n] + bytes([packed[n] ^ 4]) + packed[n + 1 :]) for n in places]
    assert sum(noticed) > len(places) / 2


@pytest.mark.parametrize("outer", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_an_inner_checksum_is_checked_too(cenn, tmp_path, outer):
    inner, run = bytearray(gzip.compress(FILM)), ["run", "not", "in", "-o", "out.pgm"]
    (tmp_path / "in").write_bytes(outer(inner))
    cenn(*run, cwd=tmp_path)
    assert (tmp_path / "out.pgm").read_bytes() == NEGATIVE
    inner[-8] ^= 1
    (tmp_path / "in").write_bytes(outer(inner))
    assert "incorrect data check" in cenn.refuses(*run, cwd=tmp_path)


@pytest.mark.parametrize("start", [b"", b"P*M\x18\2\0\0\0ab"], ids=["plain", "skipped frame"])
def test_a_zstd_stream_may_have_a_long_window(cenn, tmp_path, start):
    (tmp_path / "in").write_bytes(start + zstd(FILM, "--long=30"))
    cenn("run", "not", "in", "-o", "out.pgm", cwd=tmp_path)
    assert (tmp_path / "out.pgm").read_bytes() == NEGATIVE


def test_a_table_with_a_wrong_checksum_is_refused(cenn, model, digits, tmp_path):
    packed = bytearray(gzip.compress(digits.read_bytes()))
    packed[-8] ^= 1
    (tmp_path / "d").write_bytes(packed)
    assert "damaged" in cenn.refuses("eval", model, "--data", tmp_path / "d")


def test_each_frame_is_answered_before_the_next_is_sent(cenn):
    words = [*cenn.words, "run", "not", "-", "-o", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        for frame in FRAMES:
            process.stdin.write(pgm(frame))
            process.stdin.flush()
            assert process.stdout.read(len(pgm(frame))) == pgm(~frame)
        watchdog.cancel()
    assert process.returncode == 0


@pytest.mark.slow
def test_a_long_film_takes_no_more_memory(cenn, tmp_path):
    def kibibytes(frames):
        (tmp_path / "in").write_bytes(pgm(np.zeros((64, 64), np.uint8)) * frames)
        line = ["time", "-f", "%M", *cenn.words, *"run not in --time 1 -o out.pgm".split()]
        return int(subprocess.run(line, cwd=tmp_path, capture_output=True, check=True).stderr)

    assert kibibytes(2000) < kibibytes(20) + 2000


def test_a_film_goes_to_a_file_whole_or_not_at_all(cenn, tmp_path):
    (tmp_path / "in").write_bytes(FILM)
    (tmp_path / "cut").write_bytes(FILM[:-1])
    assert cenn.json("run", "not", "in", "-o", "out.pgm", cwd=tmp_path)["images"] == 3
    assert "cut short" in cenn.refuses("run", "edge", "cut", "-o", "out.pgm", cwd=tmp_path)
    assert "more than one image" in cenn.refuses("run", "not", "in", "-o", "out.png", cwd=tmp_path)
    assert "--json" in cenn.refuses("run", "not", "in", "-o", "-", "--json", status=2, cwd=tmp_path)
    assert (tmp_path / "out.pgm").read_bytes() == NEGATIVE
    assert sorted(os.listdir(tmp_path)) == ["cut", "in", "out.pgm"]


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_a_redirected_output_keeps_what_it_held(cenn, digits, tmp_path, name):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (tmp_path / "log").write_text("before\n")
    with open(tmp_path / "log", "a") as log:
        line = [*cenn.words, "digits", "--count", "60", "-o", name]
        subprocess.run(line, stdout=log, cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text() == "before\n" + digits.read_text()


def test_links_are_written_through(cenn, digits, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("folder/next")
    (tmp_path / "folder/next").symlink_to("../new")
    (tmp_path / "loop").symlink_to("loop")
    for count in 1, 60:  # to a file that is new, and then to one that is not
        cenn("digits", "--count", count, "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "new").read_text() == digits.read_text()
    assert "symbolic links" in cenn.refuses("digits", "-o", tmp_path / "loop")


def test_a_shorter_run_leaves_no_frames_of_a_longer_one(cenn, tmp_path):
    (tmp_path / "in").write_bytes(pgm(FRAMES[0]))
    run = ["run", "edge", "in", "-o", "out.png", "--frames", "film", "--time"]
    cenn(*run, 5, cwd=tmp_path)
    (tmp_path / "film/202612.png").write_text("not a frame")
    cenn(*run, 1, cwd=tmp_path)
    assert sorted(os.listdir(tmp_path / "film")) == ["000000.png", "000001.png", "202612.png"]
    assert "is an input" in cenn.refuses(
        *run, 1, "--state", "film/000001.png", status=2, cwd=tmp_path
    )


@pytest.mark.parametrize("line", ["digits", "run not in"])
def test_a_limit_on_file_size_is_an_error(cenn, tmp_path, line):
    (tmp_path / "in").write_bytes(FILM)
    (tmp_path / "out.pgm").write_text("old")
    error = cenn.refuses(
        *line.split(),
        "-o",
        "out.pgm",
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert "File too large" in error
    assert (tmp_path / "out.pgm").read_text() == "old" and len(os.listdir(tmp_path)) == 2
