"""The tuned SMO at sizes where blocks, shrinking and the cache all come into play."""

import math
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from svmscratch import (
    RBF,
    ConvergenceWarning,
    InputError,
    Polynomial,
    Precomputed,
    Problem,
    Sigmoid,
    check_kkt,
    load_dataset,
    solve,
)
from svmscratch._numerics.augmented import EXP
from svmscratch._numerics.kernel_sums import kernel_sums
from svmscratch._numerics.tiles import apply
from svmscratch.solvers import refinement
from svmscratch.solvers.dual import Settings
from svmscratch.solvers.fast.large import _BlockSMO, solve_large
from svmscratch.solvers.methods import METHODS
from svmscratch.solvers.reduction import Reduction


def cloud(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, np.sign(X[:, 0] + X[:, 1] ** 2 / 2 - 0.7 + 0.3 * rng.normal(size=n))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("d", "kernel"), [(4, RBF(0.3)), (50, RBF(0.005)), (3, Polynomial(2, 0.1, 1)), (3, "linear")]
)
def test_matches_the_textbook_smo(d, kernel, intercept):
    X, y = cloud(1800, d)
    problem = Problem(X, y, 1, kernel, intercept, np.resize([1, 2, 0.5, 1, 1, 1, 1, 1, 1, 0], 1800))
    fast, oracle = solve(problem, "fast-smo", cache_size=1), solve(problem, "smo")
    assert fast.exact
    assert check_kkt(fast.raw, tol=1e-4).satisfied
    assert fast.margins == pytest.approx(oracle.margins, abs=1e-8)
    assert np.array_equal(fast.support, oracle.support)


@pytest.mark.slow
@pytest.mark.parametrize("cache_size", [1e-6, 0.5, 200])
@pytest.mark.parametrize("name", ["wide", "sparse", "callable", "precomputed", "sigmoid", "far"])
def test_meets_tol_by_every_route(name, cache_size):
    X, y = cloud(2200, 45 if name == "wide" else 3)
    kernel = {
        "callable": lambda A, B: RBF(0.5)(A, B),
        "precomputed": Precomputed(),
        "sigmoid": Sigmoid(0.05, -1),
    }.get(name, RBF(1 / X.shape[1]))
    if name == "sparse":
        X = sparse.hstack([sparse.csr_array(X), sparse.csr_array((2200, 10**5))])
    elif name == "precomputed":
        X = RBF(0.5)(X, X)
    elif name == "far":
        X[::2, 2] += 1e8
    solution = solve(Problem(X, y, 2, kernel), "fast-smo", tol=1e-3, cache_size=cache_size)
    report = check_kkt(solution, tol=5e-4)
    assert report.satisfied
    assert not solution.exact
    assert (
        f"skipped, as tol allows. The duality gap is {report.duality_gap:.3g}" in solution.notes[-1]
    )
    assert solution.duality_gap == pytest.approx(report.duality_gap, rel=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("C", [1, math.inf])
def test_sparse_linear_stays_sparse(intercept, C):
    rng = np.random.default_rng(0)
    X = sparse.random_array((3000, 200_000), density=2e-4, rng=rng, format="csr")
    problem = Problem(X, X @ rng.normal(size=200_000) > 0.5, C, intercept=intercept)
    solution = solve(problem)
    assert solution.status == "optimal" and check_kkt(solution).worst_violation < 1e-12


def test_the_answer_does_not_depend_on_the_run(monkeypatch):
    problem = Problem(*cloud(3000, 5), 10, RBF(0.2))
    first = solve(problem, tol=1e-3)
    assert np.array_equal(solve(problem, tol=1e-3).alpha, first.alpha)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert solve(problem, tol=1e-3).margins == pytest.approx(first.margins, abs=5e-3)


def test_no_n_by_n_matrix_in_fit_check_or_prediction():
    problem = Problem(*cloud(12_000, 4), 1, RBF(0.3))
    solve(Problem(*cloud(2000, 4), 1, RBF(0.3)), tol=0.1).decision_function(problem.X)  # compile
    tracemalloc.start()
    solution = solve(problem, tol=1e-3, cache_size=10)
    assert check_kkt(solution).satisfied
    solution.decision_function(problem.X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # the matrix would be 1,152 MB


@pytest.mark.parametrize("method", ["fast-smo", "auto"])
@pytest.mark.parametrize("C", [1, 1000, math.inf])
def test_unscaled_breast_cancer(method, C):
    data = load_dataset("breast-cancer")
    assert check_kkt(solve(Problem(data.X, data.y, C), method, tol=1e-3), tol=1e-8).satisfied


@pytest.mark.slow
def test_an_unpolished_answer_that_falls_short_warns(monkeypatch):
    monkeypatch.setattr(refinement, "CHEAP_ROUND", 0)
    X, y = cloud(450, 2)
    with pytest.warns(ConvergenceWarning, match="duality gap.*standardise"):
        solution = solve(Problem(X * [1e7, 1], y, 1, Polynomial(1)), "fast-smo", tol=1e-3)
    assert not check_kkt(solution).satisfied


@pytest.mark.parametrize("method", [name for name in METHODS if name != "fast-smo"])
def test_the_plain_solvers_refuse_what_is_too_large(method):
    problem = Problem(sparse.eye_array(100_000), np.arange(100_000) % 2, 1)
    with pytest.raises(InputError, match=r"too large.*fast-smo"):
        solve(problem, method)


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 4e-15), (np.float32, 2e-6)])
def test_the_compiled_exp(dtype, error):
    values = np.linspace(-30, 0, 10_001, dtype=dtype)
    expected = np.exp(values.astype(float))
    apply(values, EXP, 0)
    assert values == pytest.approx(expected, rel=error, abs=0)


@pytest.mark.parametrize("kernel", [RBF(0.3), Polynomial(3, 0.2, -1), Sigmoid(0.1, 0.5)])
def test_tiles_agree_with_the_plain_kernel(kernel):
    rng = np.random.default_rng(0)
    A, X, weights = (rng.normal(size=shape) for shape in [(1001, 7), (333, 7), (333, 3)])
    assert kernel_sums(kernel, A, X, weights) == pytest.approx(kernel(A, X) @ weights, abs=1e-10)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("kernel", ["RBF(1)", "Linear()"])
def test_ctrl_c_stops_a_long_run(kernel):
    script = f"""
import signal, numpy as np
from svmscratch import *
signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
problem = Problem(rng.normal(size=(50_000, 5)), rng.integers(2, size=50_000), 1e6, {kernel})
solve(problem, max_iter=10**12, progress=lambda task, done, total: print(task, flush=True))
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            assert all(process.stdout.readline() for _ in range(3))
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("C", [1, 1000])
def test_only_doubtful_gradients_are_recomputed_and_the_rest_are_clear(C, monkeypatch):
    X, y = cloud(4000, 3)
    dual, recomputed, times = Reduction(Problem(X, y, C, RBF(0.3))).dual, [], _BlockSMO._times

    def counted(solver, beta, variables, dtype):
        recomputed.append(len(variables) * (dtype == np.float64))
        return times(solver, beta, variables, dtype)

    monkeypatch.setattr(_BlockSMO, "_times", counted)
    with np.errstate(all="ignore"):
        answer = solve_large(dual, np.zeros(4000), Settings(1e-3, 10**8))
    true = dual.p - dual.K.times(answer.beta)[0]
    seen, hidden = (
        dual.violations(answer.beta, g, answer.multipliers) for g in (answer.gradient, true)
    )
    assert hidden == pytest.approx(seen, abs=1e-9) and 0 < hidden.max() <= 5e-4
    assert C > 1 or 0 < max(recomputed) < 400


def test_it_leaves_float32_before_rounding_leads_the_steps_astray():
    y = np.arange(600) % 2
    X = np.random.default_rng(0).normal(size=(600, 3)) + y[:, None]
    found = solve(Problem(X, y, 1e6, RBF(0.3)), "fast-smo", tol=1e-3, polish=False)
    assert check_kkt(found).satisfied
    assert found.iterations < 100_000  # In float32 it takes 700,000.


def test_a_wrong_float32_gradient_cannot_stop_it(monkeypatch):
    def blurred(values, function, degree):
        apply(values, function, degree)
        values *= 1 + 1e-4 * (values.itemsize == 4)

    monkeypatch.setattr("svmscratch._numerics.tiles.apply", blurred)
    solution = solve(Problem(*cloud(4000, 3), 1, RBF(0.3)), tol=1e-6)
    assert solution.status == "tolerance" and check_kkt(solution, tol=1e-6).satisfied
