"""The kinds of input on which SVM software is known to hang, or to be wrong without saying so."""

import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from svmscratch import (
    RBF,
    ConvergenceWarning,
    InputError,
    NotSeparableError,
    Precomputed,
    Problem,
    check_kkt,
    load_dataset,
    solve,
)
from svmscratch._numerics import stationarity
from svmscratch.data import make_moons
from svmscratch.solvers.methods import METHODS
from svmscratch.solvers.polish import rational

every_method = pytest.mark.parametrize("method", METHODS)
X, Y = np.array([[0.0, 0], [-1, 1], [2, 1], [3, 3]]), [-1, -1, 1, 1]
DECISIONS = [-1, -1.4, 1, 2.6]


@pytest.fixture
def differential(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import differential

    return differential


@every_method
@pytest.mark.parametrize(
    ("points", "C"),
    [
        (X, 1e300),
        (X * 1e100, 1),
        (X * 1e-100, math.inf),
        (X * 1e8, 1e10),
        (X + 1e8, 10),
        (sparse.csr_array(X + 1e4), 10),
        (np.column_stack([X, np.zeros((4, 500)), np.full(4, 1e8)]), 10),
        (np.column_stack([X, X]) * 1e8, 1e10),
    ],
)
def test_the_same_four_points_in_disguise(method, points, C):
    solution = solve(Problem(points, Y, C), method)
    assert solution.decision_function(points) == pytest.approx(DECISIONS, abs=1e-7)
    assert solution.support.tolist() == [0, 2]


@every_method
@pytest.mark.parametrize(
    ("points", "C"), [(X, 1e-300), (X * 1e-200, 1), (0 * X, 2), (sparse.csr_array((4, 3)), 2)]
)
@pytest.mark.parametrize("intercept", [True, False])
def test_every_alpha_at_the_bound(method, points, C, intercept):
    solution = solve(Problem(points, Y, C, intercept=intercept), method)
    assert solution.alpha.tolist() == [C] * 4
    assert solution.b == pytest.approx(0, abs=1e-100)


@every_method
def test_a_zero_row_has_no_hard_margin_through_the_origin(method):
    with pytest.raises(NotSeparableError) as caught:
        solve(Problem(X, Y, intercept=False), method)
    assert caught.value.certificate.tolist() == [1, 0, 0, 0]


@every_method
def test_what_would_overflow_is_refused(method):
    with pytest.raises(InputError, match="overflow"):
        solve(Problem(X * 1e-200, Y), method)


@every_method
@pytest.mark.parametrize("intercept", [True, False])
def test_opposite_twins_whose_huge_alphas_cancel(method, intercept):
    """The twins pay slack 2 for any f in [-1, 1] at their point, so the smallest w is 0."""
    solution = solve(Problem([[7e7, 9e7]] * 2, [-1, 1], 1e10, intercept=intercept), method)
    assert solution.w.tolist() == [0, 0]


def test_what_is_too_large_for_fractions_says_so(monkeypatch, differential):
    problem = differential.random_problem(596)
    assert solve(problem, "smo").exact
    monkeypatch.setattr(rational, "MOST_OPERATIONS", 0)
    with pytest.warns(ConvergenceWarning, match="KKT conditions"):
        assert solve(problem, "smo").status == "inexact"


@pytest.mark.slow
def test_an_answer_that_cannot_be_proved_is_kept_over_one_that_is_wrong(monkeypatch):
    data = load_dataset("breast-cancer")
    problem = Problem(data.X, data.y)
    right = solve(problem)
    monkeypatch.setattr(rational, "MOST_OPERATIONS", 0)
    monkeypatch.setattr(stationarity, "POWERS", ())
    with pytest.warns(ConvergenceWarning, match="cannot decide"):
        unproved = solve(problem, "smo")
    assert unproved.margins == pytest.approx(right.margins, rel=1e-6)
    assert "took over from smo" in repr(unproved)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["smo", "fast-smo"])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_any_symmetric_matrix_ends_at_a_kkt_point(method, intercept, seed):
    K = np.random.default_rng(seed).normal(size=(25, 25))
    problem = Problem(K + K.T + seed * np.eye(25), np.arange(25) % 2, 3, Precomputed(), intercept)
    solution = solve(problem, method)
    assert check_kkt(solution).satisfied
    assert "may not be the optimum" in " ".join(solution.notes)
    with pytest.raises(InputError, match="positive semidefinite"):
        solve(replace(problem, X=-np.eye(25), C=math.inf), method)


def test_an_answer_that_float64_cannot_hold_comes_with_a_warning():
    with pytest.warns(ConvergenceWarning, match="may be off by"):
        assert not solve(Problem(X * 1e-4 + 1e8, Y)).exact


@pytest.mark.slow
def test_noise_has_no_hard_margin_at_any_size():
    data = make_moons(5000, noise=0.3)
    with pytest.raises(NotSeparableError):
        solve(Problem(data.X, data.y, kernel=RBF(1)))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
def test_refusals_come_before_the_memory_is_taken(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    script = """
import resource, numpy as np, pytest
from scipy import sparse
from svmscratch import InputError, Problem, solve
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
problem = Problem(sparse.eye_array(10**6), np.arange(10**6) % 2)
for method in ("smo", "qp", "primal"):
    pytest.raises(InputError, solve, problem, method).match("fast-smo")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


# The later seeds have C |x|^2 past 1e16, where only polishing in fractions finds the right w.
@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [*range(120), 431, 558, 596, 761, 1115, 1701, 1809, 2689, 4929, 5054, 7124]
)
def test_a_slice_of_the_differential_run(differential, seed):
    assert differential.trial(seed)[1] in differential.GOOD


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 9, 11, 12, 74])
def test_a_slice_of_the_large_differential_run(differential, seed):
    assert differential.trial(seed, large=True)[1] in differential.GOOD


@pytest.mark.parametrize("kernel", ["linear", RBF(1)])
def test_the_differential_runs_own_conditions_reject_wrong_answers(differential, kernel):
    data = make_moons(60, noise=0.3)
    right = solve(Problem(data.X, data.y, 2, kernel))
    assert differential.is_optimal(right)
    assert not differential.is_optimal(replace(right, b=right.b + 1e-4))
    assert not differential.is_optimal(replace(right, alpha=0.999 * right.alpha))


@pytest.mark.parametrize(
    "seed", [*range(12), 27, 147, 738, 1362, 1375, 2106, 2990, 4954, 7178, 7707]
)
def test_a_slice_of_the_familys_differential_run(differential, seed):
    assert differential.trial(seed, family=True)[1] in differential.GOOD


@pytest.mark.parametrize("seed", range(4))
def test_the_familys_judge_rejects_wrong_answers(differential, seed):
    family, X = differential.differential_family, np.random.default_rng(0).normal(size=(20, 2))
    problem = family.recast(Problem(X, X[:, 0] > 0, 1, RBF()), seed + 8)
    right = solve(problem)
    assert family.judge(problem, [right]) in differential.GOOD
    for wrong in (
        replace(right, b=right.b + problem.unit),
        replace(right, alpha=0.9 * right.alpha),
    ):
        assert family.judge(problem, [right, wrong]).startswith("WRONG")
    assert family.judge(problem, [right, InputError("The specified nu")]).startswith("WRONG")


def test_the_differential_judge_rejects_wrong_answers(differential):
    problem = Problem(X, Y, 10)
    right = solve(problem)
    wrong = solve(replace(problem, C=0.1))
    assert differential.judge(problem, [right]) in differential.GOOD
    assert differential.judge(problem, [right, wrong]).startswith("WRONG")
    assert differential.judge(problem, [wrong]).startswith("WRONG")
    false_proof = NotSeparableError("", np.full(4, 0.25))
    assert differential.judge(problem, [right, false_proof]).startswith("WRONG")
    assert differential.judge(problem, [false_proof]).startswith("WRONG")


def test_the_benchmarks_own_kkt_measures_reject_wrong_answers(differential):
    import violation

    from svmscratch.estimator import SVC, SVR, NuSVC, NuSVR, OneClassSVM

    data = make_moons(200, noise=0.3)
    for model in (SVC(C=2), NuSVC(), SVR(), NuSVR(), OneClassSVM()):
        model.fit(data.X, data.y)
        assert violation.of_model(model, data.X, data.y).value < 1e-9
        model.dual_coef_ = np.roll(model.dual_coef_, 1)
        assert violation.of_model(model, data.X, data.y).value > 0.01
    w = solve(Problem(data.X, data.y, 2, intercept=False)).w
    assert violation.of_linear(data.X, data.y, 2, w) == 1e-3
    assert violation.of_linear(data.X, data.y, 2, 1.05 * w) > 1e-2
