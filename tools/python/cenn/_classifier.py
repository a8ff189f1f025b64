"""Applying a model that `cenn train` wrote."""

import ctypes
import json
import os
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import ClassifierSpec, lib, whole
from ._planes import Array, real_array

_FORMAT, _VERSION = "cenn-classifier", 1
_CELLS_A_CALL = 1 << 18  # Ctrl-C is heard between calls


def _flat(values: Any, *shape: int) -> Any:
    if np.shape(values) != shape:
        raise ValueError("a template or a readout has the wrong size")
    return np.ravel(values)


def _weights_of(model: Any) -> Array:
    """In the order of cenn_classifier_get_weights."""
    k, team, stationary = model["kernel"], model["team"], model["stationary"]
    depths = [1 if stationary else model["layers"]] * (team or 1)
    pieces = []
    for part in model["parts"]:
        if [len(network) for network in part["networks"]] != depths:
            raise ValueError("a part has the wrong number of networks or layers")
        for network in part["networks"]:
            for depth, layer in enumerate(network):
                names = "AB" if depth or stationary else "B"
                pieces += [_flat(layer[name], k, k) for name in names] + [_flat(layer["b"])]
        if team:
            pieces.append(_flat(part["readout"], len(model["labels"]), team * model["zones"] ** 2))
    return real_array("weights", np.concatenate(pieces), np.float32)


class Classifier:
    """A trained ensemble of DT-CNNs. Make one with `Classifier.load`."""

    labels: NDArray[Any]  # int64, or objects if any is a word
    shape: tuple[int, int]
    pixel_range: tuple[float, float]

    def __init__(self, model: Any) -> None:
        """`model` is the parsed JSON of a model file."""
        if not isinstance(model, dict) or model.get("format") != _FORMAT:
            raise ValueError(f"not a {_FORMAT} file")
        if model["version"] > _VERSION:
            raise ValueError(f"format version {model['version']} needs a newer cenn")
        sizes = "rows", "cols", "ensemble", "layers", "kernel"
        rows, cols, ensemble, layers, k = (whole(key, model[key], low=1) for key in sizes)
        words = any(isinstance(label, str) for label in model["labels"])
        self.labels = np.array(model["labels"], object if words else np.int64)
        self.shape = rows, cols
        self.pixel_range = model["background"], model["foreground"]
        spec = ClassifierSpec(
            ctypes.sizeof(ClassifierSpec),
            rows,
            cols,
            len(self.labels),
            ensemble,
            layers,
            k,
            model["slope"],
            *self.pixel_range,
            *(whole(key, model[key]) for key in ("stationary", "team", "zones")),
        )
        weights = _weights_of(model)
        self._handle = ctypes.c_void_p()
        lib.cenn_classifier_create(spec, weights.ctypes.data, weights.size, self._handle)
        weakref.finalize(self, lib.cenn_classifier_destroy, self._handle)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Classifier":
        with open(path, encoding="utf-8-sig") as file:
            try:
                return cls(json.load(file))
            except KeyError as error:
                raise ValueError(f"{path}: damaged: {error} is missing") from None
            except (TypeError, ValueError, OverflowError) as error:
                raise ValueError(f"{path}: {error}") from None

    def scores(self, images: ArrayLike, *, threads: int = 1) -> Array:
        """The average decision of each class, along a new last axis, in the order of `labels`.

        The last two axes of `images` are an image, or the last one is a flattened image. Pixels are
        on the scale of the training data: see `pixel_range`.
        """
        pixels, cells = real_array("images", images, np.float32), self.shape[0] * self.shape[1]
        if pixels.shape[-2:] != self.shape and pixels.shape[-1:] != (cells,):
            raise ValueError(f"the shape {pixels.shape} does not end in {self.shape} or {cells}")
        batch = pixels.shape[: -2 if pixels.shape[-2:] == self.shape else -1]
        flat = np.require(pixels.reshape(-1, cells), requirements=["C", "A"])
        low, high = sorted(self.pixel_range)
        if flat.size and max(low - flat.min(), flat.max() - high) > (high - low) / 2:
            raise ValueError(
                f"pixels run from {flat.min():g} to {flat.max():g}, "
                f"but the model is for values from {low:g} to {high:g}"
            )
        scores = np.empty((len(flat), len(self.labels)), np.float32)
        count = max(1, _CELLS_A_CALL // cells) * (whole("threads", threads, high=1024) or 8)
        for first in range(0, len(flat), count):
            part = flat[first : first + count]
            lib.cenn_classifier_predict(
                self._handle, part.ctypes.data, len(part), threads, None, scores[first:].ctypes.data
            )
        return scores.reshape(*batch, len(self.labels))

    def predict(self, images: ArrayLike, *, threads: int = 1) -> NDArray[Any]:
        """The label of each image."""
        return np.asarray(self.labels[self.scores(images, threads=threads).argmax(axis=-1)])
