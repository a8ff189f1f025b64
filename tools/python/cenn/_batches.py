"""The thread pool, and the `threads` argument."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

from . import _native
from ._arguments import whole


class Pool:
    """Worker threads that several calls can share: pass the pool as `threads=`.

    The workers sleep between calls, which saves starting them each time. `threads` counts the
    calling thread too, and 0 means all available CPUs.

    The workers end on `close`, at the end of a `with` block, or when the pool is deleted. A call
    that is given a closed pool runs on the calling thread alone. So does one that finds the pool
    busy, or that runs in the child of a fork. A copy of a pool has workers of its own.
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
    """The pool as the extension takes it. A number makes one that lives as long as the handle."""
    if threads == 1:
        return None
    return (threads if isinstance(threads, Pool) else Pool(threads))._handle


def map_images(function: Callable[[int], Any], count: int, workers: int) -> list[Any]:
    """Calls a function that releases the GIL with each image's index, on `workers` threads."""
    if workers == 1 or count == 1:
        return list(map(function, range(count)))
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, range(count)))
