"""Choosing the methods that solve a linear SVM."""

import numpy as np

from svmscratch._utils.progress import Progress, silent
from svmscratch.solvers.fast.epochs import VISIT_OVERHEAD
from svmscratch.solvers.fast.regularised.dual_descent import descend_dual
from svmscratch.solvers.fast.regularised.hessian import FEW_FEATURES, factoring_cost
from svmscratch.solvers.fast.regularised.newton import newton
from svmscratch.solvers.fast.regularised.primal_descent import descend_primal
from svmscratch.solvers.fast.regularised.problem import LinearProblem
from svmscratch.solvers.fast.regularised.run import Run

# With the squared loss, Newton's method goes first if its Hessian costs at most this many products
# with X. Coordinate descent needs about as many on easy data, and far more on any other.
CHEAP_HESSIAN = 30
# On tall data, the epochs of coordinate descent grow with C |x|^2. Up to this, they are few.
EASY_FOR_DESCENT = 3.0
# Coordinate descent hands over to Newton's method after about the time that this would take. With
# the squared loss that is about this many epochs, each with Python's overhead.
SQUARED_EPOCHS = 60
# With the hinge it is the time of this many Newton steps.
HINGE_NEWTON_STEPS = 25
# Either way, its epochs are within this range.
FEWEST_EPOCHS = 15
MOST_EPOCHS = 500
# Python's own time in a Newton step is that of this many multiply-adds.
STEP_OVERHEAD = 200_000


def solve(
    problem: LinearProblem,
    tol: float,
    max_iter: int,
    dual: bool | None = None,
    progress: Progress = silent,
) -> Run:
    """The finished run, whose `gap` says whether it met `tol`.

    `dual` says whether a squared loss with the L2 penalty starts on the dual. None chooses.
    """
    run = Run(problem, tol, max_iter, progress)
    # An overflow leaves an answer that is not finite, which the run does not accept.
    with np.errstate(all="ignore"):
        if problem.l1:
            descend_primal(problem, run)
            return run

        if dual is None or not problem.squared:
            dual = _starts_on_dual(problem)
        if dual:
            descend_dual(problem, run, min(_epochs(problem), (max_iter + 1) // 2))
        if not run.over:
            newton(problem, run)
    return run


def _starts_on_dual(problem: LinearProblem) -> bool:
    X = problem.features.X
    n, d = X.shape
    if not problem.squared or d > max(n, FEW_FEATURES):
        return True
    if d <= FEW_FEATURES or factoring_cost(X, n) <= CHEAP_HESSIAN:
        return False
    return bool(problem.C.mean() * problem.features.mean_squared_length() <= EASY_FOR_DESCENT)


def _epochs(problem: LinearProblem) -> int:
    """How long coordinate descent may run. This reads no clock, so a fit is repeatable."""
    X = problem.features.X
    n, d = X.shape
    epoch_cost = X.size + VISIT_OVERHEAD * n
    if problem.squared:
        newton_cost = SQUARED_EPOCHS * (epoch_cost + STEP_OVERHEAD)
    else:
        rows = min(n, d)  # At the optimum, at most about this many are at the hinge's corner.
        step_cost = STEP_OVERHEAD + factoring_cost(X, rows) * rows * X.size / n
        newton_cost = HINGE_NEWTON_STEPS * step_cost
    return int(min(max(newton_cost / epoch_cost, FEWEST_EPOCHS), MOST_EPOCHS))
