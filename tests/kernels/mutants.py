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
"""
EDITS = [
    ("variant.h", "#include <math.h>", SWITCH + "#include <math.h>"),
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

# The 8-bit layer has builds of its own, and one plan for all of them.
EDITS += [
    ("scalar/fixed.c", "static int cell_at", SWITCH + "static int cell_at"),
    ("scalar/fixed.c", "j < layer->cols;", "j < layer->cols - MUTANT(byte_tail);"),
    ("scalar/fixed.c", "j + m);", "MUTANT(byte_flip) ? j - m : j + m);"),
    ("scalar/fixed.c", "least + UINT8_MAX", "least + UINT8_MAX - MUTANT(byte_clip)"),
    ("scalar/fixed.c", "(col < 0 ? sides", "(col < 0 && !MUTANT(byte_ghost) ? sides"),
    ("isa/bytes.h", "#include <string.h>", SWITCH),
    ("fixed/layer.c", "cells[r], cols);", "cells[r], cols - (cols > 1 && MUTANT(byte_tail)));"),
    ("fixed/layer.c", "p ? terms->second", "p != 2 * MUTANT(byte_flip) ? terms->second"),
    ("fixed/layer.c", "shift, is_signed);", "shift, is_signed && !MUTANT(byte_clip));"),
    ("fixed/stage.h", "j < end; j++", "j < end - MUTANT(byte_ghost); j++"),
    ("../solvers/fixed/plan.c", "#include <string.h>", "#define VARIANT plan" + SWITCH),
    ("../solvers/fixed/plan.c", "INT16_MAX - MAX", "INT16_MAX - MUTANT(byte_overflow) - MAX"),
]
BYTE_FAULTS = ["byte_tail", "byte_flip", "byte_clip", "byte_ghost"]
BYTE_STANDINS = ["standin_avx2_vnni", "standin_avx512", "standin_avx512_vnni"]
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
    if mutant.startswith("byte_"):
        environment |= {"CENN_TEST_KERNEL": "fixed_layer", "CENN_TEST_ROUNDS": "300"}
    return subprocess.run(command, env=environment, capture_output=True).returncode == 0


def mutants(variants, byte_builds=()):
    floats = [f"{fault} {variant}" for variant in variants for fault in FAULTS]
    return floats + [f"{fault} {name}" for name in byte_builds for fault in BYTE_FAULTS]


def harnesses(source):
    """Each command, with the mutants that it must catch."""
    native = build(source, "native")
    exercised = os.environ["CENN_TEST_VARIANTS"].replace("-", "_").split()
    vectors = [name for name in exercised if "standin" not in name and name != "scalar"]
    floats = [name for name in vectors if "_" not in name]
    own = mutants(["standin", *floats], ["scalar", *BYTE_STANDINS, *vectors])
    own.append("byte_overflow plan")
    if platform.machine() != "x86_64":
        return [([native], own + mutants(["scalar"]))]
    arm = build(source, "arm", "--cross-file=tests/cross/aarch64.ini")
    return [
        ([native], own + mutants(["scalar_avx2"])),
        (["qemu-x86_64", "-cpu", "Nehalem", native], mutants(["scalar"])),
        (["qemu-aarch64", arm], mutants(["neon"], ["neon", "neon_sdot"])),
    ]


def main(source):
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", "build", "build-*"))
    for name, old, new in EDITS:
        path = source / "kernels" / name
        assert path.read_text().count(old) == 1, f"{name} has changed"
        path.write_text(path.read_text().replace(old, new))
    survivors = 0
    for command, faults in harnesses(source):
        assert passes(command, "none"), "the harness fails without a fault"
        for mutant in faults:
            survived = passes(command, mutant)
            print(mutant, "SURVIVED" if survived else "was caught", flush=True)
            survivors += survived
    return survivors


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
