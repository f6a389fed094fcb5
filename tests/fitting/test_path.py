"""The path along C, judged by the KKT checker and against exact answers."""

from dataclasses import replace

import numpy as np
import pytest

from svmscratch import RBF, Solution, check_kkt
from svmscratch.fitting.fit import fit_path
from svmscratch.fitting.spec import Spec
from svmscratch.solvers.methods import Options

KERNEL, CS = RBF(0.3), [0.03, 0.7, 5.0, 300.0, 30_000.0]
KINDS = {
    "weights": Spec("C-SVC", KERNEL),
    "three classes": Spec("C-SVC", KERNEL),
    "no intercept": Spec("C-SVC", KERNEL, intercept=False),
    "epsilon-SVR": Spec("epsilon-SVR", KERNEL, epsilon=5.0),
    "epsilon-SVR, no intercept": Spec("epsilon-SVR", KERNEL, intercept=False),
    "nu-SVR": Spec("nu-SVR", KERNEL, nu=0.4),
    "nu-SVR at its limit": Spec("nu-SVR", KERNEL, nu=1.0),
    "nu-SVC": Spec("nu-SVC", KERNEL),
}


def path(kind, n, Cs=CS, tol=1e-4, **options):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 2))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.4 * rng.normal(size=n)
    spec = KINDS[kind]
    if spec.task == "classify":
        y = np.digitize(y, [-0.5, 0.5] if kind == "three classes" else [0])
    elif kind == "epsilon-SVR":
        y = 40 * y + 900
    weights = 1.0 + (X[:, 0] > 0) * (kind == "weights")
    specs = [replace(spec, C=C) for C in Cs]
    return list(fit_path(specs, X, y, weights, Options(tol=tol, searching=True, **options)))


@pytest.mark.parametrize("n", [60, 300, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_passes_the_kkt_check(kind, n):
    Cs = [1.0] if kind == "nu-SVC" else CS
    for C, fit in zip(Cs, path(kind, n, Cs), strict=True):
        assert not fit.remarks  # Nothing was left to `solve`.
        for found in fit.solutions():
            assert getattr(found.problem, "C", C) == C
            claim = Solution(found.problem, found.alpha, found.b)
            # A search's tolerance is a share of the margin, even where f is smaller than that.
            report = check_kkt(claim, tol=1e-4 / check_kkt(claim).size)
            assert report.satisfied, (C, report.summary)


def test_from_the_first_C_that_runs_out_of_steps_each_one_warns():
    whole, cut = path("weights", 300), path("weights", 300, max_iter=400)
    reached = [not fit.warnings for fit in cut]
    assert reached[0] and not reached[-1] and reached == sorted(reached, reverse=True)
    np.testing.assert_array_equal(cut[0].model.coefficients, whole[0].model.coefficients)
    assert max(fit.iterations[0] for fit in cut) == 400


def test_warm_starts_save_work():
    warm, cold = path("weights", 300, [5.0, 5.01])[1], path("weights", 300, [5.01])[0]
    assert 0 < warm.iterations[0] < cold.iterations[0] / 2


def test_a_tiny_first_C_costs_the_later_ones_no_digits():
    (solution,) = path("weights", 300, [1e-13, 1.0], tol=1e-7)[1].solutions()
    assert solution.status == "tolerance"
