"""A grid that is never whole in memory, on a Dask cluster.

usage: dask_large_grid.py [SCHEDULER], where the default is a cluster on this machine
"""

import math
import sys
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client

import cenn

STEP = 0.25


def run_in_chunks(template: cenn.Template, u: Any, time: float) -> Any:
    """The bits of cenn.run(template, u, step=STEP, time=time).state, as a lazy array.

    An Euler step carries news one radius, so a chunk needs steps × radius cells of its neighbours.
    """
    if template.boundary == "periodic":
        raise ValueError("the chunks at the edges do not wrap around")
    depth = math.ceil(time / STEP) * (len(template.A) // 2)

    def run(chunk: Any) -> Any:
        return cenn.run(template, chunk, step=STEP, time=time).state

    # With no padding, a chunk at the grid's edge gets the template's own boundary there.
    return u.map_overlap(run, depth=depth, boundary="none", meta=np.empty((0, 0), u.dtype))


def main(scheduler: str | None = None) -> None:
    with Client(scheduler):
        noise = da.random.uniform(-1, 1, (8192, 8192), chunks=1024).astype(np.float32)
        blurred = run_in_chunks(cenn.template("diffuse"), noise, time=5)
        print("standard deviation:", blurred.std().compute())


if __name__ == "__main__":
    main(*sys.argv[1:])
