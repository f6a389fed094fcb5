"""Every report and picture shows each point on the margin, and says so if there is no margin."""

import numpy as np
import pytest

from svmscratch import (
    Linear,
    OneClassProblem,
    Polynomial,
    Problem,
    RegressionProblem,
    compare,
    figures,
    solve,
)
from svmscratch.data import Dataset
from svmscratch.implicit_bias import check_alpha_condition
from svmscratch.views.figures import overview, style
from svmscratch.views.page.smo_player import smo_player
from svmscratch.views.reports.solver import comparison_blocks, comparison_record

# Exercise 9.3 of An Introduction to Statistical Learning. Four points are on the margin.
BOOK = Dataset([[3, 4], [2, 2], [4, 4], [1, 4], [2, 1], [4, 3], [4, 1]], [1, 1, 1, 1, -1, -1, -1])
ON_MARGIN = {(2, 2), (4, 4), (2, 1), (4, 3)}
TRIANGLE = [[-2, -2], [2, -2], [0, 2.5], [0, 0]]


def new_axes():
    return style.panels(1, 1)[1][0]


def ringed(ax):
    hollow = [marks for marks in ax.collections if not len(marks.get_facecolor())]
    rings = [marks for marks in hollow if hasattr(marks, "get_sizes") and len(marks.get_sizes())]
    return {tuple(point) for marks in rings for point in marks.get_offsets().tolist()}


def ringed_at_the_end(film):
    film.to_jshtml()  # Matplotlib warns of an animation that is never rendered.
    film.show(len(film.captions) - 1)
    return ringed(film.figure.axes[0])


def words(comparison):
    return " ".join(getattr(block, "text", "") for block in comparison_blocks(comparison))


def test_the_report_names_all_four():
    comparison = compare(Problem(BOOK.X, BOOK.y), ["qp", "smo"])
    assert "number 4 (rows 1, 2, 4, 5)" in words(comparison)
    assert "the same 3 support vectors" not in words(comparison)
    assert "Points on the margin: 4" in comparison_blocks(comparison)[-1].text
    assert comparison_record(comparison)["solvers"]["qp"]["on_margin"].tolist() == [1, 2, 4, 5]
    assert "dashed ring" in overview.of_comparison(comparison, BOOK)[0].caption


def test_the_boundary_rings_all_four():
    ax = figures.plot_boundary(solve(Problem(BOOK.X, BOOK.y)), new_axes())
    assert ringed(ax) == ON_MARGIN


def test_a_tube_and_a_contour_ring_every_point_on_them():
    tube = RegressionProblem([[0], [1], [2], [3]], [0, 1, 3, 4], C=9, epsilon=0.5)
    assert ringed(figures.plot_tube(solve(tube), new_axes())) == {(0, 0), (1, 1), (2, 3), (3, 4)}
    half_plane = OneClassProblem([[1, 0], [1, 2], [3, 1]], nu=0.1)
    assert ringed(figures.plot_contour(solve(half_plane), new_axes())) == {(1, 0), (1, 2)}


@pytest.mark.slow
def test_the_replays_ring_a_point_that_never_gets_an_alpha():
    data = Dataset([[0, 1], [0, -1], [2, 1], [0, 3]], [1, -1, 1, 1])
    run = solve(Problem(data.X, data.y), record=True)
    assert ringed_at_the_end(figures.animate_smo(run, frames=2)) == {(0, 1), (0, -1), (2, 1)}
    paths = smo_player(run, data).stills[-1].paths
    assert (paths["support"].count("M"), paths["touching"].count("M")) == (2, 1)
    report = check_alpha_condition(solve(Problem(BOOK.X, BOOK.y)))
    assert ringed_at_the_end(figures.animate_descent(report, frames=2)) == {(4, 4)}


@pytest.mark.parametrize("kernel", [Linear(), Polynomial(1, 0.18, 0)], ids=str)
@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("task", ["classify", "regress", "outliers"])
def test_a_constant_f_is_named_and_given_no_margin(task, columns, kernel):
    X, y = np.array(TRIANGLE)[:, [0, 1, 0][:columns]], [1, 1, 1, -1]
    problem = {
        "classify": Problem(X, y, 1, kernel),
        "regress": RegressionProblem(X, y, kernel=kernel),
        "outliers": OneClassProblem(X, 0.5, kernel),
    }[task]
    comparison = compare(problem, ["qp", "smo"])
    conclusion = comparison_blocks(comparison)[-1].text
    assert "f is constant" in conclusion and "Try " in conclusion
    assert "geometric margin" not in conclusion
    picture = overview.of_comparison(comparison, Dataset(X, y))[0]
    ax = picture.draw(ax=new_axes())
    assert "f is constant" in picture.caption and ax.get_title().startswith("f is constant")
    assert not {"boundary", "margins", "contour, f(x) = 0"} & {k.get_label() for k in ax.lines}
