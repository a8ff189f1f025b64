import runpy

import numpy as np
from conftest import ROOT
from sklearn.base import clone
from sklearn.datasets import load_digits


def example(name):
    return runpy.run_path(ROOT / "docs/examples" / name)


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
