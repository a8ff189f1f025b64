"""What `cenn profile` prints. The profiles are made up, so that the right answers are known."""

import csv
import io
import json
import re

import pytest
from conftest import ROOT

COMMITTED = sorted((ROOT / "docs/profiles").glob("*.json"))
STORED = sorted((ROOT / "tests/compatibility").glob("v*/profile.json"))


def row(kernel, isa, side, seconds, share, **fields):
    shape = {"k": 3, "rows": side, "cols": side, "threads": 1, "dtype": "f32", "bound": "compute"}
    figures = {"seconds": seconds, "roofline_share": share, "spread": 0.01, "flops": 1e9}
    return {"kernel": kernel, "isa": isa, **shape, **figures, "bytes": 1e8, **fields}


def survey():
    """avx512 is 4 times as fast as avx2 at half of the sizes, and level with it at the rest."""
    rows = []
    for side in range(10, 18):
        for isa, seconds in ("avx512", 0.01), ("avx2", 0.04 if side % 2 else 0.01), ("scalar", 1):
            rows.append(row("layer_forward", isa, side, seconds, side / 20))
    rows += [row("mean", "avx512", 9, 0.3, 0.2, k=0), row("mean", "avx2", 9, 0.1, 0.6, k=0)]
    return rows


@pytest.fixture
def report(cenn, tmp_path):
    def of(rows, *options, **keys):
        head = json.loads(STORED[-1].read_text()) | {"isa": "avx512", "peers": []}
        (tmp_path / "p.json").write_text(json.dumps(head | {"kernels": rows} | keys))
        return cenn("profile", tmp_path / "p.json", *options).stdout

    return of


def line_of(text, start):
    (line,) = [line for line in text.splitlines() if line.startswith(start)]
    return line[len(start) :].split()


def test_a_family_names_its_fastest_variant_and_the_gain_over_the_next(report):
    text = report(survey())
    assert line_of(text, "forward layer") == ["avx512", "2.00x", "avx2", "100.0", "10.0", "68%"]
    assert line_of(text, "sums and products")[:3] == ["avx2", "3.00x", "avx512"]
    weak = re.findall(r"(?m)^(\S+/\S+) .* (\d+%)", text)
    assert weak == [("mean/avx512/f32/9x9", "20%"), ("layer_forward/avx512/f32/K3/10x10", "50%")]
    assert "reaches 85% of its roofline: layer_forward/avx512/f32/K3/17x17" in text
    assert "scalar" not in text and report(survey(), "--all").count("scalar") == 8


def test_bits_bytes_and_channels_are_families_of_their_own(report):
    rows = [row("layer_forward", "avx512", 9, 1, 0.3, dtype="i8"), row("to_bits", "avx2", 9, 1, 1)]
    text = report(survey() + rows + [row("network_both", "avx512", 9, 1, 0.9, channels=4)])
    shares = [line_of(text, family)[-1] for family in ("bytes", "bits", "channels")]
    assert shares == ["30%", "100%", "90%"]


@pytest.mark.parametrize(
    "fields",
    [
        {"roofline_share": 1.42},
        {"roofline_share": 0.99, "spread": 0.11, "close_rounds": 2},
        {"roofline_share": 0.01, "spread": None},
        {"roofline_share": 0.99, "threads": 2, "speedup": 2.84},
    ],
)
def test_a_noisy_row_is_marked_and_never_headlines(report, fields):
    rows = survey() + [row("layer_forward", "avx512", 10, 1e-6, 0) | {"cols": 777} | fields]
    quiet = report(survey()).replace("0 of 26 rows", "1 of 27 rows")
    assert report(rows) == quiet
    assert ["x777" in line for line in report(rows, "--all").splitlines() if "NOISY" in line] == [1]


def test_a_best_time_that_recurs_is_trusted_despite_its_spread(report):
    rows = survey() + [row("correlate", "avx512", 9, 1, 0.99, spread=0.4, close_rounds=3)]
    assert "reaches 99%" in report(rows)


def test_a_variant_does_not_become_the_fastest_because_another_was_noisy(report):
    rows = [row("correlate", "avx2", 9, 2, 0.5), row("correlate", "avx512", 9, 1, 0.5, spread=0.4)]
    assert line_of(report(survey() + rows), "correlation")[:2] == ["too", "noisy"]


def test_threads_show_their_speed_up(report):
    rows = [row("layer_forward", "avx512", 10, 1, 0.5, threads=n, speedup=n - 0.1) for n in (2, 4)]
    text = report(survey() + rows)
    assert line_of(text, "layer_forward/avx512/f32/K3/10x10/threads:4") == ["3.90x", "compute"]
    assert "threads:2" not in text


@pytest.mark.parametrize("path", COMMITTED + STORED, ids=lambda path: path.name)
def test_a_saved_profile_prints_in_each_format(cenn, path):
    profile = json.loads(path.read_text())
    text = cenn("profile", path).stdout
    assert len(text.splitlines()) <= 50 and f"{profile['peak_gflops']:.1f}" in text
    assert max(map(int, re.findall(r"(\d+)%", text))) <= 105
    assert cenn.json("profile", path)["kernels"][0]["rows"] == profile["kernels"][0]["rows"]

    lines = list(csv.DictReader(io.StringIO(cenn("profile", path, "--format", "CSV").stdout)))
    assert len(lines) == len(profile["kernels"]) + len(profile["peers"])
    for line, saved in zip(lines, profile["kernels"]):
        assert (line["kernel"], int(line["cols"])) == (saved["kernel"], saved["cols"])
        assert float(line["seconds"]) == pytest.approx(saved["seconds"], rel=1e-5)

    markdown = cenn("profile", path, "--format", "markdown", "--all").stdout
    tables = [part.splitlines() for part in markdown.split("\n\n") if part.startswith("|")]
    assert len(tables[-1]) == 2 + len(profile["peers"] or profile["kernels"])
    for table in tables:
        assert re.fullmatch(r"(\| ---:? )+\|", table[1])
        assert len({line.count("|") for line in table}) == 1


def test_profiles_side_by_side_and_comparisons_take_a_format(cenn):
    twice = STORED[-1], STORED[-1]
    table = list(csv.DictReader(io.StringIO(cenn("profile", *twice, "--format", "csv").stdout)))
    assert table and all(line["seconds_1"] == line["seconds_2"] for line in table)
    assert "| 1.00x |" in cenn("profile", "--compare", *twice, "--format", "markdown").stdout


def test_a_users_text_stays_text(report):
    name = '=1+1,"a|b"*_<i>_.tem'
    rows = [row("simulate", "avx512", 9, 1, 0.5, template=name, bound="\x1b[2J\x9b")]
    (line,) = csv.DictReader(io.StringIO(report(rows, "--format", "csv")))
    assert line["template"] == "'" + name
    assert '=1+1,"a\\|b"\\*\\_\\<i\\>\\_.tem' in report(rows, "--format", "markdown")
    assert report(rows, compiler="\x9b2J").replace("\n", "").isprintable()


def test_odd_fields_print_without_harm(report):
    rows = survey() + [row("correlate", "avx512", 9, 1e-11, 0.5, flops=1e308, bound=[], notes=1)]
    keys = {"peaks": [1, {"isa": 2}], "bandwidth": {}, "peers": [3, {}], "summary": 4, "cores": "x"}
    for form in "text", "csv", "markdown":
        assert "correlate" in report(rows, "--all", "--format", form, **keys)
    assert "FMA peak" in report([])


@pytest.mark.ci
@pytest.mark.slow
def test_the_survey_has_every_family_and_fits_one_screen(cenn, tmp_path):
    text = cenn("profile", "--seconds", 0.01, "-o", tmp_path / "p.json").stdout
    assert len(text.splitlines()) <= 50 and "other kernels" not in text
    for family in "forward layer", "backward layer", "simulator", "bits", "bytes", "channels":
        assert line_of(text, family)
