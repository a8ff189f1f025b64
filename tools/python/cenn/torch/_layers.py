"""The network and the Euler run as functions on tensors, in the form that _operators.py takes."""

from typing import Any, Sequence
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor

from .._batches import Pool, Threads
from .._dynamics import simulate
from .._learning import simulate_backward
from .._network import NetworkRun, network_backward, network_forward
from ._operators import Tensors, blank_receipt, differentiable, is_compiling


class _Receipt(np.ndarray[Any, Any]):
    """The byte behind a receipt tensor. It keeps the forward run alive as long as that tensor.

    The run's workspace cannot be a tensor itself: it must not move, and PyTorch may copy tensors.
    """

    run: NetworkRun


# An operator takes only tensors, numbers and strings, so these are found by their addresses.
_receipts: WeakValueDictionary[int, _Receipt] = WeakValueDictionary()
_pools: WeakValueDictionary[int, Pool] = WeakValueDictionary()


def boundary_options(boundary: Any) -> tuple[str, float]:
    return (boundary, 0.0) if isinstance(boundary, str) else ("fixed", float(boundary))


def _boundary(kind: str, value: float) -> float | str:
    return value if kind == "fixed" else kind


def thread_options(threads: Threads) -> tuple[int, int]:
    """The thread count, and the pool's id or 0. A traced program may outlive a pool, so gets 0."""
    if not isinstance(threads, Pool):
        return threads, 0
    if is_compiling():
        return threads.threads, 0
    _pools[id(threads)] = threads
    return threads.threads, id(threads)


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().numpy() for tensor in tensors]


def _run_network(tensors: Sequence[Tensor], options: Sequence[Any], keep: bool) -> NetworkRun:
    slope, kind, value, threads, pool = options
    return network_forward(
        *_arrays(*tensors),
        slope=slope,
        boundary=_boundary(kind, value),
        keep=keep,
        threads=_pools.get(pool, threads),
    )


def _network_forward(u: Tensor, A: Tensor, B: Tensor, b: Tensor, *rest: Any) -> Tensors:
    *options, keep = rest
    run = _run_network((u, A, B, b), options, keep)
    if not keep:
        return torch.from_numpy(run.output), blank_receipt(u)
    memory = np.ones(1, np.uint8).view(_Receipt)
    memory.run, receipt = run, torch.from_numpy(memory)
    _receipts[receipt.data_ptr()] = memory
    return torch.from_numpy(run.output), receipt


def _network_backward(grad: Tensor, receipt: Tensor, *rest: Any) -> Tensors:
    """Runs forward again if the receipt is blank, or only a copy."""
    tensors, options, wants_u = rest[:4], rest[4:-1], rest[-1]
    threads, pool = options[-2:]
    kept = _receipts.get(receipt.data_ptr()) if receipt.item() else None
    run = _run_network(tensors, options, True) if kept is None else kept.run
    A, B, b, u = network_backward(
        run, *_arrays(grad), input_gradient=wants_u, threads=_pools.get(pool, threads)
    )
    of_u = grad.new_empty(0) if u is None else torch.from_numpy(u)
    return of_u, *map(torch.from_numpy, (A, B, b))


def _network_shape(u: Tensor, A: Tensor, B: Tensor, b: Tensor) -> Sequence[int]:
    return u.shape[0], *b.shape[1:], *u.shape[-2:]


def _ode_settings(options: Sequence[Any]) -> dict[str, Any]:
    time, step, output, ends, ends_value, sides, sides_value, threads, pool = options
    both = _boundary(ends, ends_value), _boundary(sides, sides_value)
    boundary, threads = both[0] if both[0] == both[1] else both, _pools.get(pool, threads)
    return dict(time=time, step=step, output=output, boundary=boundary, threads=threads)


def _ode_forward(*arguments: Any) -> Tensors:
    """Returns a blank receipt, since simulate_backward repeats the run itself."""
    u, A, B, z, state = _arrays(*arguments[:5])
    run = simulate(u, A, B, float(z), state=state, **_ode_settings(arguments[5:-1]))
    return torch.from_numpy(run.state), blank_receipt(arguments[0])


def _ode_backward(grad: Tensor, receipt: Tensor, *rest: Any) -> Tensors:
    *arrays, state = _arrays(grad, *rest[:5])
    of = simulate_backward(*arrays, state=state, **_ode_settings(rest[5:-1]))
    of_u = torch.from_numpy(of.u) if rest[-1] else grad.new_empty(0)
    of_a, of_b, of_state = map(torch.from_numpy, (of.A, of.B, of.state))
    return of_u, of_a, of_b, grad.new_full((), of.z), of_state


network = differentiable(
    "network",
    ("u", "A", "B", "b"),
    "float slope, str boundary, float boundary_value, int threads, int pool",
    _network_forward,
    _network_backward,
    _network_shape,
)

ode = differentiable(
    "ode",
    ("u", "A", "B", "z", "state"),
    "float time, float step, str output, str ends, float ends_value, str sides, "
    "float sides_value, int threads, int pool",
    _ode_forward,
    _ode_backward,
    lambda u, *_: u.shape,
)
