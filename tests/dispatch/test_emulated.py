"""One binary on other CPUs: qemu stops at any instruction that the emulated CPU lacks."""

import platform
import re

import pytest
from conftest import QUICK, QUICK_TEAMS, Command

pytestmark = [pytest.mark.slow, pytest.mark.ci]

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
    assert (info["isas"], info["isa"], info["fixed_isa"]) == (isas, isas[-1], isas[-1])
    cenn("info", env={"CENN_ISA": "avx512"}, status=2)
    cenn("train", "--data", digits, "-o", tmp_path / "m", *QUICK, "--epochs", 1, "--kernel", 3)
    Command(*qemu, build / "tests/entry")(env={"CENN_ISA": "avx512"})
    Command(*qemu, build / "tests/differential")(
        env={"CENN_TEST_ROUNDS": "14", "CENN_TEST_VARIANTS": " ".join(isas)}
    )


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 build")
@pytest.mark.parametrize("cpu, family", [("Haswell,-avx2", "purec"), ("Haswell", "purecfma")])
def test_sleefs_fused_functions_wait_for_avx2(build, tmp_path, cpu, family):
    """qemu lets some AVX2 instructions through, so this reads the names of the functions called."""
    (tmp_path / "t.tem").write_text("z 0.5 output tanh time 1")
    (tmp_path / "in.pgm").write_text("P2 2 1 9 1 5")
    qemu = Command("qemu-x86_64", "-cpu", cpu, "-E", "LD_DEBUG=bindings", "-E", "CENN_ISA=scalar")
    log = qemu(build / "tools/cenn", "run", "t.tem", "in.pgm", "-o", "o.pgm", cwd=tmp_path).stderr
    assert re.findall(r"tools/cenn .*Sleef_\w+_tanhf1_u10(\w+)", log) == [family]


MIXED = ["--recipe", "mixed", "--team", 3, "--layers", 2, "--ensemble", 1]


@pytest.mark.parametrize("recipe", [QUICK, QUICK_TEAMS, MIXED], ids=["paper", "teams", "mixed"])
@pytest.mark.parametrize("isa, threads", [("neon", 1), ("scalar", 2)])
def test_arm_trains_the_same_model(cenn, arm_build, digits, tmp_path, recipe, isa, threads):
    train = ["train", "--data", digits, *recipe, "--epochs", 1, "--threads", threads, "-o"]
    arm = Command("qemu-aarch64", arm_build / "tools/cenn")
    assert arm.json(*train, tmp_path / "arm", env={"CENN_ISA": isa})["isa"] == isa
    cenn(*train, tmp_path / "native")
    assert (tmp_path / "arm").read_bytes() == (tmp_path / "native").read_bytes()


@pytest.mark.parametrize("cpu, name", [("cortex-a72", "neon"), ("neoverse-n1", "neon-sdot")])
def test_arm_takes_sdot_only_where_it_has_it(arm_build, cpu, name):
    qemu = ["qemu-aarch64", "-cpu", cpu]
    assert Command(*qemu, arm_build / "tools/cenn").json("info")["fixed_isa"] == name
    Command(*qemu, arm_build / "tests/fixed")()


def test_the_dot_product_can_be_done_without(cenn, build):
    info = cenn.json("info")
    for isa in info["isas"]:
        environment = {"CENN_ISA": isa, "CENN_DOT_PRODUCT": "0"}
        assert cenn.json("info", env=environment)["fixed_isa"] == isa
        Command(build / "tests/fixed")(env=environment)


def test_the_harness_fails_when_a_variant_is_not_exercised(build):
    result = Command(build / "tests/differential")(
        env={"CENN_TEST_ROUNDS": "1", "CENN_TEST_VARIANTS": "avx2 neon"}, status=1
    )
    assert "was not exercised" in result.stdout + result.stderr
