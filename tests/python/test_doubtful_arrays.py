"""Arguments that are easy to misread get one documented meaning, and a warning if in doubt."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from conftest import ROOT

pytestmark = pytest.mark.filterwarnings("error")
BOX = np.ones((3, 3))


@pytest.mark.parametrize("shape", [(3, 3), (1, 5), (5, 3), (9, 20, 3, 3)])
@pytest.mark.parametrize("boundary", [0, ("periodic", "zero-flux")])
def test_a_nan_spreads_through_taps_of_zero(package, shape, boundary):
    image, wanted = np.zeros((9, 20)), np.zeros((9, 20), bool)
    down, across = shape[-2] // 2, shape[-1] // 2
    image[4, 10] = np.nan
    wanted[4 - down : 5 + down, 10 - across : 11 + across] = True
    assert (np.isnan(package.correlate(image, np.zeros(shape), boundary=boundary)) == wanted).all()


def calls(cenn):
    return [
        lambda image: cenn.correlate(image, BOX),
        lambda image: cenn.simulate(image, [[0]], BOX, 0, time=1),
        lambda image: cenn.settle("erode", image),
    ]


def test_a_mask_is_never_dropped_in_silence(package):
    image = np.ma.masked_less([[0.5, -0.9, 0.5]], 0)
    for call in *calls(package), lambda image: package.run("erode", image):
        call(np.ma.array(image.data))
        with pytest.warns(UserWarning, match="mask") as seen:
            call(image)
        assert seen[0].filename == __file__


def test_a_colour_picture_is_told_from_a_batch(package):
    for call in calls(package):
        call(np.ones((8, 40, 3)))
        with pytest.warns(UserWarning, match="colour picture"):
            call(np.ones((32, 40, 3)))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_levels_of_zero_and_one_are_not_a_mask(package, dtype):
    for call in package.run, package.settle, package.settle:  # the second takes its short way
        for fine in np.eye(5, dtype=bool), np.zeros((5, 5), dtype), 255 * np.eye(5, dtype=dtype):
            call("dilate", fine)
        with pytest.warns(UserWarning, match="all black"):
            call("dilate", np.eye(5, dtype=dtype))


def test_a_list_of_states_is_by_images_unless_there_are_layers(package):
    u = np.random.default_rng(1).uniform(-1, 1, (3, 4, 5))

    def simulate(state, z=0):
        return package.simulate(u, [[1]], [[1]], z, state=state, time=1).state

    assert np.array_equal(simulate(list(u)), simulate(u))
    assert simulate(list(u), z=[0, 0, 0]).shape == (3, 3, 4, 5)
    with pytest.raises(ValueError, match="2 entries, for 3 images"):
        simulate(list(u[:2]))


def test_a_classifier_matches_columns_by_name(package):
    folder = ROOT / "tests/compatibility/v2"
    model = package.Classifier.load(folder / "team.json")
    table = pandas.read_csv(folder / "named.csv")
    turned = table[table.columns[::-1]].rename(columns=str.upper)
    assert model.predict(turned).tolist() == ["bar", "ring", "dot"] * 2
    pixels = table.select_dtypes("number")
    with pytest.raises(ValueError, match="no column"):
        model.predict(pixels[pixels.columns[:0:-1]])
    with pytest.warns(UserWarning, match="in their order"):
        model.predict(pixels.add_prefix("other "))


def test_a_saved_template_reads_back(package, tmp_path):
    maps = np.random.default_rng(1).normal(size=(90, 90, 3, 3))
    for template in package.Template([package.Term(maps)]), package.Template.linear(
        -np.eye(3), BOX
    ):
        template.save(tmp_path / "t.tem")
        assert package.template(tmp_path / "t.tem") == template


def imported(package, prelude):
    command = [sys.executable, "-c", f"import numpy, sys; {prelude}; import cenn"]
    folder = Path(package.__file__).parent.parent
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs a build for the limited API")
def test_free_threaded_python_is_refused_a_build_that_would_crash_it(package):
    result = imported(package, "sys.version += ' free-threading build'")
    assert "ImportError: this cenn was built for a Python with the GIL" in result.stderr


def test_the_package_subscripts_no_type_that_numpy_1_21_cannot(package):
    plain = "type('plain', (), {})"
    result = imported(package, f"import numpy.typing; numpy.floating = {plain}")
    assert result.returncode == 0, result.stderr
