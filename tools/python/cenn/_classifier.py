"""Applying a model that `cenn train` wrote, with NumPy alone."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _models
from ._arguments import PathLike, warn
from ._planes import Array, real_array


def _in_order(table: Any, wanted: list[str] | None) -> Any:
    """Puts a DataFrame's columns in the model's order, by the command's rules for a table."""
    if not wanted or not hasattr(table, "columns"):
        return table
    names = list(table.columns)
    places = {str(name).lower(): place for place, name in enumerate(names)}
    exact = {name: place for place, name in enumerate(names)}
    found = [exact.get(name, places.get(name.lower())) for name in wanted]
    if None not in found:
        return table[[names[place] for place in found if place is not None]]
    missing = wanted[found.index(None)]
    if any(place not in (None, own) for own, place in enumerate(found)):
        raise ValueError(f"the table has no column {missing!r}, and others have moved")
    if any(isinstance(name, str) for name in names):
        warn(f"the table has no column {missing!r}, so its columns are taken in their order")
    return table


class Classifier:
    """A trained ensemble of discrete-time cellular networks. Make one with `Classifier.load`."""

    labels: NDArray[Any]  # int64, or objects if any is a word
    shape: tuple[int, int]
    pixel_range: tuple[float, float]

    def __init__(self, model: Any) -> None:
        """`model` is the parsed JSON of a model file."""
        if not isinstance(model, _models.Model):
            text = json.dumps(model, default=lambda array: real_array("weights", array).tolist())
            model = _models.parse(_models.CLASSIFIER, text)
        self._model: _models.Model = model
        self.labels = model.label_array()
        self.shape = model.shape[0], model.shape[1]
        self.pixel_range = model.range[0], model.range[1]

    @classmethod
    def load(cls, path: PathLike) -> "Classifier":
        return cls(_models.load(_models.CLASSIFIER, path))

    def scores(self, images: ArrayLike, *, threads: int = 1) -> Array:
        """Each class's score, averaged over the ensemble. The highest score wins.

        The last two axes of `images` are an image, or the last one is a flattened image. In the
        result they are replaced by one axis of classes, in the order of `labels`. Pixels must be on
        the scale of the training data: see `pixel_range`. If the model was trained on named
        columns, a DataFrame's columns are matched by name.
        """
        images = _in_order(images, self._model.columns)
        pixels, size = real_array("images", images, np.float32), self.shape[0] * self.shape[1]
        if pixels.shape[-2:] != self.shape and pixels.shape[-1:] != (size,):
            raise ValueError(f"the shape {pixels.shape} does not end in {self.shape} or {size}")
        batch = pixels.shape[: -2 if pixels.shape[-2:] == self.shape else -1]
        rows = pixels.reshape(-1, size)
        if fault := self._model.range_fault(rows):
            raise ValueError(fault)
        return self._model.scores(rows, threads).reshape(*batch, len(self.labels))

    def predict(self, images: ArrayLike, *, threads: int = 1) -> NDArray[Any]:
        """The label of each image."""
        return np.asarray(self.labels[self.scores(images, threads=threads).argmax(axis=-1)])
