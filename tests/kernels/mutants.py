"""Shows that the differential harness notices a fault in any one variant.

Usage: mutants.py FOLDER

Copies the sources to FOLDER, and plants all of faults.py there, each behind a run-time switch. One
build for each architecture then serves every mutant, which is one fault in one variant's build.
"""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from faults import FAULTS, Fault

ROOT = Path(__file__).resolve().parents[2]
HARNESS = "tests/differential"
# A mutant's run ends at its first failure, so only a control run takes all of these rounds.
ROUNDS = {"fixed_layer": 300, "packed_layer_with_channels": 120}
USUAL_ROUNDS = 60
BYTE_STANDINS = ["standin_avx2_vnni", "standin_avx512", "standin_avx512_vnni"]
# MUTANT(7) is 1 in the build avx2 if CENN_MUTANT is "7 avx2". Solvers have no VARIANT to expand.
SWITCH = """#include <stdlib.h>
#include <string.h>
#define TEXT(word) #word
#define NAMED(number, variant) TEXT(number) " " TEXT(variant)
#define MUTANT(number) __extension__({ static int on = -1; \\
    on < 0 ? on = !strcmp(getenv("CENN_MUTANT"), NAMED(number, VARIANT)) : on; })
"""
SOLVER = "VARIANT"


class Machine(NamedTuple):
    """A command that runs the harness, and the builds of each kind to be mutated under it."""

    name: str
    command: list[str]
    scalar: list[str]
    vector: list[str]
    scalar_bytes: list[str]
    vector_bytes: list[str]

    def builds_with(self, fault: Fault) -> list[str]:
        is_scalar = fault.file.startswith("kernels/scalar/")
        if fault.file.startswith("solvers/"):
            return [SOLVER] if self.name == "native" else []
        if fault.entry == "fixed_layer":
            return self.scalar_bytes if is_scalar else self.vector_bytes
        return self.scalar if is_scalar else self.vector

    def passes(self, entry: str, mutant: str) -> bool:
        environment = {
            "CENN_MUTANT": mutant,
            "CENN_TEST_KERNEL": entry,
            "CENN_TEST_ROUNDS": str(ROUNDS.get(entry, USUAL_ROUNDS)),
            "PATH": os.environ["PATH"],
        }
        run = subprocess.run(self.command, env=environment, capture_output=True, timeout=1200)
        return run.returncode == 0


def mutated_files() -> dict[str, str]:
    """The text of each file that has faults, with all of them planted."""
    texts = {fault.file: (ROOT / fault.file).read_text() for fault in FAULTS}
    for number, fault in enumerate(FAULTS):
        assert texts[fault.file].count(fault.old) == 1, f"{fault} no longer fits its file"
        new = fault.new.replace("FAULT", f"MUTANT({number})")
        texts[fault.file] = texts[fault.file].replace(fault.old, new)
    return {file: SWITCH + text for file, text in texts.items()}


def build(source: Path, name: str, *options: str) -> str:
    environment = {key: value for key, value in os.environ.items() if key != "CC"}
    flags = [
        "-Dc_args=-DCENN_COMPACT_KERNELS",
        "-Doptimization=1",
        "-Dtools=disabled",
        "-Dbench=disabled",
    ]
    for command in ["meson", "setup", name, *flags, *options], ["ninja", "-C", name, HARNESS]:
        run = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
        if run.returncode:
            sys.exit(run.stdout + run.stderr)
    return str(source / name / HARNESS)


def machines(source: Path) -> list[Machine]:
    exercised = os.environ["CENN_TEST_VARIANTS"].replace("-", "_").split()
    vectors = [name for name in exercised if "standin" not in name and name != "scalar"]
    floats = [name for name in vectors if "_" not in name]
    harness = build(source, "native")
    native = Machine(
        "native", [harness], ["scalar"], ["standin", *floats], ["scalar"], BYTE_STANDINS + vectors
    )
    if platform.machine() != "x86_64":
        return [native]
    arm = build(source, "arm", "--cross-file=tests/cross/aarch64.ini")
    return [
        Machine("aarch64", ["qemu-aarch64", arm], [], ["neon"], [], ["neon", "neon_sdot"]),
        Machine("Nehalem", ["qemu-x86_64", "-cpu", "Nehalem", harness], ["scalar"], [], [], []),
        native._replace(scalar=["scalar_avx2"]),
    ]


def check_control(machine: Machine, entry: str) -> bool:
    passed = machine.passes(entry, "none")
    if not passed:
        print(f"{entry} FAILS WITHOUT A FAULT on {machine.name}", flush=True)
    return passed


def check_mutant(machine: Machine, fault: Fault, variant: str) -> bool:
    caught = not machine.passes(fault.entry, f"{FAULTS.index(fault)} {variant}")
    verdict = "was caught" if caught else "SURVIVED"
    print(f"{fault.entry}: {fault.name} in {fault.file} for {variant} {verdict}", flush=True)
    return caught


def main(source: Path) -> bool:
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", "build", "build-*"))
    for file, text in mutated_files().items():
        (source / file).write_text(text)
    controls, mutants = [], []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for machine in machines(source):
            planted = [(fault, name) for fault in FAULTS for name in machine.builds_with(fault)]
            for entry in sorted({fault.entry for fault, _ in planted}):
                controls.append(pool.submit(check_control, machine, entry))
            mutants += [pool.submit(check_mutant, machine, *mutant) for mutant in planted]
    passed, caught = (sum(run.result() for run in runs) for runs in (controls, mutants))
    print(f"{passed} of {len(controls)} controls passed; {caught} of {len(mutants)} mutants caught")
    return passed == len(controls) and caught == len(mutants)


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1]).resolve()))
