"""Pairs solved together in compiled code, against the same pairs solved one by one."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from svmscratch import (
    RBF,
    ConvergenceWarning,
    Linear,
    NotSeparableError,
    Polynomial,
    Precomputed,
    check_kkt,
    load_dataset,
    solve,
)
from svmscratch.estimator import SVC, SVR, NuSVR, OneClassSVM
from svmscratch.fitting import pairs
from svmscratch.fitting.one_against_one import fit_pairs
from svmscratch.solvers import small
from svmscratch.solvers.fast import batch, shared_rows


def clouds(classes, n, d=4, apart=1.0):
    rng = np.random.default_rng(0)
    y = rng.permutation(n) % classes
    return apart * rng.normal(size=(classes, d))[y] + rng.normal(size=(n, d)), y


def never(problem, **options):
    raise AssertionError(f"{problem} was left to solve")


def assert_together_as_alone(X, y, C, kernel, solver=never, **options):
    model, solutions = fit_pairs(
        X, y, C, kernel, together=True, keep_solutions=True, solver=solver, **options
    )
    alone, _ = fit_pairs(X, y, C, kernel, **options)
    assert_array_equal(model.support, alone.support)
    assert_allclose(model.coefficients, alone.coefficients, atol=1e-7)
    assert_allclose(model.pair_values(X), alone.pair_values(X), atol=1e-8)
    assert {solution.status for solution in solutions} == {"optimal"}


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("nu", [None, 0.6])
@pytest.mark.parametrize("name", ["rbf", "linear", "poly", "precomputed", "sparse", "sparser"])
def test_the_answers_are_those_of_solve(name, nu, whole, monkeypatch):
    monkeypatch.setattr(shared_rows, "ON_DEMAND_COST_PER_VARIABLE", 1e9 if whole else -1e9)
    monkeypatch.setattr(batch, "ON_DEMAND_COST", 0)
    X, y = clouds(4, 150, apart=1.5)
    kernels = {"rbf": RBF(0.3), "poly": Polynomial(2, 0.3, 1), "precomputed": Precomputed()}
    X = RBF(0.3)(X, X) if name == "precomputed" else X + 5 * (name == "linear")
    if name.startswith("sparse"):
        X = sparse.hstack([X, sparse.csr_array((150, 1 if name == "sparse" else 1000))], "csr")
    weights = np.random.default_rng(1).uniform(0.8, 1.2, 150) * (np.arange(150) % 11 > 0)
    assert_together_as_alone(X, y, 3, kernels.get(name, Linear()), nu=nu, sample_weight=weights)


def test_classes_are_shared_out_when_they_do_not_fit_at_once(monkeypatch):
    monkeypatch.setattr(small, "MOST_STORED_POINTS", 70)
    monkeypatch.setattr(pairs, "VARIABLES_AT_ONCE", 50)
    monkeypatch.setattr(batch, "WORTH_DROPPING", 0)
    X, y = clouds(12, 180)
    y[y > 7] = 3  # This class is too large to share a kernel matrix with any other.
    left = []

    def solver(problem, **options):
        left.append(problem.classes.tolist())
        return solve(problem, **options)

    assert_together_as_alone(X, y, 1, RBF(0.3), solver)
    assert left == [sorted([3, other]) for other in (0, 1, 2, 4, 5, 6, 7)]


def test_solved_pairs_drop_out(monkeypatch):
    monkeypatch.setattr(batch, "WORTH_DROPPING", 0)
    monkeypatch.setattr(shared_rows, "ON_DEMAND_COST_PER_VARIABLE", -1e9)
    monkeypatch.setattr(batch, "ON_DEMAND_COST", 0)
    assert_together_as_alone(*clouds(6, 240, apart=2), 1, Linear())


@pytest.mark.parametrize("kernel", [RBF(0.5), Linear()])
@pytest.mark.parametrize("tol", [1e-3, None])
def test_a_pair_too_large_for_one_block_meets_its_tol(kernel, tol):
    X, y = clouds(2, 1500, apart=0.3)
    (found,) = fit_pairs(
        X, y, 2, kernel, together=True, keep_solutions=True, solver=never, tol=tol
    )[1]
    assert found.status == ("tolerance" if tol else "optimal")
    assert check_kkt(found, tol=(tol or 1e-8) / 2).satisfied


def test_newton_steps_finish_what_smo_crawls_on():
    data = load_dataset("wine", classes=[0, 1])  # Its columns differ in scale a thousandfold.
    X = data.X / 100
    (found,) = fit_pairs(
        X, data.y, 1e3, Linear(), together=True, keep_solutions=True, solver=never
    )[1]
    assert found.status == "optimal" and found.iterations < 2000
    assert solve(found.problem, "smo").raw.status == "iteration-limit"


def test_an_easy_problem_needs_few_kernel_rows(monkeypatch):
    made, fetch = set(), shared_rows.SharedRows.fetch
    monkeypatch.setattr(
        shared_rows.SharedRows, "fetch", lambda rows, new: (made.update(new), fetch(rows, new))
    )
    SVC(kernel="linear").fit(*clouds(2, 2000, apart=10))
    assert 0 < len(made) < 200


@pytest.mark.parametrize(("scale", "shift", "C"), [(1e4, 0, 1), (1, 1e8, 1), (1, 0, 1e10)])
def test_what_rounding_could_spoil_is_left_to_solve(scale, shift, C):
    X, y = clouds(2, 40, apart=0.3)
    with pytest.raises(AssertionError, match="left to solve"):
        fit_pairs(scale * X + shift, y, C, Linear(), together=True, solver=never)


def test_targets_far_from_zero_still_warn_at_once():
    with pytest.warns(ConvergenceWarning, match="far from 0"):
        SVR(kernel="linear", epsilon=0).fit(np.arange(20)[:, None], np.full(20, 1e12))


def test_a_tiny_scale_does_not_put_alphas_on_bounds():
    X, y = clouds(2, 41)
    assert SVC(kernel="linear").fit(1e-8 * X, y).solutions_[0].status == "optimal"


def test_no_hard_margin_is_still_proved():
    data = load_dataset("iris")
    with pytest.raises(NotSeparableError, match="Classes 1 and 2"):
        SVC(kernel="linear", C=math.inf).fit(data.X, data.y)


def test_the_check_on_first_use_rejects_a_wrong_answer(monkeypatch):
    monkeypatch.setattr(batch, "ALLOWANCE_IN_ROUNDINGS", 1e20)
    monkeypatch.setattr(batch, "LARGEST_SNAP_ALLOWANCE", 0.5)
    (solution,) = SVC().fit(*clouds(2, 60)).solutions_
    assert (solution.status, solution.exact) == ("inexact", False)
    assert "do not hold" in solution.warning


@pytest.mark.parametrize("kind", [SVC, SVR, NuSVR, OneClassSVM])
def test_solutions_are_made_on_first_use_from_a_copy_of_the_data(kind, monkeypatch):
    X, y = clouds(3, 60)
    checks, check = [], small.check_kkt
    monkeypatch.setattr(small, "check_kkt", lambda found: checks.append(found) or check(found))
    model, unread = kind().fit(X, y), kind().fit(X, y)
    X[:], y[:] = 0, 0
    assert not checks
    assert isinstance(model.solutions_, list) and model.solutions_ is model.solutions_
    assert len(checks) == len(model.solutions_) == len(model.intercept_)
    for solutions in (model.solutions_, pickle.loads(pickle.dumps(unread)).solutions_):
        assert {solution.status for solution in solutions} == {"optimal"}
        assert_allclose([abs(solution.b) for solution in solutions], abs(model.intercept_))


def test_solutions_can_be_deleted_unread():
    model = SVC().fit(*clouds(3, 60))
    del model.solutions_
    assert not hasattr(model, "solutions_") and not hasattr(SVC(), "solutions_")
    assert not hasattr(pickle.loads(pickle.dumps(model)), "solutions_")


def test_a_tube_of_no_width_has_no_cancelling_alphas():
    X, _ = clouds(1, 12, d=30)
    (solution,) = NuSVR(kernel="linear", C=1e3).fit(X, X[:, 0]).solutions_
    assert (solution.status, solution.epsilon) == ("optimal", pytest.approx(0, abs=1e-9))
    assert solution.credit == "fast-smo, then polished"
    assert_allclose(solution.decision_values, X[:, 0], atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(("data", "compiled"), [("iris", False), ("digits", True)])
def test_training_loads_numba_only_for_many_pairs(data, compiled, tmp_path):
    script = (
        "import sys; from svmscratch.cli import main; "
        f"main(['train', '{data}', '-o', 'model.svm']); "
        "print('svmscratch.solvers.fast.batch' in sys.modules, 'numba' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.split()[-2:] == [str(compiled).encode()] * 2, done.stderr
