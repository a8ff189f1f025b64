"""Vectorised kernels for cellular neural networks, on NumPy arrays.

A grid is a two-dimensional array of cells. A template is a small matrix of weights, and A ⋆ y is
its correlation with a grid: the top-left weight multiplies each cell's north-west neighbour.

A call computes in the type of its first array, float32 or float64; integers are converted to
float64. Only `fixed_layer` computes in int8 and uint8. Arrays with contiguous rows are not copied,
and all but the shortest calls release the GIL.

The kernels and `simulate` also take a batch (N, H, W) in place of a grid. Each image then gets
exactly the result of a call of its own. `threads` is a number, 0 for all available CPUs, or a Pool.

CellularClassifier and MadaTronClassifier need scikit-learn, and cenn.torch needs PyTorch. The rest
needs only NumPy.
"""

import importlib
from typing import TYPE_CHECKING

from . import _interpreter  # noqa: F401
from ._batches import Pool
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
from ._fixed import Quantised, fixed_layer, quantise
from ._images import read_image, write_image
from ._kernels import Gradients, activate, correlate, layer_backward, layer_forward
from ._learning import Learned, RunGradients, learn, simulate_backward
from ._native import DivergedError, fixed_isa, isa, isas, select_isa, version
from ._network import NetworkGradients, NetworkRun, network_backward, network_forward
from ._run import reach, run
from ._settle import settle
from ._simulator import Simulator
from ._templates import Template, template, templates
from ._terms import Term, lines, steps

# The estimators load on first use, and stay out of __all__, so that scikit-learn is optional.
if TYPE_CHECKING:
    from . import _estimators

    CellularClassifier = _estimators.CellularClassifier
    MadaTronClassifier = _estimators.MadaTronClassifier
else:

    def __getattr__(name: str) -> object:
        if name == "torch":
            return importlib.import_module(".torch", __name__)
        if name not in ("CellularClassifier", "MadaTronClassifier"):
            raise AttributeError(f"module 'cenn' has no attribute {name!r}")
        try:
            from . import _estimators
        except ModuleNotFoundError as error:
            raise ImportError(f"cenn.{name} needs scikit-learn: {error}") from error
        return getattr(_estimators, name)


__version__ = version()
__all__ = [
    "Classifier",
    "Committee",
    "DivergedError",
    "Gradients",
    "Learned",
    "NetworkGradients",
    "NetworkRun",
    "Perceptron",
    "Pool",
    "Quantised",
    "RunGradients",
    "Simulation",
    "Simulator",
    "Template",
    "Term",
    "activate",
    "adatron",
    "committee_outputs",
    "correlate",
    "derivative",
    "drive",
    "fixed_isa",
    "fixed_layer",
    "gaussian_patterns",
    "isa",
    "isas",
    "layer_backward",
    "layer_forward",
    "learn",
    "lines",
    "madatron_step",
    "network_backward",
    "network_forward",
    "prime_vectors",
    "quantise",
    "reach",
    "read_image",
    "run",
    "select_isa",
    "settle",
    "simulate",
    "simulate_backward",
    "steps",
    "template",
    "templates",
    "train_committee",
    "write_image",
]
