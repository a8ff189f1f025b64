"""Classifiers and committees, read, trained and written by the command's own code."""

import json
from dataclasses import dataclass, field
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import PathLike, file_name, whole
from ._planes import Array, contiguous

CLASSIFIER, COMMITTEE = "cenn-classifier", "cenn-committee"

_PIXELS_PER_CALL = 1 << 18  # Ctrl-C takes effect between calls


@dataclass(frozen=True)
class Model:
    """An immutable model. A pickle holds the text of its file, which every release can read."""

    format: str
    handle: object = field(repr=False)
    labels: list[int | str]
    columns: list[str] | None
    shape: list[int]
    range: list[float]
    outputs: int
    architecture: dict[str, Any]
    temperature: float = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return parse, (self.format, self.text())

    def __deepcopy__(self, memo: object) -> "Model":
        return self

    def text(self) -> str:
        return _native.format_model(self.handle)

    def label_array(self) -> NDArray[Any]:
        """The labels as int64, or as objects if any is a word."""
        words = any(isinstance(label, str) for label in self.labels)
        return np.array(self.labels, object if words else np.int64)

    def range_fault(self, rows: Array) -> str | None:
        """A message if the rows are far outside the range of the training data, or else None."""
        low, high = sorted(self.range)
        if not rows.size or not max(low - rows.min(), rows.max() - high) > (high - low) / 2:
            return None
        return (
            f"pixels run from {rows.min():g} to {rows.max():g}, "
            f"but the model is for values from {low:g} to {high:g}"
        )

    def scores(self, rows: Array, threads: int) -> Array:
        """The model's outputs for each float32 row."""
        scores = np.empty((len(rows), self.outputs), np.float32)
        threads = whole("threads", threads, high=1024)
        count = max(1, _PIXELS_PER_CALL // rows.shape[1]) * (threads or 8)
        for first in range(0, len(rows), count):
            part = contiguous(rows[first : first + count])
            _native.score_model(self.handle, len(part), part, scores[first:][:count], threads)
        return scores


def _read(format: str, name: bytes, text: str | None) -> Model:
    handle, summary, _ = _native.read_model(format, name, text)
    return Model(format, handle, **json.loads(summary))


def parse(format: str, text: str) -> Model:
    return _read(format, b"the model", text)


def load(format: str, path: PathLike) -> Model:
    return _read(format, file_name(path), None)


def train(
    format: str,
    options: dict[str, Any],
    images: Array,
    classes: NDArray[np.intc],
    labels: list[int | str],
    columns: list[str] | None,
    report: Callable[[float], object] | None,
) -> tuple[Model, int]:
    """Returns the model, and the number of a classifier's held-out images or a committee's errors.

    Held-out images are moved to the end of `images` and `classes`.
    """
    learn = _native.train_classifier if format == CLASSIFIER else _native.train_committee
    lines = np.arange(1, len(images) + 1, dtype=np.uintp)
    extremes = float(images.min()), float(images.max())
    handle, summary, count = learn(
        options, images.shape, images, classes, lines, labels, columns, *extremes, report
    )
    return Model(format, handle, **json.loads(summary)), count
