"""A run that lives across calls."""

import threading
from typing import Any, Callable, Sequence, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import PathLike
from ._batches import Threads
from ._dynamics import describe, duration, first_state
from ._planes import Array, BoundaryLike
from ._run import input_of, settings_of, start_of
from ._templates import Template, _as_template

_Result = TypeVar("_Result")


class Simulator:
    """A run that you advance step by step. It keeps its threads and delay history between calls.

    The arguments are those of `run`, without `time`, `on_frame` and `out`. Several advances give
    exactly the result of one run to the same time. You can assign `u`, `state` and `template`
    between them; reading `u` or `state` gives a copy. Assigning a template keeps the current state,
    and the options that were given here.
    """

    def __init__(
        self,
        template: Template | PathLike,
        u: ArrayLike,
        *,
        state: ArrayLike | Sequence[ArrayLike] | None = None,
        boundary: BoundaryLike | None = None,
        method: str | None = None,
        step: float | None = None,
        threads: Threads = 1,
        **options: Any,
    ) -> None:
        self._template, self._u = _as_template(template), input_of(u).copy()
        self._options = options | dict(boundary=boundary, method=method, step=step, threads=threads)
        start = start_of(self._template, state, self._u)
        description, self._layers = self._describe(self._template, start)
        x = first_state(start, self._layers, self._u)
        self._shape, self._busy, self._settled = x.shape, threading.Lock(), False
        self._handle, self._step = _native.open_simulator(description, self._u, _stacked(x))

    def _describe(self, template: Template, state: Any) -> tuple[tuple[object, ...], int]:
        return describe(self._u, state=state, **settings_of(template, self._options))

    def _call(self, function: Callable[..., _Result], argument: Any) -> _Result:
        # Do not wait for the lock: that would deadlock if a signal handler is the second caller.
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("the simulator is in use by another call")
        try:
            if self._handle is None:
                raise ValueError("the simulator is closed")
            return function(self._handle, argument)
        finally:
            self._busy.release()

    def _read(self, function: Callable[..., None]) -> Array:
        cells = np.empty(self._shape, self._u.dtype)
        self._call(function, _stacked(cells))
        return cells

    def advance(self, time: float | None) -> None:
        """Runs on for `time`, or with None until it has settled. It can be resumed after Ctrl-C."""
        self._settled = False
        self._settled = self._call(_native.advance, duration(time))[0][1]

    def close(self) -> None:
        """Ends its threads and frees its memory, as the end of a `with` block does."""
        self._handle = None

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def time(self) -> float:
        return self._call(_native.advance, 0)[0][0]

    @property
    def step(self) -> float:
        return self._step

    @property
    def settled(self) -> bool:
        """Whether the last call was `advance(None)`, it settled, and nothing has changed since."""
        return self._settled

    @property
    def output(self) -> Array:
        return self._read(_native.read_output)

    @property
    def state(self) -> Array:
        return self._read(_native.read_state)

    @state.setter
    def state(self, state: ArrayLike | Sequence[ArrayLike]) -> None:
        x = first_state(start_of(self._template, state, self._u), self._layers, self._u)
        self._call(_native.set_state, _stacked(x))
        self._settled = False

    @property
    def u(self) -> Array:
        return self._u.copy()

    @u.setter
    def u(self, u: ArrayLike) -> None:
        inputs = input_of(u, self._u)
        self._call(_native.set_input, inputs)
        self._u[...], self._settled = inputs, False

    @property
    def template(self) -> Template:
        return self._template

    @template.setter
    def template(self, template: Template | PathLike) -> None:
        network = _as_template(template)
        description, layers = self._describe(network, 0.0)
        if layers != self._layers:
            raise ValueError(f"the template has {layers} layers, and the state {self._layers}")
        self._step = self._call(_native.set_simulation, description)
        self._template, self._settled = network, False


def _stacked(x: Array) -> Array:
    return x.reshape(-1, x.shape[-1])
