"""The C API, as ctypes sees it."""

import ctypes
import itertools
from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_size_t,
    c_ssize_t,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any


class DivergedError(ArithmeticError):
    """A solver's values grew without bound."""


class Plane(Structure):
    _fields_ = [
        ("data", c_void_p),
        ("type", c_int),
        ("rows", c_size_t),
        ("cols", c_size_t),
        ("stride", c_ssize_t),
    ]


class Boundary(Structure):
    _fields_ = [("kind", c_int), ("value", c_double)]


class Activation(Structure):
    _fields_ = [("kind", c_int), ("slope", c_double)]


class Layer(Structure):
    _fields_ = [
        ("a", Plane),
        ("b", Plane),
        ("bias", c_double),
        ("activation", Activation),
        ("boundary", Boundary),
    ]


class LayerGradients(Structure):
    _fields_ = [("y", Plane), ("u", Plane), ("a", Plane), ("b", Plane), ("bias", c_double)]


PLANE = POINTER(Plane)
Frame = ctypes.CFUNCTYPE(c_int, c_void_p, PLANE, c_double)
Progress = ctypes.CFUNCTYPE(c_int, c_void_p, c_double)


class Settings(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("a", Plane),
        ("b", Plane),
        ("bias", c_double),
        ("bias_map", Plane),
        ("frozen", Plane),
        ("boundary", Boundary),
        ("method", c_int),
        ("step", c_double),
        ("time", c_double),
        ("max_time", c_double),
        ("tolerance", c_double),
        ("threads", c_int),
        ("frame", Frame),
        ("frame_steps", c_uint64),
        ("progress", Progress),
        ("user", c_void_p),
    ]


class Outcome(Structure):
    _fields_ = [("time", c_double), ("steps", c_uint64), ("updates", c_uint64), ("settled", c_int)]


class ClassifierSpec(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("rows", c_size_t),
        ("cols", c_size_t),
        ("classes", c_int),
        ("ensemble", c_int),
        ("layers", c_int),
        ("k", c_int),
        ("slope", c_float),
        ("background", c_float),
        ("foreground", c_float),
        ("stationary", c_int),
        ("team", c_int),
        ("zones", c_int),
    ]


class CommitteeOptions(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("table", c_void_p),
        ("q", c_double),
        ("width", c_int),
        ("max_nodes", c_uint64),
        ("tolerance", c_double),
        ("max_sweeps", c_int),
        ("rule", c_int),
        ("batch", c_int),
        ("max_steps", c_uint64),
        ("patience", c_uint64),
        ("cooling", c_double),
        ("seed", c_uint64),
        ("warm_start", c_int),
        ("progress", Progress),
        ("user", c_void_p),
    ]


class CommitteeOutcome(Structure):
    _fields_ = [
        ("steps", c_uint64),
        ("nodes", c_uint64),
        ("restarts", c_uint64),
        ("errors", c_size_t),
    ]


class StepOutcome(Structure):
    _fields_ = [("cost", c_double), ("nodes", c_uint64), ("exact", c_int)]


class AdaTronOptions(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("tolerance", c_double),
        ("max_sweeps", c_uint64),
        ("progress", Progress),
        ("user", c_void_p),
    ]


class AdaTronOutcome(Structure):
    _fields_ = [("margin", c_double), ("sweeps", c_uint64), ("converged", c_int)]


lib = ctypes.CDLL(str(Path(__file__).with_name("libcenn-python.so")))

# By cenn_status; any other failure is a ValueError.
_EXCEPTIONS: dict[int, type[Exception]] = {
    2: TypeError,
    6: MemoryError,
    8: NotImplementedError,
    11: DivergedError,
}


def _raise_on_failure(status: Any, *_: Any) -> Any:
    if status:
        raise _EXCEPTIONS.get(status, ValueError)(lib.cenn_status_message(status).decode())


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(lib, "cenn_" + name)
    function.restype, function.argtypes = result, arguments
    if result is c_int:
        function.errcheck = _raise_on_failure


_declare("version", c_char_p)
_declare("status_message", c_char_p, c_int)
_declare("isa", c_char_p)
_declare("isa_available", c_char_p, c_size_t)
_declare("isa_select", c_int, c_char_p)
_declare("activate", c_int, Activation, PLANE, PLANE)
_declare("layer_forward", c_int, POINTER(Layer), PLANE, PLANE, PLANE)
_declare("layer_backward", c_int, POINTER(Layer), *[PLANE] * 4, POINTER(LayerGradients))
_declare("drive", c_int, PLANE, c_double, Boundary, PLANE, PLANE)
_declare("derivative", c_int, PLANE, Boundary, PLANE, PLANE, PLANE)
_declare("simulate", c_int, POINTER(Settings), PLANE, PLANE, POINTER(Outcome))
_declare("classifier_create", c_int, POINTER(ClassifierSpec), c_void_p, c_size_t, POINTER(c_void_p))
_declare("classifier_destroy", None, c_void_p)
_declare("classifier_predict", c_int, c_void_p, c_void_p, c_size_t, c_int, c_void_p, c_void_p)
_TASK = PLANE, c_void_p, PLANE  # patterns, labels, weights
_declare("committee_train", c_int, POINTER(CommitteeOptions), *_TASK, POINTER(CommitteeOutcome))
_declare("committee_predict", c_int, c_void_p, PLANE, PLANE, c_void_p)
_declare("madatron_step", c_int, POINTER(CommitteeOptions), *_TASK, PLANE, POINTER(StepOutcome))
_declare("adatron", c_int, POINTER(AdaTronOptions), *_TASK, POINTER(AdaTronOutcome))
_declare("prime_vectors", c_int, c_void_p, c_int, c_int, c_void_p, c_size_t, POINTER(c_size_t))
_declare("gaussian_patterns", c_int, c_uint64, PLANE, c_void_p)


def whole(name: str, value: int, low: int = 0, high: int = 2**31 - 1) -> int:
    """ctypes would silently wrap a number that does not fit."""
    if not low <= value <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {value}")
    return value


def choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value.lower())


def version() -> str:
    return str(lib.cenn_version().decode())


def isa() -> str:
    """The kernel variant in use."""
    return str(lib.cenn_isa().decode())


def isas() -> list[str]:
    """The variants that this CPU can run, slowest first."""
    names = itertools.takewhile(bool, map(lib.cenn_isa_available, itertools.count()))
    return [name.decode() for name in names]


def select_isa(name: str | None) -> None:
    """Chooses the variant for the whole process; None chooses the fastest."""
    lib.cenn_isa_select(name if name is None else name.encode())
