"""The verdict of a comparison, for the package's solvers and for the user's own."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from svmscratch import RBF, InputError, NotSeparableError, Problem, compare, load_dataset, solve
from svmscratch.data import make_moons
from svmscratch.solvers.methods import METHODS

MOONS = make_moons(60, noise=0.3)
PROBLEM = Problem(MOONS.X, MOONS.y, 2)


def libsvm(problem):
    K = problem.kernel(problem.X, problem.X)
    model = SVC(C=problem.C, kernel="precomputed").fit(K, problem.signs)
    return np.bincount(model.support_, np.abs(model.dual_coef_[0]), problem.n), model.intercept_


def test_solvers_that_get_there_agree():
    comparison = compare(PROBLEM)
    assert (comparison.verdict, comparison.agree) == ("agree", True)
    assert repr(comparison) == "Comparison(agree: primal, qp, smo, fast-smo)"


@pytest.mark.slow
def test_smo_is_rescued_on_unscaled_data():
    data = load_dataset("breast-cancer")
    comparison = compare(Problem(data.X, data.y, 1), ["primal", "qp", "smo"])
    assert (comparison.verdict, comparison.rescued, comparison.agree) == ("rescued", ("smo",), True)
    assert repr(comparison).startswith("Comparison(rescued:")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("factor", [0, 0.99])
def test_a_broken_solver_never_agrees(method, factor, monkeypatch):
    solver = METHODS[method]

    def broken(*arguments):
        answer = solver(*arguments)
        return replace(answer, beta=factor * answer.beta)

    monkeypatch.setitem(METHODS, method, broken)
    comparison = compare(PROBLEM)
    assert (comparison.verdict, comparison.rescued) == ("rescued", (method,))


@pytest.mark.parametrize("problem", [PROBLEM, replace(PROBLEM, kernel=RBF(1))], ids=str)
def test_your_solver_is_judged_at_its_tolerance_and_never_polished(problem):
    comparison = compare(problem, [libsvm, "qp"])
    yours = comparison.solutions["libsvm"]
    assert comparison.verdict == "agree" and comparison.reference.method == "qp"
    assert np.array_equal(yours.alpha, libsvm(problem)[0])
    assert yours.raw is yours and yours.status == "tolerance" and not yours.exact
    strict = compare(problem, ["qp", libsvm], tol=1e-8)
    assert (strict.verdict, strict.agree) == ("differ", False)
    assert strict.solutions["libsvm"].status == "inexact"


def test_any_optimal_b_is_right_and_no_other():
    problem = Problem([[0], [1], [2], [5]], [-1, -1, 1, 1], C=1 / 64)
    assert compare(problem, ["qp", lambda p: ([p.C] * 4, 0.5)]).verdict == "agree"
    assert compare(problem, ["qp", lambda p: ([p.C] * 4, 0.6)]).verdict == "differ"


@pytest.mark.parametrize(
    ("solver", "words"),
    [
        (lambda p: 1 / 0, "ZeroDivisionError at line"),
        (lambda p: sys.exit(3), "SystemExit"),
        (lambda p: p.X.fill(0), "read-only"),
        (lambda: 0, "TypeError"),
        (lambda p: None, "a pair (alpha, b), not this NoneType"),
        (lambda p: np.zeros(p.n), "a pair (alpha, b), not this ndarray"),
        (lambda p: (np.zeros(3), 0), "alpha has shape (3,)"),
        (lambda p: (0, np.zeros(p.n)), "alpha has shape ()"),
        (lambda p: (np.zeros(p.n), [1, 2]), "b must be a finite number"),
        (lambda p: (np.full(p.n, np.nan), 0), "NaN"),
        (lambda p: (np.full(p.n, 1e308), 0), "cannot be used"),
    ],
)
@pytest.mark.parametrize("others", [["qp"], []])
def test_what_goes_wrong_in_your_solver_is_its_result(solver, words, others):
    comparison = compare(PROBLEM, [*others, solver])
    assert (comparison.verdict, comparison.agree) == ("differ", False)
    assert words in comparison.failed["<lambda>"] and words in repr(comparison)
    assert comparison.reference.exact


def test_your_solver_never_takes_the_name_of_another():
    def smo(problem):
        return np.zeros(problem.n), 0

    comparison = compare(PROBLEM, [smo, "smo", smo])
    assert list(comparison.solutions) == ["smo", "smo'", "smo''"]
    assert [text.split(":")[0] for text in comparison.differences] == ["smo'", "smo''"]


def test_a_problem_with_no_answer_is_refused_before_your_solver_runs():
    with pytest.raises(NotSeparableError):
        compare(Problem(MOONS.X, MOONS.y), [lambda p: pytest.fail("it ran"), "qp"])


@pytest.mark.parametrize("methods", [solve, "smo", [], [3]])
def test_bad_methods(methods):
    with pytest.raises(InputError, match=r"compare\(problem|name or a function"):
        compare(PROBLEM, methods)
