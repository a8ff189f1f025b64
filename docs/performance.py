"""Measures this machine, and rewrites the figures in performance.md and its picture.

usage: performance.py BUILD [PYTHON]

BUILD is set up with -Dpeers=true. PYTHON has SciPy, and PyTorch if that is to be timed too.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterable

Row = dict[str, Any]

DOCS = Path(__file__).resolve().parent
SIDES = 16, 256, 2048
LAYERS = [(kernel, k) for kernel in ("layer_forward", "layer_backward") for k in (3, 5)]
AWKWARD = "17x17 18x18 22x22 28x28 33x33 100x100 300x300 1000x3 512x512 1024x1024".split()


def output_of(*command: Any, **options: Any) -> Any:
    words = [str(word) for word in command]
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE, **options).stdout)


def table(head: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    lines = [list(head), ["---" for _ in head], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def find(rows: list[Row], /, **wanted: Any) -> Row:
    return next((row for row in rows if wanted.items() <= row.items()), {})


def name_of(kernel: str, k: int) -> str:
    return f"{kernel.removeprefix('layer_')}, K={k}"


def machine(profile: Row) -> str:
    peaks = [
        f"{peak['isa']} {peak['gflops']:.0f} at {peak['ghz']:.1f} GHz"
        for peak in profile["peaks"]
        if peak["dtype"] == "f32"
    ]
    rates = [f"{level['level']} {level['gbytes_per_second']:.0f}" for level in profile["bandwidth"]]
    caches = " / ".join(f"{size // 1024} KiB" for size in profile["cache_bytes"])
    return table(
        ["CPU", profile["cpu"]],
        [
            ["Caches", caches],
            ["FMA peak, f32, GFLOP/s", ", ".join(peaks)],
            ["Bandwidth, GB/s", ", ".join(rates)],
            ["A typical round beside the best", f"{profile['noise']:.0%} slower"],
        ],
    )


def layers(profile: Row) -> str:
    def cell(row: Row) -> str:
        limit = "peak" if row.get("bound") == "compute" else "roofline"
        return f"{row['gflops']:.0f} ({row['roofline_share']:.0%} of {limit})" if row else ""

    lines = []
    kinds = {
        (row["isa"], row["dtype"]): None for row in profile["kernels"] if row["isa"] != "scalar"
    }
    for isa, dtype in kinds:
        for kernel, k in sorted(
            LAYERS + [(kernel, 7) for kernel, _ in LAYERS[::2]], key=lambda pair: "back" in pair[0]
        ):
            found = [
                find(
                    profile["kernels"],
                    kernel=kernel,
                    k=k,
                    isa=isa,
                    dtype=dtype,
                    rows=side,
                    threads=1,
                )
                for side in SIDES
            ]
            lines += [[f"{isa} {dtype}", name_of(kernel, k), *map(cell, found)]] * any(found)
    return table(["Variant", "Layer", *(f"{side}²" for side in SIDES)], lines)


def peers(rows: list[Row], kernel: str) -> str:
    shapes = [(k, side) for k in (3, 5) for side in SIDES]
    lines = []
    for peer, version in {
        row["peer"]: row["version"] for row in rows if row["kernel"] == kernel
    }.items():
        found = [find(rows, peer=peer, kernel=kernel, k=k, rows=side) for k, side in shapes]
        number = re.findall(r"\d+(?:\.\d+)*", version)[0]
        lines.append(
            [f"{peer} {number}", *(f"{row['seconds'] / row['cenn_seconds']:.2f}" for row in found)]
        )
    return table(
        [kernel.removeprefix("layer_").title(), *(f"K={k}, {side}²" for k, side in shapes)], lines
    )


def python_tables(rows: list[Row]) -> str:
    rivals = [row for row in rows if row["peer"] != "c"]
    extra = max(row["cenn_seconds"] - row["seconds"] for row in rows if row["peer"] == "c")
    tables = [peers(rivals, kernel) for kernel in ("correlate", "layer_forward", "layer_backward")]
    cost = f"At 16², `layer_forward` with `out=` takes {1e6 * extra:.1f} µs more than the C call."
    return "\n\n".join([*tables, cost])


def awkward(cenn: Path) -> str:
    rows = output_of(cenn, "profile", "--json", "--shape", ",".join(AWKWARD + ["256x256"]))[
        "kernels"
    ]
    lines = []
    for kernel, k in LAYERS:
        rates = {
            f"{row['rows']}x{row['cols']}": row["gflops"]
            for row in rows
            if (row["kernel"], row["k"]) == (kernel, k)
        }
        lines.append(
            [name_of(kernel, k), *(f"{rates[shape] / rates['256x256']:.0%}" for shape in AWKWARD)]
        )
    return table(["Layer", *(shape.replace("x", "×") for shape in AWKWARD)], lines)


def trainer(cenn: Path) -> str:
    isas = ",".join(output_of(cenn, "info", "--json")["isas"][1:])
    kernels = "layer_forward_padded,layer_backward_padded"
    rows = output_of(
        cenn,
        "profile",
        "--json",
        "--kernel",
        kernels,
        "--isa",
        isas,
        "--k",
        5,
        "--shape",
        "16x16",
        "--seconds",
        8,
    )["kernels"]
    return table(
        ["Kernel", "Variant", "GFLOP/s", "Of peak"],
        [
            [f"`{row['kernel']}`", row["isa"], f"{row['gflops']:.0f}", f"{row['peak_share']:.0%}"]
            for row in rows
        ],
    )


def solvers(bench: Path, isa: str) -> str:
    words: dict[str, Callable[[float], str]] = {
        "cells/s": lambda rate: f"{rate / 1e9:.2f} G cells/s",
        "images/s": "{:.0f} images/s".format,
        "steps/s": lambda rate: f"{rate / 1e3:.0f} k steps/s",
        "%peak": "{:.0f}% of peak".format,
        "x_plain_C": "{:.2f}× plain C".format,
        "x_one_thread": "{:.2f}× one thread".format,
        "nodes/step": "{:.0f} nodes a step".format,
        "whole_tree": "{:,.0f} in the whole tree".format,
    }
    pattern = f"--benchmark_filter=^(simulate|predict|madaline|madatron)/{isa}/"
    lines = []
    for row in output_of(bench, pattern, "--benchmark_min_time=0.7", "--benchmark_format=json")[
        "benchmarks"
    ]:
        name = re.sub(f"/{isa}|/f32|/manual_time", "", row["name"])
        lines.append(
            [f"`{name}`", ", ".join(say(row[key]) for key, say in words.items() if key in row)]
        )
    return table(["Row", "Result"], lines)


def python_peers(build: Path, python: str, folder: Path) -> Any:
    subprocess.run(["meson", "install", "--quiet", "-C", build, "--destdir", folder], check=True)
    environment = {**os.environ, "PYTHONPATH": str(next(folder.rglob("py.typed")).parents[1])}
    return output_of(
        python, DOCS.parent / "bench/peers/python_peers.py", build / "tools/cenn", env=environment
    )


def main(build: Path, python: str) -> None:
    cenn, plot = build / "tools/cenn", build / "tools/python/cenn-plot"
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "layers.json"
        profile = output_of(cenn, "profile", "--json", "--seconds", 45, "-o", saved)
        subprocess.run([plot, saved, "-o", DOCS / "roofline.png"], check=True)
        from_python = python_peers(build, python, Path(folder))
    from_c = output_of(cenn, "profile", "--json", "--peers", "--k", "3,5", "--seconds", 60)["peers"]
    sections = {
        "machine": machine(profile),
        "layers": layers(profile),
        "trainer": trainer(cenn),
        "awkward": awkward(cenn),
        "peers": peers(from_c, "layer_forward") + "\n\n" + peers(from_c, "layer_backward"),
        "python": python_tables(from_python),
        "solvers": solvers(build / "bench/cenn-bench", profile["isa"]),
    }
    page = DOCS / "performance.md"
    pattern = r"(?s)(<!-- (\w+) -->\n).*?(<!-- end -->)"
    text = re.sub(
        pattern,
        lambda found: f"{found[1]}{sections[found[2]]}\n{found[3]}",
        page.read_text("utf-8"),
    )
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2] if sys.argv[2:] else sys.executable)
