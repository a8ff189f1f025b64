#!@PYTHON@
"""Plots the JSON of `cenn profile`, `capacity` or `sweep`. Several files are shown side by side."""

import argparse
import io
import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any, Callable, Iterable

try:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
except ImportError:
    sys.exit(f"cenn-plot: {sys.executable} has no matplotlib; Debian's is python3-matplotlib")

Report = dict[str, Any]

VERSIONS = {"cenn-profile": 2}  # the others are at 1
LAYERS = {"layer_forward", "layer_backward"}
MAX_BYTES = 64 << 20
MARKERS = "os^Dv<>p"
LINES = ["-", "--", ":", "-."]


def read(path: str) -> Report:
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        report = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: not JSON: {error}") from None
    if not isinstance(report, dict) or str(report.get("format")) not in KINDS:
        raise ValueError(f"{path}: not the JSON of a profile, a capacity curve or a sweep")
    if report.get("version") not in range(1, VERSIONS.get(report["format"], 1) + 1):
        raise ValueError(f"{path}: format version {report.get('version')} needs a newer cenn")
    return {**report, "name": Path(path).stem}


def grouped(rows: Iterable[Report], *keys: str) -> dict[tuple[Any, ...], list[Report]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return dict(sorted(groups.items()))


def cells_in(row: Report) -> int:
    return int(row["rows"] * row["cols"])


def series_of(row: Report) -> str:
    parts = [row["kernel"].replace("layer_", ""), row["k"] and f"K={row['k']}", row.get("template")]
    parts += [row.get("boundary"), row.get("batch") and f"batch of {row['batch']}"]
    parts += [row.get("channels") and f"{row['channels']} channels"]
    return ", ".join(filter(None, parts))


def variants_of(profiles: list[Report]) -> list[Report]:
    """Splits the profiles into one labelled profile for each variant.

    Only single-threaded rows are kept. Among those it prefers f32, and the layers, the simulator
    and a plugin's kernels. A single file shows all its variants, and several files each show their
    default one.
    """
    variants = []
    for number, profile in enumerate(profiles, 1):
        rows = [row for row in profile["kernels"] if row["threads"] == 1 and row["gflops"]]
        kernels = {*LAYERS, "simulate", *(row["kernel"] for row in rows if row["isa"] == "plugin")}
        own = [profile["isa"], "plugin"] if len(profiles) > 1 else []
        if profile["isas"]:
            rows, own = [row for row in rows if row["isa"] in profile["isas"]], []
        for key, values in ("kernel", kernels), ("isa", own), ("dtype", ["f32"]):
            rows = [row for row in rows if row[key] in values] or rows
        if not rows:
            raise ValueError(f"{profile['name']}: no row of those variants counts its operations")
        for isa, dtype in dict.fromkeys((row["isa"], row["dtype"]) for row in rows):
            peaks = grouped(profile["peaks"], "isa", "dtype")
            peak = peaks[profile["isa"] if isa == "plugin" else isa, dtype][0]["gflops"]
            kept = [
                {**row, "series": series_of(row), "size": f"{row['rows']}×{row['cols']}"}
                for row in sorted(rows, key=cells_in)
                if row["isa"] == isa
            ]
            file = f"{number}. {profile['name']}: " if len(profiles) > 1 else ""
            label = f"{file}{profile['cpu']}, {isa} {dtype}"
            variants.append({**profile, "label": label, "peak": peak, "rows": kept, "variant": isa})
    return variants


def rates_of(rows: list[Report]) -> tuple[list[float], list[list[float]]]:
    """The rates and their error bars. A rate is from the best round, so its bar only goes down."""
    rates = [row["gflops"] for row in rows]
    below = [row["gflops"] * (1 - 1 / (1 + (row.get("spread") or 0))) for row in rows]
    return rates, [below, [0] * len(rows)]


def panels(figure: Figure, count: int, width: float = 6.4) -> Any:
    figure.set_size_inches(width * count, 4.6)
    return figure.subplots(1, count, sharey=True, squeeze=False)[0]


def plain_ticks(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


def legend_below(figure: Figure, handles: list[Any], note: str) -> None:
    figure.legend(
        handles=handles, title=note, loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False
    )


def draw_roofs(axes: Any, variant: Report, left: float, right: float) -> list[Any]:
    peak = variant["peak"]
    lines = axes.plot([left, right], [peak] * 2, "k", linewidth=1, label=f"FMA peak, {peak:.0f}")
    for index, level in enumerate(variant["bandwidth"]):
        rate = level["gbytes_per_second"]
        ends = [min(left, peak / rate), peak / rate]
        style = {"color": "0.5", "linewidth": 1, "linestyle": LINES[index % 4]}
        label = f"{level['level']}, {rate:.0f} GB/s"
        lines += axes.plot(ends, [rate * x for x in ends], label=label, **style)
    return list(lines)


def draw_roofline(figure: Figure, profiles: list[Report]) -> None:
    variants = variants_of(profiles)
    if len(profiles) == 1 and not profiles[0]["isas"]:
        variants = variants[:1] + [other for other in variants[1:] if other["variant"] == "plugin"]
    for axes, variant in zip(panels(figure, len(variants), 8.4), variants):
        rows = [row for row in variant["rows"] if row["bytes"]]
        if not rows:
            raise ValueError(f"{variant['name']}: no row counts its bytes; try --kind bars")
        ends = [extreme(row["flops"] / row["bytes"] for row in rows) for extreme in (min, max)]
        knee = variant["peak"] / max(level["gbytes_per_second"] for level in variant["bandwidth"])
        left, right = min(ends[0], knee) / 1.5, ends[1] * 1.5
        handles = draw_roofs(axes, variant, left, right)
        rows = [row for row in rows if not row.get("batch")] or rows
        sizes = list(dict.fromkeys(row["size"] for row in rows))
        if len(sizes) > 4:  # more would hide each other
            sizes = [sizes[round(n * (len(sizes) - 1) / 3)] for n in range(4)]
        shown = grouped((row for row in rows if row["size"] in sizes), "series")
        for index, ((name,), series) in enumerate(shown.items()):
            for row in series:
                marker = MARKERS[sizes.index(row["size"])]
                style = {"color": f"C{index}", "marker": marker, "fillstyle": "none", "capsize": 2}
                axes.errorbar([row["flops"] / row["bytes"]], *rates_of([row]), **style)
            handles.append(Line2D([], [], color=f"C{index}", linewidth=6, label=name))
        for marker, size in zip(MARKERS, sizes):
            style = {"color": "k", "marker": marker, "fillstyle": "none", "linestyle": ""}
            handles.append(Line2D([], [], label=size, **style))
        axes.set(xscale="log", yscale="log", xlim=(left, right), title=variant["label"])
        axes.set(xlabel="operations a byte", ylabel="GFLOP/s")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(matplotlib.ticker.LogLocator(subs=(1, 2, 5)))
        plain_ticks(axes.xaxis, axes.yaxis)
        axes.legend(handles=handles, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def draw_sizes(figure: Figure, profiles: list[Report]) -> None:
    variants = variants_of(profiles)
    tables = [grouped(variant["rows"], "series") for variant in variants]
    names = sorted({name for table in tables for name in table})
    names = [name for name in names if any(len(t.get(name, [])) > 2 for t in tables)] or names
    across = min(len(names), 2)
    down = -(-len(names) // across)
    figure.set_size_inches(1.5 + 4 * across, 0.8 + 2.8 * down)
    grid = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False)
    for axes, name in zip(grid.flat, names):
        for index, (variant, table) in enumerate(zip(variants, tables)):
            rows = table.get(name, [])
            style = {"color": f"C{index}", "marker": MARKERS[index % 8], "markersize": 4}
            axes.errorbar(
                [cells_in(row) ** 0.5 for row in rows], *rates_of(rows), capsize=2, **style
            )
            axes.axhline(variant["peak"], color=f"C{index}", linestyle="--", linewidth=1)
        axes.set_xscale("log", base=2)
        axes.set(title=name[0], xlabel="side of a square with as many cells", ylabel="GFLOP/s")
        axes.label_outer()
        plain_ticks(axes.xaxis)
    grid[0, 0].set_ylim(0, 1.08 * max(variant["peak"] for variant in variants))
    for axes in grid.flat[len(names) :]:
        axes.set_visible(False)
    handles = [
        Line2D([], [], color=f"C{index}", marker=MARKERS[index % 8], label=variant["label"])
        for index, variant in enumerate(variants)
    ]
    legend_below(figure, handles, "Dashes are the FMA peak, and whiskers the spread")


def draw_bars(figure: Figure, profiles: list[Report]) -> None:
    variants = variants_of(profiles)
    tables = [grouped(variant["rows"], "series", "rows", "cols") for variant in variants]
    keys = sorted({key for table in tables for key in table})
    keys = [key for key in keys if sum(key in table for table in tables) >= min(2, len(tables))]
    if not keys:
        raise ValueError("the profiles have no row in common")
    figure.set_size_inches(8, 1.2 + 0.11 * len(keys) * (len(variants) + 1))
    axes, height, handles = figure.subplots(), 0.8 / len(variants), []
    for index, (variant, table) in enumerate(zip(variants, tables)):
        found = {place: table[key][0] for place, key in enumerate(keys) if key in table}
        rates, spreads = rates_of(list(found.values()))
        places = [place + (index + 0.5) * height - 0.4 for place in found]
        style = {"color": f"C{index}", "error_kw": {"elinewidth": 1}, "label": variant["label"]}
        handles += [axes.barh(places, rates, height, xerr=spreads, **style)] if found else []
    axes.set_yticks(range(len(keys)), ["{}, {}×{}".format(*key) for key in keys])
    axes.set(xlabel="GFLOP/s", ylim=(len(keys) - 0.4, -0.6))
    legend_below(figure, handles, "Whiskers are the spread")


def draw_capacity(figure: Figure, reports: list[Report]) -> None:
    axes = panels(figure, 1, 9)[0]
    for index, report in enumerate(reports):
        label = f"{report['algorithm']}, n={report['inputs']}"
        label += f", k={report['hidden']}" if report["hidden"] else ""
        label += f", r={report['batch']}" if report["batch"] > 1 else ""
        label += f": α = {report['alpha']:.2f}" if report["alpha"] else ""
        points = [(point["alpha"], point["learned"] / point["sets"]) for point in report["curve"]]
        (line,) = axes.plot(
            *zip(*points), marker=MARKERS[index % 8], linestyle=LINES[index // 8 % 4], label=label
        )
        if report["alpha"]:
            axes.plot(
                report["interval"], [0.5, 0.5], color=line.get_color(), linewidth=6, alpha=0.4
            )
    axes.axhline(0.5, color="0.7", linewidth=1, zorder=0)
    axes.set(xlabel="α: patterns a weight", ylabel="share of sets learned", ylim=(-0.03, 1.03))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def draw_sweep(figure: Figure, reports: list[Report]) -> None:
    for axes, report in zip(panels(figure, len(reports), 8), reports):
        runs = [run for run in report["runs"] if not run.get("diverged")]
        if not runs:
            raise ValueError(f"{report['name']}: no run has a result")
        parts = [
            part
            for part in ("test", "validation")
            if all(f"{part}_accuracy" in run for run in runs)
        ]
        part = (parts + ["train"])[0]
        ks, depths = (sorted({run[key] for run in runs}) for key in ("kernel", "layers"))
        table = [[float("nan")] * len(depths) for _ in ks]
        means = {
            key: 100 * mean(run[f"{part}_accuracy"] for run in seeds)
            for key, seeds in grouped(runs, "kernel", "layers").items()
        }
        high = max(means.values())
        low = max(min(means.values()), high - 5) - 1e-9  # or one poor corner would flatten the rest
        for (k, layers), value in means.items():
            i, j = ks.index(k), depths.index(layers)
            table[i][j] = value
            axes.text(
                j,
                i,
                f"{value:.1f}",
                ha="center",
                va="center",
                color="k" if 2 * value > low + high else "w",
            )
        axes.imshow(table, vmin=low, vmax=high, aspect="auto")
        axes.set_xticks(range(len(depths)), depths)
        axes.set_yticks(range(len(ks)), ks)
        axes.set(
            xlabel="layers T",
            ylabel="template size K",
            title=f"{report['name']}: {part} accuracy, %",
        )


# The first of each format is its default.
KINDS: dict[str, dict[str, Callable[[Figure, list[Report]], None]]] = {
    "cenn-profile": {"roofline": draw_roofline, "sizes": draw_sizes, "bars": draw_bars},
    "cenn-capacity": {"capacity": draw_capacity},
    "cenn-sweep": {"map": draw_sweep},
}


def plot(paths: list[str], kind: str | None, isas: list[str], output: Path) -> None:
    reports: list[Report] = [{**read(path), "isas": isas} for path in paths]
    kinds = KINDS[reports[0]["format"]]
    kind = kind or next(iter(kinds))
    for path, report in zip(paths, reports):
        if kind not in KINDS[report["format"]]:
            raise ValueError(f"{path}: a {report['format']} file has no {kind} picture")
    matplotlib.rcParams.update({"text.parse_math": False, "axes.titlesize": 10})
    figure, picture = Figure(layout="constrained"), io.BytesIO()
    try:
        kinds[kind](figure, reports)
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"{', '.join(paths)}: damaged: {error!r}") from None
    figure.savefig(picture, format=output.suffix[1:].lower(), dpi=110, bbox_inches="tight")
    partial = output.with_name(f".{output.name}.{os.getpid()}")
    try:
        partial.write_bytes(picture.getvalue())
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    example = "example: cenn-plot laptop.json server.json --kind sizes -o sizes.png"
    parser = argparse.ArgumentParser("cenn-plot", description=__doc__, epilog=example)
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("-o", "--output", required=True, type=Path, help="a .png, .svg or .pdf")
    names = [name for kinds in KINDS.values() for name in kinds]
    parser.add_argument("--kind", choices=names, help="default: roofline, capacity or map")
    parser.add_argument("--isa", default="", metavar="NAME,...", help="the variants of a profile")
    arguments = parser.parse_args()
    if arguments.output.suffix.lower() not in (".png", ".svg", ".pdf"):
        parser.error("--output must end in .png, .svg or .pdf")
    try:
        isas = arguments.isa.lower().split(",") if arguments.isa else []
        plot(arguments.files, arguments.kind, isas, arguments.output)
    except (OSError, ValueError) as error:
        sys.exit(f"cenn-plot: {error}")


if __name__ == "__main__":
    main()
