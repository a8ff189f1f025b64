#!@PYTHON@
"""Draws the JSON of `cenn profile`, `capacity` or `sweep`. Files stand side by side."""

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
except ImportError:
    sys.exit(f"cenn-plot: {sys.executable} has no matplotlib; Debian's is python3-matplotlib")

Report = dict[str, Any]

VERSION = 1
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
    if report.get("version") not in range(1, VERSION + 1):
        raise ValueError(f"{path}: format version {report.get('version')} needs a newer cenn")
    return {**report, "name": Path(path).stem}


def grouped(rows: Iterable[Report], *keys: str) -> dict[tuple[Any, ...], list[Report]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return dict(sorted(groups.items()))


def cells_in(row: Report) -> int:
    return int(row["rows"] * row["cols"])


def main_rows(profile: Report) -> list[Report]:
    """One thread, by size; of those, the layers in f32 on the best variant where there are any."""
    rows = [row for row in profile["kernels"] if row["threads"] == 1]
    layers = ("layer_forward", "layer_backward")
    for key, values in ("kernel", layers), ("isa", [profile["isa"]]), ("dtype", ["f32"]):
        rows = [row for row in rows if row[key] in values] or rows
    return sorted(rows, key=cells_in)


def series_name(kernel: str, k: int) -> str:
    return kernel.replace("layer_", "") + (f", K={k}" if k else "")


def peak_of(profile: Report, row: Report) -> float:
    return float(grouped(profile["peaks"], "isa", "dtype")[row["isa"], row["dtype"]][0]["gflops"])


def panels(figure: Figure, count: int, width: float = 6.4) -> Any:
    figure.set_size_inches(width * count, 4.6)
    return figure.subplots(1, count, sharey=True, squeeze=False)[0]


def plain_ticks(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


def draw_roofline(figure: Figure, profiles: list[Report]) -> None:
    for axes, profile in zip(panels(figure, len(profiles), 7.6), profiles):
        rows = main_rows(profile)
        peak = peak_of(profile, rows[0])
        left = min(row["flops"] / row["bytes"] for row in rows) / 3
        right = max(row["flops"] / row["bytes"] for row in rows) * 2
        for level in profile["bandwidth"]:
            rate = level["gbytes_per_second"]
            steps = [left, min(max(peak / rate, left), right), right]
            axes.plot(steps, [min(peak, rate * x) for x in steps], color="0.55", linewidth=1)
            name = f" {level['level']} {rate:.0f} GB/s"
            axes.annotate(name, (left, min(peak, rate * left)), va="top", color="0.3", size=8)
        axes.annotate(f"FMA peak {peak:.0f} ", (right, peak), ha="right", va="bottom", size=8)
        for (kernel, k), series in grouped(rows, "kernel", "k").items():
            intensity = series[0]["flops"] / series[0]["bytes"]
            axes.annotate(
                series_name(kernel, k) + " ",
                (intensity, 0.02),
                xycoords=("data", "axes fraction"),
                rotation=90,
                ha="right",
                size=8,
            )
            axes.axvline(intensity, color="0.9", linewidth=1, zorder=0)
        sizes = sorted(grouped(rows, "rows", "cols").items(), key=lambda item: cells_in(item[1][0]))
        for index, (size, series) in enumerate(sizes):
            points = [(row["flops"] / row["bytes"], row["gflops"]) for row in series]
            colour = matplotlib.colormaps["viridis"](index / len(sizes))
            axes.scatter(
                *zip(*points),
                color=colour,
                marker=MARKERS[index % 8],
                label="%d×%d" % size,
                zorder=3,
            )
        title = f"{profile['name']}: {profile['cpu']}, {rows[0]['isa']} {rows[0]['dtype']}"
        axes.set(
            xscale="log",
            yscale="log",
            xlim=(left, right),
            xlabel="operations a byte",
            ylabel="GFLOP/s",
            title=title,
        )
        axes.update_datalim(
            [(left, min(row["gflops"] for row in rows) / 2.5)]
        )  # room for the names
        axes.set_xticks([x for x in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50) if left <= x <= right])
        plain_ticks(axes.xaxis, axes.yaxis)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def draw_sizes(figure: Figure, profiles: list[Report]) -> None:
    for axes, profile in zip(panels(figure, len(profiles)), profiles):
        rows = main_rows(profile)
        for index, ((kernel, k, isa, dtype), series) in enumerate(
            grouped(rows, "kernel", "k", "isa", "dtype").items()
        ):
            sides = [cells_in(row) ** 0.5 for row in series]
            label = f"{series_name(kernel, k)}, {isa} {dtype}"
            axes.plot(
                sides, [row["gflops"] for row in series], marker=MARKERS[index % 8], label=label
            )
        axes.axhline(peak_of(profile, rows[0]), color="0.5", linestyle="--", label="FMA peak")
        axes.set_xscale("log", base=2)
        axes.set(
            xlabel="side of the grid",
            ylabel="GFLOP/s",
            title=f"{profile['name']}: {profile['cpu']}",
        )
        axes.update_datalim([(16, 0)])
        plain_ticks(axes.xaxis)
        axes.legend(fontsize=8)


def draw_bars(figure: Figure, profiles: list[Report]) -> None:
    tables = [grouped(main_rows(profile), "kernel", "k", "rows", "cols") for profile in profiles]
    keys = sorted(set(tables[0]).intersection(*tables))
    if not keys:
        raise ValueError("the profiles have no row in common")
    figure.set_size_inches(8, 1.5 + 0.13 * len(keys) * (len(profiles) + 1))
    axes, height = figure.subplots(), 0.8 / len(profiles)
    for index, (profile, table) in enumerate(zip(profiles, tables)):
        places = [place + index * height - 0.4 + height / 2 for place in range(len(keys))]
        axes.barh(
            places,
            [table[key][0]["gflops"] for key in keys],
            height,
            label=f"{index + 1}. {profile['name']}: {profile['cpu']}",
        )
    axes.set_yticks(
        range(len(keys)), [f"{series_name(*key[:2])}, {key[2]}×{key[3]}" for key in keys]
    )
    axes.set(xlabel="GFLOP/s", ylim=(len(keys), -1))
    figure.legend(loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)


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
        cells = [[float("nan")] * len(depths) for _ in ks]
        means = {
            key: 100 * mean(run[f"{part}_accuracy"] for run in seeds)
            for key, seeds in grouped(runs, "kernel", "layers").items()
        }
        high = max(means.values())
        low = max(min(means.values()), high - 5) - 1e-9  # or one poor corner would flatten the rest
        for (k, layers), value in means.items():
            i, j = ks.index(k), depths.index(layers)
            cells[i][j] = value
            axes.text(
                j,
                i,
                f"{value:.1f}",
                ha="center",
                va="center",
                color="k" if 2 * value > low + high else "w",
            )
        axes.imshow(cells, vmin=low, vmax=high, aspect="auto")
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


def plot(paths: list[str], kind: str | None, output: Path) -> None:
    reports = [read(path) for path in paths]
    kinds = KINDS[reports[0]["format"]]
    kind = kind or next(iter(kinds))
    for path, report in zip(paths, reports):
        if kind not in KINDS[report["format"]]:
            raise ValueError(f"{path}: a {report['format']} file has no {kind} picture")
    matplotlib.rcParams.update({"text.parse_math": False, "axes.titlesize": 10})
    figure, picture = Figure(layout="constrained"), io.BytesIO()
    try:
        kinds[kind](figure, reports)
    except (LookupError, TypeError, ArithmeticError) as error:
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
    arguments = parser.parse_args()
    if arguments.output.suffix.lower() not in (".png", ".svg", ".pdf"):
        parser.error("--output must end in .png, .svg or .pdf")
    try:
        plot(arguments.files, arguments.kind, arguments.output)
    except (OSError, ValueError) as error:
        sys.exit(f"cenn-plot: {error}")


if __name__ == "__main__":
    main()
