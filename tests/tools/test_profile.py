"""That profiles add up, and that their comparison decides rightly. Speed is never a test."""

import json
import re
import shutil
import socket

import pytest
from conftest import ROOT, Command

PASSES = {"plain", "prefetching", "streaming stores"}
FEW = "--shape 20x30 --k 3 --seconds 0.2".split()


@pytest.fixture(scope="session")
def saved(cenn, tmp_path_factory):
    path = tmp_path_factory.mktemp("profile") / "old.json"
    kernels = "layer_forward,LAYER_BACKWARD,mean"
    table = cenn("profile", *FEW, "--kernel", kernels, "--dtype", "f32,f64", "-o", path).stdout
    assert table.count(" 20x30") == 6 and "FMA peak" in table
    return path


def edited(saved, path, factor=1.0, **fields):
    """With the time of the first row multiplied."""
    profile = json.loads(saved.read_text())
    profile["kernels"][0]["seconds"] *= factor
    for row in profile["kernels"]:
        row.update({"spread": 0.02, **fields})
    path.write_text(json.dumps(profile))
    return path


def test_the_figures_agree_with_each_other(cenn, saved):
    profile = json.loads(saved.read_text())
    assert socket.gethostname() not in profile.values() and "host" not in saved.read_text()
    assert profile["isa"] == cenn.json("info")["isa"] and profile["peak_gflops"] > 0
    assert profile["bandwidth"][-1]["level"] == "memory"
    assert sum(profile["core_kinds"]) == profile["cores"]
    costs = {"layer_forward": (3, 36, 3), "layer_backward": (3, 54, 5), "mean": (0, 1, 1)}
    for row in profile["kernels"]:
        k, flops, grids = costs[row["kernel"]]
        cell = int(row["dtype"][1:]) // 8
        assert (row["k"], row["rows"], row["cols"], row["threads"]) == (k, 20, 30, 1)
        assert (row["flops"], row["bytes"]) == (600 * flops, 600 * grids * cell)
        assert row["gflops"] == pytest.approx(row["flops"] / row["seconds"] / 1e9, rel=1e-4)
        assert (row["bound"] == "compute") == (row["peak_share"] == row["roofline_share"])
        assert row["rounds"] >= 2 and row["spread"] >= 0
        confirmed = row["spread"] <= 0.1 or row["close_rounds"] >= 3
        assert row["noisy"] == (not confirmed or row["roofline_share"] > 1.05)
        assert 1 <= row["close_rounds"] <= row["rounds"]
    assert re.fullmatch(r"(gcc|clang) \d+\.\S+ -O\w .*-ffp-contract=off", profile["compiler"])
    assert {level["pass"] for level in profile["bandwidth"]} <= PASSES


def test_the_8_bit_layer_has_rows_and_a_peak_of_its_own(cenn, tmp_path):
    path = tmp_path / "i8.json"
    assert "GOP/s" in cenn("profile", *FEW, "--dtype", "i8", "-o", path).stdout
    profile = json.loads(path.read_text())
    costs = [
        (row["kernel"], row["dtype"], row["flops"], row["bytes"]) for row in profile["kernels"]
    ]
    assert costs == [("layer_forward", "i8", 600 * 36, 1800), ("correlate", "i8", 600 * 18, 1200)]
    assert all(row["peak_share"] > 0 for row in profile["kernels"])
    assert {peak["dtype"] for peak in profile["peaks"]} == {"f32", "i8"}
    assert profile["kernels"][0]["implementation"] == cenn.json("info")["fixed_isa"]
    assert len(cenn.json("profile", "--compare", path, path)["comparison"]["rows"]) == 2
    (row,) = cenn.json("profile", *FEW, "--kernel", "fixed_layer")["kernels"]
    assert row["name"] == profile["kernels"][0]["name"]
    assert "i8" in cenn.refuses("profile", *FEW, "--dtype", "i8", "--kernel", "mean", status=2)


@pytest.mark.parametrize(
    "factor, spread, regressions",
    [(1, 0.02, 0), (0.5, 0.02, 0), (1.2, 0.02, 1), (1.2, 0.3, 0), (2, None, 0)],
)
def test_only_a_slowdown_beyond_the_noise_is_flagged(
    cenn, saved, tmp_path, factor, spread, regressions
):
    old, new = edited(saved, tmp_path / "old"), edited(
        saved, tmp_path / "new", factor, spread=spread
    )
    comparison = cenn.json("profile", "--compare", old, new, status=regressions)["comparison"]
    assert comparison["regressions"] == regressions
    assert [row["ratio"] for row in comparison["rows"]] == pytest.approx([factor] + [1] * 5)
    assert (
        cenn("profile", "--compare", old, new, status=regressions).stdout.count("REGRESSION")
        == regressions
    )


@pytest.mark.slow
def test_a_comparison_times_the_old_rows_again(cenn, saved, tmp_path):
    old = edited(saved, tmp_path / "old", 1e-3)
    profile = cenn.json("profile", "--compare", old, "--seconds", 0.2, status=1)
    assert len(profile["kernels"]) == 6 and profile["comparison"]["rows"][0]["regressed"]


@pytest.mark.slow
def test_threads_add_a_row_with_their_speedup(cenn):
    if cenn.json("info")["threads"] < 2:
        pytest.skip("needs two CPUs")
    one, two = cenn.json("profile", *FEW, "--kernel", "correlate", "--threads", 2)["kernels"]
    assert two["threads"] == 2 and two["speedup"] == pytest.approx(
        2 * one["seconds"] / two["seconds"]
    )


def test_the_summary_names_the_worst_row_and_the_best(saved):
    profile = json.loads(saved.read_text())
    trusted = [row for row in profile["kernels"] if not row["noisy"]]
    shares = [row["roofline_share"] for row in trusted or profile["kernels"]]
    for title, share in ("worst", min(shares)), ("best", max(shares)):
        assert profile["summary"][title]["roofline_share"] == share
        assert profile["summary"][title].get("noisy", False) == (not trusted)


def test_rows_match_across_variants_and_cpus_with_no_regression(cenn, saved, tmp_path):
    other_isa = edited(saved, tmp_path / "isa", 4, isa="sve")
    other_cpu = edited(saved, tmp_path / "cpu", 4)
    other_cpu.write_text(json.dumps({**json.loads(other_cpu.read_text()), "cpu": "Slow"}))
    namesake = edited(saved, tmp_path / "namesake", 4)
    namesake.write_text(json.dumps({**json.loads(namesake.read_text()), "cache_bytes": [1, 2, 3]}))
    for new in other_isa, other_cpu, namesake:
        rows = cenn.json("profile", "--compare", saved, new)["comparison"]["rows"]
        assert [row["ratio"] for row in rows] == pytest.approx([4] + [1] * 5)
    table = cenn.json("profile", saved, other_isa, other_cpu)["table"]
    assert [column["isa"] == "sve" for column in table["columns"]] == [False, True, False]
    first, *others = table["rows"][0]["seconds"]
    assert len(table["rows"]) == 6 and others == pytest.approx([4 * first] * 2)
    assert "Slow" in cenn("profile", "--compare", saved, other_isa, other_cpu).stdout
    assert "no row of sve" in cenn.refuses("profile", "--isa", "sve", saved, other_isa)


@pytest.mark.slow
def test_a_foreign_variant_is_timed_again_on_the_one_in_use(cenn, saved, tmp_path):
    old = edited(saved, tmp_path / "old", isa="sve")
    rows = cenn.json("profile", "--compare", old, "--seconds", 0.01)["comparison"]["rows"]
    assert [row["old_isa"] for row in rows] == ["sve"] * 6


@pytest.mark.slow
def test_every_listed_kernel_runs_at_a_chosen_shape(cenn, build):
    listing = Command(build / "bench/cenn-bench")("--benchmark_list_tests").stdout.split()
    kernels = {row.split("/")[0] for row in listing}
    chosen = "--kernel", ",".join(kernels), "--shape", "7x7", "--k", 3, "--seconds", 0.01
    rows = cenn.json("profile", *chosen)["kernels"]
    assert {row["kernel"] for row in rows} == kernels - {"fma_peak", "triad"}
    assert {(row["rows"], row["cols"]) for row in rows} == {(7, 7)}


@pytest.mark.slow
def test_a_template_file_runs_with_its_boundary_and_survives_saving(cenn, tmp_path):
    path, saved = tmp_path / "My 3x3.tem", tmp_path / "p.json"
    cenn("templates", "diffuse", "-o", path)
    chosen = "--template", f"{path},edge", "--boundary", "-1,Periodic", "--dtype", "f64"
    rows = cenn.json("profile", *FEW, *chosen, "-o", saved)["kernels"]
    assert [(row["template"], row["boundary"]) for row in rows] == [
        (name, boundary) for name in (str(path), "edge") for boundary in ("fixed:-1", "periodic")
    ]
    compared = cenn.json("profile", "--compare", saved, saved)["comparison"]["rows"]
    assert [(row["name"], row["ratio"]) for row in compared] == [(row["name"], 1) for row in rows]


@pytest.mark.slow
def test_a_network_counts_each_pair_of_channels(cenn):
    rows = cenn.json("profile", *FEW, "--batch", 2, "--channels", "2,3")["kernels"]
    per_pair = 2 * 21600 // 4 * (10 * 4 - 6)  # four layers, forward and backward
    assert [(row["channels"], row["flops"]) for row in rows] == [
        (c, c * c * per_pair) for c in (2, 3)
    ]
    assert "only a network" in cenn.refuses(
        "profile", *FEW, "--kernel", "correlate", "--channels", 2, status=2
    )


def test_a_batch_counts_each_of_its_grids(cenn):
    rows = cenn.json("profile", *FEW, "--kernel", "layer_forward", "--batch", "1,17")["kernels"]
    assert [(row["batch"], row["flops"]) for row in rows] == [(1, 21600), (17, 17 * 21600)]


def test_the_committed_profiles_open(cenn, saved):
    for path in [saved, *(ROOT / "docs/profiles").glob("*.json")]:
        assert "host" not in path.read_text() and cenn.json("profile", path, path)["table"]["rows"]


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"seconds": "x"}, "seconds"),
        ({"kernel": "--help x"}, "kernel"),
        ({"rows": 0}, "rows"),
        ({"k": 5}, "in common"),
        ({"template": "\x1b[2J"}, "template"),
        ({"batch": -1}, "batch"),
    ],
)
def test_a_damaged_profile_is_refused(cenn, saved, tmp_path, fields, message):
    assert message in cenn.refuses(
        "profile", "--compare", edited(saved, tmp_path / "old", **fields), saved
    )


@pytest.mark.parametrize(
    "line, message",
    [
        ("--kernel 5", "'5'"),
        ("--isa mmx", "mmx"),
        ("--k 4", "odd"),
        ("--dtype f16", "f32 or f64"),
        ("--shape 9999x9999", "limit"),
        ("--format yaml", "markdown"),
        ("--format csv --json", "not both"),
        ("a.json b.json --k 3", "no choice of rows"),
        ("--k 3,,5", "empty"),
        ("--batch 0", "--batch"),
        ("--shape 4096x4096 --batch 5", "limit"),
        ("--boundary soft", "zero-flux"),
        ("--template nothing", "neither a file nor a built-in"),
        ("--template edge --kernel mean", "simulate"),
        ("--kernel predict --dtype f64", "f32"),
    ],
)
def test_bad_usage(cenn, line, message):
    assert message in cenn.refuses("profile", *line.split(), status=2)


def test_a_missing_cenn_bench_is_named(build, tmp_path):
    alone = Command(shutil.copy(build / "tools/cenn", tmp_path))
    assert "cenn-bench" in alone.refuses("profile", env={"PATH": str(tmp_path)})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["roofline", "sizes", "bars"])
def test_profiles_are_drawn_and_names_stay_text(plot, saved, tmp_path, kind):
    odd = shutil.copy(saved, tmp_path / "_$\\frac{$<b>.json")
    plot(saved, odd, "--kind", kind, "-o", tmp_path / "p.svg")
    picture = (tmp_path / "p.svg").read_text()
    assert "_$\\frac{$&lt;b&gt;" in picture and "backward, K=3" in picture
    assert json.loads(saved.read_text())["isa"] + " f32" in picture


@pytest.mark.slow
def test_plot_refuses_other_files_and_keeps_the_old_picture(plot, saved, model, tmp_path):
    (tmp_path / "p.png").write_text("old")
    (tmp_path / "cut").write_text(json.dumps({**json.loads(saved.read_text()), "peaks": []}))
    for arguments, message in (
        ([model], "not the JSON"),
        ([tmp_path / "cut"], "damaged"),
        ([saved, "--kind", "capacity"], "no capacity"),
    ):
        assert message in plot(*arguments, "-o", tmp_path / "p.png", status=1).stderr
    assert (tmp_path / "p.png").read_text() == "old"


@pytest.mark.slow
def test_a_sweep_is_drawn_as_the_mean_of_its_seeds(plot, tmp_path):
    cells = [(3, 2, 0.9), (3, 2, 0.92), (5, 2, 0.95), (5, 8, 0.965)]
    runs = [{"kernel": k, "layers": t, "test_accuracy": accuracy} for k, t, accuracy in cells]
    (tmp_path / "s").write_text(json.dumps({"format": "cenn-sweep", "version": 1, "runs": runs}))
    plot(tmp_path / "s", "-o", tmp_path / "p.svg")
    picture = (tmp_path / "p.svg").read_text()
    assert all(f"<!-- {text} -->" in picture for text in ("91.0", "95.0", "96.5"))
