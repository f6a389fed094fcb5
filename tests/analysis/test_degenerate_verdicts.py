"""No wrong answer passes because f is tiny, constant or symmetric, and every right one does."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from svmscratch import (
    RBF,
    InputError,
    Linear,
    NuProblem,
    NuRegressionProblem,
    OneClassProblem,
    Polynomial,
    Problem,
    RegressionProblem,
    Sigmoid,
    Solution,
    check_kkt,
    compare,
    recover_alpha,
    solve,
)
from svmscratch.analysis.uniqueness import alpha_is_unique, b_interval

SEEDS = range(4)
# In each, `small` makes f vary by about that much, and nothing else about the problem is tiny.
NEARLY_CONSTANT = {
    "C-SVC, C": lambda X, t, small: Problem(X, t > 0.5, small, RBF(0.5)),
    "C-SVC, gamma": lambda X, t, small: Problem(X, t > 0.5, 1, RBF(small)),
    "C-SVC, X": lambda X, t, small: Problem(X * small**0.5, t > 0.5, 1),
    "epsilon-SVR, C": lambda X, t, small: RegressionProblem(X, t, small, kernel=RBF(0.5)),
    "nu-SVR, C": lambda X, t, small: NuRegressionProblem(X, t, small, 0.45, RBF(0.5)),
    "nu-SVR, nu": lambda X, t, small: NuRegressionProblem(X, t, 1, small, RBF(0.5)),
    "one-class, nu": lambda X, t, small: OneClassProblem(X, small, RBF(0.5)),
    "one-class, gamma": lambda X, t, small: OneClassProblem(X, 0.25, RBF(small)),
    "one-class, far": lambda X, t, small: OneClassProblem(X + 0.1 / small, 0.25),
}


def sample(seed, n=31):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    return X, X[:, 0] + 0.5 * rng.normal(size=n)


def verdict(problem, alpha, b, methods=("smo",)):
    return compare(problem, [*methods, lambda _: (alpha, b)]).verdict


@pytest.mark.parametrize("methods", [["smo"], []])
def test_even_alphas_do_not_solve_a_one_class_problem_with_a_tiny_nu(methods):
    nu = 1e-5
    problem = OneClassProblem(sample(0, n=30)[0], nu, RBF(0.5))
    assert verdict(problem, np.full(30, nu), -30 * nu, methods) == "differ"
    right = solve(problem)
    assert verdict(problem, right.alpha, right.b, methods) == "agree"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("small", [1e-5, 1e-8])
@pytest.mark.parametrize("name", NEARLY_CONSTANT)
def test_a_nearly_constant_f_hides_no_wrong_answer(name, small, seed):
    problem = NEARLY_CONSTANT[name](*sample(seed), small)
    right = solve(problem, "smo")
    assert right.status == "optimal" and verdict(problem, right.alpha, right.b, []) == "agree"
    spread = np.ptp(right.decision_values)
    low, high = b_interval(check_kkt(right))
    for b in (low - spread / 10, high + spread / 10):
        assert verdict(problem, right.alpha, b, []) == "differ"

    # The same alphas on other rows of the same sign keep every sum, and so are feasible.
    rng = np.random.default_rng(seed)
    shuffled = right.alpha.copy()
    for sign in (-1, 1):
        shuffled[problem.signs == sign] = rng.permutation(right.alpha[problem.signs == sign])
    assert verdict(problem, shuffled, right.b, []) == "differ"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", NEARLY_CONSTANT)
def test_a_solver_that_may_stop_early_still_finds_a_nearly_constant_f(name, seed):
    problem = NEARLY_CONSTANT[name](*sample(seed), 1e-6)
    exact = solve(problem, "smo").decision_values
    early = solve(problem, "smo", tol=1e-3, polish=False)
    assert early.status == "tolerance"
    assert np.ptp(early.decision_values - exact) < 0.05 * np.ptp(exact)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_nu_svc_cannot_shrink_its_way_to_passing(seed):
    """At the highest nu the smaller class is all at its bound, so any tiny f has it inside."""
    X, t = sample(seed)
    highest = NuProblem(X, t > 0.5, 0.01).highest_nu
    problem = NuProblem(X, t > 0.5, highest, RBF(0.5))
    alpha = np.where(t > 0.5, 1e-6, 0)
    alpha[np.flatnonzero(t <= 0.5)[: (t > 0.5).sum()]] = 1e-6
    assert verdict(problem, alpha, -1, []) == "differ"
    right = solve(problem)
    assert verdict(problem, right.alpha, right.b, []) == "agree"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("C", [0.05, 1])
def test_libsvm_at_its_own_tolerance_passes_where_f_is_of_ordinary_size(C, seed):
    X, t = sample(seed, n=100)
    theirs = SVC(C=C, gamma=0.5).fit(X, t > 0.5)
    alpha = np.bincount(theirs.support_, np.abs(theirs.dual_coef_[0]), minlength=100)
    assert verdict(Problem(X, t > 0.5, C, RBF(0.5)), alpha, theirs.intercept_) == "agree"


def test_one_alpha_too_many_is_not_lost_among_a_thousand():
    """The larger class has one more row. Ignoring that leaves b free, though it must be near 1."""
    X = sample(0, n=1201)[0]
    problem = Problem(X, np.arange(1201) % 2 == 0, C=1e-7)
    assert not check_kkt(problem, problem.bounds, -0.5, tol=1e-3).stationarity.holds
    right = solve(problem)
    assert right.b == pytest.approx(1, abs=1e-3) and check_kkt(right).satisfied


def test_targets_that_are_all_one_tiny_number_still_set_the_scale():
    problem = RegressionProblem([[0], [1]], [1e-6, 1e-6], epsilon=0)
    assert verdict(problem, [0, 0], -1e-6, []) == "differ"
    assert verdict(problem, [0, 0], 1e-6, []) == "agree"


def test_no_solver_needs_rescuing_if_the_tube_holds_every_target():
    comparison = compare(RegressionProblem(*sample(0), epsilon=50), ["primal", "qp", "smo"])
    assert comparison.verdict == "agree" and not comparison.reference.alpha.any()


def test_an_f_that_is_lost_in_rounding_is_said_to_be():
    X, t = sample(1)
    comparison = compare(Problem(X, t > 0.5, 1e-14, RBF(0.5)), ["qp", "smo"])
    assert comparison.agree and comparison.alpha_unique is None
    assert "other alphas could pass" in " ".join(comparison.reference.notes)
    assert "lower C" not in " ".join(comparison.solutions["qp"].notes)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("C", [1e-5, 1e-9])
@pytest.mark.parametrize("intercept", [True, False])
def test_recover_alpha_refuses_a_wrong_w_however_short(intercept, C, seed):
    X, t = sample(seed)
    problem = Problem(X, t > 0.5, C, intercept=intercept)
    right = solve(problem)
    assert recover_alpha(problem, 1.001 * right.w, right.b).alpha == pytest.approx(right.alpha)
    for w in (-right.w, 0 * right.w, 2 * right.w):
        with pytest.raises(InputError, match="not this problem's optimum"):
            recover_alpha(problem, w, right.b)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("nu", [0.5, 1])
def test_the_interval_of_b_in_nu_svr_is_where_the_objective_is_least(nu, seed):
    problem = NuRegressionProblem(*sample(seed, n=12), C=0.01, nu=nu)
    right = solve(problem)
    low, high = b_interval(check_kkt(right))

    def excess(b):
        return replace(right, b=b).primal_objective - right.primal_objective

    assert low < high
    assert max(excess(low), excess(high)) < 1e-12
    assert min(excess(low - 0.01), excess(high + 0.01)) > 1e-6


def test_a_free_alpha_on_one_edge_of_a_nu_tube_does_not_pin_b():
    """The upper edge is held at 3 by two rows, and the lower one may lie anywhere from -2 to 0."""
    problem = NuRegressionProblem(np.zeros((5, 1)), [3, 3, 1, 0, -2], nu=0.4)
    report = check_kkt(problem, [0.5, 0.5, 0, 0, -1], b=1)
    assert report.satisfied and b_interval(report) == pytest.approx((0.5, 1.5))


def test_alpha_is_not_called_unique_if_the_dual_may_have_other_peaks():
    X, t = sample(0)
    solution = solve(Problem(X, t > 0.5, 10, Sigmoid(1, 1)), "smo")
    assert solution.indefinite and alpha_is_unique(check_kkt(solution)) is None


TRIANGLE = np.array([[-2, -2], [2, -2], [0, 2.5], [0, 0]])
FLAT = {
    "classify": lambda X, kernel, C: Problem(X, [1, 1, 1, -1], C, kernel),
    "regress": lambda X, kernel, C: RegressionProblem(X, [1, 1, 1, -1], C, kernel=kernel),
    "nu-regress": lambda X, kernel, C: NuRegressionProblem(X, [1, 1, 1, -1], C, kernel=kernel),
    "outliers": lambda X, kernel, C: OneClassProblem(X[:3], min(C, 0.5), kernel),
}


@pytest.mark.parametrize("C", [1e-6, 1, 1e4])
@pytest.mark.parametrize("scale", [1e-3, 0.7, 30])
@pytest.mark.parametrize("kernel", [Linear(), Polynomial(1, 0.3, 0)], ids=str)
@pytest.mark.parametrize("name", FLAT)
def test_w_is_known_to_be_0_when_it_is_and_only_then(name, kernel, scale, C):
    flat = solve(FLAT[name](scale * TRIANGLE, kernel, C), "smo")
    assert flat.constant and flat.gamma == math.inf
    assert name != "outliers" or (flat.predict(scale * TRIANGLE) == 1).all()
    moved = TRIANGLE + np.array([[0, 5], [0, 5], [0, 5], [0, 0]])
    sloping = solve(FLAT[name](scale * moved, kernel, C), "smo")
    assert not sloping.constant


@pytest.mark.parametrize(
    "problem",
    [
        OneClassProblem([[0], [1]], 0.5, RBF(1)),
        Problem([[1e-4]], [1], C=1, intercept=False),
        Problem([[1, 1], [1, -1]], [1, 1], intercept=False),
    ],
)
def test_an_f_that_is_equal_on_every_row_need_not_be_constant(problem):
    solution = solve(problem)
    assert np.ptp(solution.decision_values) < 1e-15 and not solution.constant


def test_equal_points_with_opposite_labels_have_a_constant_f_with_any_kernel():
    X = np.repeat(sample(0, n=5)[0], 2, axis=0)
    assert solve(Problem(X, [1, -1] * 5, 1, RBF(1))).constant
    assert not Solution(Problem(X, [1, -1] * 5, 1), np.zeros(10), 0, [1e-9, 0]).constant


@pytest.mark.parametrize(
    ("X", "y", "C"),
    [
        ([[0], [0], [1], [2], [3]], [5, 4, 1, 3, 4], 1),
        ([[1, -1], [2, 0], [-1, 3], [-2, 3], [1, -2]], [2, 2, 0, 0, -1], 0.01),
    ],
)
def test_right_answers_with_different_tubes_agree(X, y, C):
    comparison = compare(NuRegressionProblem(X, y, C, nu=0.8))
    low, high = comparison.b_interval
    assert comparison.verdict == "agree" and low < high
    assert all(low - 1e-9 <= s.b <= high + 1e-9 for s in comparison.solutions.values())


def test_equal_rows_may_trade_alpha_where_a_one_class_f_is_constant():
    comparison = compare(OneClassProblem([[-3], [-3], [1], [1], [1]], nu=0.8))
    assert comparison.agree and comparison.alpha_unique is False
    assert comparison.reference.constant and check_kkt(comparison.reference).on_margin.all()


def test_a_wide_column_does_not_make_f_look_constant():
    solution = solve(OneClassProblem([[1e4, 1], [-1e4, 1], [0, 2], [0, 3]]))
    assert solution.w == pytest.approx([0, 2]) and not solution.constant


@pytest.mark.parametrize("far", [1e3, 1e4])
def test_a_far_row_does_not_move_the_contour(far):
    problem = OneClassProblem([[1], [2], [3], [far]], kernel=Polynomial(3, 1, 0))
    assert solve(problem).predict(problem.X).tolist() == [-1, -1, 1, 1]


@pytest.mark.parametrize(
    "model",
    [
        lambda X, y, kernel: Problem(X, y, 1, kernel),
        lambda X, y, kernel: RegressionProblem(X, y, 1, 0.5, kernel),
    ],
    ids=["classifier", "regression"],
)
def test_a_constant_in_the_kernel_does_not_change_whether_alpha_is_unique(model):
    # The intercept cancels a constant, though a negative one gives K a negative eigenvalue.
    rng = np.random.default_rng(0)
    y = np.tile([-1, 1], 4)
    verdicts = set()
    for _ in range(20):
        X = rng.integers(-2, 3, (len(y), 2))
        plain = check_kkt(solve(model(X, y, Linear())))
        shifted = check_kkt(solve(model(X, y, Polynomial(degree=1, gamma=1, coef0=-3))))
        assert alpha_is_unique(shifted) == alpha_is_unique(plain)
        verdicts.add(alpha_is_unique(plain))
    assert verdicts == {True, False}


def test_two_points_have_one_alpha_with_the_sigmoid_kernel():
    problem = Problem([[-1], [1]], [-1, 1], 100, Sigmoid(gamma=0.1, coef0=-1))
    assert alpha_is_unique(check_kkt(solve(problem))) is True
