import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from svmscratch import read_dataset, solve
from svmscratch.playground.exports import as_csv, as_python
from svmscratch.playground.installed import Installed
from svmscratch.playground.link import from_link
from svmscratch.playground.presets import FIRST


@pytest.mark.parametrize(
    "link",
    [
        "preset=outlier&view=descent",
        "preset=xor&view=smo&intercept=false",
        "preset=moons&kernel=sigmoid&gamma=0.1",
        "preset=wave",
        "preset=one-class",
    ],
)
def test_the_python_finds_the_same_answer(link, capsys):
    scene, names = from_link(link), {}
    exec(as_python(scene, Installed()), names)
    assert np.array_equal(
        names["solution"].alpha, solve(scene.problem(), Installed().method(scene)).alpha
    )
    assert "KKT" in capsys.readouterr().out


@pytest.mark.parametrize("link", ["preset=no-line", "preset=wave&kernel=linear&C=inf"])
def test_the_python_names_the_rows_where_there_is_no_answer(link, capsys):
    exec(as_python(from_link(link), Installed()), {})
    assert "rows " in capsys.readouterr().out


@pytest.mark.parametrize("names", [{}, {"across": "长, cm", "negative": "猫", "positive": 'a "b"'}])
def test_the_csv_is_read_back(names, tmp_path):
    scene = replace(FIRST, **names)
    (tmp_path / "points.csv").write_text(as_csv(scene), encoding="utf-8")
    data = read_dataset(tmp_path / "points.csv")
    assert np.array_equal(data.X, scene.places)
    assert list(data.feature_names) == [scene.across, scene.up]
    assert np.array_equal(data.y == data.y[-1], scene.labels > 0)


def test_names_stay_text_in_the_csv_and_stay_out_of_the_python():
    scene = replace(FIRST, across="=1+1", positive="@x\nimport os")
    header, *rows = csv.reader(io.StringIO(as_csv(scene)))
    assert (header[0], rows[-1][2]) == ("'=1+1", "b: @x\nimport os")
    assert as_python(scene, Installed()) == as_python(FIRST, Installed())
