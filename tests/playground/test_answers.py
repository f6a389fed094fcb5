"""What Python sends the page is what `solve` and `check_alpha_condition` find."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from svmscratch import (
    RBF,
    InputError,
    OneClassProblem,
    Polynomial,
    Problem,
    RegressionProblem,
    Solution,
    check_kkt,
    solve,
)
from svmscratch._utils.advice import USE_A_FINITE_C
from svmscratch.analysis.replay import alpha_after
from svmscratch.implicit_bias import check_alpha_condition
from svmscratch.playground import captions, installed, responder
from svmscratch.playground.link import from_link, to_link
from svmscratch.playground.presets import FIRST, PRESETS
from svmscratch.playground.scene import Scene
from svmscratch.views.plane.surface import f_on_grid
from tests.playground.pictures import assert_shows, ringed, signed_bars, vertices

# Each link's problem is written out here, so that the Scene is checked too.
PROBLEMS = {
    "preset=clouds&C=0.1": lambda X, y: Problem(X, y, 0.1),
    "preset=clouds&intercept=false": lambda X, y: Problem(X, y, 10, intercept=False),
    "preset=outlier": Problem,
    "preset=xor&coef0=2": lambda X, y: Problem(X, y, 10, Polynomial(degree=2, gamma=0.5, coef0=2)),
    "preset=moons&gamma=0.3": lambda X, y: Problem(X, y, 10, RBF(0.3)),
    "preset=wave": lambda X, y: RegressionProblem(X[:, :1], X[:, 1], 10, 0.4, RBF(0.5)),
    "preset=one-class&nu=0.3": lambda X, y: OneClassProblem(X, 0.3, RBF(0.2)),
}


@pytest.fixture
def ask():
    one = responder.Responder(FIRST, installed.Installed())
    return lambda link: json.loads(one.respond("solve", link, lambda: False))


def stated(link):
    scene = from_link(link)
    return scene, PROBLEMS[link](scene.places, scene.labels)


@pytest.mark.parametrize("preset", ["moons", "one-class&nu=0.3", "xor&coef0=2"])
def test_the_grid_holds_the_decision_function(preset):
    solution = solve(from_link(f"preset={preset}").problem())
    x, y = np.linspace(-5, 5, 7), np.linspace(-4, 3, 5)
    expected = [solution.decision_function([[across, up] for across in x]) for up in y]
    assert_allclose(f_on_grid(solution, x, y).values, expected, atol=1e-11)


@pytest.mark.parametrize("link", PROBLEMS)
def test_the_picture_is_that_of_solve(ask, link):
    (scene, problem), shown = stated(link), ask(link)
    report = check_kkt(solution := solve(problem))
    assert_shows(scene, shown["paths"], shown["bars"], solution)
    assert shown["good"] and shown["title"].startswith("The KKT conditions hold")
    said = [re.match(r"alpha (\S+), .* (\S+): (.*)", text).groups() for text in shown["points"]]
    alphas, places, kinds = np.transpose(said)
    f = solution.decision_values
    right = {"classify": scene.labels * f, "regress": scene.places[:, 1] - f, "outliers": f}
    assert_allclose(alphas.astype(float), solution.alpha, rtol=1e-3)
    assert_allclose(places.astype(float), right[scene.task], rtol=1e-3, atol=1e-12)
    assert [kind.startswith("free") for kind in kinds] == list(report.kinds == "free")


def test_the_picture_of_another_answer_is_rejected(ask):
    (scene, problem), shown = stated("preset=outlier"), ask("preset=outlier")
    right = solve(problem)
    for wrong in (replace(right, b=right.b + 0.1), replace(right, alpha=right.alpha**2)):
        with pytest.raises(AssertionError):
            assert_shows(scene, shown["paths"], shown["bars"], wrong)


def test_a_wrong_answer_gets_a_failing_verdict(ask, monkeypatch):
    right = solve(FIRST.problem())
    monkeypatch.setattr(installed, "solve_quietly", lambda *_: replace(right, b=right.b + 0.1))
    shown = ask("")
    assert (shown["title"], shown["good"]) == ("The KKT conditions do not hold", False)
    assert "fails" in [condition["state"] for condition in shown["conditions"]]
    assert all(shown["points"][row].endswith("violates KKT") for row in right.support)


def test_the_presets_make_their_points(ask):
    def margin(link):
        return float(re.search(r"geometric margin ([\d.]+)", ask(link)["text"])[1])

    assert margin("preset=outlier&C=0.3") > 5 * margin("preset=outlier")
    assert ask("preset=xor&C=inf")["good"]
    assert ask("preset=xor&C=inf&kernel=linear")["title"] == "There is no hard margin"
    repeated = [name for name in PRESETS if "not unique" in ask(f"preset={name}")["text"]]
    assert repeated == ["non-unique"]


@pytest.mark.parametrize("intercept", [True, False])
def test_with_no_hard_margin_the_ringed_points_show_why(ask, intercept):
    scene = from_link(link := f"preset=no-line&intercept={str(intercept).lower()}")
    shown = ask(link)
    signed = scene.labels * [float(text.split()[1]) for text in shown["points"]]
    assert (shown["title"], "boundary" in shown["paths"]) == ("There is no hard margin", False)
    assert ringed(scene, shown["paths"]["proof"])[0] == np.flatnonzero(signed).tolist() != []
    assert np.abs(signed).sum() == pytest.approx(1, abs=1e-3)
    assert_allclose(signed @ scene.places, 0, atol=1e-3)
    assert not intercept or abs(signed.sum()) < 1e-3


def test_a_margin_that_is_only_too_thin_is_not_called_a_proof(ask):
    """Distinct points can always be separated with the RBF kernel."""
    labels = np.random.default_rng(0).choice([-1, 1], 30)
    points = tuple((k / 30, 0.0, int(label)) for k, label in enumerate(labels))
    shown = ask(to_link(Scene(C=np.inf, kernel="rbf", gamma=1.0, points=points)))
    assert shown["title"] == "No hard margin was found" and "too thin for float64" in shown["text"]
    assert "in the proof" not in str(shown)
    heights = tuple((x, float(label), 1) for x, _, label in points)
    shown = ask(to_link(Scene("regress", np.inf, "rbf", gamma=1.0, points=heights)))
    assert "float64" in shown["text"] and "in the proof" not in str(shown)


def test_the_title_claims_no_more_digits_than_rounding_left(ask):
    labels = np.random.default_rng(0).choice([-1, 1], 30)
    points = tuple((k / 10, 0.0, int(label)) for k, label in enumerate(labels))
    shown = ask(to_link(Scene(C=1e8, kernel="rbf", gamma=1.0, points=points)))
    worst = max(float(condition["worst"]) for condition in shown["conditions"][:4])
    assert shown["good"] and 1e-9 < worst <= float(shown["title"].split()[-1])


@pytest.mark.parametrize("view", ["svm", "smo", "descent"])
def test_every_point_on_the_margin_has_a_ring(ask, view):
    """The third point is on the margin, but has alpha = 0 in every optimum."""
    points = ((0.0, 1.0, 1), (0.0, -1.0, -1), (2.0, 1.0, 1), (0.0, 3.0, 1))
    if view == "descent":  # Its limit exists only if some optimum uses the point.
        points = ((-1.0, 1.0, 1), (-1.0, -1.0, -1), (1.0, 1.0, 1), (1.0, -1.0, -1), (0.0, 3.0, 1))
    scene = Scene(C=np.inf, points=points, view=view, step=10**6)
    paths = ask(to_link(scene))["paths"]
    rows = [row for name in ("support", "touching") for row in ringed(scene, paths[name])[0]]
    assert sorted(rows) == list(range(len(points) - 1))


@pytest.mark.parametrize(
    ("points", "unique"), [("-1,-1,1;0,0,1;1,1,1;2,2,1", False), ("-1,-1,1;0,2,1;1,1,1", True)]
)
def test_a_tube_of_no_width_says_whether_alpha_is_unique(ask, points, unique):
    assert ("not unique" in ask(f"task=regress&epsilon=0&points={points}")["text"]) != unique


def test_a_margin_of_minus_one_needs_no_digits_to_tell_it_from_the_edge():
    scene = from_link("points=0.1,0.1,1;0.2,0.2,-1;0.3,0.3,1")
    rounded = Solution(scene.problem(), np.array([5.0, 10, 5]), b=1 - 1e-15)
    assert "margin -1:" in captions.of_answer(scene, check_kkt(rounded), None)[1]


def test_b_is_within_the_range_that_is_given_for_it(ask):
    assert "b\xa0=\xa0-41.97. Any b up to -41.97 is" in ask("preset=one-class&nu=1")["text"]


def test_a_constant_f_is_named_and_has_no_lines(ask):
    points = ((-2.0, -2.0, 1), (2.0, -2.0, 1), (0.0, 2.5, 1), (0.0, 0.0, -1))
    shown = ask(to_link(Scene(C=1.0, kernel="poly", degree=1, points=points)))
    assert "f is constant" in shown["remark"] and "geometric margin" not in shown["text"]
    assert shown["paths"]["boundary"] == "" and "margins" not in shown["paths"]


def test_with_no_tube_the_ringed_points_prove_it(ask):
    scene = from_link(link := "preset=wave&kernel=linear&C=inf")
    shown = ask(link)
    u, (x, y) = signed_bars(scene, shown["bars"]), scene.places.T
    assert shown["title"] == "No tube holds every point"
    assert_allclose([u.sum(), u @ x], 0, atol=0.01)  # so sum(u f) = 0 for every line f
    assert abs(u @ y) > scene.epsilon * np.abs(u).sum()


@pytest.mark.parametrize("link", ["preset=clouds&C=0.1", "preset=clouds&intercept=false"])
def test_each_smo_step_is_the_recorded_one(ask, link):
    scene, problem = stated(link)
    final = solve(problem, "smo", record=True)
    for done, step in enumerate(final.steps[:6], 1):
        shown, alpha = ask(f"{link}&view=smo&step={done}"), alpha_after(final, done)
        assert shown["step"]["title"] == f"Step {done} of {len(final.steps)}"
        assert set(ringed(scene, shown["paths"]["chosen"])[0]) == {step.i, step.j} - {None}
        heights = 1.4 * final.alpha.max() * signed_bars(scene, shown["bars"])
        assert_allclose(heights, np.minimum(alpha, 1.4 * final.alpha.max()) * problem.y, atol=1e-3)
        assert f"objective is {step.objective:.6g}," in shown["text"]
    assert not ask(f"{link}&view=smo&step=0")["good"]


@pytest.mark.parametrize("link", PROBLEMS)
def test_smo_ends_at_the_svm(ask, link):
    (scene, problem), shown = stated(link), ask(f"{link}&view=smo&step=inf")
    assert_shows(scene, shown["paths"], shown["bars"], solve(problem))


@pytest.mark.parametrize("link", ["preset=clouds&intercept=false", "preset=moons&gamma=0.3"])
def test_descent_settles_on_the_hard_margin_and_says_what_is_extrapolated(ask, link):
    scene, problem = stated(link)
    svm = solve(replace(problem, C=np.inf))
    history = check_alpha_condition(svm).history
    real, last = int((~history.extrapolated).sum()) - 1, len(history.log_t) - 1
    distances = []
    for k in (3, real, real + 1, last):
        shown = ask(f"{link}&view=descent&step={k}")
        assert ("extrapolated" in shown["step"]["title"]) == (k > real)
        alphas = [float(text.split()[2].rstrip(",")) for text in shown["points"]]
        assert_allclose(alphas, history.alpha[k], rtol=1e-3, atol=1e-9)
        boundary = vertices(scene, shown["paths"]["boundary"])
        distances.append(np.abs(svm.decision_function(boundary)).max())
        assert k != 3 or not shown["good"]
    assert shown["good"] and shown["text"].endswith("at the end: holds by extrapolation.")
    assert distances[-1] < 0.02 < distances[0]


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("preset=empty", "no points yet"),
        ("points=0,0,1;1,1,1", "one class"),
        ("preset=clouds&C=-1", "C must be"),
        ("preset=wave&view=descent", "finds a classifier"),
        ("preset=moons&kernel=sigmoid&C=inf", "positive semidefinite"),
    ],
)
def test_an_impossible_setting_is_explained(ask, link, words):
    shown = ask(link)
    assert shown["title"] == "No answer" and words in shown["text"] and "paths" not in shown


def test_a_solvers_advice_on_c_is_given_only_where_c_can_be_changed(ask, monkeypatch):
    def too_thin(*_):
        raise InputError("It is too thin. ", USE_A_FINITE_C)

    monkeypatch.setattr(installed, "solve_quietly", too_thin)
    assert "finite C" in ask("preset=moons&C=inf")["text"]
    assert "finite C" not in ask("preset=moons&view=descent")["text"]


def test_descent_is_not_compared_with_an_inexact_svm(ask, monkeypatch):
    with pytest.warns(UserWarning):
        inexact = solve(replace(FIRST, C=np.inf).problem(), "smo", max_iter=1, polish=False)
    monkeypatch.setattr(installed, "solve_quietly", lambda *_: inexact)
    assert "nothing to compare descent with" in ask("preset=clouds&view=descent")["text"]


@pytest.mark.parametrize("link", ["preset=clouds", "preset=moons", "preset=wave"])
def test_the_real_solvers_stop_when_their_time_is_up(ask, link, monkeypatch):
    monkeypatch.setattr(responder, "MOST_SECONDS", -1)
    assert "given up after" in ask(link)["error"]
