import math
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from svmscratch import (
    RBF,
    Linear,
    NotSeparableError,
    Polynomial,
    Precomputed,
    Problem,
    RegressionProblem,
    solve,
)
from svmscratch.errors import NoTubeError
from svmscratch.estimator import SVC
from svmscratch.solvers import exact_ray as module
from svmscratch.solvers.exact_ray import exact_ray

XOR, HALVES = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]), [-1, -1, 1, 1]


def refusal(problem, kind=NotSeparableError):
    with pytest.raises(kind) as caught:
        solve(problem)
    return caught.value


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_the_exact_weights_hold_in_fractions(seed, intercept):
    rng = np.random.default_rng(seed)
    problem = Problem(rng.normal(size=(40, 4)), rng.choice([-1, 1], 40), intercept=intercept)
    error = pickle.loads(pickle.dumps(refusal(problem)))
    X = np.array([[Fraction(str(x)) for x in row] for row in problem.X.tolist()])
    beta = np.array(error.exact) * problem.y
    assert error.proved and "no classifier" in str(error)
    assert min(error.exact) >= 0 and sum(error.exact) == 1
    assert not any(beta @ X) and not (intercept and beta.sum())
    assert error.certificate.tolist() == [float(weight) for weight in error.exact]


@pytest.mark.parametrize(
    "problem",
    [
        Problem([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]], [1, -1, 1]),
        Problem(sparse.csr_array(XOR), HALVES),
        Problem(XOR, HALVES, kernel=Polynomial(3, 0.1, 0)),
        Problem(XOR @ XOR.T, HALVES, kernel=Precomputed()),
        Problem([[0], [1], [0]], [0, 0, 1], kernel=RBF()),
        Problem(sparse.csr_array([[2], [1], [2]]), [0, 0, 1], kernel=RBF()),
        Problem([[0, 0], [1, 1]], [1, -1], intercept=False),
    ],
)
def test_what_is_truly_not_separable_is_proved(problem):
    assert refusal(problem).proved


def on_a_line(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(30, 1)), rng.integers(2, size=30)


@pytest.mark.parametrize(
    "problem",
    [
        *(Problem(*on_a_line(seed), kernel=RBF(1)) for seed in range(3)),
        Problem([[0.1, 0.3], [0.2, 0.6000000000000001], [0.3, 0.9]], [1, -1, 1]),
        Problem([[1, 1], [1, 1.0000000000000002]], [1, -1], intercept=False),
    ],
)
def test_a_margin_that_is_only_too_thin_is_not_said_to_be_absent(problem):
    error = refusal(problem)
    assert not error.proved and error.exact is None
    assert "too thin for float64" in str(error) and "no classifier" not in str(error)


def test_weights_that_cancel_with_the_wrong_signs_prove_nothing():
    assert exact_ray(Problem([[0], [1], [2]], [1, -1, 1]), np.array([1.0, -2, 1])) is not None
    assert exact_ray(Problem([[0], [1], [2]], [1, -1, -1]), np.array([1.0, -2, 1])) is None
    assert exact_ray(Problem([[0], [1], [2]], [1, -1, 1]), np.zeros(3)) is None


def test_the_standard_library_has_the_last_word(monkeypatch):
    monkeypatch.setattr(module, "null_vector", lambda *_: [-2, 1, 2])
    assert not refusal(Problem([[0], [1], [2]], [1, -1, 1])).proved


def test_a_hard_tube_likewise():
    bent = RegressionProblem([[0], [1], [2]], [0, 1, 0], math.inf, 0.49)
    assert refusal(bent, NoTubeError).proved
    assert (
        exact_ray(RegressionProblem(bent.X, bent.y, math.inf, 0.5), np.array([-1.0, 2, -1])) is None
    )
    crowded = RegressionProblem(*on_a_line(0), math.inf, 0.1, RBF(0.1))
    error = refusal(crowded, NoTubeError)
    assert not error.proved and "float64" in str(error)


def test_a_pair_among_many_classes_keeps_its_verdict():
    X, y = on_a_line(0)
    for kernel, proved in ("linear", True), ("rbf", False):
        with pytest.raises(NotSeparableError) as caught:
            SVC(C=math.inf, kernel=kernel, gamma=1).fit([[9], *X], [2, *y])
        error = caught.value
        assert error.proved == proved and ("too thin for float64" in str(error)) != proved
        assert not proved or [float(u) for u in error.exact] == error.certificate.tolist()


@pytest.mark.parametrize("kernel", [Linear(), Polynomial(2, 1, 1), RBF(1)])
def test_an_impossible_tube_is_proved_without_polishing(kernel):
    X = [[0], [1], [2], [3], [3]]
    targets = [0, 3, -3, 4, 5.5]
    with pytest.raises(NoTubeError) as refused:
        solve(RegressionProblem(X, targets, np.inf, 0.5, kernel), "smo", polish=False)
    u = refused.value.certificate
    assert refused.value.proved and u @ targets > 0.5 * np.abs(u).sum()
    assert np.allclose(kernel(np.array(X), np.array(X)) @ u, 0) and abs(u.sum()) < 1e-12
    wide = RegressionProblem(X, targets, np.inf, 4, kernel)
    assert solve(wide, "smo", polish=False).status == "tolerance"


def test_wide_sparse_rows_are_not_made_dense_to_look_for_an_impossible_tube():
    rows, columns = 100, 20_000
    X = sparse.hstack([sparse.identity(rows)] * (columns // rows), format="csr")
    problem = RegressionProblem(X, np.arange(rows), math.inf)
    solve(problem)  # The first call loads compiled code.
    tracemalloc.start()
    solution = solve(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert solution.status == "optimal"
    assert peak < 8 * rows * columns
