"""Committee machines: k sign units with no thresholds feed a Boolean function.

Weights are k×n and patterns p×n. Labels are +1 or −1. `table` is None for the majority, or holds
the 2^k outputs, where bit i of the index is set if unit i is +1.
"""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._callbacks import deferred_exceptions
from ._library import (
    AdaTronOptions,
    AdaTronOutcome,
    CommitteeOptions,
    CommitteeOutcome,
    Progress,
    StepOutcome,
    choice,
    lib,
    whole,
)
from ._planes import Array, deliver, grid, plane, real_array, target_for

Signs = NDArray[np.intc]

_MAX_HIDDEN, _MAX_TABLE_HIDDEN, _MAX_BATCH, _MAX_COUNT = 63, 12, 32, 2**64 - 1


@dataclass(frozen=True)
class Committee:
    weights: Array
    errors: int
    steps: int
    nodes: int
    restarts: int

    @property
    def learned(self) -> bool:
        return self.errors == 0


@dataclass(frozen=True)
class Perceptron:
    weights: Array
    margin: float
    sweeps: int
    converged: bool


def _signs(name: str, values: ArrayLike, count: int) -> Signs:
    array = real_array(name, values)
    if array.shape != (count,) or not np.isin(array, (-1, 1)).all():
        raise ValueError(f"{name} must be {count} values, each +1 or -1")
    return array.astype(np.intc)


def _table(table: ArrayLike | None, hidden: int) -> Signs | None:
    whole("the number of units", hidden, 1, _MAX_HIDDEN if table is None else _MAX_TABLE_HIDDEN)
    if table is None and hidden % 2 == 0:
        raise ValueError(f"the majority needs an odd number of units, not {hidden}")
    return None if table is None else _signs("table", table, 2**hidden)


def _address(signs: Signs | None) -> int | None:
    return None if signs is None else signs.ctypes.data


def _beside(name: str, values: ArrayLike, other: Array) -> Array:
    """A matrix of the other's type and number of inputs."""
    array = grid(name, real_array(name, values, other.dtype))
    if array.shape[1] != other.shape[1]:
        raise ValueError(f"{name} has {array.shape[1]} inputs, not {other.shape[1]}")
    return array


def madatron_step(
    weights: ArrayLike,
    patterns: ArrayLike,
    labels: ArrayLike,
    *,
    q: float = 2.0,
    table: ArrayLike | None = None,
    out: Array | None = None,
) -> Array:
    """The k×n change with the least Σ‖ΔWᵢ‖^q that makes up to 32 patterns right, by exact search.

    Raises ValueError if the patterns conflict, and RuntimeError if 10⁸ nodes, or 10⁶ AdaTron
    sweeps, were not enough.
    """
    current = grid("weights", weights)
    batch = _beside("patterns", patterns, current)
    signs = _signs("labels", labels, whole("the number of patterns", len(batch), 1, _MAX_BATCH))
    outputs, outcome = _table(table, len(current)), StepOutcome()
    options = CommitteeOptions(
        ctypes.sizeof(CommitteeOptions), _address(outputs), q, 0, 10**8, 1e-10, 10**6, batch=1
    )
    change = target_for(out, current, [current, batch])
    with deferred_exceptions() as guarded:
        options.progress = Progress(guarded(lambda *_: None))
        lib.cenn_madatron_step(
            options, plane(batch), _address(signs), plane(current), plane(change), outcome
        )
    if not outcome.exact:
        raise RuntimeError("the search reached its limit on nodes or sweeps; take fewer patterns")
    return deliver(change, out)


def train_committee(
    patterns: ArrayLike,
    labels: ArrayLike,
    hidden: int = 3,
    *,
    rule: str = "madatron",
    table: ArrayLike | None = None,
    batch: int = 5,
    q: float = 2.0,
    width: int = 10,
    max_nodes: int = 10_000,
    max_steps: int = 200_000,
    patience: int = 0,
    cooling: float = 0.0,
    seed: int = 1,
    start: ArrayLike | None = None,
) -> Committee:
    """Steps until every pattern is right or `max_steps` are spent, and keeps the best weights.

    `rule` is "madatron" or "madaline". A MadaTron step takes `batch` wrong patterns and tries
    `width` prime vectors for each (0: all). It restarts after `patience` steps with no new best
    (0: never). Every 1024 steps the weights grow by the fraction `cooling`. `start` replaces the
    small random weights.
    """
    inputs = grid("patterns", patterns)
    signs, outputs = _signs("labels", labels, len(inputs)), _table(table, hidden)
    weights = np.empty((hidden, inputs.shape[1]), inputs.dtype)
    if start is not None:
        weights[...] = grid("start", start, weights)
    outcome = CommitteeOutcome()
    options = CommitteeOptions(
        ctypes.sizeof(CommitteeOptions),
        _address(outputs),
        q,
        whole("width", width),
        whole("max_nodes", max_nodes, 1, _MAX_COUNT),
        1e-2,
        50,
        choice("rule", rule, ("madatron", "madaline")),
        whole("batch", batch, 1, _MAX_BATCH),
        whole("max_steps", max_steps, 0, _MAX_COUNT),
        whole("patience", patience, 0, _MAX_COUNT),
        cooling,
        whole("seed", seed, 0, _MAX_COUNT),
        start is not None,
    )
    with deferred_exceptions() as guarded:
        options.progress = Progress(guarded(lambda *_: None))
        lib.cenn_committee_train(options, plane(inputs), _address(signs), plane(weights), outcome)
    return Committee(weights, outcome.errors, outcome.steps, outcome.nodes, outcome.restarts)


def committee_outputs(
    weights: ArrayLike, patterns: ArrayLike, *, table: ArrayLike | None = None
) -> Signs:
    """+1 or −1 for each pattern, or 0 where fields of exactly 0 leave it open."""
    units = grid("weights", weights)
    inputs, outputs = _beside("patterns", patterns, units), _table(table, len(units))
    result = np.empty(len(inputs), np.intc)
    lib.cenn_committee_predict(_address(outputs), plane(units), plane(inputs), _address(result))
    return result


def prime_vectors(table: ArrayLike, output: int = 1) -> NDArray[np.int64]:
    """The prime vectors that give `output`, one a row: +1, −1, or 0 for "don't care"."""
    hidden, count = np.size(table).bit_length() - 1, ctypes.c_size_t()
    outputs, sign = _table(table, hidden), int(_signs("output", [output], 1)[0])
    lib.cenn_prime_vectors(_address(outputs), hidden, sign, None, 0, count)
    masks = np.empty((count.value, 2), np.int64)
    lib.cenn_prime_vectors(_address(outputs), hidden, sign, masks.ctypes.data, len(masks), count)
    bits = masks[:, :, np.newaxis] >> np.arange(hidden) & 1
    return np.asarray(bits[:, 0] - bits[:, 1])


def adatron(
    patterns: ArrayLike, labels: ArrayLike, *, tolerance: float = 1e-4, max_sweeps: int = 100_000
) -> Perceptron:
    """The maximum-margin perceptron: the shortest w with label·w·ξ ≥ 1 for every pattern."""
    inputs = grid("patterns", patterns)
    signs, outcome = _signs("labels", labels, len(inputs)), AdaTronOutcome()
    weights = np.empty((1, inputs.shape[1]), inputs.dtype)
    options = AdaTronOptions(
        ctypes.sizeof(AdaTronOptions), tolerance, whole("max_sweeps", max_sweeps, 1, _MAX_COUNT)
    )
    with deferred_exceptions() as guarded:
        options.progress = Progress(guarded(lambda *_: None))
        lib.cenn_adatron(options, plane(inputs), _address(signs), plane(weights), outcome)
    return Perceptron(weights[0], outcome.margin, outcome.sweeps, bool(outcome.converged))


def gaussian_patterns(
    count: int, inputs: int, *, seed: int = 1, dtype: DTypeLike = np.float64
) -> tuple[Array, Signs]:
    """Standard normal patterns with random labels, the same on every CPU."""
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    patterns: Any = np.empty((count, inputs), dtype)
    labels = np.empty(count, np.intc)
    lib.cenn_gaussian_patterns(
        whole("seed", seed, 0, _MAX_COUNT), plane(patterns), _address(labels)
    )
    return patterns, labels
