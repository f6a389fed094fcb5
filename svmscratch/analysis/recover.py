"""Alpha and the support set from a bare (w, b), such as another library's."""

from typing import Any

import numpy as np

from svmscratch._utils.arrays import as_positive
from svmscratch.analysis.uniqueness import b_interval
from svmscratch.errors import InputError
from svmscratch.problem import Problem, classifier
from svmscratch.solution import Solution, Status
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.refinement import polished


def recover_alpha(problem: Problem, w: Any, b: float = 0.0, *, tol: float = 0.01) -> Solution:
    """The exact Solution that (w, b) stands for.

    Its margins say which alphas are 0, free or C, and polishing does the rest. Only the
    optimum has alphas, so any other (w, b) is refused.

    Parameters
    ----------
    problem : Problem
        A problem with the linear kernel.
    w : array of shape (d,)
        The weights of the classifier f(x) = w.x + b.
    b : float
        Its intercept.
    tol : float
        How far its decision values may be from the optimum's: relative to them where they pass 1,
        and to the amount that they vary by if that is less than a tenth.

    Returns
    -------
    Solution
        The optimum, with a note of how near (w, b) was.

    Examples
    --------
    >>> from svmscratch import Problem
    >>> recover_alpha(Problem([[0], [2], [5]], [-1, 1, 1]), w=[0.999], b=-1).alpha
    array([0.5, 0.5, 0. ])
    """
    if not classifier(problem, "recover_alpha").linear:
        raise InputError("Only a linear SVM has a w. Use check_kkt(problem, alpha, b) instead.")
    tol = as_positive(tol, "tol")
    given = Solution(problem, np.zeros(problem.n), b, w)
    with np.errstate(all="ignore"):
        rows = problem.rows
        margins, C = given.margins[rows], problem.bounds[rows]
        guess = np.where(np.abs(margins - 1) <= tol, np.minimum(C / 2, 1.0), 0.0)
        if not problem.hard_margin:
            guess = np.where(margins < 1 - tol, C, guess)
        report = polished(Reduction(problem), problem.signs[rows] * guess, given)
    solution = report.solution
    if not report.satisfied:
        raise InputError(f"No exact alpha was found for this w. {report.summary} Standardise X.")

    # Where b is not unique the caller's is as good as ours, and is the one to measure from.
    best = Solution(problem, solution.alpha, np.clip(given.b, *b_interval(report)), solution.w)
    exact = best.margins[rows]
    errors = np.maximum(np.abs(margins - exact) - report.allowance[rows], 0)
    size = max(report.size, report.allowance.max())
    distance = float(np.max(errors / np.maximum(1, np.abs(exact)))) / size
    if not distance <= tol:
        raise InputError(
            f"(w, b) is not this problem's optimum: a decision value is off by {distance:.2g}, "
            f"more than tol={tol:g}. Check C, the intercept and the signs (f = w.x + b, and the "
            "label that sorts last is +1), or raise tol."
        )
    note = f"The given (w, b) was within {distance:.1e} of this optimum."
    return Solution(
        problem, best.alpha, best.b, best.w, "recovered", True, notes=(note,), status=Status.OPTIMAL
    )
