"""Terms: τₘ · dxₘ/dt = −xₘ + zₘ + Σ w · f(neighbour − centre)."""

import math
import operator
from dataclasses import dataclass
from typing import Any, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import choice
from ._planes import Array, BoundaryLike, batch, check_out, deliver, grid, real_array

# These follow the C enumerations and limits.
_SIGNALS = (None, "u", "x", "y")
_KINDS = (None, "steps", "open-steps", "lines")
OUTPUTS = ("clamp", "full-range", "sign", "tanh")
MAX_K, MAX_LAYERS, MAX_TERMS, MAX_POINTS, MAX_FACTORS = 15, 8, 64, 64, 4


def finite(name: str, values: ArrayLike) -> Array:
    """A copy in float64 that cannot be changed."""
    array = real_array(name, values, np.float64).copy()
    if not (np.abs(array) <= np.finfo(np.float32).max).all():
        raise ValueError(f"{name} must be finite in float32")
    array.flags.writeable = False
    return array


@dataclass(frozen=True)
class Function:
    """A piecewise function for a `Term`. Make one with `steps` or `lines`."""

    kind: str
    points: tuple[tuple[float, float], ...]


def function_of(kind: str, points: ArrayLike) -> Function:
    array, least = finite("points", points), 2 if kind == "lines" else 1
    if array.ndim != 2 or array.shape[1] != 2 or not least <= len(array) <= MAX_POINTS:
        raise ValueError(f"{kind} takes from {least} to {MAX_POINTS} points (p, q)")
    if (np.diff(array[:, 0]) <= 0).any():
        raise ValueError(f"the points must ascend in p, unlike {array[:, 0].tolist()}")
    return Function(kind, tuple((p, q) for p, q in array.tolist()))


def steps(points: ArrayLike, *, closed: bool = True) -> Function:
    """A step function for a `Term`, from points (p, q) that ascend in p.

    f(v) is the q of the first point with v ≤ p, or with v < p if `closed` is false. Beyond the last
    point it is the last q.
    """
    return function_of("steps" if closed else "open-steps", points)


def lines(points: ArrayLike) -> Function:
    """A piecewise-linear function through the points (p, q). Its end segments extend for ever."""
    return function_of("lines", points)


@dataclass(frozen=True, eq=False)
class Term:
    """One term of dx/dt: Σ weights · f(v) over a cell's neighbourhood, for v = neighbour − centre.

    `neighbour` and `centre` each name a signal: the input "u", the state "x" or the output "y".
    Without a `centre`, v is the neighbour's signal, and without `f`, f(v) = v. `f` comes from
    `steps` or `lines`. With `times_v`, each f(v) is also multiplied by v.

    `weights` is a matrix with odd sides, a number for the cell itself, or an array (H, W, rows,
    columns) with a matrix for each cell.

    The term is added to layer `to`, which also supplies the centre. The neighbour is read from
    layer `source`, as it was `delay` time units ago. Layers count from 0.

    `times` multiplies the term by up to four signals of the cell itself, each given with its layer,
    as in `[("x", 1), ("y", 0)]`.
    """

    weights: ArrayLike
    neighbour: str = "y"
    centre: str | None = None
    f: Function | None = None
    times_v: bool = False
    source: int = 0
    to: int = 0
    delay: float = 0.0
    times: Sequence[tuple[str, int]] = ()

    def __post_init__(self) -> None:
        weights = finite("weights", self.weights)
        weights = weights if weights.ndim > 1 else weights.reshape(1, -1)
        sides = weights.shape[-2:]
        if weights.ndim not in (2, 4) or not all(n % 2 and n <= MAX_K for n in sides):
            raise ValueError(f"weights must be of odd size, at most {MAX_K}, not {weights.shape}")
        if self.neighbour not in _SIGNALS[1:] or self.centre not in _SIGNALS:
            raise ValueError("neighbour and centre are 'u', 'x' or 'y', and centre may be None")
        if not isinstance(self.f, (Function, type(None))):
            raise TypeError("f must come from cenn.steps or cenn.lines")
        if not all(0 <= operator.index(layer) < MAX_LAYERS for layer in (self.source, self.to)):
            raise ValueError(f"source and to must be layers from 0 to {MAX_LAYERS - 1}")
        if not 0 <= self.delay < math.inf:
            raise ValueError(f"delay must be 0 or more, not {self.delay}")
        object.__setattr__(self, "weights", weights)
        object.__setattr__(self, "times", _factors(self.times))


def _factors(times: Sequence[tuple[str, int]]) -> tuple[tuple[str, int], ...]:
    try:
        pairs = [(signal, operator.index(layer)) for signal, layer in times]
    except (TypeError, ValueError):
        raise TypeError(f"times must be a list of pairs such as ('x', 1), not {times!r}") from None
    if len(pairs) > MAX_FACTORS:
        raise ValueError(f"{len(pairs)} factors are more than the limit of {MAX_FACTORS}")
    if not all(signal in _SIGNALS[1:] and 0 <= layer < MAX_LAYERS for signal, layer in pairs):
        raise ValueError(f"a factor is 'u', 'x' or 'y' and a layer from 0 to {MAX_LAYERS - 1}")
    return tuple((signal, 0 if signal == "u" else layer) for signal, layer in pairs)


def packed_plane(plane: Array, like: Array | None) -> tuple[Any, ...]:
    return plane.astype(np.float64 if like is None else like.dtype).tobytes(), *plane.shape


def _packed(term: Term, like: Array | None) -> tuple[Any, ...]:
    weights, maps = np.asarray(term.weights), np.empty((0, 0))
    if weights.ndim == 4:
        if like is not None and weights.shape[:2] != like.shape:
            raise ValueError(f"the weights are for a grid of {weights.shape[:2]}, not {like.shape}")
        maps = weights.transpose(2, 3, 0, 1).reshape(-1, weights.shape[1])
        weights = np.ones(weights.shape[2:])
    return (
        packed_plane(weights, None),
        packed_plane(maps, like),
        (_KINDS.index(term.f and term.f.kind), np.array(term.f.points if term.f else []).tobytes()),
        (_SIGNALS.index(term.neighbour), _SIGNALS.index(term.centre), term.times_v),
        (term.source, term.to, term.delay),
        tuple((_SIGNALS.index(signal), layer) for signal, layer in term.times),
    )


def has_entries(value: Any) -> bool:
    """Whether the value lists an entry for each layer, as opposed to being one number or grid."""
    if isinstance(value, (list, tuple)):
        return all(np.ndim(entry) != 1 for entry in value)
    return getattr(value, "ndim", 0) in (1, 3)


def by_layer(terms: Sequence[Term], **values: Any) -> list[list[Any]]:
    """Expands each value to a list with an entry for every layer."""
    if len(terms) > MAX_TERMS:
        raise ValueError(f"{len(terms)} terms are more than the limit of {MAX_TERMS}")
    if not all(isinstance(term, Term) for term in terms):
        raise TypeError("terms must be a list of cenn.Term")
    lengths = {name: len(value) for name, value in values.items() if has_entries(value)}
    named = [layer for term in terms for layer in (term.source, term.to)]
    needed = 1 + max(named + [layer for term in terms for _, layer in term.times], default=0)
    count = min(lengths.values(), default=needed)
    if len(set(lengths.values())) > 1 or not 1 <= count <= MAX_LAYERS:
        raise ValueError(f"lists must be of one length, from 1 to {MAX_LAYERS}, not {lengths}")
    if needed > count:
        raise ValueError(f"a term names layer {needed - 1}, but they go from 0 to {count - 1}")
    return [list(v) if name in lengths else [v] * count for name, v in values.items()]


def split(boundary: BoundaryLike) -> tuple[Any, Any]:
    """Returns the boundary above and below, and that of the sides, which is None without a pair."""
    if not isinstance(boundary, (tuple, list)):
        return boundary, None
    if len(boundary) != 2:
        raise ValueError("a pair of boundaries is above and below, and then left and right")
    return boundary[0], boundary[1]


def checked_tau(tau: ArrayLike) -> float | Array:
    """Checks one layer's τ, and returns a number or a read-only grid."""
    values = finite("tau", tau)
    if values.ndim not in (0, 2) or not values.size:
        raise ValueError(
            f"tau must be a number or a grid for each layer, not of shape {values.shape}"
        )
    if values.min() <= 0:
        raise ValueError(f"tau must be a number above 0, or a grid of such, not {values.min():g}")
    return values if values.ndim else float(values)


def _tau_map(taus: Sequence[float | Array], like: Array | None) -> Array:
    """Stacks the layers' τ grids, with ones for a layer whose τ is a number. Empty if all are."""
    shapes = {np.shape(tau) for tau in taus} - {()}
    if not shapes:
        return np.empty((0, 0))
    shape = min(shapes) if like is None else like.shape
    if shapes != {shape}:
        raise ValueError(f"tau is for a grid of {min(shapes - {shape})}, not {shape}")
    return np.concatenate([tau if np.ndim(tau) else np.ones(shape) for tau in taus])


def system_of(
    terms: Sequence[Term], z: Any, tau: Any, output: str, sides: Any, like: Array | None
) -> tuple[Any, ...]:
    """Packs terms and layers for native/terms.c. `z` and `tau` have an entry for each layer."""
    biases, taus = finite("z", z), [checked_tau(own) for own in tau]
    if biases.ndim != 1:
        raise ValueError(f"z must be a number for each layer, not of shape {biases.shape}")
    layers = np.stack([biases, [own if isinstance(own, float) else 1.0 for own in taus]], axis=1)
    return (
        tuple(_packed(term, like) for term in terms),
        layers.tobytes(),
        packed_plane(_tau_map(taus, like), like),
        choice("output", output, OUTPUTS),
        sides,
    )


def needs_terms(weights: ArrayLike, boundary: BoundaryLike = 0.0) -> bool:
    """Whether this needs a Term: rectangular or per-cell weights, or a pair of boundaries."""
    shape = np.shape(weights)
    unusual = len(shape) == 4 or (len(shape) == 2 and shape[0] != shape[1])
    return unusual or isinstance(boundary, (tuple, list))


def apply_term(
    term: Term, x: ArrayLike, drive: ArrayLike | None, boundary: BoundaryLike, out: Array | None
) -> Array:
    """Evaluates the term on x. With a drive, it returns the derivative −x + term + drive."""
    state = batch("x", x)
    if out is not None:
        check_out(out, state)
    if state.ndim == 3:
        drives: Any = [None] * len(state) if drive is None else grid("drive", drive, state)
        images = [apply_term(term, own, its, boundary, None) for own, its in zip(state, drives)]
        return deliver(np.stack(images), out)
    ends, sides = split(boundary)
    system = system_of([term], [0], [1], "clamp", sides, state)
    return deliver(_native.evaluate(state, None, drive, ends, system, drive is None), out)
