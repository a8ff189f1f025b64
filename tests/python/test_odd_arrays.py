"""However an array lies in memory, a function gives the result of a plain copy, or else raises."""

import dataclasses
import random

import numpy as np
import pytest
from conftest import ROOT
from test_kernels import LAYOUTS

pytestmark = pytest.mark.filterwarnings("ignore")


def read_only(a):
    a.flags.writeable = False
    return a


def overlapping_rows(a):
    return np.lib.stride_tricks.as_strided(a.copy(), strides=[a.itemsize] * a.ndim)


ODDITIES = [
    *(lambda a, f=f: f(a) if a.ndim == 2 else a[::-1] for f in LAYOUTS.values()),
    read_only,
    overlapping_rows,
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: np.broadcast_to(a[:1], a.shape),
    lambda a: np.broadcast_to(a[..., :1], a.shape),
    lambda a: np.ma.array(a),
    *(
        lambda a, t=t: a.astype(t)
        for t in ("f2", "f4", "g", "i1", "u1", "?", "c8", "O", "U3", "m8[s]")
    ),
    lambda a: a[:0],
    lambda a: a[..., :0],
    lambda a: a[:1],
    lambda a: a[..., :1],
    lambda a: a[None],
    lambda a: a.ravel()[0, ...],
    lambda a: a * np.nan,
    lambda a: a * np.inf,
]


def calls(cenn, folder):
    """Each with its arrays: g is a grid, t a template, w three units, s signs, and b a table."""
    stored = cenn.Classifier.load(ROOT / "tests/compatibility/v1/team.json")

    def backward(*a):
        return cenn.layer_backward(*a[:6], out=cenn.Gradients(*a[6:], 0))

    def through_a_file(image):
        cenn.write_image(folder / "image.pgm", image)
        return cenn.read_image(folder / "image.pgm")

    def fit(estimator):
        return lambda X, y, other: estimator.fit(X, y).decision_function(other)

    return [
        ("gtg", lambda u, B, out: cenn.correlate(u, B, out=out)),
        ("gg", lambda x, out: cenn.activate(x, out=out)),
        ("gtgg", lambda u, B, z, out: cenn.drive(u, B, z, out=out)),
        ("ggtg", lambda x, drive, A, out: cenn.derivative(x, drive, A, out=out)),
        ("ggttg", lambda y, u, A, B, out: cenn.layer_forward(y, u, A, B, 0, out=out)),
        ("ggggttggtt", backward),
        (
            "gttgggg",
            lambda u, A, B, z, x, f, out: cenn.simulate(
                u, A, B, z, state=x, frozen=f, step=0.25, time=1, out=out
            ),
        ),
        ("gg", lambda u, x: cenn.run("or", u, state=x, time=1)),
        ("tt", lambda A, B: str(cenn.Template.linear(A, B))),
        ("g", through_a_file),
        ("wgsw", lambda w, X, y, out: cenn.madatron_step(w, X, y, out=out)),
        ("gswb", lambda X, y, w, b: cenn.train_committee(X, y, start=w, table=b, max_steps=9)),
        ("wgb", lambda w, X, b: cenn.committee_outputs(w, X, table=b)),
        ("gs", lambda X, y: cenn.adatron(X, y, max_sweeps=9)),
        ("b", cenn.prime_vectors),
        ("g", stored.scores),
        ("gsg", fit(cenn.CellularClassifier(epochs=1, team=1))),
        ("gsg", fit(cenn.MadaTronClassifier(steps=9))),
    ]


def outcome(call, arrays):
    try:
        result = call(*arrays)
    except (ValueError, TypeError) as error:
        return type(error)
    return dataclasses.astuple(result) if dataclasses.is_dataclass(result) else result


def test_odd_arrays_give_the_results_of_plain_ones(package, tmp_path):
    choices, rng = random.Random(1), np.random.default_rng(1)
    shapes = {"g": (4, 9), "t": (3, 3), "w": (3, 9)}
    signs = {"s": [1.0, -1, 1, -1], "b": [-1.0, -1, -1, 1, -1, 1, 1, 1]}
    for kinds, call in calls(package, tmp_path):
        results = 0
        for _ in range(150):
            arrays = [np.array(signs[k]) if k in signs else rng.random(shapes[k]) for k in kinds]
            for place in choices.choices(range(len(kinds)), k=2):
                twins = [a for a, kind in zip(arrays, kinds) if kind == kinds[place]]
                if choices.random() < 0.2 and call.__name__ != "backward":
                    arrays[place] = choices.choice(twins)
                elif arrays[place].dtype == float and arrays[place].size > 1:
                    arrays[place] = choices.choice(ODDITIES)(arrays[place])
            plain = [np.array(a, order="C") for a in arrays]
            for copy, a in zip(plain, arrays):
                copy.flags.writeable = a.flags.writeable
            wanted, got = outcome(call, plain), outcome(call, arrays)
            results += not isinstance(got, type)
            if all(a.strides != (a.itemsize,) * 2 for a in arrays):  # such an `out` has no result
                np.testing.assert_equal(got, wanted)
        assert 10 < results < 150, kinds
