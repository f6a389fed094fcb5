"""DualQP is general: every solver, alone, solves problems that are not classification."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVR, NuSVC, NuSVR, OneClassSVM

from svmscratch import RBF, Linear, Precomputed
from svmscratch.solvers.dual import DualQP, Settings
from svmscratch.solvers.gram import gram
from svmscratch.solvers.methods import METHODS
from svmscratch.solvers.polish.active_set import polish
from svmscratch.solvers.polish.rational import polish_in_fractions

C, EPSILON, NU = 2.0, 0.2, 0.6
SOLVERS = {
    **METHODS,
    "polishing": lambda dual, start, settings: polish(dual, start),
    "fractions": lambda dual, start, settings: polish_in_fractions(dual, start),
}


def stated(model, kernel, X, t, oracle):
    """The model's dual, its decision function from the dual's answer, and LIBSVM's model."""
    n = len(t)
    ones, zeros, twice = np.ones(n), np.zeros(n), np.tile(np.arange(n), 2)
    box, halves = (np.r_[zeros, -C * ones], np.r_[C * ones, zeros]), np.int32([0, 1]).repeat(n)
    if model == "epsilon-SVR":
        p, group = np.r_[t - EPSILON, t + EPSILON], np.zeros(2 * n, np.int32)
        dual = DualQP(gram(kernel, X, twice), p, *box, group, np.zeros(1))
        return dual, lambda scores, b: scores[:n] + b[0], SVR(C=C, epsilon=EPSILON, **oracle)
    if model == "nu-SVR":
        dual = DualQP(gram(kernel, X, twice), t[twice], *box, halves, C * NU * n / np.r_[2, -2])
        return dual, lambda scores, b: scores[:n] + b.mean(), NuSVR(C=C, nu=NU, **oracle)
    K, y = gram(kernel, X, slice(None)), np.sign(t)
    if model == "nu-SVC":
        groups, sums = (y < 0).astype(np.int32), NU * n / np.r_[2, -2]
        dual = DualQP(K, zeros, np.minimum(y, 0), np.maximum(y, 0), groups, sums)
        return dual, lambda f, b: (f + b.mean()) / (b[1] - b[0]) * 2, NuSVC(nu=NU, **oracle)
    dual = DualQP(K, zeros, zeros, ones, np.zeros(n, np.int32), np.array([NU * n + 0.5]))
    return dual, lambda scores, b: scores + b[0], OneClassSVM(nu=NU + 0.5 / n, **oracle)


def check(model, form, solver, n, tol, error):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, 3)) + np.array([2, 0, 0])
    t = np.sin(X[:, 1]) + X[:, 2] + 0.3 * rng.normal(size=n)
    linear = form in ("linear", "sparse")
    oracle = {"kernel": "linear" if linear else "rbf", "gamma": 0.5, "tol": 1e-7}
    kernel, data = {
        "linear": (Linear(), X),
        "sparse": (Linear(), sparse.csr_array(X)),
        "rbf": (RBF(0.5), X),
        "given": (Precomputed(), RBF(0.5)(X, X)),
    }[form]
    dual, decision, theirs = stated(model, kernel, data, t, oracle)
    with np.errstate(all="ignore"):
        answer = SOLVERS[solver](dual, dual.feasible(np.zeros(dual.n)), Settings(tol, 10**7))

    assert answer.status in ("tolerance", "optimal")
    assert ((dual.lower <= answer.beta) & (answer.beta <= dual.upper)).all()
    assert dual.members @ answer.beta == pytest.approx(dual.sums, abs=1e-6)
    theirs.fit(X, np.sign(t) if model == "nu-SVC" else t)
    expected = theirs.predict(X) if "SVR" in model else theirs.decision_function(X)
    found = decision(dual.K.times(answer.beta)[0], answer.multipliers)
    assert found == pytest.approx(expected, abs=error)


each_model = pytest.mark.parametrize("model", ["epsilon-SVR", "nu-SVR", "nu-SVC", "one-class"])


@pytest.mark.slow
@each_model
@pytest.mark.parametrize(
    ("form", "solver"),
    [
        (form, solver)
        for form in ("linear", "sparse", "rbf", "given")
        for solver in SOLVERS
        if form in ("linear", "sparse") or solver not in ("primal", "fractions")
    ],
)
def test_every_solver_takes_any_dual(model, form, solver):
    check(model, form, solver, n=30, tol=1e-8, error=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["epsilon-SVR", "nu-SVR"])
@pytest.mark.parametrize("form", ["linear", "rbf"])
def test_the_tuned_solver_takes_them_at_the_size_where_it_shrinks(model, form):
    check(model, form, "fast-smo", n=1200, tol=1e-5, error=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_any_start_is_made_feasible(seed):
    rng = np.random.default_rng(seed)
    dual = stated("nu-SVR", Linear(), rng.normal(size=(9, 2)), rng.normal(size=9), {})[0]
    beta = dual.feasible(rng.normal(size=18) * 10.0 ** rng.integers(-2, 3))
    assert ((dual.lower <= beta) & (beta <= dual.upper)).all()
    assert dual.members @ beta == pytest.approx(dual.sums, abs=1e-13)
    assert np.array_equal(dual.feasible(beta), beta)
