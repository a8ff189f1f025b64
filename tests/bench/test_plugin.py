"""A plugin is timed only if its results are right."""

import pytest
from conftest import ROOT, Command

pytestmark = pytest.mark.slow

FEW = "--shape 9x14 --k 3 --seconds 0.01".split()
KERNELS = ["correlate", "layer_forward", "layer_backward", "evolve", "simulate"]


@pytest.fixture
def compiled(tmp_path):
    def compile(source, *flags):
        path = tmp_path / "mine.so"
        Command("cc")("-shared", "-fPIC", "-I", ROOT / "include", ROOT / source, *flags, "-o", path)
        return path

    return compile


@pytest.fixture
def wrapper(build, compiled):
    library = f"-L{build}", f"-Wl,-rpath,{build}", "-lcenn"
    if not list(build.glob("libcenn.so*")):
        pytest.skip("needs the shared library")
    return lambda *flags: compiled("tests/bench/plugin.c", *flags, *library)


def test_the_example_is_timed_where_it_applies(cenn, compiled, tmp_path):
    compiled("docs/examples/plugin.c")
    arguments = "profile", "--plugin", "mine.so", *FEW
    own, _, mine = cenn.json(*arguments, "--dtype", "f32,f64", cwd=tmp_path)["kernels"]
    assert (mine["isa"], mine["dtype"], mine["flops"]) == ("plugin", "f32", own["flops"])
    assert 0 < mine["error"] < 1e-6 and mine["peak_share"] > 0 and mine["cenn_seconds"] > 0
    assert "largest error" in cenn(*arguments, cwd=tmp_path).stdout
    assert "every row" in cenn.refuses(*arguments, "--boundary", "periodic", cwd=tmp_path)
    assert "no symbol" in cenn.refuses(*arguments, "--kernel", "layer_forward", cwd=tmp_path)


def test_every_function_is_checked_and_timed(cenn, wrapper):
    chosen = "--boundary", "0,zero-flux", "--dtype", "f32,f64"
    rows = cenn.json("profile", "--plugin", wrapper(), *FEW, *chosen)["kernels"]
    mine = [row for row in rows if row["isa"] == "plugin"]
    assert sorted(row["kernel"] for row in mine) == sorted(KERNELS * 4)
    assert all(row["error"] < 1e-5 for row in mine)


@pytest.mark.parametrize(
    "fault, kernels, message",
    [
        ("*cell += 0.01F", KERNELS, "wrong results: the largest error"),
        ("*cell = 0.0F / 0.0F", KERNELS[:1], "not finite"),
        ("*cell += calls > 9", ["correlate", "simulate"], "wrong results"),
        ("abort()", KERNELS[:1], "mine.so crashed"),
    ],
)
def test_a_faulty_plugin_gets_no_figure(cenn, wrapper, tmp_path, fault, kernels, message):
    arguments = "profile", "--plugin", wrapper(f"-DFAULT={fault}"), *FEW, "-o", tmp_path / "p.json"
    for kernel in kernels:
        assert message in cenn.refuses(*arguments, "--kernel", kernel, cwd=tmp_path)
    assert not (tmp_path / "p.json").exists()


def test_a_library_that_is_missing_or_no_plugin_is_named(cenn, compiled, tmp_path):
    assert "absent.so" in cenn.refuses("profile", "--plugin", tmp_path / "absent.so")
    other = compiled("docs/examples/plugin.c", "-Dcenn_plugin_correlate=correlate")
    assert "exports no symbol" in cenn.refuses("profile", "--plugin", other)
