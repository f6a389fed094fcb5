import math
from dataclasses import replace

import numpy as np
import pytest

from svmscratch import (
    RBF,
    InputError,
    Linear,
    Polynomial,
    Problem,
    Solution,
    check_kkt,
    load_dataset,
    solve,
)
from svmscratch.analysis.uniqueness import b_interval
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


def test_a_right_w_does_not_excuse_alphas_that_add_up_to_another():
    claim = Solution(Problem(X, Y), [0.25, 0.5, 0, 0.25], -1, [1, 0])
    assert "stationarity" in failed(check_kkt(claim))
    tiny = solve(Problem(X, Y, C=1e-12))  # Here w is too short to move any margin.
    assert "stationarity" in failed(check_kkt(replace(tiny, w=-tiny.w)))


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


@pytest.mark.parametrize("b", [1, -1])
@pytest.mark.parametrize(("C", "tol"), [(1e-300, None), (1e-10, None), (1e-5, 1e-3)])
def test_no_alpha_at_all_is_wrong_however_small_C_is(C, tol, b):
    points = np.random.default_rng(0).normal(size=(100, 2))
    report = check_kkt(Problem(points, np.arange(100) < 20, C), np.zeros(100), b, tol=tol)
    assert {"complementary slackness", "duality gap"} <= failed(report)


def test_a_wrong_w_cannot_hide_in_the_rounding_of_alphas_that_cancel():
    points = 1e8 * np.array([[3, 2], [4, 1], [-1, 0], [-2, 1], [1, 1], [1, 1]])
    problem = Problem(points, [1, 1, -1, -1, 1, -1], C=1)
    claim = Solution(problem, [0, 0, 0, 0, 1, 1], -5, [1e-7, -5e-8])
    assert "stationarity" in failed(check_kkt(claim))
    too_long = replace(claim, w=[8e-9, 4e-9], b=-1.2)  # Only points off the margin could give this.
    assert "stationarity" in failed(check_kkt(too_long))
    right = solve(problem)
    assert right.w == pytest.approx([4e-9, 2e-9], rel=1e-12)
    assert check_kkt(right).worst_violation < 1e-12


@pytest.mark.parametrize("kernel", [Linear(), Polynomial(1)], ids=str)
def test_huge_alphas_do_not_excuse_errors_in_small_ones(kernel):
    """The twins at 0 hold 1e9 each, and the rest is the problem at 2 and -2."""
    problem = Problem([[0], [0], [2], [-2], [-3]], [1, -1, 1, -1, -1], 1e9, kernel)
    assert check_kkt(problem, [1e9, 1e9, 1 / 8, 1 / 8, 0], 0).satisfied
    assert "stationarity" in failed(check_kkt(problem, [1e9, 1e9, 1 / 4, 0, 0], 0))
    assert "dual feasibility" in failed(check_kkt(problem, [1e9, 1e9, 0, 1, -1], 0))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore::svmscratch.ConvergenceWarning")
def test_timestamps_pass_or_are_said_to_be_beyond_float64(seed):
    rng = np.random.default_rng(seed)
    times = np.sort(1.7e12 + rng.uniform(0, 1e10, 2500))
    points = np.column_stack([times, rng.normal(size=(2500, 3)), np.ones(2500)])
    solution = solve(Problem(points, np.arange(2500) >= 1250, intercept=False))
    report = check_kkt(solution)
    assert solution.exact == report.satisfied == (solution.status == "optimal")
    if report.satisfied:
        assert max(condition.worst for condition in report.conditions) < 1e-5
    else:
        assert not report.decided and "float64 cannot decide" in solution.warning


def test_what_float64_cannot_decide_is_not_satisfied():
    problem = Problem(np.array(X) + 2.0**42, Y)
    report = check_kkt(Solution(problem, ALPHA, -1 - 2.0**42, [1, 0]))
    assert not report.satisfied and not report.decided
    assert report.summary.startswith("float64 cannot decide")
    assert check_kkt(Solution(problem, ALPHA, -2 - 2.0**42, [1, 0])).decided


@pytest.mark.parametrize("C", [1, 1000, 1e4, math.inf])
@pytest.mark.parametrize("intercept", [True, False])
def test_right_answers_on_unscaled_data_pass_and_nearly_right_ones_do_not(C, intercept):
    data = load_dataset("breast-cancer")
    right = solve(Problem(data.X, data.y, C, intercept=intercept))
    assert check_kkt(right).satisfied
    assert C > 1000 or check_kkt(right.problem, right.alpha, right.b).satisfied
    assert failed(check_kkt(replace(right, b=right.b + 1e-4)))
    assert failed(check_kkt(right.problem, right.alpha, right.b + 1e-4))


def wrong_answers(right, rng):
    """Claims whose decision values or alphas are clearly not the optimum's."""
    problem, alpha, b, w = right.problem, right.alpha, right.b, right.w
    size = rng.choice([-1, 1]) * 10.0 ** rng.uniform(-2, 0)
    low, high = b_interval(check_kkt(right))
    yield "b", (alpha, (high if size > 0 else low) + size, w)
    yield "every alpha", (alpha * (1 + size), b, w)
    yield (
        "no alpha",
        (0 * alpha, rng.choice([-1, 1]) * problem.intercept, None if w is None else 0 * w),
    )
    one = np.arange(problem.n) == rng.choice(right.support)
    claims = {
        "one alpha": (alpha * (1 + size * one), b, None),
        "small alphas": (np.where(alpha < problem.bounds, alpha * (1 + size), alpha), b, None),
    }
    if w is not None:
        column = np.arange(problem.d) == rng.integers(problem.d)
        nudge = size * column / np.maximum(np.abs(problem.X).max(axis=0), 1e-30)
        claims["one weight"] = (alpha, b, w + nudge)
        claims["w and b"] = (alpha, b * (1 + abs(size)), w * (1 + abs(size)))
    for name, claim in claims.items():
        change = Solution(problem, *claim).margins - right.margins
        shift = (problem.signs * change)[problem.rows]  # of f. A shift of all may be a change in b.
        if np.ptp(shift) > 4e-3 * max(1, np.abs(right.margins).max()):
            yield name, claim


@pytest.mark.slow
@pytest.mark.parametrize("C", [1e-10, 1e-5, 1, 1e5, 1e10, math.inf])
@pytest.mark.parametrize("scale", [1e-8, 1e-4, 1, 1e4, 1e8])
@pytest.mark.filterwarnings("ignore::svmscratch.ConvergenceWarning")
def test_a_perturbed_optimum_is_always_rejected(scale, C):
    judged = 0
    for seed in range(6):
        rng = np.random.default_rng(seed)
        points = rng.integers(-4, 5, (10, 3)) + (seed % 2) * rng.normal(size=(10, 3))
        labels = np.resize([1, -1, -1], 10)
        points[:, 0] = labels * (1 + np.abs(points[:, 0]))
        if math.isfinite(C):  # Opposite twins have huge alphas that cancel.
            points[1] = points[0]
        points = points * scale * 10.0 ** (rng.integers(-3, 4, 3) * (seed % 3 == 1))
        kernel = RBF(0.1 / scale**2) if seed % 6 == 5 else Linear()
        right = solve(Problem(points, labels, C, kernel, intercept=seed % 4 != 3), "smo")
        if not right.exact:
            continue
        for name, (alpha, b, w) in wrong_answers(right, rng):
            judged += 1
            for tol in (None, 1e-4):
                claim = Solution(right.problem, alpha, b, w)
                assert not check_kkt(claim, tol=tol).satisfied, (seed, name, tol)
                assert w is not None or not check_kkt(right.problem, alpha, b, tol=tol).satisfied
    assert judged >= 12
