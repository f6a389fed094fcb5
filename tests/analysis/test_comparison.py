"""compare, recover_alpha and subgradient_descent."""

import subprocess
import sys
from dataclasses import replace

import pytest
from sklearn.svm import SVC

from svmscratch import (
    InputError,
    Problem,
    Sigmoid,
    check_kkt,
    compare,
    recover_alpha,
    solve,
    subgradient_descent,
)
from svmscratch.analysis import uniqueness
from svmscratch.analysis.comparison import side_by_side
from svmscratch.data import make_blobs, make_moons


def test_a_wrong_answer_breaks_the_agreement():
    data = make_blobs(30)
    solutions = compare(Problem(data.X, data.y)).solutions
    wrong = replace(solutions["qp"], alpha=1.001 * solutions["qp"].alpha)
    comparison = side_by_side(solutions | {"qp": wrong}, {}, {})
    assert not comparison.agree
    assert comparison.differences[0].startswith("qp:")


def test_answers_that_pass_a_loose_check_can_still_differ():
    data = make_moons(80)
    problem = Problem(data.X, data.y, C=10)
    solutions = {"qp": solve(problem, "qp"), "smo": solve(problem, "smo", tol=0.3)}
    assert "differ" in side_by_side(solutions, {}, {}).differences[0]


@pytest.mark.slow
def test_solvers_that_do_not_apply_are_skipped_with_the_reason():
    data = make_moons(40)
    comparison = compare(Problem(data.X, data.y, 1, Sigmoid(2, 1)))
    assert "linear kernel" in comparison.skipped["primal"]
    assert "positive semidefinite" in comparison.skipped["qp"]
    assert "smo" in comparison.solutions


@pytest.mark.parametrize("C", [0.001, 1, 1e9])
def test_alpha_from_scikit_learns_w(C):
    data = make_blobs(60, d=3) if C > 1 else make_moons(60, noise=0.3)
    theirs = SVC(C=C, kernel="linear").fit(data.X, data.y)
    problem = Problem(data.X, data.y, C)
    recovered = recover_alpha(problem, theirs.coef_, theirs.intercept_)
    assert check_kkt(recovered).satisfied
    assert recovered.alpha == pytest.approx(solve(problem).alpha, abs=1e-10)
    with pytest.raises(InputError, match="not this problem's optimum"):
        recover_alpha(problem, -5 * theirs.coef_, theirs.intercept_)


def test_any_optimal_b_is_kept():
    problem = Problem([[0], [1], [2], [5]], [-1, -1, 1, 1], C=1 / 64)
    assert recover_alpha(problem, [0.09375], 0.5).b == 0.5
    with pytest.raises(InputError, match="optimum"):
        recover_alpha(problem, [0.09375], 0.6)


@pytest.mark.parametrize("intercept", [True, False])
def test_subgradient_descent_closes_in_from_above(intercept):
    data = make_moons(60, noise=0.3)
    problem = Problem(data.X + 1, data.y, 2, intercept=intercept, sample_weight=[1, 2, 0] * 20)
    run, exact = subgradient_descent(problem, 4000), solve(problem)
    assert 1 - 1e-12 <= run.objectives.min() / exact.dual_objective < 1.001
    assert [*run.w, run.b] == pytest.approx([*exact.w, exact.b], abs=0.05)
    with pytest.raises(InputError, match="finite C"):
        subgradient_descent(Problem(data.X, data.y))


def test_a_search_that_fails_does_not_prove_alpha_unique(monkeypatch):
    middle = Problem([[1, -1], [1, 0], [1, 1]], [1, 1, 1], intercept=False)
    end = Problem([[1, 0], [1, 1], [1, 2]], [1, 1, 1], intercept=False)
    assert (compare(middle).alpha_unique, compare(end).alpha_unique) == (False, True)
    monkeypatch.setattr(uniqueness, "nnls", lambda *_: None)
    assert compare(end).alpha_unique is None


LOADS_WHILE_TIMED = """
import sys, time
from numba.core import event
from svmscratch import RBF, Problem, compare, load_dataset

# This clock counts the modules that are loaded. Numba loads many as it first compiles.
time.perf_counter = event.timer = lambda: float(len(sys.modules))
data = load_dataset("blobs")
for problem in (Problem(data.X, data.y), Problem(data.X, data.y, 10, RBF())):
    print(*(s.seconds for s in compare(problem).solutions.values()))
"""


@pytest.mark.slow
def test_the_seconds_leave_out_loading_and_compiling():
    done = subprocess.run([sys.executable, "-c", LOADS_WHILE_TIMED], capture_output=True, text=True)
    assert done.stdout.split() == ["0.0"] * 7, done.stderr
