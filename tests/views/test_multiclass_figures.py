import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure

from svmscratch import InputError, MulticlassProblem, Problem, check_kkt, solve
from svmscratch.figures import plot_alphas, plot_boundary, plot_kkt, plot_support_images


def ring_of_classes(classes, d=2):
    y = np.arange(6 * classes) % classes
    X = 0.4 * np.random.default_rng(0).normal(size=(len(y), d))
    X[:, :2] += 3 * np.column_stack([np.cos(6.28 * y / classes), np.sin(6.28 * y / classes)])
    return solve(MulticlassProblem(X, y, 10))


def axes():
    return Figure().subplots()


@pytest.mark.parametrize("classes", [2, 3, 9])
def test_the_regions_the_lines_and_the_rings_are_the_solutions(classes):
    solution = ring_of_classes(classes)
    ax = plot_boundary(solution, axes())
    marks = [part for part in ax.collections if isinstance(part, PathCollection)]
    (rings,) = [part for part in marks if part.zorder == 3 and len(part.get_offsets())]
    assert np.array_equal(rings.get_offsets(), solution.problem.X[solution.support])

    (tints,) = [part for part in marks if part.zorder < 1]
    points = np.random.default_rng(1).uniform(
        *np.transpose([ax.get_xlim(), ax.get_ylim()]), (99, 2)
    )
    for k, region in enumerate(tints.get_paths()):
        assert (region.contains_points(points) == (solution.predict(points) == k)).all()
        assert (tints.get_facecolor()[k, :3] == marks[k].get_facecolor()[0, :3]).all()
    assert len(tints.get_paths()) == classes

    lines = [part for part in ax.collections if isinstance(part, LineCollection)]
    for lead, curves in zip([0, 1], lines, strict=True):
        scores = np.sort(solution.decision_function(np.vstack(curves.get_segments())))
        assert scores[:, -1] - scores[:, -2] == pytest.approx(lead, abs=0.1)


def test_w_0_has_no_regions():
    ax = plot_boundary(solve(MulticlassProblem([[1, 2]] * 3, range(3), 1)), axes())
    assert "W = 0" in ax.get_title() and all(part.zorder > 1 for part in ax.collections)


def test_the_other_figures_show_each_rows_sum_or_refuse():
    solution = ring_of_classes(3, d=4)
    sums = solution.alpha.sum(axis=1)
    ax = plot_kkt(check_kkt(solution), axes())
    heights = np.concatenate([part.get_offsets()[:, 1] for part in ax.collections])
    assert sorted(heights) == pytest.approx(sorted(sums)) and "rival" in ax.get_xlabel()
    assert plot_support_images(solution, (2, 2), axes()).texts[0].get_text() == f"{sums.max():.2g}"
    assert len(plot_alphas(solution, solution, axes()).collections[0].get_offsets()) == 18 * 3

    with pytest.raises(InputError, match="two features"):
        plot_boundary(solution, axes())
    with pytest.raises(InputError, match="different rows or classes"):
        plot_alphas(solution, solve(Problem(solution.problem.X, solution.problem.y > 0, 1)))
