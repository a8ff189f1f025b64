import itertools

import numpy as np
import pytest
from scipy.optimize import nnls


def inputs_of(hidden):
    return np.array(
        [[1 if row >> i & 1 else -1 for i in range(hidden)] for row in range(2**hidden)]
    )


def majority(hidden):
    return np.sign(inputs_of(hidden).sum(axis=1))


def primes_by_definition(table, output):
    hidden = len(table).bit_length() - 1
    inputs = inputs_of(hidden)

    def implies(cube):
        return (table[(inputs * cube >= 0).all(axis=1)] == output).all()

    return [
        cube
        for cube in map(np.array, itertools.product((-1, 0, 1), repeat=hidden))
        if implies(cube)
        and not any(implies(cube * (np.arange(hidden) != i)) for i in cube.nonzero()[0])
    ]


def shortest(rows, bounds):
    """The shortest x with rows·x ≥ bounds, by Lawson and Hanson's reduction to NNLS, or None."""
    if not len(rows):
        return np.zeros(rows.shape[1])
    matrix, target = np.vstack([rows.T, bounds]), np.eye(rows.shape[1] + 1)[-1]
    residual = matrix @ nnls(matrix, target)[0] - target
    return None if np.linalg.norm(residual) < 1e-7 else -residual[:-1] / residual[-1]


def brute_force(weights, patterns, labels, table, q):
    """Every feasible change with its cost, cheapest first."""
    patterns = patterns / np.linalg.norm(patterns, axis=1, keepdims=True)
    found = []
    for choice in itertools.product(*(primes_by_definition(table, label) for label in labels)):
        change = []
        for unit, signs in zip(weights, np.transpose(choice)):
            rows = (signs[:, None] * patterns)[signs != 0]
            fields = rows @ unit
            change.append(
                shortest(rows, np.where((0 < fields) & (fields <= 1), fields, 1) - fields)
            )
        if all(row is not None for row in change):
            found.append(((np.linalg.norm(change, axis=1) ** q).sum(), np.array(change)))
    return sorted(found, key=lambda pair: pair[0])


def table_named(name, rng):
    hidden = int(name[-1])
    inputs = inputs_of(hidden)
    mixed = rng.permutation([1, -1, *rng.choice((-1, 1), 2**hidden - 2)])
    tables = {"and": inputs.min(axis=1), "xor": inputs.prod(axis=1), "random": mixed}
    return tables.get(name[:-1], majority(hidden))


@pytest.mark.parametrize(
    "name", ["majority3", "majority5", "and3", "xor2", "xor3", "random3", "random4"]
)
def test_a_step_equals_brute_force(package, name):
    rng = np.random.default_rng(list(name.encode()))
    for trial in range(12):
        table, hidden = table_named(name, rng), int(name[-1])
        count, inputs = rng.integers(1, 4 if hidden > 3 else 5), rng.choice((2, 3, 8))
        weights = rng.normal(size=(hidden, inputs)) * rng.choice((0.2, 1, 3))
        patterns, labels = 5 * rng.normal(size=(count, inputs)), rng.choice((-1, 1), count)
        q = (2, 1, 3.5)[trial % 3]
        found = brute_force(weights, patterns, labels, table, q)
        for given in [table, None] if name.startswith("majority") else [table]:
            if not found:
                with pytest.raises(ValueError, match="no change"):
                    package.madatron_step(weights, patterns, labels, q=q, table=given)
                continue
            change = package.madatron_step(weights, patterns, labels, q=q, table=given)
            tied = [other for cost, other in found if cost <= found[0][0] * (1 + 1e-6) + 1e-12]
            assert any(np.allclose(change, other, rtol=1e-5, atol=1e-6) for other in tied)


def test_prime_vectors_follow_their_definition(package):
    assert package.prime_vectors(majority(3)).tolist() == [[1, 1, 0], [1, 0, 1], [0, 1, 1]]
    assert package.prime_vectors([1, 1], -1).shape == (0, 1)
    rng = np.random.default_rng(1)
    for hidden, output in itertools.product((1, 2, 3, 4, 5), (1, -1)):
        table = rng.choice((-1, 1), 2**hidden)
        wanted = primes_by_definition(table, output)
        assert sorted(package.prime_vectors(table, output).tolist()) == sorted(map(list, wanted))


def test_one_pattern_gets_madaline_with_the_adaline_rule(package):
    weights = np.array([[-3, 1], [0.5, 1], [-1, 1], [-2, 1], [-9, 1]], np.float32)
    change = package.madatron_step(weights, [[-7, 0]], [-1], out=weights.copy())
    assert change.dtype == np.float32
    assert change.tolist() == [[0, 0], [0, 0], [2, 0], [3, 0], [0, 0]]


def test_training_learns_a_table_and_can_go_on(package):
    patterns, labels = package.gaussian_patterns(40, 20, seed=3)
    table = [-1, 1, 1, -1]
    early = package.train_committee(patterns, labels, 2, table=table, max_steps=1)
    wrong = package.committee_outputs(early.weights, patterns, table=table) != labels
    assert not early.learned and early.errors == wrong.sum()
    done = package.train_committee(patterns, labels, 2, table=table, start=early.weights)
    assert done.learned and done.nodes >= done.steps > 0
    np.testing.assert_array_equal(-np.sign(patterns @ done.weights.T).prod(axis=1), labels)


def test_adatron_finds_the_largest_margin(package):
    patterns, labels = package.gaussian_patterns(30, 25, seed=5)
    wanted = shortest(patterns * labels[:, None], np.ones(30))
    found = package.adatron(patterns, labels, tolerance=1e-10)
    np.testing.assert_allclose(found.weights, wanted, atol=1e-7)
    assert found.converged and found.margin == pytest.approx(1 / np.linalg.norm(wanted))
    stuck = package.adatron(*package.gaussian_patterns(100, 5), max_sweeps=50)
    assert not stuck.converged and stuck.margin < 0 and stuck.sweeps == 50


@pytest.mark.parametrize(
    "weights, patterns, labels, message",
    [
        (np.ones((2, 2)), [[1, 2]], [1], "odd"),
        (np.ones((3, 2)), [[1, 2, 3]], [1], "3 inputs"),
        (np.ones((3, 2)), [[1, 2]], [0], "labels"),
        (np.ones((3, 2)), np.ones((33, 2)), np.ones(33), "32"),
        (np.ones((3, 2)), [[1, np.nan]], [1], "NaN"),
        (np.ones((3, 2)), [[0, 0]], [1], "no change"),
        (np.ones((3, 2)), [[1, 2], [1, 2]], [1, -1], "no change"),
    ],
)
def test_bad_steps_raise(package, weights, patterns, labels, message):
    with pytest.raises(ValueError, match=message):
        package.madatron_step(weights, patterns, labels)
