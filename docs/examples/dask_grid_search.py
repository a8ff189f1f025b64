"""A search over the classifier's options, with its fits spread over a Dask cluster.

usage: dask_grid_search.py [SCHEDULER], where the default is a cluster on this machine
"""

import sys
from typing import Any

import joblib
from distributed import Client
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV

import cenn


def search(X: Any, y: Any) -> GridSearchCV:
    """Runs on the current Dask client, and gives the same result as one machine."""
    classifier = cenn.CellularClassifier(epochs=10, n_jobs=1)  # Dask runs the fits in parallel
    grid = GridSearchCV(classifier, {"kernel": [3, 5], "team": [4, 12]}, cv=3, n_jobs=-1)
    with joblib.parallel_backend("dask"):
        return grid.fit(X, y)


def main(scheduler: str | None = None) -> None:
    with Client(scheduler):
        found = search(*load_digits(return_X_y=True))
        print(found.best_params_, found.best_score_)


if __name__ == "__main__":
    main(*sys.argv[1:])
