"""That rows exist and add up. How fast they are is never a test."""

import json
import re

import pytest
from conftest import ROOT, Command

pytestmark = pytest.mark.slow


@pytest.fixture
def bench(build):
    return Command(build / "bench/cenn-bench")


def test_every_table_entry_has_a_row_on_every_variant(bench, cenn):
    entries = re.findall(r"(?m)^    X\(\w+, (\w+),", (ROOT / "kernels/table.h").read_text())
    assert "layer_backward" in entries
    entries = [
        {"derivative": "evolve", "packed_linear": "packed_evolve"}.get(e, e) for e in entries
    ]
    rows = {tuple(row.split("/")[:3]) for row in bench("--benchmark_list_tests").stdout.split()}
    for entry in entries + ["fma_peak"]:
        for isa in cenn.json("info")["isas"]:
            assert {(entry, isa, "f32"), (entry, isa, "f64")} <= rows
    for entry in "layer_forward", "correlate", "fma_peak":
        assert all((entry, isa, "i8") in rows for isa in cenn.json("info")["isas"])


def test_rows_run_and_count_operations_as_documented(bench):
    report = bench(
        "--benchmark_filter=^[^p].*/(scalar|avx2|neon)/.*/28x28",
        "--benchmark_min_time=0.0001",
        "--benchmark_format=json",
    )
    flops_a_cell = {}
    for row in json.loads(report.stdout)["benchmarks"]:
        name, _, _, k, *_ = row["name"].split("/")
        if name not in ("bit_rule", "copy_ghosts"):  # which touch too little to have a roofline
            flops_a_cell[name, k] = round(row["GFLOP/s"] * 1e9 / row["cells/s"])
            assert row["%peak"] > 0
    assert flops_a_cell["correlate", "K3"] == 18
    assert flops_a_cell["layer_forward", "K5"] == 100
    assert flops_a_cell["layer_backward", "K5"] == 150


def test_a_row_has_one_time_in_every_format(bench, tmp_path):
    row = "mean/scalar/f32/9x9", "--benchmark_min_time=0.0001"
    console = bench(*row, f"--benchmark_out={tmp_path / 'out.json'}")
    assert re.fullmatch(rf"{row[0]} +[\d.]+ us(  [\w%/]+=\S+)+\n", console.stdout)
    assert console.stderr == bench(*row, "--benchmark_format=csv").stderr == ""
    for text in (tmp_path / "out.json").read_text(), bench(*row, "--benchmark_format=json").stdout:
        (run,) = json.loads(text)["benchmarks"]
        assert run["real_time"] == run["cpu_time"] == pytest.approx(1e9 * run["s/call"])


def test_a_row_counts_the_grids_that_it_touches(bench):
    grids = {"mean": 1, "dot": 2, "update": 2, "activate_backward": 3, "from_bits": 1}
    rows = [f"{kernel}/9x9" for kernel in grids]
    report = bench(*rows, "--benchmark_min_time=0.0001", "--benchmark_format=json")
    runs = json.loads(report.stdout)["benchmarks"]
    assert [round(1e9 * run["GB/s"] / run["cells/s"] / 4) for run in runs] == list(grids.values())


@pytest.mark.ci
def test_every_peer_agrees_with_cenn(cenn):
    arguments = "--peers", "--shape", "19x37", "--seconds", 0.01
    rows = cenn.json("profile", *arguments)["peers"]
    peers = {"onednn", "onednn-depthwise", "opencv", "halide", "plain-gcc", "plain-clang"}
    peers |= {"xnnpack", "xnnpack-depthwise"}
    assert {row["peer"] for row in rows if row["kernel"] == "layer_forward"} == peers
    assert {row["peer"] for row in rows if row["kernel"] == "layer_backward"} == peers - {
        "opencv",
        "halide",
        "xnnpack",
        "xnnpack-depthwise",
    }
    assert all(row["implementation"] for row in rows if row["peer"].startswith("onednn"))


@pytest.mark.ci
def test_every_8_bit_peer_agrees_with_cenn(cenn):
    arguments = "--peers", "--dtype", "i8", "--k", "3,5,7", "--shape", "19x37", "--seconds", 0.01
    rows = cenn.json("profile", *arguments)["peers"]
    peers = "onednn-depthwise", "opencv", "xnnpack-depthwise"
    assert {(row["peer"], row["k"]) for row in rows} == {(p, k) for p in peers for k in (3, 5, 7)}


def test_the_search_visits_a_part_of_its_tree(bench):
    report = bench("--benchmark_filter=^madatron/scalar/f32/hidden:3", "--benchmark_format=json")
    (row,) = json.loads(report.stdout)["benchmarks"]
    assert 5 <= row["nodes/step"] < row["whole_tree"] == 3 + 9 + 27 + 81 + 243


def test_the_names_that_it_prints_run(bench):
    listed = bench("--benchmark_list_tests").stdout.split()
    assert len(bench("--benchmark_list_tests", *listed).stdout.split()) == len(listed)
    short = "simulate/K3/9x9/threads:1", "predict/K3/4x4/batch:2", "madaline/hidden:3/batch:1"
    report = bench(*short, "--benchmark_min_time=0.0001", "--benchmark_format=json")
    assert [row["s/call"] > 0 for row in json.loads(report.stdout)["benchmarks"]] == [True] * 3
    assert "min_time" not in report.stderr  # which later Google Benchmarks want with a unit


def test_a_batch_of_layers_takes_the_steps_of_one_grid(bench):
    rows = "simulate/f64/turing/9x14", "simulate/f64/turing/9x14/zero-flux/gap:3/batch:3/threads:2"
    report = bench(*rows, "--benchmark_min_time=0.0001", "--benchmark_format=json")
    one, three = json.loads(report.stdout)["benchmarks"]
    assert one["steps"] == three["steps"] == 200
    assert round(three["cells/s"] * three["s/call"]) == 3 * 200 * 9 * 14


def test_bad_usage(bench):
    for row in "mean/scalar/f32/K3/9x9", "correlate/scalar/f32/9x9", "mean/scalar/f32/9x", "x":
        assert row in bench(row, status=2).stderr
    for row in "mean/9x9/batch:0", "mean/mmx/f32/9x9", "correlate/K3/9x9/fixed:", "simulate/K3":
        assert row in bench(row, status=2).stderr
    for row in "mean/i8/9x9", "simulate/i8/K3/9x9", "correlate/i8/K3/9x9/fixed:0.5":
        assert row in bench(row, status=2).stderr
    bench("--frob", status=2)
    bench(env={"CENN_ISA": "mmx"}, status=2)
