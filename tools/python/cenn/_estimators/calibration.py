"""Probabilities as a softmax of the scores, whose one temperature is fitted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from .._planes import Array


def log_probabilities(scores: Array, temperature: float) -> Array:
    return np.asarray(log_softmax(scores.astype(np.float64) / temperature, axis=1))


def fit_temperature(scores: Array, classes: NDArray[Any]) -> float:
    """That of the least log loss.

    As in Platt's scaling, the targets fall short of certainty by one case in n + 2, so that a
    sample without a mistake does not drive it to 0.
    """
    doubt = 1 / (len(scores) + 2)
    targets = np.full(scores.shape, doubt / (scores.shape[1] - 1))
    targets[np.arange(len(scores)), classes] = 1 - doubt

    def loss(exponent: float) -> float:
        return float(-(targets * log_probabilities(scores, 10**exponent)).sum())

    return float(10 ** minimize_scalar(loss, bounds=(-3, 3), method="bounded").x)
