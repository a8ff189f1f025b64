"""Vectorised kernels for cellular neural networks, on NumPy arrays.

The type, float32 or float64, follows the first array; an integer array counts as float64.
Templates apply by correlation: the top-left entry weighs the north-west neighbour. Arrays whose
rows are contiguous are not copied, and every call releases the GIL.
"""

from ._classifier import Classifier
from ._committee import (
    Committee,
    Perceptron,
    adatron,
    committee_outputs,
    gaussian_patterns,
    madatron_step,
    prime_vectors,
    train_committee,
)
from ._dynamics import Simulation, derivative, drive, simulate
from ._kernels import Gradients, activate, correlate, layer_backward, layer_forward
from ._library import DivergedError, isa, isas, select_isa, version

__version__ = version()
__all__ = [
    "Classifier",
    "Committee",
    "DivergedError",
    "Gradients",
    "Perceptron",
    "Simulation",
    "activate",
    "adatron",
    "committee_outputs",
    "correlate",
    "derivative",
    "drive",
    "gaussian_patterns",
    "isa",
    "isas",
    "layer_backward",
    "layer_forward",
    "madatron_step",
    "prime_vectors",
    "select_isa",
    "simulate",
    "train_committee",
]
