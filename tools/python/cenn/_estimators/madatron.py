import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from .. import _models
from .._arguments import warn
from .._planes import Array
from .base import Estimator


class MadaTronClassifier(Estimator):
    """A committee machine, as `cenn committee train --one-against-rest` learns and saves it.

    X holds rows of features, or images `(N, H, W)`. Two classes take one committee. With more, each
    class gets a committee that tells it from the rest, and `thresholds` is always on.

    Parameters
    ----------
    hidden : int
        The hidden units in each committee. A majority vote needs an odd number.
    thresholds : bool
        Adds a constant input. Without it, every unit's hyperplane goes through the data's mean.
    scale : bool
        Gives each feature a variance of 1, which is needed if they are in different units.
    algorithm : str
        "madatron", or one of its rivals in `cenn committee train --help`.
    steps, batch, q, width, nodes, logic, cooling, patience, order, rate, target :
        The training settings, as in that help. None is the command's default.
    features : "raw", "grey" or "hough"
        The last two are computed from images, which are square unless X or `shape` says otherwise.
    shape, grid, lines, circles : tuples
        The sizes of an image, of the grey image, and of the Hough bins.
    random_state : int, RandomState or None
        The command's `--seed`.
    verbose : bool
        Shows progress on standard error.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_ :
        As in every scikit-learn classifier.
    errors_ : int
        Training rows that were still wrong when the steps ran out, summed over the committees.
    """

    _FORMAT = _models.COMMITTEE
    scale = False  # for a pickle from before it was a parameter
    _DTYPES = np.float64, np.float32
    _origin: Array | None = None  # subtracted from the rows before they are rounded

    def __init__(
        self,
        hidden: int = 3,
        *,
        thresholds: bool = False,
        scale: bool = False,
        algorithm: str = "madatron",
        steps: int | None = None,
        batch: int | None = None,
        q: float | None = None,
        width: int | None = None,
        nodes: int | None = None,
        logic: str | None = None,
        cooling: float | None = None,
        patience: int | None = None,
        order: str | None = None,
        rate: float | None = None,
        target: float | None = None,
        features: str = "raw",
        shape: tuple[int, int] | None = None,
        grid: tuple[int, int] | None = None,
        lines: tuple[int, int] | None = None,
        circles: tuple[int, int, int] | None = None,
        random_state: Any = 1,
        verbose: bool = False,
    ) -> None:
        self.hidden = hidden
        self.thresholds = thresholds
        self.scale = scale
        self.algorithm = algorithm
        self.steps = steps
        self.batch = batch
        self.q = q
        self.width = width
        self.nodes = nodes
        self.logic = logic
        self.cooling = cooling
        self.patience = patience
        self.order = order
        self.rate = rate
        self.target = target
        self.features = features
        self.shape = shape
        self.grid = grid
        self.lines = lines
        self.circles = circles
        self.random_state = random_state
        self.verbose = verbose

    def _rounded(self, rows: Array, *, fitting: bool) -> Array:
        """Rounds to float32, first centring any feature that would keep under 1000 distinct values.

        Timestamps are an example: they vary little beside their size.
        """
        if fitting:
            low, high = rows.min(axis=0), rows.max(axis=0)
            coarse = (low < high) & (high - low < abs(high) * 1000 * np.finfo(np.float32).eps)
            helps = coarse.any() and rows.itemsize == 8 and str(self.features).lower() == "raw"
            self._origin = np.where(coarse, rows.mean(axis=0), 0) if helps else None
        centred = rows if self._origin is None else rows - self._origin
        return np.asarray(check_array(centred, dtype=np.float32))

    def _text(self) -> str:
        if self._origin is None:
            return super()._text()
        warn(
            "a model from this file will round the features to float32 before it centres them, "
            "which loses much of their detail; subtract their offsets before fitting, or use pickle"
        )
        document = json.loads(super()._text())
        features = document["features"]
        features["centre"] = (self._origin + features["centre"]).tolist()
        features["lowest"] += min(self._origin.min(), 0)
        features["highest"] += max(self._origin.max(), 0)
        return _models.parse(self._FORMAT, json.dumps(document)).text()

    def fit(self, X: ArrayLike, y: ArrayLike) -> "MadaTronClassifier":
        """Trains until every row is right, or else warns and keeps the best weights seen."""
        images, labels, is_shaped = self._training_data(X, y)
        if not is_shaped and str(self.features).lower() in ("grey", "hough"):
            raise ValueError(f"{images.shape[2]} pixels make no square; give shape=(rows, columns)")
        self.errors_ = self._train(images, labels, self._options())[0]
        if self.errors_:
            message = f"the steps ran out with {self.errors_} wrong; the best weights seen are kept"
            if not self.scale:
                message += "; if the features have different units, give scale=True"
            warn(message, ConvergenceWarning)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """How far each row lies on the positive side of each committee's median unit.

        Two classes have a single committee, and a positive distance means the second class.
        """
        scores = self._scores(X)
        if len(self.classes_) > 2:
            return scores[:, self._places]
        return scores[:, 0] if self._places[1] else -scores[:, 0]
