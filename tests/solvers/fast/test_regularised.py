"""The solvers of LinearSVC and LinearSVR, and the duality gap that checks them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from svmscratch import MulticlassProblem
from svmscratch._utils.progress import silent
from svmscratch.fitting.crammer_singer import ClassRun
from svmscratch.solvers.fast.regularised import class_newton, hessian, lasso
from svmscratch.solvers.fast.regularised.cholesky import Cholesky
from svmscratch.solvers.fast.regularised.dual_descent import descend_dual
from svmscratch.solvers.fast.regularised.gap import duality_gap
from svmscratch.solvers.fast.regularised.losses import Losses
from svmscratch.solvers.fast.regularised.newton import newton
from svmscratch.solvers.fast.regularised.problem import Features, LinearProblem
from svmscratch.solvers.fast.regularised.run import Run
from svmscratch.solvers.fast.regularised.solve import solve

L2_KINDS = {
    "hinge": {},
    "squared": {"squared": True},
    "tube": {"epsilon": 0.3},
    "absolute": {"epsilon": 0.0},
    "squared tube": {"epsilon": 0.3, "squared": True},
}
KINDS = L2_KINDS | {"l1": {"squared": True, "l1": True}}
every_kind = pytest.mark.parametrize("kind", KINDS)


def problem_of(kind, X, y, C=1.0, constant=0.0):
    X = X if sparse.issparse(X) else np.array(X, float)
    y = np.array(y, float)
    return LinearProblem(Features(X, constant), y, C * np.ones(len(y)), **KINDS[kind])


def random_problem(kind, n=60, d=5, store=np.array, C=1.0, constant=2.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < 0.6) / d**0.5
    y = X @ rng.normal(size=d) + 0.5 * rng.normal(size=n) + 0.3
    y = y if "epsilon" in KINDS[kind] else np.sign(y)
    return problem_of(kind, store(X), y, C * rng.uniform(0.5, 2, n), constant)


def textbook_objectives(problem, w, beta):
    """The primal and the dual as they are usually written. beta must be within its bounds."""
    X, y, C = problem.features.matrix, problem.y, problem.C
    if problem.epsilon is None:
        losses = np.maximum(1 - y * (X @ w), 0)
    else:
        losses = np.maximum(np.abs(y - X @ w) - problem.epsilon, 0)
    primal = C @ losses ** (2 if problem.squared else 1)
    if problem.l1:
        primal += np.abs(w).sum()
        beta = beta / max(1, np.abs(X.T @ beta).max())
        dual = y @ beta
    else:
        primal += w @ w / 2
        dual = (
            y @ beta - (problem.epsilon or 0) * np.abs(beta).sum() - np.sum((X.T @ beta) ** 2) / 2
        )
    return primal, dual - problem.squared * np.sum(beta**2 / (4 * C))


def assert_solved(problem, run, tol):
    primal, dual = textbook_objectives(problem, run.w, np.clip(run.beta, *problem.bounds))
    assert primal - dual <= tol * primal
    assert run.gap == pytest.approx(1 - dual / primal, abs=1e-11)


@every_kind
def test_the_gap_is_the_primal_less_the_dual_at_any_point(kind):
    problem = random_problem(kind)
    rng = np.random.default_rng(1)
    for scale in (0.01, 1, 100):
        w, beta = scale * rng.normal(size=6), scale * rng.normal(size=60)
        primal, dual = textbook_objectives(problem, w, np.clip(beta, *problem.bounds))
        checked = duality_gap(problem, w, beta)
        assert (checked.objective, checked.gap) == pytest.approx((primal, primal - dual))


# Each has X, y, and the optimal w and beta at C = 1, which are worked out by hand.
PAIR = [[1], [-1]]
SYMMETRIC = [[1], [1], [-1], [-1]]
KNOWN = [
    ("hinge", PAIR, [1, -1], [1], [0.5, -0.5]),
    ("squared", PAIR, [1, -1], [0.8], [0.4, -0.4]),
    ("l1", PAIR, [1, -1], [0.75], [0.5, -0.5]),
    ("tube", PAIR, [1, -1], [0.7], [0.35, -0.35]),
    ("hinge", SYMMETRIC, [1, -1, 1, -1], [0], [1, -1, 1, -1]),
    ("squared", SYMMETRIC, [1, -1, 1, -1], [0], [2, -2, 2, -2]),
    ("l1", SYMMETRIC, [1, -1, 1, -1], [0], [2, -2, 2, -2]),
    ("absolute", SYMMETRIC, [1, -1, 1, -1], [0], [1, -1, 1, -1]),
    ("hinge", [[0], [0]], [1, -1], [0], [1, -1]),
    ("tube", PAIR, [0.1, 0.2], [0], [0, 0]),
]


@pytest.mark.parametrize(("kind", "X", "y", "w", "beta"), KNOWN)
def test_the_gap_accepts_the_optimum_and_rejects_wrong_answers(kind, X, y, w, beta):
    problem = problem_of(kind, X, y)
    w, beta = np.array(w, float), np.array(beta, float)
    assert duality_gap(problem, w, beta).gap == pytest.approx(0, abs=1e-15)
    for error in (-0.1, 0.1):
        assert duality_gap(problem, w + error, beta).gap > 0.004
    assert duality_gap(problem, w, beta - 0.2 * problem.y).gap > 0.004
    assert_allclose(solve(problem, 1e-12, 1000).w, w, atol=1e-7)


@every_kind
def test_no_beta_can_vouch_for_a_wrong_w(kind):
    problem = random_problem(kind)
    run = solve(problem, 1e-10, 1000)
    wrong = 0.8 * run.w
    excess = textbook_objectives(problem, wrong, run.beta)[0] - run.objective
    assert excess > 0.01
    # Outside its bounds, the least-squares beta would reproduce the wrong w exactly.
    reproducing = np.linalg.lstsq(problem.features.matrix.T, wrong)[0]
    for beta in (run.beta, 0.8 * run.beta, 50 * run.beta, -run.beta, 0 * run.beta, reproducing):
        assert duality_gap(problem, wrong, beta).gap >= excess * (1 - 1e-9)


@every_kind
def test_the_answer_to_other_data_is_rejected(kind):
    problem = random_problem(kind)
    run = solve(problem, 1e-10, 1000)
    for other in (replace(problem, C=3 * problem.C), replace(problem, y=-problem.y)):
        assert duality_gap(other, run.w, run.beta).gap > 1e-3 * run.objective


def test_a_run_keeps_its_best_answer_whatever_is_offered():
    run = Run(problem_of("squared", PAIR, [1, -1]), 1e-4, 10)
    with np.errstate(all="ignore"):
        run.offer(np.array([np.nan]), np.array([np.inf, np.nan]))
    assert (run.w, run.gap, run.over) == ([0], 1, False)
    w = np.array([0.8])
    run.offer(w, np.array([0.4, -0.4]))
    w[0] = 5.0
    run.offer(w, np.array([9.0, 0.0]))
    assert (run.w, run.over) == ([0.8], True)


@pytest.mark.parametrize("kind", L2_KINDS)
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("constant", [0.0, 0.1, 10.0])
def test_coordinate_descent_converges_alone(kind, store, constant):
    problem = random_problem(kind, store=store, constant=constant)
    run = Run(problem, 1e-6, 100_000)
    descend_dual(problem, run, 100_000)
    assert_solved(problem, run, 1e-6)


@pytest.mark.parametrize("kind", L2_KINDS)
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", [(200, 5), (200, 40), (300, 110), (40, 150)], ids=str)
def test_newtons_method_converges_alone(kind, store, shape):
    problem = random_problem(kind, *shape, store, C=10)
    run = Run(problem, 1e-9, 200)
    newton(problem, run)
    assert_solved(problem, run, 1e-9)


@pytest.mark.parametrize("kind", L2_KINDS)
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_conjugate_gradients_serve_where_nothing_can_be_factored(kind, store, monkeypatch):
    monkeypatch.setattr(hessian, "MOST_FACTORED", 0)
    monkeypatch.setattr(hessian, "Cholesky", None)
    problem = random_problem(kind, 150, 110, store)
    run = Run(problem, 1e-6, 300)
    newton(problem, run)
    assert_solved(problem, run, 1e-6)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", [(300, 10), (100, 40), (30, 200)], ids=str)
@pytest.mark.parametrize("C", [1, 1e4])
def test_the_l1_penalty_leaves_exact_zeros(store, shape, C):
    problem = random_problem("l1", *shape, store, C)
    run = solve(problem, 1e-7, 1000)
    assert_solved(problem, run, 1e-7)
    pull = problem.features.combination(run.beta)
    assert not run.w[np.abs(pull) < 0.999].any()


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("most_factored", [0, 100])
def test_newton_steps_finish_a_lasso_of_correlated_features(store, most_factored, monkeypatch):
    monkeypatch.setattr(lasso, "MOST_FACTORED", most_factored)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) + 0.02 * rng.normal(size=(200, 20))
    problem = problem_of("l1", store(X), np.sign(X[:, 0] - X[:, 1] + 0.02 * X[::-1, 2]))
    assert_solved(problem, solve(problem, 1e-6, 60), 1e-6)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", [(80, 6), (300, 110), (50, 120)], ids=str)
def test_the_hessian_follows_changing_curvatures(store, shape):
    rng = np.random.default_rng(0)
    n, d = shape
    X = rng.normal(size=shape)
    solver = hessian.Hessian(store(X), silent)
    solver.tries_cg = False
    curvatures = rng.random(n)
    right = rng.normal(size=d)
    for changed in (0, 3, 10, n):
        curvatures = curvatures.copy()
        curvatures[:changed] = rng.choice([0.0, 5.0], changed)
        expected = np.linalg.solve(np.eye(d) + X.T * curvatures @ X, right)
        assert_allclose(solver.solve(curvatures, right), expected, atol=1e-10)


def test_a_matrix_that_rounding_made_indefinite_is_still_factored():
    matrix = np.array([[1, 1 + 1e-12], [1 + 1e-12, 1]])
    factor = Cholesky(matrix).factor
    assert_allclose(factor.T @ factor, matrix, atol=1e-9)
    assert np.isnan(Cholesky(np.array([[1.0, 9], [9, 1]])).factor).all()


@pytest.mark.parametrize("length", [1e-3, 1, 1e3])
def test_the_line_search_finds_the_minimum(length):
    problem = random_problem("squared")
    X = problem.features.matrix
    losses = Losses(problem, np.zeros(60))
    gradient = -X.T @ losses.beta
    direction = -length * gradient
    step = losses.best_step(X @ direction, gradient @ direction, direction @ direction)
    near = [step * factor * direction for factor in (0.95, 1, 1.05)]
    assert np.argmin([textbook_objectives(problem, w, losses.beta)[0] for w in near]) == 1


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", [(90, 4), (30, 40)], ids=str)
def test_newtons_method_alone_solves_crammer_and_singers_svm(store, shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) * np.geomspace(0.1, 100, shape[1])
    problem = MulticlassProblem(store(X), np.arange(len(X)) % 4, 2.0)
    run = ClassRun(problem)
    for W, beta, _ in class_newton.rounds(problem.X, 2.0 * problem.is_own, run.w, run.beta, 200):
        run.offer(W, beta)
        if run.gap < 1e-9:
            break
    assert run.gap < 1e-9


def test_the_multiclass_gap_rejects_wrong_answers():
    # With one row to a class on the axes, the optimum has W = beta = I - 1/3.
    problem = MulticlassProblem(np.eye(3), [0, 1, 2], 1.0)
    best = np.eye(3) - 1 / 3

    def gap(W, beta):
        run = ClassRun(problem)
        run.offer(W, beta)
        return run.gap

    assert gap(best, best) < 1e-15
    for factor in (0.0, 0.8, 1.2, 50.0, np.nan):
        assert gap(factor * best, best) > 0.03
        assert gap(best, factor * best) > 0.03
        assert gap(factor * best, factor * best) > 0.03
