"""Choosing the methods that solve a linear SVM."""

import numpy as np

from svmscratch._utils.progress import Progress, silent
from svmscratch.solvers.fast.regularised.dual_descent import descend_dual
from svmscratch.solvers.fast.regularised.hessian import factoring_cost
from svmscratch.solvers.fast.regularised.newton import newton
from svmscratch.solvers.fast.regularised.primal_descent import descend_primal
from svmscratch.solvers.fast.regularised.problem import LinearProblem
from svmscratch.solvers.fast.regularised.run import Run

# With the squared loss, Newton's method goes first if its Hessian costs at most this many products
# with X. Coordinate descent needs about as many on easy data, and far more on any other.
CHEAP_HESSIAN = 30
# Otherwise coordinate descent has about the time that Newton's method would take, in this range.
FEWEST_EPOCHS = 10
MOST_EPOCHS = 200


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
    n, d = problem.X.shape
    run = Run(problem, tol, max_iter, progress)
    # An overflow leaves an answer that is not finite, which the run does not accept.
    with np.errstate(all="ignore"):
        if problem.l1:
            descend_primal(problem, run)
            return run

        cost = factoring_cost(problem.X, n)
        if dual is None or not problem.squared:
            dual = not problem.squared or d > n or cost > CHEAP_HESSIAN
        w = np.zeros(d)
        beta = np.zeros(n)
        if dual:
            epochs = int(min(FEWEST_EPOCHS + 2 * cost, MOST_EPOCHS))
            w, beta = descend_dual(problem, run, epochs)
        if not (dual and run.over):
            newton(problem, run, w, beta)
    return run
