import os
import re
import subprocess

import pytest


def test_every_command_has_help_with_an_example(cenn):
    commands = re.findall(r"(?m)^  (\w+) ", cenn("--help").stdout)
    assert {"info", "train", "eval", "predict"} <= set(commands)
    for command in commands + [f"committee {verb}" for verb in ("train", "eval", "predict")]:
        assert re.search(f"example: .*cenn {command}", cenn(*command.split(), "--help").stdout)


@pytest.mark.parametrize(
    "line, message",
    [
        ("", "command is missing"),
        ("trian", "'trian'"),
        ("info --frob", "'--frob'"),
        ("info -x", "'-x'"),
        ("info extra", "'extra'"),
        ("train --data d", "--output"),
        ("train -o m --data", "--data needs a value"),
        ("train -o m --data d --kernel 4", "odd"),
        ("train -o m --data d --kernel 17", "1 to 15"),
        ("train -o m --data d --epochs 1.5", "whole number"),
        ("train -o m --data d --seed -1", "--seed"),
        ("train -o m --data d --threads 0", "--threads"),
        ("train -o m --data d --recipe magic", "takes paper"),
        ("train -o m --data d --shape 16", "2 numbers joined by x"),
        ("committee", "'cenn committee --help'"),
        ("committee train --data d --hidden 4", "odd"),
        ("committee train --data d --algorithm tiling", "capacity"),
        ("committee train --data d --positive 1,0.5", "--positive"),
        ("committee train --data d --circles 4x4x5", "1 to 4"),
        ("capacity --logic 011", "8 digits"),
        ("capacity --algorithm madaline --logic xor", "madatron alone"),
        ("capacity --rate 1", "--rate"),
        ("capacity --patterns 10,", "--patterns"),
        ("capacity --batch 33", "1 to 32"),
        ("eval --data d", "MODEL"),
        ("predict m", "FILE"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(cenn, line, message):
    assert message in cenn.refuses(*line.split(), status=2)


def test_the_environment_chooses_a_variant_that_can_run(cenn):
    info = cenn.json("info", env={"CENN_ISA": ""})
    assert info["isas"][0] == "scalar" and info["isa"] == info["isas"][-1]
    assert cenn.json("info", env={"CENN_ISA": "scalar"})["isa"] == "scalar"
    for isa in {"avx2", "avx512", "neon", "mmx"} - set(info["isas"]):
        assert isa in cenn.refuses("info", env={"CENN_ISA": isa}, status=2)


def test_threads_follow_the_affinity_mask(cenn):
    one = {min(os.sched_getaffinity(0))}
    assert cenn.json("info", preexec_fn=lambda: os.sched_setaffinity(0, one))["threads"] == 1


def test_output_that_cannot_be_written_is_a_failure(cenn):
    with open("/dev/full", "w") as full:
        result = subprocess.run(cenn.words + ["info"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"standard output" in result.stderr
