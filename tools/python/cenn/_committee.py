"""Committee machines: k hidden units, each sign(w · pattern), feed a Boolean function.

Weights are k×n and patterns p×n. Labels are +1 or −1. `table` is the Boolean function: None for the
majority vote, or its 2^k outputs, where bit i of the index is set if unit i is +1.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import choice, whole
from ._planes import Array, check_out, deliver, float_type, grid, real_array

Signs = NDArray[np.intc]

_MAX_HIDDEN, _MAX_TABLE_HIDDEN, _MAX_BATCH, _MAX_COUNT = 63, 12, 32, 2**64 - 1


@dataclass(frozen=True)
class Committee:
    """The result of `train_committee`. `errors` counts the patterns that are still wrong."""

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
    """The result of `adatron`. A sweep is one pass over the patterns."""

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


def _beside(name: str, values: ArrayLike, other: Array) -> Array:
    """Converts a matrix to the type of `other`, and checks that it has as many columns."""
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
    """The smallest change ΔW of the weights that makes up to 32 patterns right.

    It minimises Σ‖ΔWᵢ‖^q over the hidden units i, by exact search. Raises ValueError if the
    patterns conflict, and RuntimeError if 10⁸ search nodes, or 10⁶ AdaTron sweeps, were not enough.
    """
    current = grid("weights", weights)
    batch = _beside("patterns", patterns, current)
    signs = _signs("labels", labels, whole("the number of patterns", len(batch), 1, _MAX_BATCH))
    if out is not None:
        check_out(out, current)
    change, exact = _native.madatron_step(batch, signs, current, _table(table, len(current)), q)
    if not exact:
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
    """Trains until every pattern is right or `max_steps` are spent, and returns the best weights.

    `rule` is "madatron" or "madaline". A MadaTron step corrects `batch` wrong patterns, and tries
    `width` prime vectors for each (0: all); see `prime_vectors`. Training restarts after `patience`
    steps with no new best (0: never). Every 1024 steps the weights grow by the fraction `cooling`.
    `start` gives the initial weights, which are otherwise small and random.
    """
    inputs = grid("patterns", patterns)
    signs, outputs = _signs("labels", labels, len(inputs)), _table(table, hidden)
    weights = np.empty((hidden, inputs.shape[1]), inputs.dtype)
    if start is not None:
        weights[...] = grid("start", start, weights)
    outcome = _native.committee_train(
        inputs,
        signs,
        weights,
        outputs,
        q,
        whole("width", width),
        whole("max_nodes", max_nodes, 1, _MAX_COUNT),
        choice("rule", rule, ("madatron", "madaline")),
        whole("batch", batch, 1, _MAX_BATCH),
        whole("max_steps", max_steps, 0, _MAX_COUNT),
        whole("patience", patience, 0, _MAX_COUNT),
        cooling,
        whole("seed", seed, 0, _MAX_COUNT),
        start is not None,
    )
    return Committee(weights, *outcome)


def committee_outputs(
    weights: ArrayLike, patterns: ArrayLike, *, table: ArrayLike | None = None
) -> Signs:
    """+1 or −1 for each pattern, or 0 if the answer depends on a unit whose sum is exactly 0."""
    units = grid("weights", weights)
    inputs, outputs = _beside("patterns", patterns, units), _table(table, len(units))
    result = np.empty(len(inputs), np.intc)
    _native.committee_predict(inputs, result, units, outputs)
    return result


def prime_vectors(table: ArrayLike, output: int = 1) -> NDArray[np.int64]:
    """The minimal settings of the hidden units that force the Boolean function to `output`.

    Each row is one such prime vector, with +1, −1, or 0 for "don't care", for each unit.
    """
    hidden = np.size(table).bit_length() - 1
    outputs, sign = _table(table, hidden), int(_signs("output", [output], 1)[0])
    masks = np.empty((_native.prime_vectors(outputs, hidden, sign, None, 0), 2), np.int64)
    _native.prime_vectors(outputs, hidden, sign, masks, len(masks))
    bits = masks[:, :, np.newaxis] >> np.arange(hidden) & 1
    return np.asarray(bits[:, 0] - bits[:, 1])


def adatron(
    patterns: ArrayLike, labels: ArrayLike, *, tolerance: float = 1e-4, max_sweeps: int = 100_000
) -> Perceptron:
    """The maximum-margin perceptron: the shortest w with label·w·ξ ≥ 1 for every pattern."""
    inputs = grid("patterns", patterns)
    signs = _signs("labels", labels, len(inputs))
    weights = np.empty((1, inputs.shape[1]), inputs.dtype)
    sweeps = whole("max_sweeps", max_sweeps, 1, _MAX_COUNT)
    return Perceptron(weights[0], *_native.adatron(inputs, signs, weights, tolerance, sweeps))


def gaussian_patterns(
    count: int, inputs: int, *, seed: int = 1, dtype: DTypeLike = np.float64
) -> tuple[Array, Signs]:
    """Standard normal patterns with random labels, the same on every CPU."""
    patterns = np.empty((count, inputs), float_type(dtype))
    labels = np.empty(count, np.intc)
    _native.gaussian_patterns(patterns, labels, whole("seed", seed, 0, _MAX_COUNT))
    return patterns, labels
