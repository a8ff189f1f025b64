"""The scikit-learn estimators. No other part of the package imports scikit-learn."""

from .cellular import CellularClassifier
from .madatron import MadaTronClassifier

__all__ = ["CellularClassifier", "MadaTronClassifier"]
