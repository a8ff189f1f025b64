"""Shows that the differential harness notices a fault in any one variant.

Builds a copy of the sources in the folder given, with each fault behind a run-time switch.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SWITCH = """
#include <stdlib.h>
#include <string.h>
#define TEXT(word) #word
#define NAMED(fault, variant) TEXT(fault) " " TEXT(variant)
#define MUTANT(fault) __extension__({ static int on = -1; \\
    on < 0 ? on = !strcmp(getenv("CENN_MUTANT"), NAMED(fault, VARIANT)) : on; })
#include "kernels/table.h"
"""
EDITS = [
    ("variant.h", '#include "kernels/table.h"', SWITCH),
    ("scalar/forward.c", "j < cols_of(y_next);", "j < cols_of(y_next) - MUTANT(tail);"),
    ("scalar/taps.h", "l, across + m)", "l, MUTANT(flip) ? across - m : across + m)"),
    ("scalar/activation.h", "y < 1 ?", "(y < 1 || MUTANT(derivative)) ?"),
    ("isa/vec.h", "first(target, count,", "first(target, count - (count > 1 && MUTANT(tail)),"),
    (
        "plane/backward/backward.c",
        "weights[count - 1 - t]",
        "weights[MUTANT(flip) ? t : count - 1 - t]",
    ),
    ("isa/activation.h", "(grad, slope)", "(grad, MUTANT(derivative) ? one : slope)"),
]
FAULTS = ["tail", "flip", "derivative"]
TEST = "tests/differential"


def build(source, name, *options):
    folder = source / name
    environment = {**os.environ, "CC": "gcc"}
    flags = [
        "-Dc_args=-DCENN_COMPACT_KERNELS",
        "-Doptimization=1",
        "-Dtools=disabled",
        "-Dbench=disabled",
    ]
    for command in ["meson", "setup", name, *flags, *options], ["ninja", "-C", name, TEST]:
        subprocess.run(command, cwd=source, env=environment, check=True, stdout=subprocess.DEVNULL)
    return folder / TEST


def passes(command, mutant):
    environment = {"CENN_MUTANT": mutant, "CENN_TEST_ROUNDS": "20", "PATH": os.environ["PATH"]}
    return subprocess.run(command, env=environment, capture_output=True).returncode == 0


def harnesses(source):
    native = build(source, "native")
    if platform.machine() != "x86_64":
        return [([native], ["scalar", "neon", "standin"])]
    exercised = os.environ["CENN_TEST_VARIANTS"].split()
    arm = build(source, "arm", "--cross-file=tests/cross/aarch64.ini")
    return [
        ([native], ["scalar_fma", "standin", *(v for v in ("avx2", "avx512") if v in exercised)]),
        (["qemu-x86_64", "-cpu", "Nehalem", native], ["scalar"]),
        (["qemu-aarch64", arm], ["neon"]),
    ]


def main(source):
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", "build", "build-*"))
    for name, old, new in EDITS:
        path = source / "kernels" / name
        assert path.read_text().count(old) == 1, f"{name} has changed"
        path.write_text(path.read_text().replace(old, new))
    survivors = 0
    for command, variants in harnesses(source):
        assert passes(command, "none"), "the harness fails without a fault"
        for mutant in (f"{fault} {variant}" for variant in variants for fault in FAULTS):
            survived = passes(command, mutant)
            print(mutant, "SURVIVED" if survived else "was caught", flush=True)
            survivors += survived
    return survivors


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
