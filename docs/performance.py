"""Measures this machine, and rewrites the figures in performance.md, its pictures and its profile.

BUILD is set up with -Dpeers=true. Each of SciPy, PyTorch, Numba and JAX is timed in the first
interpreter that has it.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterable

Row = dict[str, Any]
Figures = dict[str, str]  # by the names of their places in the page

DOCS = Path(__file__).resolve().parent
SIDES = 16, 256, 2048
ROUNDS = 5
AWKWARD = "16x16 17x17 18x18 22x22 28x28 33x33 100x100 300x300 1000x3 512x512 1024x1024".split()
STENCILS = "layer_forward,layer_backward,correlate,evolve"
PICTURES = {"roofline": "The layers under the roofline", "sizes": "The layers by size and variant"}
COUNTERS = {
    "GFLOP/s": "{:.0f} GFLOP/s",
    "G cells/s": "{:.2f} G cells/s",
    "images/s": "{:,.0f} images/s",
    "steps/s": "{:,.0f} steps/s",
    "%peak": "{:.0f}% of peak",
    "x_plain_C": "{:.2f}× plain C",
    "x_numba": "{:.2f}× Numba",
    "x_jax": "{:.1f}× JAX",
    "cost_in_layers": "{:.2f}× the time of one layer",
    "x_one_thread": "{:.2f}× one thread",
    "nodes/step": "{:.0f} nodes a step",
    "whole_tree": "{:,.0f} in the whole tree",
}


def run(*command: Any, **options: Any) -> Any:
    words = [str(word) for word in command]
    output = subprocess.run(words, check=True, stdout=subprocess.PIPE, **options).stdout
    return json.loads(output or "null")


class Machine:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.build, self.folder = arguments.build.resolve(), arguments.into
        self.pace = 0.002 if arguments.quick else 1
        self.pythons = [*arguments.python, sys.executable]
        self.release = [arguments.release] if arguments.release else []
        install = "meson", "install", "--quiet", "-C", self.build, "--destdir", scratch
        subprocess.run(install, check=True)  # which builds first
        self.package, self.plot = next(scratch.rglob("py.typed")), next(scratch.rglob("cenn-plot"))

    def cenn(self, *arguments: Any, **variables: str) -> Any:
        return run(self.build / "tools/cenn", *arguments, "--json", env=os.environ | variables)

    def profile(self, seconds: float, options: str = "", *more: Any, **variables: str) -> Any:
        seconds = max(0.01, seconds * self.pace)
        return self.cenn("profile", "--seconds", seconds, *options.split(), *more, **variables)

    def bench(self, names: Iterable[str]) -> list[Row]:
        """Each row from the process in which it was fastest."""
        flags = "--benchmark_format=json", f"--benchmark_min_time={0.02 * self.pace:f}"
        command = self.build / "bench/cenn-bench", *flags, *names
        runs = [run(*command)["benchmarks"] for _ in range(ROUNDS if self.pace == 1 else 1)]
        best = [min(rows, key=lambda row: float(row["s/call"])) for rows in zip(*runs)]
        for row in best:
            row["name"] = row["name"].removesuffix("/manual_time")
            row |= {"G cells/s": row["cells/s"] / 1e9} if "cells/s" in row else {}
        return best

    def environment(self) -> dict[str, str]:
        folders = str(self.package.parents[1]), os.environ.get("PYTHONPATH")
        return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders))}

    def python_with(self, library: str) -> str:
        lacks = f"import importlib.util as u; exit(not u.find_spec('{library}'))"
        found = [path for path in self.pythons if not subprocess.call([path, "-c", lacks])]
        if not found:
            sys.exit(f"no --python has {library}")
        return str(found[0])

    def race(self, libraries: str, tasks: list[str]) -> list[Row]:
        rows, script = [], DOCS.parent / "bench/peers/python/race.py"
        for library in libraries.split():
            words = "-B", script, library, 0.1 * self.pace, *tasks
            rows += run(self.python_with(library), *words, env=self.environment())
        return rows


def table(head: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    lines = [list(head), ["---" for _ in head], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def pivot(corner: str, cells: Iterable[tuple[str, str, str]]) -> str:
    """A table from (line, column, text), in the order of their first appearance."""
    texts = {(line, column): text for line, column, text in cells}
    lines, columns = (list(dict.fromkeys(names)) for names in zip(*texts))
    rows = ([line, *(texts.get((line, column), "") for column in columns)] for line in lines)
    return table([corner, *columns], rows)


def results(rows: list[Row], *left_out: str) -> str:
    def said(row: Row) -> str:
        keys = [key for key in COUNTERS if key in row and key not in left_out]
        return ", ".join(COUNTERS[key].format(row[key]) for key in keys)

    return table(["Row", "Result"], ([f"`{row['name']}`", said(row)] for row in rows))


def title(row: Row) -> str:
    return f"{row['kernel'].removeprefix('layer_')}, K={row['k']}"


def limit(row: Row) -> str:
    return "peak" if row["bound"] == "compute" else "roofline"


def star(row: Row) -> str:
    return " \\*" if row["noisy"] else ""


def lead(row: Row) -> float:
    return float(row["seconds"] / row["cenn_seconds"])


def peer(row: Row) -> str:
    return " ".join([row["peer"], *re.findall(r"\d+(?:\.\d+)*", row["version"])[:1]])


def leads(rows: list[Row]) -> str:
    """A table for each kernel, and the least ratios."""
    parts = [
        pivot(
            f"`{kernel}`",
            (
                (peer(r), f"K={r['k']}, {r['rows']}²", f"{lead(r):.2f}")
                for r in rows
                if r["kernel"] == kernel
            ),
        )
        for kernel in dict.fromkeys(row["kernel"] for row in rows)
    ]
    least = []
    for where, large in ("In the caches", False), ("Beyond the caches", True):
        for row in sorted((r for r in rows if (r["rows"] == SIDES[-1]) == large), key=lead)[:1]:
            place = f"{row['peer']} ({title(row)}, {row['rows']}²)"
            least.append(f"{where} the lowest ratio is **{lead(row):.2f}**, against {place}.")
    return "\n\n".join([*parts, "\n".join(least)])


def survey(machine: Machine) -> Figures:
    model = re.findall(
        r"(?m)^(?:cpu family|model|CPU part)\s*: (.*)", Path("/proc/cpuinfo").read_text()
    )
    profile = machine.profile(120)
    name = "-".join(re.findall(r"\w+", profile["cpu"].lower()) + list(dict.fromkeys(model)))
    saved = machine.folder / "profiles" / f"{name}.json"
    saved.parent.mkdir(exist_ok=True)
    saved.write_text(json.dumps(profile, separators=(",", ":")) + "\n")
    for kind in PICTURES:
        run(machine.plot, saved, "--kind", kind, "-o", machine.folder / f"{kind}.png")

    report = [machine.build / "tools/cenn", "profile", saved, "--format", "markdown"]
    link = f"This is the report of [{saved.name}](profiles/{saved.name})."
    rows = [
        r
        for r in profile["kernels"]
        if r["threads"] == 1 and r["isa"] != "scalar" and "batch" not in r and r["dtype"] != "i8"
    ]
    layers = [
        (
            f"{r['isa']} {r['dtype']}, {title(r)}",
            f"{r['rows']}²",
            f"{r['gflops']:.0f} ({r['roofline_share']:.0%} of {limit(r)}){star(r)}",
        )
        for r in rows
        if r["kernel"].startswith("layer_") and r["rows"] in SIDES
    ]
    memory = [
        (
            f"`{r['kernel']}`" + f", K={r['k']}" * (r["k"] > 0),
            f"{r['isa']} {r['dtype']}",
            f"{r['bytes'] / r['seconds'] / 1e9:.0f} ({r['roofline_share']:.0%}){star(r)}",
        )
        for r in rows
        if r["rows"] == SIDES[-1] and r["k"] <= 3 and r["bound"] != "compute"
    ]
    pictures = [f"![{text}]({kind}.png)" for kind, text in PICTURES.items()]
    return {
        "machine": f"{link}\n\n{subprocess.check_output(report, text=True).strip()}",
        "layers": "\n\n".join([pivot("Layer", layers), *pictures]),
        "memory": pivot("GB/s at 2048², and share of the roofline", memory),
    }


def awkward(machine: Machine) -> Figures:
    rows = machine.profile(20, f"--kernel {STENCILS} --shape {','.join(AWKWARD)},256x256")[
        "kernels"
    ]
    full = {title(row): row["gflops"] for row in rows if row["rows"] == 256}
    cells = [
        (title(r), f"{r['rows']}×{r['cols']}", f"{r['gflops'] / full[title(r)]:.0%}")
        for r in rows
        if r["rows"] != 256
    ]
    sizes = "--kernel layer_forward --k 9,11,15 --shape 512x512,1000x1000,1024x1024,2048x2048"
    large = [
        (title(r), f"{r['rows']}²", f"{r['gflops']:.0f} ({r['peak_share']:.0%} of peak)")
        for r in machine.profile(6, sizes)["kernels"]
    ]
    return {"awkward": pivot("Kernel", cells), "large": pivot("GFLOP/s", large)}


def peers(machine: Machine) -> Figures:
    rows = machine.profile(35, "--peers --k 3,5")["peers"]
    chosen = [
        (r["peer"], title(r), f"`{r['implementation']}`")
        for r in rows
        if "implementation" in r and r["rows"] == 256
    ]
    return {"peers": leads(rows) + "\n\n" + pivot("Implementations at 256²", chosen)}


def fixed(machine: Machine) -> Figures:
    isas = ",".join(machine.cenn("info")["isas"][1:])
    shapes = "--k 3,5,7 --shape 64x64,256x256,2048x2048"
    layers = f"--kernel layer_forward --isa {isas} --dtype f32,i8 {shapes}"
    cells = []
    for dot_product in "1", "0":
        profile = machine.profile(20, layers, CENN_DOT_PRODUCT=dot_product)
        rows = {row["name"]: row for row in profile["kernels"]}
        for name, row in rows.items():
            if row["dtype"] == "i8":
                gain = rows[name.replace("/i8/", "/f32/")]["seconds"] / row["seconds"]
                said = f"{row['gflops']:.0f} ({row['peak_share']:.0%} of peak), {gain:.2f}× f32"
                cells.append((f"{row['implementation']}, K={row['k']}", f"{row['rows']}²", said))
    rivals = machine.profile(30, f"--peers --kernel correlate --dtype i8 {shapes}")["peers"]
    return {"fixed": pivot("`layer_forward`", cells) + "\n\n" + leads(rivals)}


def python(machine: Machine) -> Figures:
    kernels = "correlate", "layer_forward", "layer_backward"
    tasks = [f"{kernel}/{k}/{side}" for kernel in kernels for k in (3, 5) for side in SIDES]
    rows = machine.race("scipy torch numba jax", tasks)
    (in_c,) = machine.profile(1, "--kernel layer_forward --k 3 --shape 16x16")["kernels"]
    own = min(row["cenn_seconds"] for row in rows if row["kernel"] == "layer_forward")
    extra = f"takes {1e6 * (own - in_c['seconds']):.1f} µs more than the C call"
    return {"python": f"{leads(rows)}\nAt 16², `layer_forward` with `out=` {extra}."}


def simulator(machine: Machine) -> Figures:
    sides = 64, 100, 256, 1000, 2048
    dense = []
    for side, row in zip(sides, machine.bench(f"simulate/K3/{n}x{n}" for n in sides)):
        dense.append(("cenn", f"{side}²", f"{row['G cells/s']:.2f} ({row['%peak']:.0f}% of peak)"))
        dense.append(("plain C", f"{side}²", f"{row['x_plain_C']:.2f}×"))
    for row in machine.race(
        "numba jax", [f"simulate/3/{n}/{256 if n < 2048 else 64}" for n in sides]
    ):
        dense.append((peer(row), f"{row['rows']}²", f"{lead(row):.2f}×"))
    shapes = "300x300", "90000x1", "1x90000", "3x30000"
    thin = [(b, shape) for b in ("fixed:-1", "zero-flux", "periodic") for shape in shapes]
    rows = machine.bench(f"simulate/K3/{shape}/{boundary}" for boundary, shape in thin)
    rest = [f"simulate/K3/{n}x{n}/threads:2" for n in (512, 2048)]
    rest += [f"evolve/{dtype}/K3/{n}x{n}" for dtype in ("f32", "f64") for n in (64, 1024)]
    return {
        "dense": pivot("Size", dense),
        "thin": pivot(
            "Boundary", ((*key, f"{r['updates/s'] / 1e9:.2f}") for key, r in zip(thin, rows))
        ),
        "rest": results(machine.bench(rest), "GFLOP/s", "%peak"),
    }


def builtins(machine: Machine) -> Figures:
    names = [template["name"] for template in machine.cenn("templates")["templates"]]
    rows = machine.bench(f"simulate/{name}/256x256" for name in names)
    lines = [
        [f"`{name}`", f"{r['steps']:.0f}", f"{1e3 * r['s/call']:.2f}", f"{r['G cells/s']:.2f}"]
        for name, r in zip(names, rows)
    ]
    return {"builtins": table(["At 256²", "Steps", "ms", "G cell steps/s"], lines)}


def solvers(machine: Machine) -> Figures:
    names = ["predict/K5/16x16", "predict/K5/28x28"]
    names += [f"{rule}/hidden:{k}" for rule in ("madaline", "madatron") for k in (3, 5, 7)]
    return {"solvers": results(machine.bench(names), "GFLOP/s")}


def networks(machine: Machine) -> Figures:
    kinds = [(kernel, k) for kernel in ("network_forward", "network_both") for k in (3, 5)]
    cases = [(kernel, k, side) for kernel, k in kinds for side in (8, 16, 17, 28, 32)]
    rows = machine.bench(f"{kernel}/K{k}/{n}x{n}" for kernel, k, n in cases)
    rates = [
        (f"`{kernel}`, K={k}", f"{n}²", f"{row['GFLOP/s']:.0f} ({row['%peak']:.0f}% of peak)")
        for (kernel, k, n), row in zip(cases, rows)
    ]
    raced = machine.race(
        "torch", [f"{kernel}/{k}/{n}" for kernel, k, n in cases if n in (8, 17, 28)]
    )
    names = [
        f"{kernel}/K3/17x17{more}"
        for kernel in ("layer_forward", "layer_backward")
        for more in ("", "/batch:64")
    ]
    names += [f"layer_forward/K5/2048x2048/batch:1/threads:{threads}" for threads in (1, 2)]
    return {
        "networks": pivot("GFLOP/s", rates),
        "conv2d": leads(raced),
        "batches": results(machine.bench(names), "G cells/s"),
    }


def channels(machine: Machine) -> Figures:
    work = {"64 of 28²": (28, 64), "1 of 256²": (256, 1)}
    cases = [(name, k, c) for name in work for k in (3, 5) for c in (4, 8, 16)]
    if machine.pace < 1:
        cases = cases[:1]  # each takes PyTorch four compilations
    sizes = [(k, *work[name], c) for name, k, c in cases]
    rows = machine.bench(
        f"network_both/K{k}/{n}x{n}/batch:{N}/channels:{c}" for k, n, N, c in sizes
    )
    raced = machine.race("torch", [f"channels_both/{k}/{n}/{c}/{N}" for k, n, N, c in sizes])
    cells = [
        (f"{name}, K={k}", f"C={c}", f"{row['%peak']:.0f}% of peak, {lead(race):.2f}×")
        for (name, k, c), row, race in zip(cases, rows, raced)
    ]
    return {"channels": pivot(f"Beside {peer(raced[0])}", cells)}


def terms(machine: Machine) -> Figures:
    rows = machine.bench(f"system/{name}/512x512" for name in ("median", "turing", "two-layers"))
    for row, raced in zip(rows, machine.race("numba", ["median/3/512/256", "turing/3/512/256"])):
        row["x_numba"] = lead(raced)
    return {"terms": results(rows)}


def gradient(machine: Machine) -> Figures:
    rows = machine.bench(f"simulate_backward/K3/{n}x{n}" for n in (64, 256))
    for row, raced in zip(
        rows, machine.race("jax", [f"simulate_backward/3/{n}/32" for n in (64, 256)])
    ):
        row["x_jax"] = lead(raced)
    return {"gradient": results(rows)}


def advances(machine: Machine) -> Figures:
    script = DOCS.parent / "bench/peers/python/advancing.py"
    sides = (256, 512, 1024) if machine.pace == 1 else (64,)
    cells = []
    for row in run(sys.executable, "-B", script, machine.pace, *sides, env=machine.environment()):
        size = f"{row['side']}²"
        cells.append(("One step a call", size, f"{1e6 * row['alone']:.0f}"))
        cells.append(("Within a long advance", size, f"{1e6 * row['in_a_run']:.0f}"))
    return {"advances": pivot("µs a step", cells)}


def settle(machine: Machine) -> Figures:
    script = DOCS.parent / "bench/peers/python/settling.py"
    sides = "256,1024" if machine.pace == 1 else "64"
    words = "-B", script, 0.05 * machine.pace, sides, *machine.release
    rows = run(machine.python_with("scipy"), *words, env=machine.environment())
    cells = []
    for row in rows:
        line = f"`{row['job']}`, {row['picture']}"
        cells.append((line, "ms", f"{1e3 * row['cenn_seconds']:.3f}"))
        cells.append((line, row["peer"], f"{lead(row):.{2 if lead(row) < 10 else 0}f}×"))
    return {"settle": pivot("Template and picture", cells)}


MAKERS = survey, awkward, peers, python, networks, simulator, builtins, terms, gradient, solvers
SECTIONS = {maker.__name__: maker for maker in (*MAKERS, advances, settle, fixed, channels)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, metavar="BUILD")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--python", action="append", default=[], help="an interpreter; may repeat")
    parser.add_argument("--release", help="a folder with the cenn package that `settle` races")
    parser.add_argument("--into", type=Path, default=DOCS, help="a folder to write to instead")
    parser.add_argument("--quick", action="store_true", help="only to see that all of it runs")
    arguments = parser.parse_intermixed_args()
    if set(arguments.sections) - set(SECTIONS) or (arguments.quick and arguments.into == DOCS):
        parser.error(f"the sections are {', '.join(SECTIONS)}, and --quick needs --into")
    arguments.into.mkdir(parents=True, exist_ok=True)
    page = arguments.into / "performance.md"
    text = (page if page.exists() else DOCS / page.name).read_text("utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        machine = Machine(arguments, Path(scratch))
        for section in arguments.sections or SECTIONS:
            start = time.monotonic()
            for place, figure in SECTIONS[section](machine).items():
                before, rest = text.split(f"<!-- {place} -->\n")
                text = f"{before}<!-- {place} -->\n{figure}\n{rest[rest.index('<!-- end -->'):]}"
            page.write_text(text, "utf-8")
            print(f"{section}: {time.monotonic() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
