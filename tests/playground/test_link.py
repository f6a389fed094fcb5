import json
import math
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmscratch import RBF, InputError, NuProblem, Problem, RegressionProblem, solve
from svmscratch.playground.link import from_link, to_link
from svmscratch.playground.scene import MOST_POINTS, Scene
from svmscratch.playground.server import LARGEST_REQUEST

SAMPLES = {
    link: scene
    for version in (1, 2)
    for link, scene in json.loads(
        Path(__file__).with_name(f"links-{version}.json").read_text()
    ).items()
}
COORDINATE = st.floats(-1e6, 1e6).map(lambda x: round(x, 3))


@pytest.mark.parametrize("link", SAMPLES, ids=lambda link: link[:24])
def test_a_stored_link_opens_as_it_did(link):
    stored = {key: math.inf if value == "inf" else value for key, value in SAMPLES[link].items()}
    opened = json.loads(json.dumps(asdict(from_link(link))))
    assert {key: opened[key] for key in stored} == stored


@given(
    st.builds(
        Scene,
        C=st.floats(0.001),
        gamma=st.floats(1e-9, 1e9),
        intercept=st.booleans(),
        across=st.text(max_size=20),
        positive=st.text(min_size=3, max_size=20),
        points=st.lists(st.tuples(COORDINATE, COORDINATE, st.sampled_from([-1, 1]))).map(tuple),
    )
)
def test_a_scene_comes_back_from_its_link(scene):
    assert from_link(to_link(scene)) == scene
    low, high = scene.corners
    assert ((low <= scene.places) & (scene.places <= high)).all()


def test_a_link_that_is_cut_anywhere_is_refused():
    link = to_link(Scene(points=((0.0, 1.0, 1), (2.0, 3.0, -1))))
    for end in range(1, len(link)):
        with pytest.raises(InputError):
            from_link(link[:end])


@pytest.mark.parametrize("after", [".", ").", ">", " ", "%20", "\r\n"])
def test_a_link_that_is_copied_out_of_a_sentence_opens(after):
    scene = Scene(points=((0.0, 1.0, 1), (2.0, 3.0, -1)))
    assert from_link(to_link(scene) + after) == scene


def test_a_number_may_have_an_exponent_with_a_plus():
    scene = from_link("C=1e+3&gamma=2E+0&points=1e+0,0,+1")
    assert (scene.C, scene.gamma, scene.points) == (1000, 2, ((1, 0, 1),))


def test_the_largest_scene_fits_in_a_request():
    points = ((-1.2345678901234567e-30, -1.2345678901234567e-30, -1),) * MOST_POINTS
    names = dict(zip(("across", "up", "negative", "positive"), "😀😁😂😃", strict=True))
    scene = Scene(points=points, **{key: 200 * name for key, name in names.items()})
    assert len(to_link(scene)) < LARGEST_REQUEST


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("v=3&end", "Upgrade svmscratch"),
        ("v=2&points=0,0,1", "cut short"),
        ("v=2&points=0,0,1&end;1,1,-1", "altered"),
        ("preset=spiral", "preset is one of clouds, outlier"),
        ("c=1", "A link has no 'c'"),
        ("C=big", "C must be a number, not 'big'"),
        ("gamma=nan", "gamma must be a number"),
        ("degree=2.5", "a whole number"),
        ("degree=1000", "degree is from 1 to 20"),
        ("intercept=yes", "true or false"),
        ("kernel=precomputed", "kernel is one of"),
        ("step=-1", "step is 0 or more"),
        ("points=1,2", "three numbers for each point"),
        ("points=1,2,0", "three numbers for each point"),
        ("points=1e60,0,1", "Rescale"),
        ("points=2e40,2e40,1", "too narrow"),
        ("window=1,2,3", "four numbers"),
        ("window=1,0,0,1", "too narrow"),
        ("negative=a&positive=a", "same name"),
        ("across=" + "x" * 201, "Shorten"),
        ("points=" + "0,0,1;" * 1001, "up to 1,000 points"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_link_is_explained(link, words):
    with pytest.raises(InputError, match=words):
        from_link(link)


def test_a_problem_keeps_its_answer_and_its_names_in_a_scene():
    X = np.random.default_rng(0).normal(size=(12, 2)) * [1, 1000]
    for problem in (
        Problem(X, np.where(X[:, 0] > 0, "dog", "cat"), 3, RBF(1e-6), intercept=False),
        RegressionProblem(X[:, :1], X[:, 1], 50, epsilon=7),
    ):
        scene = from_link(to_link(Scene.of(problem)))
        assert np.array_equal(solve(scene.problem()).alpha, solve(problem).alpha)
        assert scene.positive == ("dog" if scene.task == "classify" else "+1")


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (Problem(np.eye(3), [1, 1, -1]), "draws 2 of the 3 features"),
        (NuProblem(np.eye(2), [1, -1]), "takes a Problem"),
        (Problem(np.eye(2), [1, -1], 1, sample_weight=[1, 2]), "no sample_weight"),
    ],
)
def test_a_problem_that_the_playground_cannot_show_is_refused(problem, words):
    with pytest.raises(InputError, match=words):
        Scene.of(problem)
