"""Threads that calls share, and the simulator over a batch."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, TypeVar, cast

import numpy as np

from . import _native
from ._arguments import whole
from ._planes import batch, check_out, deliver

_Run = TypeVar("_Run")


class Pool:
    """Threads to pass as `threads=`, which sleep between calls instead of starting anew for each.

    The count includes the caller's own, and 0 is all that are allowed. They end with `close`, with
    a `with` block, or with the pool. A call then runs on the calling thread alone, as it does while
    another call is using the pool, and in the child of a fork. A copy has threads of its own.
    """

    def __init__(self, threads: int = 0) -> None:
        self.threads = thread_count(threads)
        self._handle: object = _native.open_pool(self.threads)

    def close(self) -> None:
        self._handle = None

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Pool, (self.threads,)

    def __repr__(self) -> str:
        return f"Pool({self.threads})"


Threads = int | Pool


def thread_count(threads: Threads) -> int:
    if isinstance(threads, Pool):
        return threads.threads
    return whole("threads", threads, high=1024) or _native.default_threads()


def handle_of(threads: Threads) -> object:
    """For the extension. The threads for a number last as long as the handle."""
    if threads == 1:
        return None
    return (threads if isinstance(threads, Pool) else Pool(threads))._handle


def _stacked(runs: list[Any], out: Any) -> Any:
    names = [field.name for field in dataclasses.fields(runs[0])]
    fields = {name: np.stack([getattr(run, name) for run in runs]) for name in names}
    if out is not None:
        check_out(out, fields["state"])
    result = dataclasses.replace(runs[0], **fields | {"state": deliver(fields["state"], out)})
    vars(result)["step"] = runs[0].step
    return result


def simulate_each(simulate: Callable[..., _Run], arguments: dict[str, Any]) -> _Run:
    """Given `simulate`'s own arguments for a batch, makes a run for each image."""
    u, out = batch("u", arguments["u"]), arguments["out"]
    if arguments["on_frame"]:
        raise ValueError("on_frame is for one grid, not for a batch")
    names = "u", "z", "state", "frozen", "bias_map"
    maps = {name: arguments[name] for name in names if getattr(arguments[name], "ndim", 0) >= 3}
    for name, values in maps.items():
        if len(values) != len(u):
            raise ValueError(f"{name} has shape {values.shape}, not {u.shape}")
    workers = thread_count(arguments["threads"])
    shared = arguments | {"out": None, "threads": max(workers // len(u), 1)}

    def run(n: int) -> _Run:
        return simulate(**shared | {name: values[n] for name, values in maps.items()})

    if workers == 1:
        runs = [run(n) for n in range(len(u))]
    else:
        with ThreadPoolExecutor(workers) as executor:
            runs = list(executor.map(run, range(len(u))))
    return cast(_Run, _stacked(runs, out))
