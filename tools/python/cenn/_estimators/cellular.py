import json
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, column_or_1d

from .. import _models
from .._arguments import warn
from .._planes import Array
from .base import Estimator
from .calibration import fit_temperature, probabilities

_SAMPLED_IMAGES = 256
# What held-out images usually ask for; docs/python.md has the measurements.
_TEAM_TEMPERATURE, _PAPER_TEMPERATURE = 0.6, 0.035


@dataclass(eq=False, repr=False)  # only for __init__; scikit-learn supplies the rest
class CellularClassifier(Estimator):
    """The DT-CNN image classifier. The same data and seed give the same file as `cenn train`.

    X holds images `(N, H, W)` or flat rows, in any range; float32 ones are not copied unless some
    are held out. Flat rows are square images, unless `shape` says otherwise.

    Parameters
    ----------
    recipe : "fast", "best", "mixed" or "paper"
        Sets every option below that is None.
    layers, kernel, ensemble, team, zones, stationary :
        The architecture: layers a network, the template's size, networks a class or teams, networks
        a team, the readout's grid, and whether all layers share their templates.
    epochs, loss, margin, gain, weight_range, warp, skip, replicas :
        The way of learning, as in `cenn train --help`.
    validation, patience :
        The share of the images to hold out, and the epochs to go on after the best loss on them.
    shape : (rows, columns)
        Of the image in a flat row.
    random_state : int, RandomState or None
        The command's `--seed`.
    n_jobs : int or None
        Threads; -1 is all. They never change the result.
    verbose : bool
        Shows progress on standard error.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_ :
        As in every scikit-learn classifier.
    temperature_ : float
        The probabilities are the softmax of the scores over this.
    validation_score_ : float or None
        The accuracy on the images that were held out.
    """

    _FORMAT = _models.CLASSIFIER

    recipe: str = "fast"
    _: KW_ONLY
    layers: int | None = None
    kernel: int | None = None
    ensemble: int | None = None
    team: int | None = None
    zones: int | None = None
    stationary: bool = False
    epochs: int | None = None
    loss: str | None = None
    margin: float | None = None
    gain: float | None = None
    weight_range: float | None = None
    warp: float | None = None
    skip: float | None = None
    replicas: int | None = None
    validation: float = 0.0
    patience: int | None = None
    shape: tuple[int, int] | None = None
    random_state: Any = 1
    n_jobs: int | None = None
    verbose: bool = False
    temperature_: float = field(init=False)

    def fit(self, X: ArrayLike, y: ArrayLike) -> "CellularClassifier":
        """Trains from scratch. Raises DivergedError if `gain` or `weight_range` is too large."""
        images, labels, is_shaped = self._training_data(X, y)
        options = self._options() | {"threads": effective_n_jobs(self.n_jobs)}
        if not is_shaped:
            warn(
                f"{images.shape[2]} pixels make no square, so each image is taken as one row of "
                "cells; give shape=(rows, columns)"
            )
            options.setdefault("warp", 0)
        if self.validation and np.may_share_memory(images, np.asarray(X)):
            images = images.copy()
        held, classes = self._train(images, labels, options)

        drawn = np.random.RandomState(0).permutation(len(images))[:_SAMPLED_IMAGES]
        sample = np.arange(-held, 0) if held else drawn
        rows = images.reshape(len(images), -1)[sample]
        scores, truth = self._model.scores(rows, effective_n_jobs(self.n_jobs)), classes[sample]
        fitted = fit_temperature(scores, truth, held_out=held > 0)
        # Training images can show that the usual confidence is too high, but never too low.
        self.temperature_ = fitted if held else max(fitted, self.temperature_)
        self.validation_score_ = float(np.mean(scores.argmax(axis=1) == truth)) if held else None
        return self

    def _adopt(self, model: _models.Model, *labels: Any) -> None:
        super()._adopt(model, *labels)
        usual = _TEAM_TEMPERATURE if model.architecture["team"] else _PAPER_TEMPERATURE
        self.temperature_ = model.temperature or usual

    def _class_scores(self, X: ArrayLike) -> Array:
        return self._scores(X, effective_n_jobs(self.n_jobs))[:, self._places]

    def calibrate(self, X: ArrayLike, y: ArrayLike) -> "CellularClassifier":
        """Fits `temperature_` to images that were not trained on. `save` then stores it."""
        scores, labels = self._class_scores(X), column_or_1d(y)
        check_consistent_length(scores, labels)
        places = {label: place for place, label in enumerate(self.classes_)}
        if unknown := [label for label in labels if label not in places]:
            raise ValueError(f"the label {unknown[0]!r} was not in the training data")
        temperature = fit_temperature(scores, np.array([places[label] for label in labels]))
        document = json.loads(self._model.text()) | {"temperature": temperature}
        self._model = _models.parse(self._FORMAT, json.dumps(document))
        self.temperature_ = self._model.temperature
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The average decision of each class. For two, it is the second's less the first's."""
        scores = self._class_scores(X)
        return scores if len(self.classes_) > 2 else scores[:, 1] - scores[:, 0]

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each of `classes_`."""
        return probabilities(self._class_scores(X), self.temperature_)
