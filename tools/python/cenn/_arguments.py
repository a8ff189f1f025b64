"""Checks of the arguments that are not arrays."""

import operator
import os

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
    """For the command's readers and writers, to which "-" would be a standard stream."""
    name = os.fsencode(path)
    return b"./-" if name == b"-" else name
