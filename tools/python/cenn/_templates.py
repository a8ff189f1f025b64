"""Templates as immutable values, with the settings that a run needs."""

import json
import textwrap
from typing import Any, Iterable, Literal, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import PathLike, choice, file_name
from ._dynamics import METHODS
from ._planes import Array, BoundaryLike, check_out, deliver, grid, real_array, square_taps
from ._terms import Term, by_layer, checked_tau, finite, function_of, needs_terms, split, system_of

State = float | Literal["input"] | None

# The JSON's names for the initial states, in the order of cenn_initial.
_STARTS: dict[str, State] = {"image": "input", "second image": None}


def _number(name: str, value: Any, *, positive: bool = False) -> Any:
    """Checks a finite number. A name is only put in lower case, and None stays None."""
    if value is None or isinstance(value, str):
        return value and value.lower()
    if np.ndim(value) or (positive and not value > 0):
        raise ValueError(f"{name} must be a number{' above 0' * positive}, not {value}")
    return float(finite(name, value))


def _term_of(fields: dict[str, Any]) -> Term:
    weights, maps, points = np.array(fields["weights"]), fields.pop("maps"), fields.pop("points")
    if maps:
        pages = np.reshape(maps, (*weights.shape, -1, len(maps[0])))
        weights = pages.transpose(2, 3, 0, 1) * weights
    fields.update(weights=weights, f=points and function_of(fields["f"], points))
    return Term(**fields)


def _layer_of(fields: dict[str, Any]) -> dict[str, Any]:
    """Multiplies τ by its map. A map of ones that only pads another layer's map is dropped."""
    tau_map = np.array(fields.pop("tau_map", []))
    if tau_map.size and (fields["tau"] == 1 or (tau_map != 1).any()):
        fields["tau"] = checked_tau(fields["tau"] * tau_map)
    return fields


def _reads_input(term: Term) -> bool:
    return "u" in (term.neighbour, term.centre, *(signal for signal, _ in term.times))


def _is_linear(term: Term, signal: str) -> bool:
    extras = term.centre, term.f, term.times_v, term.source, term.to, term.delay, term.times
    return term.neighbour == signal and not needs_terms(term.weights) and not any(extras)


class Template:
    """A network with its initial state, boundary and end time. It is immutable.

    `terms` is a list of `Term`; `Template.linear` makes one from just A, B and z. `state` is a
    number, "input" for the image, or None if each run must give it. `tau` is a number or a grid.
    `z`, `tau` and `state` may be lists with an entry for each layer. The other arguments are as in
    `simulate`. `str()` gives the text of the file that `save` writes.
    """

    _fields: dict[str, Any]  # those of `cenn templates NAME --json`, with the terms as objects

    def __init__(
        self,
        terms: Iterable[Term],
        z: float | Sequence[float] = 0.0,
        *,
        tau: ArrayLike | Sequence[ArrayLike] = 1.0,
        state: State | Sequence[State] = 0.0,
        boundary: BoundaryLike = 0.0,
        time: float | None = None,
        step: float | None = None,
        method: str = "euler",
        output: str = "clamp",
    ) -> None:
        rest, pair = list(terms), []
        biases, taus, states = by_layer(rest, z=z, tau=tau, state=state)
        for signal in "yu":
            linear = next((term for term in rest if _is_linear(term, signal)), None)
            pair.append(np.zeros((1, 1)) if linear is None else np.asarray(linear.weights))
            if linear is not None:
                rest.remove(linear)
        a, b = (np.pad(m, (max(map(len, pair)) - len(m)) // 2).tolist() for m in pair)
        starts = {ours: theirs for theirs, ours in _STARTS.items()}
        if any(np.ndim(s) or (isinstance(s, str) and s not in starts) for s in states):
            raise ValueError("a template's state is a number, 'input' or None; run takes an image")
        ends, sides = split(boundary)
        self._fields = {
            "name": None,
            "result": "",
            "A": a,
            "B": b,
            "terms": tuple(rest),
            "layers": [
                {
                    "z": _number("z", bias),
                    "tau": checked_tau(lag),
                    "state": starts.get(start) or _number("state", start),
                }
                for bias, lag, start in zip(biases, taus, states)
            ],
            "boundary": _number("boundary", ends),
            "sides": _number("boundary", sides),
            "time": _number("time", time, positive=True),
            "step": _number("step", step, positive=True),
            "method": method.lower(),
            "output": output.lower(),
            "needs_bias_map": False,
            "needs_mask": False,
        }
        self._text("", ())  # the writer checks the names

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> "Template":
        made = cls.__new__(cls)
        terms, layers = map(_term_of, fields["terms"]), map(_layer_of, fields["layers"])
        made._fields = {**fields, "terms": tuple(terms), "layers": list(layers)}
        return made

    @classmethod
    def linear(
        cls,
        A: ArrayLike,
        B: ArrayLike,
        z: float = 0.0,
        *,
        state: State = 0.0,
        boundary: BoundaryLike = 0.0,
        time: float | None = None,
    ) -> "Template":
        """One layer: dx/dt = −x + A ⋆ σ(x) + B ⋆ u + z. The smaller of A and B is padded."""
        a, b = (square_taps(name, values, np.empty(0)) for name, values in (("A", A), ("B", B)))
        return cls([Term(a), Term(b, "u")], z, state=state, boundary=boundary, time=time)

    def _each(self, key: str) -> list[Any]:
        values = [layer[key] for layer in self._fields["layers"]]
        return [_STARTS.get(value, value) for value in values] if key == "state" else values

    def _needs(self) -> list[str]:
        """The options of `run` that must be given with this template."""
        options = {"needs_bias_map": "bias_map", "needs_mask": "frozen"}
        return [option for field, option in options.items() if self._fields[field]]

    def _one_or_each(self, key: str) -> Any:
        values = self._each(key)
        return values if len(values) > 1 else values[0]

    @property
    def name(self) -> str | None:
        """The name of a built-in template, or the path of its file, or else None."""
        return None if self._fields["name"] is None else str(self._fields["name"])

    @property
    def A(self) -> Array:
        """A copy of the feedback template, which applies to the outputs."""
        return np.array(self._fields["A"])

    @property
    def B(self) -> Array:
        """A copy of the control template, which applies to the input."""
        return np.array(self._fields["B"])

    @property
    def terms(self) -> list[Term]:
        """All the terms, including A and B unless they are zero."""
        linear = [Term(self.A), Term(self.B, "u")]
        return [term for term in linear if np.any(term.weights)] + list(self._fields["terms"])

    @property
    def layers(self) -> int:
        return len(self._fields["layers"])

    @property
    def z(self) -> Any:
        """The bias. Like `tau` and `state`, it is a list if there are several layers."""
        return self._one_or_each("z")

    @property
    def tau(self) -> Any:
        return self._one_or_each("tau")

    @property
    def state(self) -> Any:
        """The initial state: a number, "input" for the image, or None if a run must give it."""
        return self._one_or_each("state")

    @property
    def boundary(self) -> BoundaryLike:
        ends, sides = self._fields["boundary"], self._fields["sides"]
        boundary: BoundaryLike = ends if sides is None else (ends, sides)
        return boundary

    @property
    def time(self) -> float | None:
        """The time at which a run ends, or None to run until it has settled."""
        time: float | None = self._fields["time"]
        return time

    def save(self, path: PathLike) -> None:
        """Writes a file that `cenn run` and `cenn.template` read back exactly."""
        _native.write_file(file_name(path), str(self))

    def derivative(
        self, x: ArrayLike, u: ArrayLike | None = None, *, out: Array | None = None
    ) -> Array:
        """dx/dt, for your own integrator. With several layers, x has a layer axis first."""
        state = real_array("x", x)
        if state.shape[:-2] != (self.layers,) * (self.layers > 1) or state.ndim < 2:
            raise ValueError(f"x has shape {state.shape}, for a template of {self.layers} layers")
        if any(term.delay and term.neighbour != "u" for term in self.terms):
            raise ValueError("a template with a delay has no derivative of the present state alone")
        if u is None and any(map(_reads_input, self.terms)):
            raise ValueError("the template has a term on u; give u")
        if out is not None:
            check_out(out, state)
        first = state[0] if self.layers > 1 else state
        dxdt = _native.evaluate(
            state.reshape(-1, state.shape[-1]),
            None if u is None else grid("u", u, first),
            None,
            self._fields["boundary"],
            self._system(self.terms, first),
            False,
        )
        return deliver(dxdt.reshape(state.shape), out)

    def _system(self, terms: Sequence[Term], like: Array | None) -> tuple[Any, ...]:
        output, sides = self._fields["output"], self._fields["sides"]
        return system_of(terms, self._each("z"), self._each("tau"), output, sides, like)

    def _text(self, result: str, terms: Sequence[Term]) -> str:
        fields, names = self._fields, list(_STARTS.values())
        return _native.format_template(
            result,
            len(self.A),
            self.A,
            self.B,
            fields["boundary"],
            self._system(terms, None),
            tuple((1 + names.index(s), 0) if s in names else (0, s) for s in self._each("state")),
            (
                self.time or 0,
                fields["step"] or 0,
                choice("method", fields["method"], METHODS),
                fields["needs_bias_map"],
                fields["needs_mask"],
            ),
        )

    def _values(self) -> str:
        return self._text("", self._fields["terms"])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __str__(self) -> str:
        return self._text(self._fields["result"], self._fields["terms"])

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<cenn.Template{name}\n{textwrap.indent(str(self), '  ')}>"


def templates() -> list[str]:
    """The names of the built-in templates."""
    return _native.template_names()


def template(name_or_path: PathLike) -> Template:
    """A built-in template, or one from any file that `cenn run` reads."""
    return Template._of(json.loads(_native.read_template(file_name(name_or_path))))


def _as_template(given: Template | PathLike) -> Template:
    return given if isinstance(given, Template) else template(given)
