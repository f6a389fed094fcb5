"""The solvers' errors, warnings and notes carry their options as data, and read well both ways."""

import math
import pickle

import numpy as np
import pytest
from scipy import sparse

from svmscratch import (
    RBF,
    ConvergenceWarning,
    InputError,
    NuProblem,
    NuRegressionProblem,
    Precomputed,
    Problem,
    RegressionProblem,
    check_kkt,
    solve,
)
from svmscratch.cli.flags import spelled
from svmscratch.data import make_moons

MOONS = make_moons(60, noise=0.3)
LINE = [[0], [1], [2]]
OVERLAPPING = [[-3], [-2], [1], [-1], [2], [3]], [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("call", "python", "shell"),
    [
        (lambda: Problem(LINE, [0, 1, 1], C=-1), "C must be", "-C must be"),
        (lambda: RBF(-1), "gamma must not", "--gamma must not"),
        (lambda: NuProblem(LINE, [0, 1, 1], nu=2), "nu is a share", "--nu is a share"),
        (lambda: RegressionProblem(LINE, [0, 1, 1], epsilon=-1), "epsilon must", "--epsilon must"),
        (lambda: NuRegressionProblem(LINE, [0, 1, 1], C=math.inf), "Try C=1.", "Try -C 1."),
        (lambda: solve(Problem(LINE, [0, 1, 1]), tol=0), "tol must be", "--tol must be"),
        (lambda: solve(Problem(LINE, [0, 1, 1]), max_iter=0), "max_iter must", "--max-iter must"),
        (lambda: solve(Problem(LINE, [0, 1, 0])), "such as C=1, for", "such as -C 1, for"),
        (lambda: solve(NuProblem(*OVERLAPPING, 0.3)), "nu=0.3 leaves", "--nu 0.3 leaves"),
        (
            lambda: solve(RegressionProblem(LINE, [0, 5, 0], C=math.inf)),
            "such as C=1, or a larger epsilon.",
            "such as -C 1, or a larger --epsilon.",
        ),
        (
            lambda: solve(Problem(-np.eye(2), [0, 1], kernel=Precomputed())),
            "such as C=1, or another kernel",
            "such as -C 1, or another kernel",
        ),
        (
            lambda: solve(Problem(LINE, [0, 1, 1], kernel=RBF()), "primal"),
            "Use method='smo' or method='qp'.",
            "Use --method smo or --method qp.",
        ),
    ],
)
def test_an_error_names_its_option(call, python, shell):
    with pytest.raises(InputError) as caught:
        call()
    assert python in str(caught.value) and "--" not in str(caught.value)
    assert shell in spelled(caught.value)


@pytest.mark.parametrize(
    ("problem", "python", "shell"),
    [
        (Problem(100 * MOONS.X, MOONS.y, 10), "lower C.", "lower -C."),
        (NuProblem(MOONS.X + 50, MOONS.y, kernel=RBF()), "raise nu.", "raise --nu."),
        (RegressionProblem(100 * MOONS.X, MOONS.y), "or lower C.", "or lower -C."),
    ],
)
def test_the_warning_and_its_note_keep_their_options(problem, python, shell):
    with pytest.warns(ConvergenceWarning) as caught:
        solution = solve(problem, "smo", max_iter=2)
    for message in (caught[0].message, solution.warning, solution.notes[0]):
        assert "max_iter=2: raise it" in str(message)
        assert "standardise them (to mean 0 and variance 1)" in str(message)
        assert str(message).endswith(python)
        assert "--max-iter 2: raise it" in spelled(message)
        assert "(--standardise)" in spelled(message) and spelled(message).endswith(shell)
    assert pickle.loads(pickle.dumps(solution)).notes == solution.notes


@pytest.mark.parametrize("X", [MOONS.X, sparse.diags_array(np.arange(1.0, 61)).tocsr()])
def test_standardising_is_not_advised_where_it_is_done_or_would_harm(X):
    with pytest.warns(ConvergenceWarning, match="lower C") as caught:
        solve(Problem(X, MOONS.y, 10), "smo", max_iter=2)
    assert "standardis" not in str(caught[0].message)


def test_the_other_notes_keep_theirs():
    loose = solve(Problem(MOONS.X, MOONS.y, 1), "smo", tol=1e-3)
    assert "skipped, as --tol allows." in spelled(loose.notes[-1])

    far_out = solve(Problem(np.array(LINE) + 1e9, [0, 1, 1]))
    assert "-C, or standardising the features (--standardise)" in spelled(
        check_kkt(far_out).notes[0]
    )

    nearly_constant = check_kkt(solve(Problem(MOONS.X, MOONS.y, C=1e-9)))
    assert "a tiny -C, --nu or --gamma" in spelled(nearly_constant.likely_cause)

    rescued = solve(Problem(MOONS.X[::3] * [1, 1e4], MOONS.y[::3], 100), "smo")
    assert rescued.rescued_by
    assert "(--standardise). Otherwise it is a large" in spelled(rescued.notes[0])
