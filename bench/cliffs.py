#!/usr/bin/python3
"""Looks for cases that cost far more than their neighbours.

usage: cliffs.py BUILD_DIR [VARIANT...]

Times every public kernel and every built-in template along one axis at a time: size, aspect ratio,
K, boundary, type and stride. Lists each case that costs over three times as much per operation as
the cases beside it on that axis, and fails if there is one.
"""

import itertools
import json
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator

LIMIT = 3.0
STENCILS = ["correlate", "evolve", "layer_forward", "layer_backward", "simulate"]
MAPS = ["activate", "activate_backward", "mean", "update"]
BOUNDARIES = ["", "fixed:-1", "zero-flux", "periodic"]
SIDES = [31, 32, 33, 63, 64, 65, 100, 127, 128, 129, 255, 256, 257, 511, 512, 513]
SHAPES = [(14400 // cols, cols) for cols in (1, 2, 3, 5, 8, 9, 17, 120, 1600, 4800, 7200, 14400)]


@dataclass(frozen=True)
class Case:
    kernel: str
    isa: str
    form: str  # K3, a built-in's name, or nothing
    shape: tuple[int, int] = (120, 120)
    dtype: str = "f32"
    boundary: str = ""
    gap: int = 0

    def __str__(self) -> str:
        gap = f"gap:{self.gap}" if self.gap else ""
        size = "{}x{}".format(*self.shape)
        parts = [self.kernel, self.isa, self.dtype, self.form, size, self.boundary, gap]
        return "/".join(part for part in parts if part)

    def weight(self) -> float:
        """The operations of one cell, up to a factor. An f64 counts as two f32s."""
        k = int(self.form[1:]) if self.form[1:].isdigit() else 1
        return max(k * k, 9) * (2 if self.dtype == "f64" else 1)  # a 1×1 only waits for memory


def pairs_around(base: Case) -> Iterator[tuple[Case, Case]]:
    """Each case with a neighbour that it is measured against."""
    sized = [replace(base, shape=(side, side)) for side in SIDES]
    if base.kernel == "simulate" and not base.form[1:].isdigit():
        sized = sized[4::3]
    yield from itertools.pairwise(sized)
    yield from ((b, a) for a, b in itertools.pairwise(sized))
    yield replace(base, dtype="f64"), base
    yield from ((replace(base, gap=gap), base) for gap in (1, 904))
    yield from ((replace(base, shape=shape), base) for shape in SHAPES)
    if base.form:
        yield from ((replace(base, boundary=boundary), base) for boundary in BOUNDARIES[1:])


def stencil_pairs(base: Case) -> Iterator[tuple[Case, Case]]:
    for boundary in BOUNDARIES:
        square = replace(base, boundary=boundary)
        yield from ((replace(square, shape=shape), square) for shape in SHAPES)
        for shape in (32, 32), base.shape:
            by_k = [replace(square, shape=shape, form=f"K{k}") for k in range(1, 16, 2)]
            yield from itertools.pairwise(by_k)
            yield from ((b, a) for a, b in itertools.pairwise(by_k[1:]))  # a 1×1 is no yardstick
            yield from ((case, replace(case, boundary="")) for case in by_k)


def all_pairs(isa: str, templates: list[str]) -> Iterator[tuple[Case, Case]]:
    for kernel in MAPS:
        yield from pairs_around(Case(kernel, isa, ""))
    for kernel in STENCILS:
        yield from pairs_around(Case(kernel, isa, "K3"))
        yield from stencil_pairs(Case(kernel, isa, "K3"))
    for template in templates:
        yield from pairs_around(Case("simulate", isa, template))


def output_of(*command: object) -> dict:  # type: ignore[type-arg]
    result = subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return dict(json.loads(result.stdout))


def costs_of(build: Path, cases: set[Case], seconds: float) -> dict[Case, float]:
    """Per operation. Cells that the simulator skips do not count."""
    ordered = sorted(cases, key=lambda case: (case.shape, case.gap, str(case)))
    flags = "--benchmark_format=json", f"--benchmark_min_time={seconds}"
    rows = output_of(build / "bench/cenn-bench", *flags, *ordered)["benchmarks"]
    rates = [row.get("updates/s", row["cells/s"]) for row in rows]
    return {case: 1 / rate / case.weight() for case, rate in zip(ordered, rates) if rate}


def cliffs_among(
    build: Path, pairs: set[tuple[Case, Case]], seconds: float
) -> dict[tuple[Case, Case], float]:
    costs = costs_of(build, {case for pair in pairs for case in pair}, seconds) if pairs else {}
    ratios = {(a, b): costs[a] / costs[b] for a, b in pairs if a in costs and b in costs}
    return {pair: ratio for pair, ratio in ratios.items() if ratio > LIMIT}


def main(build: Path, variants: list[str]) -> int:
    cenn = build / "tools/cenn"
    templates = [entry["name"] for entry in output_of(cenn, "templates", "--json")["templates"]]
    variants = variants or output_of(cenn, "info", "--json")["isas"][1:]
    pairs = {pair for isa in variants for pair in all_pairs(isa, templates)}
    suspects = cliffs_among(build, pairs, 0.002)
    cliffs = cliffs_among(build, set(suspects), 0.05)  # a disturbance seldom strikes twice
    for (case, neighbour), ratio in sorted(cliffs.items(), key=lambda item: -item[1]):
        print(f"{ratio:5.1f}  {case}  beside  {neighbour}")
    print(f"{len(cliffs)} cliffs in {len(pairs)} comparisons")
    return 1 if cliffs else 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
