"""Exceptions and signals during a long call into C."""

import signal
import threading
from contextlib import contextmanager
from typing import Any, Callable, Iterator


@contextmanager
def deferred_exceptions() -> Iterator[Callable[[Callable[..., object]], Callable[..., int]]]:
    """Gives a wrapper for C's callbacks, which cancels the run on an exception and raises it here.

    ctypes would print it and go on. Signal handlers run inside whichever callback comes next,
    even before its first line, so they are wrapped too.
    """
    raised: list[BaseException] = []

    def guarded(function: Callable[..., object]) -> Callable[..., int]:
        def call(*arguments: Any) -> int:
            try:
                function(*arguments)
            except BaseException as exception:
                raised.append(exception)
            return len(raised)

        return call

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM) if is_main else ()
    handlers = {n: handler for n in numbers if callable(handler := signal.getsignal(n))}
    try:
        for number, handler in handlers.items():
            signal.signal(number, guarded(handler))
        yield guarded
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if raised:
            raise raised[0] from None
