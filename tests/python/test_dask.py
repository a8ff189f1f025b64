import runpy

import numpy as np
import pytest
from conftest import ROOT
from sklearn.base import clone
from sklearn.datasets import load_digits


def example(name):
    return runpy.run_path(ROOT / "docs/examples" / name)


@pytest.mark.slow
def test_the_examples_give_one_machines_results_on_a_cluster(package):
    import dask.array as da
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster):
        run_in_chunks = example("dask_large_grid.py")["run_in_chunks"]
        u = np.random.default_rng(1).uniform(-1, 1, (150, 130)).astype(np.float32)
        for name in "diffuse", "halftone5", "hole-fill":
            template = package.template(name)
            chunked = run_in_chunks(template, da.from_array(u, chunks=(50, 65)), 2.1).compute()
            assert chunked.tobytes() == package.run(template, u, time=2.1).state.tobytes()

        X, y = (part[:300] for part in load_digits(return_X_y=True))
        spread = example("dask_grid_search.py")["search"](X, y)
    alone = clone(spread).set_params(n_jobs=1).fit(X, y)
    scores = [grid.cv_results_["mean_test_score"].tolist() for grid in (spread, alone)]
    assert scores[0] == scores[1] and spread.best_score_ > 0.8


def wide_template(cenn, boundary):
    """Its terms on x and on u reach further than A, and further across than down."""
    rng = np.random.default_rng(2)
    shapes = {"y": (3, 3), "x": (3, 5), "u": (7, 1)}
    terms = [cenn.Term(rng.uniform(0.02, 0.06, shape), signal) for signal, shape in shapes.items()]
    return cenn.Template(terms, state="input", boundary=boundary)


@pytest.mark.parametrize("method", ["euler", "rk4", "discrete"])
@pytest.mark.parametrize("boundary", [0.5, "periodic", ("zero-flux", "periodic"), ("periodic", -1)])
def test_chunks_give_the_bits_of_one_run(package, method, boundary):
    import dask.array as da

    run_in_chunks = example("dask_large_grid.py")["run_in_chunks"]
    template, options = wide_template(package, boundary), dict(method=method, step=0.5)
    u = np.random.default_rng(1).uniform(-1, 1, (60, 90))
    chunked = run_in_chunks(template, da.from_array(u, chunks=30), 1.2, **options)
    whole = package.run(template, u, time=1.2, **options).state
    assert chunked.compute(scheduler="sync").tobytes() == whole.tobytes()


@pytest.mark.parametrize("method, wanted", [("euler", (4, 4)), ("rk4", (10, 16))])
def test_the_reach_is_how_far_one_pixel_is_felt(package, method, wanted):
    template, options = wide_template(package, 0), dict(method=method, step=0.5, time=1)
    u = np.zeros((41, 41))
    u[20, 20] = 1
    felt = np.argwhere(package.run(template, u, **options).state)
    assert package.reach(template, **options) == tuple(abs(felt - 20).max(axis=0)) == wanted


def test_the_reach_of_unusual_runs(package):
    assert package.reach("diffuse", time=0) == package.reach("threshold", time=9) == (0, 0)
    mapped = package.Template([package.Term(np.ones((4, 6, 1, 3)) / 9)])
    assert package.reach(mapped, time=1) == (0, 4)
    for options in {}, dict(time=1, method="rk45"):
        with pytest.raises(ValueError, match="depends on all cells"):
            package.reach("hole-fill", **options)
