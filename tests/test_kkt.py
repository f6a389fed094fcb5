import math
from dataclasses import replace

import numpy as np
import pytest

from svmscratch import RBF, InputError, Problem, Solution, check_kkt, solve
from svmscratch.data import make_blobs, make_moons

# Solved by hand: the first two points are 2 apart, so w = (1, 0), b = -1 and each alpha is 1/2.
X, Y = [[0, 0], [2, 0], [3, 1], [0, 1]], [-1, 1, 1, -1]
ALPHA = [0.5, 0.5, 0, 0]


def failed(report):
    assert not report.satisfied
    return {condition.name for condition in report.conditions if not condition.holds}


def test_accepts_an_answer_worked_by_hand():
    report = check_kkt(Problem(X, Y), ALPHA, -1)
    assert report.satisfied
    assert report.margins.tolist() == [1, 1, 2, 1]
    assert report.kinds.tolist() == ["free", "free", "outside", "touching"]
    assert (report.primal_objective, report.dual_objective) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("C", "alpha", "b", "condition"),
    [
        (math.inf, [0.4, 0.4, 0, 0], -0.8, "primal feasibility"),
        (math.inf, ALPHA, -0.999999, "primal feasibility"),
        (math.inf, [1, 1, 0, 0], -1, "complementary slackness"),
        (math.inf, [1, 1, 0, 0], -2, "duality gap"),
        (math.inf, [0.7, 0.5, 0, 0], -1, "stationarity"),
        (math.inf, [0.6, 0.6, -0.1, -0.1], -1, "dual feasibility"),
        (0.25, ALPHA, -1, "dual feasibility"),
        (1.0, [0.25, 0.25, 0, 0], -0.5, "complementary slackness"),
    ],
)
def test_each_condition_rejects(C, alpha, b, condition):
    assert condition in failed(check_kkt(Problem(X, Y, C=C), alpha, b))


def test_names_the_row_at_fault():
    report = check_kkt(Problem(X, Y), ALPHA, -1.5)
    assert report.primal_feasibility.per_point.tolist() == [0, 0.5, 0, 0]
    assert "row 1" in report.summary


def test_rejects_an_intercept_where_there_is_none():
    problem = Problem([[1.0]], [1], intercept=False)
    assert "primal feasibility" in failed(check_kkt(problem, [0.5], 0.5))


def test_rejects_alpha_on_a_dropped_row():
    problem = Problem([*X, [2, 0]], [*Y, 1], sample_weight=[1, 1, 1, 1, 0])
    assert "dual feasibility" in failed(check_kkt(problem, [0.5, 0, 0, 0, 0.5], -1))


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
@pytest.mark.parametrize("intercept", [True, False])
def test_rejects_small_errors_at_any_scale(scale, intercept):
    data = make_blobs(40, d=3)
    solution = solve(Problem(data.X * scale, data.y, intercept=intercept))
    assert check_kkt(solution).satisfied
    assert check_kkt(solution.problem, solution.alpha, solution.b).satisfied
    assert failed(check_kkt(replace(solution, alpha=solution.alpha * (1 + 1e-6))))
    assert failed(check_kkt(replace(solution, w=solution.w * (1 + 1e-6))))
    assert failed(check_kkt(replace(solution, b=solution.b + 1e-6)))


def test_rejects_a_kernel_answer_that_is_slightly_off():
    data = make_moons(60)
    solution = solve(Problem(data.X, data.y, C=5, kernel=RBF(1)))
    assert failed(check_kkt(replace(solution, alpha=solution.alpha * (1 - 1e-6))))


def test_a_loose_answer_passes_only_at_its_own_tolerance():
    data = make_moons(80)
    solution = solve(Problem(data.X, data.y, C=5, kernel=RBF(1)), "smo", tol=1e-2)
    assert not solution.exact
    assert check_kkt(solution).satisfied
    assert failed(check_kkt(solution, tol=1e-8))
    assert solution.duality_gap == pytest.approx(check_kkt(solution).duality_gap)
    assert solution.duality_gap > 0


def test_says_when_rounding_is_large():
    solution = solve(Problem(np.array(X) + 1e9, Y))
    assert "Rounding alone" in " ".join(check_kkt(solution).notes)


def test_bad_claims():
    problem = Problem(X, Y)
    with pytest.raises(InputError, match="alpha has shape"):
        check_kkt(problem, [1, 2], 0)
    with pytest.raises(InputError, match="NaN at row 1"):
        Solution(problem, [0, math.nan, 0, 0])
    with pytest.raises(InputError, match="alpha, b"):
        check_kkt(problem, ALPHA)
