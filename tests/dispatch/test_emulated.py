"""One binary on other CPUs: qemu stops at any instruction that the emulated CPU lacks."""

import platform

import pytest
from conftest import QUICK, Command

pytestmark = pytest.mark.slow

X86_CPUS = {
    "qemu64": ["scalar"],
    "Nehalem": ["scalar"],
    "SandyBridge": ["scalar"],
    "Haswell,-xsave": ["scalar"],
    "Haswell,-fma": ["scalar"],
    "Haswell,-avx2": ["scalar"],
    "Haswell": ["scalar", "avx2"],
}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 build")
@pytest.mark.parametrize("cpu, isas", X86_CPUS.items(), ids=X86_CPUS)
def test_x86_cpu_gets_what_it_can_run(build, digits, tmp_path, cpu, isas):
    qemu = ["qemu-x86_64", "-cpu", cpu]
    cenn = Command(*qemu, build / "tools/cenn")
    info = cenn.json("info")
    assert (info["isas"], info["isa"]) == (isas, isas[-1])
    cenn("info", env={"CENN_ISA": "avx512"}, status=2)
    cenn("train", "--data", digits, "-o", tmp_path / "m", *QUICK, "--epochs", 1, "--kernel", 3)
    Command(*qemu, build / "tests/entry")(env={"CENN_ISA": "avx512"})
    Command(*qemu, build / "tests/differential")(
        env={"CENN_TEST_ROUNDS": "14", "CENN_TEST_VARIANTS": " ".join(isas)}
    )


@pytest.mark.parametrize("isa, threads", [("neon", 1), ("neon", 2), ("scalar", 2)])
def test_arm_trains_the_same_model(arm_build, digits, model, tmp_path, isa, threads):
    trained = Command("qemu-aarch64", arm_build / "tools/cenn").json(
        "train",
        "--data",
        digits,
        "-o",
        tmp_path / "m",
        *QUICK,
        "--threads",
        threads,
        env={"CENN_ISA": isa},
    )
    assert trained["isa"] == isa
    assert (tmp_path / "m").read_bytes() == model.read_bytes()


def test_the_harness_fails_when_a_variant_is_not_exercised(build):
    result = Command(build / "tests/differential")(
        env={"CENN_TEST_ROUNDS": "1", "CENN_TEST_VARIANTS": "avx2 neon"}, status=1
    )
    assert "was not exercised" in result.stdout + result.stderr
