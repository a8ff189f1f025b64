"""The scikit-learn estimators. Nothing else in the package imports it."""

from .cellular import CellularClassifier
from .madatron import MadaTronClassifier

__all__ = ["CellularClassifier", "MadaTronClassifier"]
