"""Files as each format version wrote them. They never change: a new version adds a folder."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

V1 = Path(__file__).with_name("v1")
V2 = V1.with_name("v2")
EXPECTED = json.loads((V1 / "expected.json").read_text())
TRAIN = "train --data data.csv --kernel 3 --layers 2 --ensemble 1 --epochs 20".split()


def stored(name):
    return json.loads((V1 / name).read_text())


@pytest.mark.parametrize("name", ["paper.json", "team.json", "stationary.json"])
def test_a_classifier_predicts_as_it_did(cenn, name):
    assert cenn.json("predict", name, "data.csv", cwd=V1)["labels"] == EXPECTED[name]["labels"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["paper.json", "team.json", "stationary.json"])
def test_a_classifier_scores_as_it_did_in_python(package, name):
    images = np.loadtxt(V1 / "data.csv", delimiter=",", usecols=range(1, 10))
    scores = package.Classifier.load(V1 / name).scores(images)
    assert np.allclose(scores, EXPECTED[name]["scores"], rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["committee.json", "backprop.json"])
def test_a_committee_predicts_as_it_did(cenn, name):
    predicted = cenn.json("committee", "predict", name, "data.csv", cwd=V1)
    assert predicted["labels"] == EXPECTED[name]["labels"]


def test_committees_against_the_rest_predict_as_they_did(cenn):
    predicted = cenn.json("committee", "predict", "../v2/committee.json", "data.csv", cwd=V1)
    assert predicted["labels"] == [0, 1, "two", 0, 1, "two"]


def test_shards_merge(cenn, tmp_path):
    cenn("merge", "shard-1.json", "shard-2.json", "-o", tmp_path / "m", cwd=V1)
    assert json.loads((tmp_path / "m").read_text())["parts"] == stored("paper.json")["parts"]


def test_a_model_with_named_columns_predicts_as_it_did(cenn, tmp_path):
    cenn("merge", "shard-1.json", "shard-2.json", "-o", tmp_path / "m", cwd=V2)
    for model in "team.json", tmp_path / "m":
        predicted = cenn.json("predict", model, "named.csv", cwd=V2)
        assert predicted["labels"] == ["bar", "ring", "dot"] * 2


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_calibrated_model_keeps_its_probabilities(package):
    bar = np.loadtxt(V1 / "data.csv", delimiter=",", usecols=range(1, 10))[:1]
    probabilities = package.CellularClassifier.load(V2 / "team.json").predict_proba(bar)
    assert np.allclose(probabilities, [[0.905562, 0, 0.094438]], rtol=0, atol=1e-5)


def test_a_template_with_terms_runs_as_it_did(cenn, tmp_path):
    np.save(tmp_path / "u.npy", [[1, -1, 0.5], [0, 0.25, -0.75]])
    cenn("run", V2 / "template.tem", "u.npy", "-o", "x.npy", cwd=tmp_path)
    first = [[-0.24082, -0.17811, -0.816688], [-0.283408, -0.84173, -0.879381]]
    second = [[0.111022, 0.053789, 0.033032], [0.004099, 0.010448, 0.031454]]
    assert np.allclose(np.load(tmp_path / "x.npy"), first + second, rtol=0, atol=1e-5)


def test_a_checkpoint_resumes(cenn, tmp_path):
    shutil.copy(V1 / "paper.json.checkpoint", tmp_path / "m.checkpoint")
    cenn(*TRAIN, "--resume", "-o", tmp_path / "m", cwd=V1)
    assert json.loads((tmp_path / "m").read_text())["parts"] == stored("paper.json")["parts"]


@pytest.mark.parametrize("recipe", ["fast", "best --team 2"])
def test_a_checkpoint_resumes_under_the_recipe_that_it_began_with(cenn, tmp_path, recipe):
    checkpoint = shutil.copy(V1 / f"{recipe[:4]}.json.checkpoint", tmp_path / "m.checkpoint")
    finished = json.loads(checkpoint.read_text().splitlines()[1])
    train = f"train --data data.csv --recipe {recipe} --kernel 3 --layers 1 --zones 1 --ensemble 8"
    train = [*train.split(), "--resume", "-o", tmp_path / "m"]
    assert "cannot resume" in cenn.refuses(*train, "--seed", 2, cwd=V1)
    cenn(*train, cwd=V1)
    assert json.loads((tmp_path / "m").read_text())["parts"][0]["readout"] == finished["readout"]


def test_a_second_releases_checkpoints_resume(cenn, tmp_path):
    def resumed(name, line):
        shutil.copy(V2 / f"{name}.checkpoint", tmp_path / "m.checkpoint")
        cenn(*line.split(), "--data", "named.csv", "--resume", "-o", tmp_path / "m", cwd=V2)
        return json.loads((tmp_path / "m").read_text())

    def untimed(sweep):
        return [run | {"train_seconds": 0} for run in sweep["runs"]]

    finished = json.loads((V2 / "fast.json.checkpoint").read_text().splitlines()[1])
    train = "train --recipe fast --kernel 3 --layers 1 --zones 1 --team 2 --ensemble 3"
    assert resumed("fast.json", train)["parts"][0]["readout"] == finished["readout"]
    sweep = resumed("sweep.json", "sweep --kernels 1,3 --layers 1 --ensemble 1 --epochs 2")
    assert untimed(sweep) == untimed(stored("../v2/sweep.json"))


@pytest.mark.parametrize("folder", [V1, V2], ids=["v1", "v2"])
def test_pickled_results_load(package, folder):
    kept = pickle.loads((folder / "results.pickle").read_bytes())
    assert type(kept["error"]) is package.DivergedError and kept["error"].args == ("it grew",)
    run = kept["run"]
    assert (run.state.tolist(), run.steps, run.step) == ([[0.4375, -0.4375]], 2, 0.25)
    assert isinstance(kept["gradients"], package.Gradients) and kept["gradients"].b == 2
    assert kept["committee"].learned and kept["perceptron"].converged


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_pickled_models_and_templates_work_as_they_did(package):
    kept = pickle.loads((V2 / "objects.pickle").read_bytes())
    images = np.loadtxt(V1 / "data.csv", delimiter=",", usecols=range(1, 10))
    for name in "classifier", "cellular", "madatron":
        assert kept[name].predict(images).tolist() == kept["labels"][name]
    assert kept["template"] == package.template(V2 / "template.tem")
    assert package.Template([kept["term"]]).terms[0].f == package.steps([(0, -1), (1, 1)])
    assert package.correlate(images, [[2]], threads=kept["pool"]).tolist() == (2 * images).tolist()
    assert kept["network"].output.shape == (1, 2)
    assert package.run(kept["learned"].template, np.eye(4)).output.shape == (4, 4)


@pytest.mark.parametrize("name", ["sweep.json", "../v2/sweep.json"])
def test_a_sweep_opens_whole(cenn, tmp_path, name):
    merged = cenn.json("merge", name, "-o", tmp_path / "s", cwd=V1)
    assert merged["runs"] == stored(name)["runs"]


def test_a_profile_can_be_compared_with(cenn):
    profile = cenn.json("profile", "--compare", "profile.json", "profile.json", cwd=V1)
    assert [row["ratio"] for row in profile["comparison"]["rows"]] == [1]


def test_profiles_of_both_versions_stand_side_by_side(cenn):
    table = cenn.json("profile", "profile.json", "../v2/profile.json", cwd=V1)["table"]
    assert [row["seconds"] for row in table["rows"]] == [[4.33506e-8, 1e-7]]
    compared = cenn.json("profile", "--compare", *["../v2/profile.json"] * 2, cwd=V1)["comparison"]
    assert [row["name"] for row in compared["rows"]][1:] == [
        "layer_forward/avx2/f32/K3/16x16/batch:4",
        "simulate/avx2/f32/edge/16x16/periodic",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["profile.json", "../v2/profile.json", "capacity.json", "../v2/capacity.json", "sweep.json"],
)
def test_measurements_are_drawn(plot, tmp_path, name):
    plot(V1 / name, "-o", tmp_path / "p.svg")
    assert "<path" in (tmp_path / "p.svg").read_text()
