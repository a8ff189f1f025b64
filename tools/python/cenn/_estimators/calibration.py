"""Probabilities as a softmax of the scores, whose one temperature is fitted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from .._planes import Array


def probabilities(scores: Array, temperature: float) -> Array:
    return np.asarray(softmax(scores.astype(np.float64) / temperature, axis=1))


def fit_temperature(scores: Array, classes: NDArray[Any], *, held_out: bool = True) -> float:
    """The temperature with the lowest Brier score, which resists wrong labels better than log loss.

    As in Platt's scaling, the target for held-out images is 1 − 1/(n + 2) and not 1. Otherwise a
    sample with no mistakes would drive the temperature to 0.
    """
    doubt = held_out / (len(scores) + 2)
    targets = np.full(scores.shape, doubt / (scores.shape[1] - 1))
    targets[np.arange(len(scores)), classes] = 1 - doubt

    def loss(temperature: float) -> float:
        return float(np.square(probabilities(scores, temperature) - targets).sum())

    best = 1.0
    for span in 1000, 2:  # a grid search, since the loss is flat at both ends
        best = float(min(best * np.geomspace(1 / span, span, 31), key=loss))
    return best
