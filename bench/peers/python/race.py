"""Times cenn from Python beside another library, on one core, and prints JSON.

The two take turns on the same arrays, once the peer's results have matched cenn's. Of a peer's
forms the fastest counts. A network with channels has as many for u as for y.

usage: race.py scipy|torch|numba|jax SECONDS TASK/K/SIDE[/STEPS]...
       race.py torch SECONDS channels_both/K/SIDE/CHANNELS/IMAGES...
"""

import importlib
import json
import os
import sys
import timeit
from typing import Any, Callable

import numpy as np
import tasks


def race(seconds: float, *calls: Callable[[], Any]) -> list[float]:
    """The best time of each for one call, over bursts that take turns."""
    once = [timeit.timeit(call, number=1) for call in calls]
    counts = [1 + int(2e-4 / time) for time in once]
    rounds = range(max(1, int(seconds / sum(np.multiply(once, counts)))))
    times = [[timeit.timeit(call, number=n) / n for call, n in zip(calls, counts)] for _ in rounds]
    return list(np.min([once, *times], axis=0))


def measure(peer: Any, seconds: float, name: str, k: int, side: int, *more: int) -> dict[str, Any]:
    sizes = dict(zip(("channels", "images"), more)) if name == "channels_both" else {}
    task, steps = tasks.Task(k, side, **sizes), more[0] if more and not sizes else 0
    own, results = next(getattr(tasks, name)(task))
    wanted = results(own())
    times = []
    for call, results in getattr(peer, name)(task):
        for got, expected in zip(results(call()), wanted, strict=True):
            error = np.abs(np.asarray(got) - expected).max() / np.abs(expected).max()
            if not error < 1e-3:
                sys.exit(f"{peer.__name__}: {name}: wrong results: the largest error is {error}")
        times += [] if steps else [race(seconds, call, own)]
    if steps:  # only a short run can be checked
        task.steps = steps
        own, _ = next(getattr(tasks, name)(task))
        times = [race(seconds, call, own) for call, _ in getattr(peer, name)(task)]
    theirs, ours = np.min(times, axis=0)
    return dict(kernel=name, k=k, rows=side, cols=side, **sizes, seconds=theirs, cenn_seconds=ours)


def main(library: str, seconds: str, *rows: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before a library counts its CPUs
    peer = importlib.import_module(f"by_{library}")
    about = {"peer": library, "version": sys.modules[library].__version__}
    parts = [row.split("/") for row in rows]
    found = [
        about | measure(peer, float(seconds), name, *map(int, numbers))
        for name, *numbers in parts
        if hasattr(peer, name)
    ]
    print(json.dumps(found))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
