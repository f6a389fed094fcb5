"""The site's engine, which has only SMO and real steps, against the installed one."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from svmscratch import check_kkt, solve
from svmscratch._utils.progress import silent
from svmscratch.playground.answers import Answers
from svmscratch.playground.exports import as_python
from svmscratch.playground.installed import Installed
from svmscratch.playground.link import from_link
from svmscratch.playground.site import engine, margin_equations
from svmscratch.playground.site.engine import InBrowser


def nudged(scene, row):
    points = list(scene.points)
    x, y, label = points[row]
    points[row] = (x + 0.01, y - 0.01, label)
    return replace(scene, points=tuple(points))


@pytest.mark.parametrize("link", ["moons", "moons&intercept=false", "wave", "one-class", "clouds"])
def test_after_a_small_move_the_warm_start_is_already_the_answer(link):
    scene, site = from_link(f"preset={link}"), InBrowser()
    first = site.solve(scene, silent)
    moved = nudged(scene, int(np.argmax(check_kkt(first).kinds == "free")))
    second = site.solve(moved, silent)
    assert (first.iterations > 20, second.iterations) == (True, 0)
    assert_allclose(second.alpha, solve(moved.problem()).alpha, atol=1e-7)


@pytest.mark.parametrize("link", ["no-line&C=10000", "wave&kernel=linear&C=1000"])
def test_a_large_c_is_reached_by_way_of_smaller_ones(link, monkeypatch):
    scene = from_link(f"preset={link}")
    monkeypatch.setattr(engine, "MOST_SMO_STEPS", 2000)
    found = InBrowser().solve(scene, silent)
    assert check_kkt(found).satisfied
    assert_allclose(found.w, solve(scene.problem()).w, atol=1e-6)
    monkeypatch.setattr(engine, "SHARES_OF_C", ())
    assert not check_kkt(InBrowser().solve(scene, silent)).satisfied


def claims(shown):
    """What is said of the optimum, whichever optimal alphas were found."""
    text = shown["text"]
    if "not unique" in text:
        return shown["title"], shown["remark"], text.partition("Alpha is not")[1:]
    kinds = [caption.rpartition(": ")[2] for caption in shown["points"]]
    return shown["title"], shown["remark"], text, kinds


TIES = [
    "points=3,2,-1;-2,-2,1;3,-1,-1;-1,2,1",
    "task=regress&kernel=rbf&points=1,-3,1;2,1,-1;1,1,-1;-1,1,1",
    "task=outliers&kernel=poly&points=0,-2,-1;1,-1,1;2,0,1;1,-2,-1",
    "C=1&points=0,-3,1;0,2,-1;-2,3,1;0,-2,-1;3,-1,-1;-2,-1,1;-3,2,-1;-2,2,1",
    "task=outliers&kernel=poly&points=0,2,-1;0,-2,-1;-2,0,1;2,0,1;-1,1,-1;1,-1,-1",
    "kernel=poly&C=100&points=0,3,1;0,-3,1;-1,-3,-1;1,3,-1;-2,0,-1;2,0,-1",
    "points=-2,2,-1;2,-2,-1;-1,0,1;1,0,1",
    "task=outliers&kernel=rbf&nu=0.5&points=-1,0,-1;0,-3,-1",
    "preset=moons&kernel=sigmoid",
    "preset=circles&kernel=sigmoid",
]


@pytest.mark.parametrize("link", TIES)
def test_on_a_tie_the_site_says_what_the_installed_playground_does(link):
    site, installed = (
        Answers(kind()).shown(from_link(link), silent) for kind in (InBrowser, Installed)
    )
    assert claims(site) == claims(installed)


def test_tidying_is_dropped_if_it_spoils_the_answer(monkeypatch):
    monkeypatch.setattr(margin_equations, "NEAR_BOUND", 0.1)  # This snaps real support vectors.
    assert check_kkt(InBrowser().solve(from_link("preset=moons"), silent)).satisfied


def test_rounding_in_smo_makes_no_point_a_free_support_vector():
    for link, free in ((TIES[0], 2), (TIES[6], 0)):
        shown = Answers(InBrowser()).shown(from_link(f"{link}&view=smo&step=inf"), silent)
        assert sum("free" in caption for caption in shown["points"]) == free


def test_descent_says_when_its_bars_may_miss_the_levels():
    for preset, may_miss in (("non-unique", True), ("clouds", False)):
        shown = Answers(InBrowser()).shown(from_link(f"preset={preset}&view=descent"), silent)
        assert ("need not end at the levels" in shown["text"]) == may_miss


def test_an_indefinite_kernel_gives_the_same_answer_whatever_came_before():
    scene, site = from_link("preset=moons&kernel=sigmoid"), InBrowser()
    site.solve(from_link("preset=moons"), silent)
    assert np.array_equal(site.solve(scene, silent).alpha, InBrowser().solve(scene, silent).alpha)


def test_an_smo_that_stops_short_is_never_called_the_svm(monkeypatch):
    for name in ("MOST_SMO_STEPS", "USUAL_SMO_STEPS"):
        monkeypatch.setattr(engine, name, 2)
    svm, smo, descent = (
        Answers(InBrowser()).shown(from_link(f"preset=moons&view={view}"), silent)
        for view in ("svm", "smo", "descent")
    )
    assert not svm["good"] and "not reached" in svm["text"] and "margin" not in svm["text"]
    assert "the SVM's" not in smo["text"] + smo["bars"].replace("&#x27;", "'")
    assert descent["title"] == "No answer"


def test_the_copied_python_takes_the_sites_own_steps(capsys):
    scene, site, names = from_link("preset=outlier&view=descent"), InBrowser(), {}
    exec(as_python(scene, site).replace("print(check_alpha", "(report := check_alpha"), names)
    report = names["check_alpha_condition"](names["solution"], optimiser="accelerated")
    assert names["report"] == report.reason
    run = site.descend(site.solve(scene, silent), silent)
    assert_allclose(run.moments[-1].alpha, report.measured_alpha, atol=1e-9)
