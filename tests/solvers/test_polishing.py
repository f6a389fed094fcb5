"""Polishing on large faces and on sparse data, and the choice of solver that leads to it."""

import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from svmscratch import RBF, ConvergenceWarning, InputError, Linear, Problem, check_kkt, solve
from svmscratch.formulations import NuProblem, RegressionProblem
from svmscratch.solution import Status
from svmscratch.solvers.methods import Options, choose
from svmscratch.solvers.polish import active_set, cholesky, faces
from svmscratch.solvers.reduction import Reduction


def overlapping(n, d):
    y = np.resize([1, -1], n)
    return np.random.default_rng(0).normal(size=(n, d)) + y[:, None] / d**0.5, y


def text(n, words=200_000):
    rng = np.random.default_rng(0)
    places = np.arange(n).repeat(30), (words ** rng.random(30 * n)).astype(int) - 1
    X = sparse.csr_array((np.full(30 * n, 0.2), places), shape=(n, words))
    return X, rng.choice([-1, 1], n)


def test_a_factor_is_updated_to_that_of_the_new_matrix():
    points = np.random.default_rng(0).normal(size=(30, 40)) / 40**0.5
    H, stays = points @ points.T, np.arange(20) % 3 > 0
    R = cholesky.without(np.linalg.cholesky(H[:20, :20]).T, stays)
    order = np.append(stays.nonzero(), np.arange(20, 30))
    R = cholesky.extended(R, H[order, 20:])
    assert_allclose(R.T @ R, H[np.ix_(order, order)], atol=1e-14)
    assert not np.tril(R, -1).any()
    assert cholesky.extended(R, H[np.append(order, 1), 1:2]) is None  # It has that column already.


@pytest.mark.parametrize("kind", ["hard", "soft", "no intercept", "nu", "regression"])
def test_updating_finds_the_same_optimum_with_far_fewer_factorisations(kind, monkeypatch):
    X, y = overlapping(400, 5)
    problem = {
        "hard": Problem(X, y, math.inf, RBF(0.5)),
        "soft": Problem(X, y, 10, RBF(0.5)),
        "no intercept": Problem(X, y, 10, RBF(0.5), False),
        "nu": NuProblem(X, y, 0.3, RBF(0.5)),
        "regression": RegressionProblem(X[:250, 1:], X[:250, 0], 10, 0.1, RBF(1)),
    }[kind]
    reduction, calls = Reduction(problem), []
    monkeypatch.setattr(
        faces, "pivoted_cholesky", lambda H: calls.append(len(H)) or cholesky.pivoted_cholesky(H)
    )
    with np.errstate(all="ignore"):
        updated = active_set.polish(reduction.dual, reduction.start(None))
        few, calls[:] = sum(size >= 100 for size in calls), []
        for module in (faces, active_set):
            monkeypatch.setattr(module, "FEWEST_TO_UPDATE", math.inf)
        afresh = active_set.polish(reduction.dual, reduction.start(None))
    assert updated.status is afresh.status is Status.OPTIMAL
    assert_allclose(updated.beta, afresh.beta, atol=1e-8 * abs(afresh.beta).max())
    assert 4 * few < sum(size >= 100 for size in calls)


def test_many_bounds_met_on_one_face_are_those_met_on_a_face_each(monkeypatch):
    dual = Reduction(Problem(*overlapping(200, 5), 1, RBF(0.3))).dual

    def approach(beta):
        free = dual.free(beta)
        face = faces.face_of(dual, np.flatnonzero(free))
        with np.errstate(all="ignore"):
            active_set._approach(face, beta, free, face.optimum(beta)[0][face.free])
        return np.count_nonzero(~free)

    at_once, in_turn = dual.p / 2, dual.p / 2
    held = approach(at_once)
    monkeypatch.setattr(active_set, "FEWEST_TO_UPDATE", math.inf)
    assert [approach(in_turn) for _ in range(held)] == list(range(1, 27))
    assert_allclose(at_once, in_turn, atol=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
def test_sparse_text_is_polished_without_being_made_dense(intercept):
    X, y = text(1500)
    X, y = sparse.vstack([X, X[:20]]), np.append(y, y[:20])  # Some documents come twice.
    solve(Problem(*text(500), 1))  # This compiles.
    tracemalloc.start()
    solution = solve(Problem(X, y, 1, intercept=intercept))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert solution.status == "optimal" and check_kkt(solution).worst_violation < 1e-12
    assert peak < 40e6  # The free rows and their columns would be 100 MB or more.


def test_if_conjugate_gradients_fail_the_dense_method_takes_over(monkeypatch):
    problem = Problem(*text(150), 1)
    expected = solve(problem, "smo", tol=None)
    monkeypatch.setattr(faces, "MOST_CG_STEPS", 1)
    found = solve(problem, "smo")
    assert found.status == "optimal"
    assert_allclose(found.alpha, expected.alpha, atol=1e-10)
    monkeypatch.setattr(active_set, "CHEAP_ROUND", 0)
    dual = Reduction(problem).dual
    with np.errstate(all="ignore"):
        assert active_set.polish(dual, 0.9 * found.beta).status is Status.INEXACT


@pytest.mark.slow
def test_a_thin_hard_margin_is_found():
    solution = solve(Problem(*overlapping(3000, 5), kernel=RBF(0.2)))
    assert solution.status == "optimal" and solution.margins.min() > 1 - 1e-5


def test_a_hard_margin_that_is_not_found_suggests_a_finite_C(monkeypatch):
    problem = Problem(*overlapping(100, 2), kernel=RBF(1))
    assert solve(problem, "smo").margins.min() > 0.99
    monkeypatch.setattr(active_set, "ROUNDS", 1)
    monkeypatch.setattr(active_set, "ROUNDS_PER_ROW", 0)
    with pytest.raises(InputError, match=r"No hard margin was found.*finite C"):
        solve(problem, "smo")
    with pytest.warns(ConvergenceWarning, match="max_iter=5"):
        solve(problem, "smo", max_iter=5)


@pytest.mark.parametrize(
    ("n", "d", "C", "kernel", "method"),
    [
        (200, 2, 1, RBF(1), "smo"),
        (200, 2, 1000, RBF(1), "fast-smo"),
        (1000, 2, 1, RBF(1), "fast-smo"),
        (2001, 4, 1, Linear(), "primal"),
        (1000, 150, 1, Linear(), "fast-smo"),
        (50, 500, 1, Linear(), "smo"),
        (1000, 500, 1, Linear(), "fast-smo"),
    ],
)
def test_auto_goes_by_cost_and_not_by_rows_alone(n, d, C, kernel, method):
    assert choose(Problem(*overlapping(n, d), C, kernel), Options()) == method
