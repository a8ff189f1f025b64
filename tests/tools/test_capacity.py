import json
import math

import pytest

SMALL = "--inputs", 8, "--sets", 10, "--steps", 1000


def without_times(report):
    curve = [(point["patterns"], point["learned"], point["steps"]) for point in report["curve"]]
    return report["alpha"], report["interval"], curve


@pytest.mark.slow
def test_one_perceptron_follows_covers_theorem(cenn):
    report = cenn.json("capacity", "--hidden", 1, "--inputs", 10, "--sets", 200, "--steps", 5000)
    assert report["alpha"] == pytest.approx(2, abs=0.1)
    assert report["interval"][0] < report["alpha"] < report["interval"][1] < report["alpha"] + 0.1
    for point in report["curve"]:
        p = point["patterns"]
        separable = sum(math.comb(p - 1, i) for i in range(10)) / 2 ** (p - 1)
        assert point["learned"] / 200 == pytest.approx(separable, abs=0.15)


@pytest.mark.parametrize(
    "algorithm, weights",
    [
        ("madatron", 24),
        ("madatron --logic xor --hidden 2", 16),
        ("madaline", 24),
        ("linear-least-action", 24),
        ("adaptive-least-action --order cyclic", 24),
        ("backprop", 27),
        ("backprop4", 24),
        ("quickprop", 27),
    ],
)
def test_each_algorithm_learns_few_patterns_and_not_many(cenn, algorithm, weights):
    report = cenn.json(
        "capacity", *SMALL, "--patterns", "150,20", "--algorithm", *algorithm.split()
    )
    few, many = report["curve"]
    assert (few["patterns"], few["weights"], many["learned"]) == (20, weights, 0)
    assert few["learned"] >= 5 and many["steps"] is None


def test_tiling_learns_everything_by_growing(cenn):
    report = cenn.json(
        "capacity", *SMALL, "--steps", 30, "--algorithm", "tiling", "--patterns", "5,80"
    )
    few, many = report["curve"]
    assert few["learned"] == many["learned"] == 10 and few["weights"] == 9 < many["weights"]
    assert report["alpha"] == pytest.approx(5 / 9, abs=1e-3)


def test_only_the_seed_changes_the_result(cenn):
    arguments = "capacity", *SMALL, "--algorithm", "madaline"
    first = without_times(cenn.json(*arguments, "--threads", 1))
    assert without_times(cenn.json(*arguments, "--threads", 3, env={"CENN_ISA": "scalar"})) == first
    assert without_times(cenn.json(*arguments, "--seed", 2)) != first
    assert f"alpha {first[0]:.1f}"[:8] in cenn(*arguments).stdout


def test_a_curve_that_does_not_fall_gives_no_alpha(cenn, digits):
    assert cenn.json("capacity", *SMALL, "--patterns", 3)["alpha"] is None
    assert "alpha is below" in cenn("capacity", *SMALL, "--patterns", 200).stdout
    assert "alpha is above" in cenn("capacity", "--data", digits, "--sets", 2).stdout


@pytest.mark.parametrize("algorithm", ["madaline", "tiling"])
def test_conflicting_rows_of_a_file_are_never_learned(cenn, tmp_path, algorithm):
    (tmp_path / "rows").write_text("1 1 2\n2 1 2\n1 -3 1\n")
    arguments = "--data", tmp_path / "rows", "--patterns", 3, "--steps", 99, "--sets", 2
    report = cenn.json("capacity", *arguments, "--algorithm", algorithm)
    assert report["inputs"] == 2 and report["curve"][0]["learned"] == 0


def test_a_time_budget_ends_a_run(cenn):
    arguments = "--patterns", 500, "--sets", 1, "--steps", 2 * 10**9, "--max-seconds", 0.01
    assert cenn.json("capacity", *arguments)["curve"][0]["failed_seconds"] >= 0.01


@pytest.mark.slow
def test_curves_are_drawn(cenn, plot, tmp_path):
    report = cenn("capacity", *SMALL, "--json").stdout
    (tmp_path / "curve").write_text(report)
    plot(tmp_path / "curve", "-o", tmp_path / "p.svg")
    assert (
        f"madatron, n=8, k=3, r=5: α = {json.loads(report)['alpha']:.2f}"
        in (tmp_path / "p.svg").read_text()
    )
