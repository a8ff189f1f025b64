"""Checks of scalar arguments, and the package's warnings."""

import operator
import os
import sys
import warnings

PathLike = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def whole(name: str, value: int, low: int = 0, high: int = 2**31 - 1) -> int:
    if not low <= operator.index(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {value}")
    return operator.index(value)


def choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if not isinstance(value, str) or value.lower() not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value.lower())


def file_name(path: PathLike) -> bytes:
    """Encodes a path for the C readers and writers, which would take "-" for a standard stream."""
    name = os.fsencode(path)
    return b"./-" if name == b"-" else name


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issues a warning that points at the user's line, however deep in the package it arises."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cenn."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
