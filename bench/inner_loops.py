#!/usr/bin/python3
"""Estimates the inner loops of the K=5 layers from the object code, for CPUs that are not at hand.

usage: inner_loops.py BUILD_DIR avx512|neon

Prints each loop's spills and llvm-mca's estimate of its share of FMA throughput, and fails if a
loop spills or falls below 75%.
"""

import heapq
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

MODELS = {
    "avx512": ["-mtriple=x86_64", "-mcpu=icelake-server"],
    "neon": ["-mtriple=aarch64", "-mcpu=neoverse-n1"],
}
FUNCTIONS = {
    "plane_forward_forward": ["small_k5"],
    "plane_forward_sweep": ["depth5_wide", "depth5_rows16"],
    "plane_backward_small": ["small_k5"],
    "plane_template_pass": ["fused_two_5"],
}
# These also hold copies of their loop for the edges of a grid, which are left out.
WITH_EDGES = "depth5_rows16", "fused_two_5"
LEAST_SHARE = 0.75
LEAST_FMAS = 30  # in one straight run; the short blocks for a grid's last rows have fewer

FMA = re.compile(r"vfmadd231|fmla")
JUMP = re.compile(r"(j\w+|b|b\.\w+|[ct]bn?z)\s.*?0x([0-9a-f]+)")
NO_FALL_THROUGH = re.compile(r"(jmp|b|retq?)(\s|$)")
VECTOR_REGISTER = re.compile(r"%[xyz]mm|\bq\d|\bv\d+\.")


@dataclass
class Block:
    lines: list[str]
    successors: list[int]


def count_fmas(lines: list[str]) -> int:
    return sum(bool(FMA.match(line)) for line in lines)


def read_blocks(path: Path, function: str) -> dict[int, Block]:
    command = ["llvm-objdump", "--no-show-raw-insn", f"--disassemble-symbols={function}", str(path)]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    code = [(int(at, 16), text) for at, text in re.findall(r"(?m)^ +(\w+):\s+(.*)$", listing)]
    targets = {int(jump[2], 16) for _, text in code if (jump := JUMP.match(text))}
    blocks: dict[int, Block] = {}
    block, ended = Block([], []), True
    for at, text in code:
        if ended or at in targets:
            if block.lines and not NO_FALL_THROUGH.match(block.lines[-1]):
                block.successors.append(at)
            block = blocks[at] = Block([], [])
        block.lines.append(text)
        jump = JUMP.match(text)
        if jump:
            block.successors.append(int(jump[2], 16))
        ended = bool(jump or NO_FALL_THROUGH.match(text))
    return blocks


def shortest_loop(blocks: dict[int, Block], start: int) -> list[str]:
    """The instructions on the shortest way from a block back to itself."""
    queue = [(0, at, blocks[start].lines) for at in blocks[start].successors]
    seen = set()
    while queue:
        _, at, lines = heapq.heappop(queue)
        if at == start:
            return lines
        if at in blocks and at not in seen:
            seen.add(at)
            longer = lines + blocks[at].lines
            for successor in blocks[at].successors:
                heapq.heappush(queue, (len(longer), successor, longer))
    return []


def inner_loops(blocks: dict[int, Block], least_fmas: int) -> list[list[str]]:
    """A run of FMAs that is fully unrolled counts as its own loop."""
    starts = [at for at, block in blocks.items() if count_fmas(block.lines) >= least_fmas]
    return [shortest_loop(blocks, start) or blocks[start].lines for start in starts]


def count_spills(loop: list[str], blocks: dict[int, Block]) -> int:
    framed = any("%rsp, %rbp" in line for block in blocks.values() for line in block.lines)
    stack = re.compile(r"\(%rsp|\[sp|\[x29" + (r"|\(%rbp" if framed else ""))
    moves = [line for line in loop if not line.startswith("vbroadcast")]
    return sum(bool(stack.search(line) and VECTOR_REGISTER.search(line)) for line in moves)


def fmas_a_cycle(loop: list[str], variant: str) -> float:
    source = "top:\n" + "\n".join(
        re.sub(r"0x\w+ <.*>", "top", line) for line in loop if "ret" not in line
    )
    command = ["llvm-mca", "-iterations=100", *MODELS[variant]]
    report = subprocess.run(command, input=source, check=True, capture_output=True, text=True)
    return 100 * count_fmas(loop) / int(re.findall(r"Total Cycles: +(\d+)", report.stdout)[0])


def main(build: Path, variant: str) -> int:
    objects = build / "kernels" / f"lib{variant}_f32.a.p"
    probe = read_blocks(objects / "plane_core_peak.c.o", f"cenn_fma_peak_f32_{variant}")
    peak = fmas_a_cycle(inner_loops(probe, 8)[0], variant)
    faults = 0
    for source, functions in FUNCTIONS.items():
        for function in functions:
            blocks = read_blocks(objects / f"{source}.c.o", function)
            loops = inner_loops(blocks, LEAST_FMAS)
            if function in WITH_EDGES:
                loops = sorted(loops, key=lambda loop: len(loop) / count_fmas(loop))[:1]
            if not loops:
                print(f"{source} {function}: no inner loop found")
                faults += 1
            for loop in loops:
                spills, share = count_spills(loop, blocks), fmas_a_cycle(loop, variant) / peak
                print(
                    f"{variant} {source:21} {function:13} {count_fmas(loop):3} FMAs of "
                    f"{len(loop):3} instructions, {spills} spills, estimated {share:.0%}"
                )
                faults += spills > 0 or share < LEAST_SHARE
    return 1 if faults else 0


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in MODELS:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
