"""What both estimators share: scikit-learn's data, labels and parameters in the command's terms."""

import math
import numbers
import sys
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, validation
from sklearn.utils.multiclass import check_classification_targets

from .. import _models, _native
from .._arguments import PathLike, file_name, warn, whole
from .._planes import Array, contiguous, plain_array

Self = TypeVar("Self", bound="Estimator")

_NOT_OPTIONS = "random_state", "n_jobs", "verbose"
_FLAGS = "stationary", "thresholds", "scale"

# Before scikit-learn 1.6, this was a method.
_validate = getattr(validation, "validate_data", None) or BaseEstimator._validate_data


def _plain(name: str, value: Any) -> Any:
    """Converts a parameter for the extension, which takes sizes as a tuple of Python integers."""
    if name in _FLAGS:
        return bool(value)
    if name == "logic":  # whose digits may come as a number
        return str(value)
    return tuple(np.ravel(value).tolist()) if np.ndim(value) else value


def _stored_labels(classes: NDArray[Any]) -> list[int | str]:
    """Each label as a model file stores it, which is how the command would read it in a table."""
    labels = [_native.parse_label(str(label)) for label in classes]
    if len(set(labels)) < len(labels):
        raise ValueError("two labels are the same number")
    return labels


def _ascending(labels: list[int | str]) -> list[int | str]:
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def _show_progress(fraction: float) -> None:
    print(f"\rtraining {fraction:4.0%}", end="", file=sys.stderr, flush=True)


class Estimator(ClassifierMixin, BaseEstimator):
    """The base of both estimators. Nearly every parameter is the command's option of that name."""

    _FORMAT: ClassVar[str]
    _DTYPES: ClassVar[tuple[type, ...]] = (np.float32,)  # the types that `_rounded` accepts

    classes_: NDArray[Any]
    shape: tuple[int, int] | None
    random_state: Any
    verbose: bool

    def _flattened(self, X: Any) -> tuple[Any, tuple[int, ...] | None]:
        """Returns X as rows, and the shape of an image if X held images."""
        if hasattr(X, "columns") or issparse(X):
            return X, None
        array = plain_array(X)
        if array.ndim == 4 and 1 in (array.shape[1], array.shape[3]):  # one channel
            array = array.squeeze(3 if array.shape[3] == 1 else 1)
        if array.ndim != 3:
            return array, None
        return array.reshape(len(array), math.prod(array.shape[1:])), array.shape[1:]

    def _rounded(self, rows: Array, *, fitting: bool) -> Array:
        """The float32 rows that the model sees."""
        return rows

    def _image_shape(self, given: tuple[int, ...] | None, pixels: int) -> tuple[int, ...] | None:
        """The shape of an image with so many pixels, or None if it is neither given nor square."""
        if self.shape is not None:
            shape = tuple(whole("shape", side, 1) for side in self.shape)
            if len(shape) != 2 or math.prod(shape) != pixels or given not in (None, shape):
                raise ValueError(f"shape is {self.shape}, but X has images of {given or pixels}")
            return shape
        side = math.isqrt(pixels)
        return given or ((side, side) if side * side == pixels else None)

    def _options(self) -> dict[str, Any]:
        options = {
            name: _plain(name, value)
            for name, value in self.get_params().items()
            if name not in _NOT_OPTIONS and value is not None
        }
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        return options | {"seed": whole("random_state", int(seed), 0, 2**64 - 1)}

    def _training_data(self, X: Any, y: ArrayLike) -> tuple[Array, NDArray[Any], bool]:
        """The images, the labels, and whether the images' shape is known."""
        rows, given = self._flattened(X)
        rows, labels = _validate(self, rows, y, dtype=self._DTYPES, order="C")
        rows = self._rounded(rows, fitting=True)
        check_classification_targets(labels)
        shape = self._image_shape(given, rows.shape[1])
        return contiguous(rows).reshape(len(rows), *(shape or (1, -1))), labels, bool(shape)

    def _train(
        self, images: Array, y: NDArray[Any], options: dict[str, Any]
    ) -> tuple[int, NDArray[np.intc]]:
        """Returns the count that `_models.train` gives, and each image's class in the model."""
        classes, inverse = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y holds 1 class, {classes[0]!r}, so there is nothing to tell apart")
        try:
            stored, unsaveable = _stored_labels(classes), None
        except ValueError as error:
            stored, unsaveable = list(range(len(classes))), str(error)
        labels = _ascending(stored)
        numbered = np.array([labels.index(label) for label in stored], np.intc)[inverse]
        columns = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        report = _show_progress if self.verbose else None
        try:
            model, count = _models.train(
                self._FORMAT, options, images, numbered, labels, columns, report
            )
            if report:
                report(1)
        finally:
            if report:
                print(file=sys.stderr)
        self._adopt(model, classes, stored)
        self._unsaveable = unsaveable
        return count, numbered

    def _adopt(self, model: _models.Model, classes: NDArray[Any], stored: list[int | str]) -> None:
        self._model, self.classes_ = model, classes
        self._places = [model.labels.index(label) for label in stored]  # each class's column

    def _scores(self, X: Any, threads: int = 1) -> Array:
        """A column for each of the model's outputs, in its own order."""
        validation.check_is_fitted(self, "classes_")
        rows, given = self._flattened(X)
        if given and self._model.shape[0] > 1 and list(given) != self._model.shape:
            raise ValueError(f"X has images of {given}, not {tuple(self._model.shape)}")
        rows = self._rounded(_validate(self, rows, dtype=self._DTYPES, reset=False), fitting=False)
        if fault := self._model.range_fault(rows):
            warn(fault)
        return self._model.scores(rows, threads)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of each image or row."""
        scores = self.decision_function(X)
        best = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return np.asarray(self.classes_[best])

    def save(self, path: PathLike) -> None:
        """Writes the command's model file, whose labels are whole numbers or words."""
        validation.check_is_fitted(self, "classes_")
        if self._unsaveable:
            raise ValueError(f"a model file cannot hold these labels, as {self._unsaveable}")
        _native.write_file(file_name(path), self._text())

    def _text(self) -> str:
        return self._model.text()

    @classmethod
    def load(cls: type[Self], path: PathLike) -> Self:
        """Loads a fitted estimator. A model file holds only the parameters of the architecture."""
        model = _models.load(cls._FORMAT, path)
        loaded = cls(**model.architecture)
        if model.shape[0] > 1:
            loaded.shape = model.shape[0], model.shape[1]
        stored = _ascending(model.labels)
        classes = model.label_array()[[model.labels.index(label) for label in stored]]
        loaded._adopt(model, classes, stored)
        loaded._unsaveable = None
        loaded.n_features_in_ = math.prod(model.shape)
        if model.columns:
            loaded.feature_names_in_ = np.array(model.columns, object)
        return loaded
