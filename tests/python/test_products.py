"""Products of layers and maps of τ, in templates and their files."""

import json
import pickle

import numpy as np
import pytest

RANDOM = np.random.default_rng(1)
U, TAU = RANDOM.uniform(-1, 1, (5, 7)), RANDOM.uniform(0.5, 3, (5, 7))
X = RANDOM.uniform(-2, 2, (2, 5, 7))


@pytest.fixture
def reaction(package):
    terms = [
        package.Term(-2, "x", times=[("y", 1), ("u", 0)]),
        package.Term(0.3, "y", to=1, times=[("x", 1)]),
    ]
    return package.Template(terms, [0.1, 0], tau=[2, TAU], state="input", time=1, method="rk45")


def test_the_derivative_has_products_and_a_map_of_tau(reaction):
    (p, q), (yp, yq) = X, X.clip(-1, 1)
    wanted = [(0.1 - p - 2 * p * yq * U) / 2, (0.3 * yp * q - q) / TAU]
    np.testing.assert_allclose(reaction.derivative(X, U), wanted, atol=1e-14)
    with pytest.raises(ValueError, match="give u"):
        reaction.derivative(X)


def test_a_product_on_y_is_not_taken_for_a(package):
    template = package.Template([package.Term(3, times=[("x", 0)])])
    np.testing.assert_allclose(template.derivative(U), 3 * U * U - U, atol=1e-14)


def test_they_survive_a_file_and_a_pickle(package, reaction, tmp_path):
    reaction.save(tmp_path / "t.tem")
    for copy in package.template(tmp_path / "t.tem"), pickle.loads(pickle.dumps(reaction)):
        assert copy == reaction and copy.terms[0].times == (("y", 1), ("u", 0))
        assert copy.tau[0] == 2 and np.array_equal(copy.tau[1], TAU)


def test_a_term_that_was_pickled_without_times_has_none(package):
    term = package.Term(2, "x")
    del vars(term)["times"]
    old = pickle.loads(pickle.dumps(term))
    assert package.Template([old]) == package.Template([package.Term(2, "x")])


def test_the_command_runs_them_as_python_does(cenn, package, reaction, tmp_path):
    reaction.save(tmp_path / "t.tem")
    np.save(tmp_path / "u.npy", U)
    cenn("run", "t.tem", "u.npy", "--dtype", "f64", "-o", "x.npy", cwd=tmp_path)
    assert np.array_equal(np.load(tmp_path / "x.npy"), np.vstack(package.run(reaction, U).state))
    fields = json.loads(cenn("templates", tmp_path / "t.tem", "--json").stdout)
    assert fields["terms"][1]["times"] == [["x", 1]] and fields["method"] == "rk45"
    assert np.shape(fields["layers"][1]["tau_map"]) == TAU.shape
    np.save(tmp_path / "u.npy", U[1:])
    assert "t.tem is 7x5" in cenn.refuses("run", "t.tem", "u.npy", "-o", "x.npy", cwd=tmp_path)


def test_one_grid_of_tau_serves_every_layer(package):
    template = package.Template([], [1, 2], tau=TAU)
    np.testing.assert_allclose(template.derivative(0 * X), [1 / TAU, 2 / TAU])


@pytest.mark.parametrize(
    "times, error",
    [(("x", 1), TypeError), ([("v", 0)], ValueError), ([("x", 0)] * 5, ValueError)],
)
def test_bad_factors_are_refused(package, times, error):
    with pytest.raises(error, match="times|factor"):
        package.Term(1, times=times)


@pytest.mark.parametrize("tau", [-TAU, [TAU, TAU[1:]], [TAU[None]], TAU * np.nan])
def test_bad_maps_of_tau_are_refused(package, tau):
    with pytest.raises(ValueError, match="tau"):
        package.Template([], tau=tau)


def test_gray_scott_follows_its_equations_to_stripes(package):
    def laplacian(a):
        p = np.pad(a, 1, "edge")
        return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * a

    image = np.full((40, 48), -1.0)
    image[12:20, 15:25] = 1
    run = package.run("gray-scott", image)
    u, v = np.ones_like(image), (1 + image) / 4
    for _ in range(run.steps):
        u, v = (
            u + run.step * (0.16 * laplacian(u) - u * v * v + 0.04 * (1 - u)),
            v + run.step * (0.08 * laplacian(v) + u * v * v - 0.1 * v),
        )
    np.testing.assert_allclose(run.state, [u, 4 * v - 1], atol=1e-8)
    black = run.output[1] > 0
    assert 0.2 < black.mean() < 0.6 and np.diff(black).sum(axis=1).max() >= 6
