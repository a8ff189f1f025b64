"""Runs a template on a Dask cluster, over a grid that is never in memory as a whole.

usage: dask_large_grid.py [SCHEDULER], where the default is a cluster on this machine
"""

import sys
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client

import cenn


def run_in_chunks(template: cenn.Template, u: Any, time: float, **options: Any) -> Any:
    """Returns exactly cenn.run(template, u, time=time, **options).state, as a lazy array.

    The options are `method` and `step`. If there are several layers, this returns the last.
    """
    depth = cenn.reach(template, time=time, dtype=u.dtype, **options)
    # Dask wraps around the periodic edges. At the others it adds nothing, so that a chunk there
    # gets the template's own boundary.
    pair = template.boundary if isinstance(template.boundary, tuple) else [template.boundary] * 2
    edges = tuple("periodic" if edge == "periodic" else "none" for edge in pair)

    def run(chunk: Any) -> Any:
        return cenn.run(template, chunk, time=time, **options).state.reshape(-1, *chunk.shape)[-1]

    return u.map_overlap(run, depth=depth, boundary=edges, meta=np.empty((0, 0), u.dtype))


def main(scheduler: str | None = None) -> None:
    with Client(scheduler):
        noise = da.random.uniform(-1, 1, (8192, 8192), chunks=1024).astype(np.float32)
        blurred = run_in_chunks(cenn.template("diffuse"), noise, time=5)
        print("standard deviation:", blurred.std().compute())


if __name__ == "__main__":
    main(*sys.argv[1:])
