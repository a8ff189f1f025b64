import json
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
# The temperatures that held-out images usually give; docs/python.md has the measurements.
_TEAM_TEMPERATURE, _PAPER_TEMPERATURE = 0.6, 0.035


class CellularClassifier(Estimator):
    """An image classifier of discrete-time cellular networks, the same as `cenn train` makes.

    The same data and seed give the same model file as the command. X holds images `(N, H, W)` or
    flat rows, with pixels in any range. Flat rows are square images, unless `shape` says otherwise.
    X is not copied if it is float32 and `validation` is 0.

    Parameters
    ----------
    recipe : "fast", "best", "mixed" or "paper"
        Supplies the value of every parameter below that is None.
    layers, kernel, stationary :
        The layers in each network, the size of its templates, and whether all layers share them.
    team, zones :
        A team is a group of networks with one learned readout, which sees each network's output as
        zones × zones local averages. `team` is its size; with 0, each class has its own networks.
    ensemble :
        The number of teams, or of networks for each class, whose scores are averaged.
    epochs, loss, margin, gain, weight_range, warp, skip, replicas :
        The training settings, as in `cenn train --help`.
    validation, patience :
        The fraction of images to hold out, and how many epochs to continue after their best loss.
    shape : (rows, columns)
        The shape of the image in a flat row.
    random_state : int, RandomState or None
        The command's `--seed`.
    n_jobs : int or None
        The number of threads; -1 uses all CPUs. It never changes the result.
    verbose : bool
        Shows progress on standard error.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_ :
        As in every scikit-learn classifier.
    temperature_ : float
        The probabilities are the softmax of the scores divided by this.
    validation_score_ : float or None
        The accuracy on the images that were held out.
    """

    _FORMAT = _models.CLASSIFIER
    temperature_: float

    def __init__(
        self,
        recipe: str = "fast",
        *,
        layers: int | None = None,
        kernel: int | None = None,
        ensemble: int | None = None,
        team: int | None = None,
        zones: int | None = None,
        stationary: bool = False,
        epochs: int | None = None,
        loss: str | None = None,
        margin: float | None = None,
        gain: float | None = None,
        weight_range: float | None = None,
        warp: float | None = None,
        skip: float | None = None,
        replicas: int | None = None,
        validation: float = 0.0,
        patience: int | None = None,
        shape: tuple[int, int] | None = None,
        random_state: Any = 1,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.recipe = recipe
        self.layers = layers
        self.kernel = kernel
        self.ensemble = ensemble
        self.team = team
        self.zones = zones
        self.stationary = stationary
        self.epochs = epochs
        self.loss = loss
        self.margin = margin
        self.gain = gain
        self.weight_range = weight_range
        self.warp = warp
        self.skip = skip
        self.replicas = replicas
        self.validation = validation
        self.patience = patience
        self.shape = shape
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> "CellularClassifier":
        """Trains from scratch. Raises DivergedError if `gain` or `weight_range` is too large."""
        images, labels, is_shaped = self._training_data(X, y)
        options = self._options() | {"threads": effective_n_jobs(self.n_jobs)}
        if not is_shaped:
            warn(
                f"{images.shape[2]} pixels make no square, so each image is taken as one row of "
                "pixels; give shape=(rows, columns)"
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
        """Each class's score. With two classes, the second one's score minus the first one's."""
        scores = self._class_scores(X)
        return scores if len(self.classes_) > 2 else scores[:, 1] - scores[:, 0]

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each of `classes_`."""
        return probabilities(self._class_scores(X), self.temperature_)
