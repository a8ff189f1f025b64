"""Pickles that 0.1.0 wrote look for this exception here."""

from ._native import DivergedError

__all__ = ["DivergedError"]
