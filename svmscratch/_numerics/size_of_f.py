"""How much the decision function f varies, which scales every tolerance, and if it is constant.

A tolerance is a share of the problem's unit, such as a classifier's margin. But with a tiny C, nu
or gamma, f varies by far less than that from row to row, and any alphas at all would pass. The
tolerance is then a share of what f does vary by.

A score is f(x) less its intercept. Where w = 0 the scores are all 0 because their terms cancel, so
the size of f is never taken to be less than its largest term.
"""

import numpy as np

from svmscratch._numerics.kernel_sums import scores_of
from svmscratch._utils.arrays import ROUNDING, Array, Matrix, centred
from svmscratch.base_problem import BaseProblem
from svmscratch.kernels import Kernel, Linear

# An f that varies by this share of the unit or more is of ordinary size, and a tolerance is then
# a share of the unit, as LIBSVM's is. So a solver that stops by LIBSVM's rule passes there.
ORDINARY = 0.1
# Only an order of magnitude is wanted, so it is taken from a sample of this many rows.
SAMPLE = 32
# Where w = 0, an answer that meets a tolerance has scores within about this many times that.
SCORE_PER_VIOLATION = 10
# Rounding can leave scores of this share of their largest term, where they should be 0.
ROUNDED_TERMS = 1e-11
# But scores are put down to that rounding only up to this share of the unit.
ROUNDED_UNIT = 1e-6
# However loose the tolerance is, it never lets scores above this share count as 0.
NEVER_ZERO = 1e-2


def size_of_f(problem: BaseProblem, scores: Array, beta: Array) -> float:
    """How much f varies over the rows, as a share of the problem's unit; 1 if it is ordinary."""
    scores = scores[problem.rows]
    if not problem.intercept:  # Then f is 0 at the origin, which counts as one more row.
        scores = np.append(scores, 0.0)
    size = float(np.ptp(scores)) / problem.unit
    if size >= ORDINARY:
        return 1.0
    term = largest_term(problem.kernel, problem.X, problem.rows, beta)
    return min(max(size, term / problem.unit), 1.0)


def largest_term(kernel: Kernel, X: Matrix, rows: Array, beta: Array) -> float:
    """About how much the largest term of sum(beta k) varies among those rows of X."""
    return float(np.abs(beta).max(initial=0.0)) * squared_spacing(kernel, X, rows)


def squared_spacing(kernel: Kernel, X: Matrix, rows: Array) -> float:
    """The median squared distance between those rows, in the kernel's feature space.

    If they all coincide, it is measured to the origin.
    """
    rows = _sample(rows)
    if isinstance(kernel, Linear):  # Points far from 0 would lose the digits of their distances.
        points, _ = centred(X[rows], slice(None), wanted=True)
        K = kernel.against(points, points, slice(None))
    else:
        K = kernel.against(X[rows], X, rows)
    distances = np.abs(K.diagonal()[:, None] + K.diagonal() - 2 * K)
    if distances.any():
        return float(np.median(distances[distances > 0]))
    first = rows[:1]
    return abs(kernel.against(X[first], X, first).item())


def is_constant(
    kernel: Kernel, X: Matrix, rows: Array, beta: Array, w: Array | None, unit: float, tol: float
) -> bool:
    """Whether w = 0, as nearly as an answer that meets `tol` can show.

    `rows` are rows of X, and include the support vectors. Equal scores on them are not enough: a
    one-class SVM may have every row on its contour. So |w|^2 = sum(beta * scores) must be 0 too.
    """
    # Scores that should all be 0 can differ for three reasons. The largest sets the limit.
    term = largest_term(kernel, X, rows, beta)
    from_tolerance = min(SCORE_PER_VIOLATION * tol, NEVER_ZERO) * min(unit, term)
    from_cancellation = min(ROUNDED_TERMS * term, ROUNDED_UNIT * unit)
    # A solver cannot see a score that is lost in the rounding of f, which is the unit's size.
    from_rounding_of_f = min(ROUNDING * unit, NEVER_ZERO * term)
    limit = max(from_tolerance, from_cancellation, from_rounding_of_f)

    for tried in (_sample(rows), rows):  # A few rows usually show that f varies.
        scores = scores_of(kernel, X[tried], X, beta) if w is None else X[tried] @ w.T
        if not np.ptp(scores) <= limit:
            return False
    squared_norm = beta[rows] @ scores if w is None else np.vdot(w, w)
    return bool(abs(squared_norm) <= limit * np.abs(beta).sum())


def _sample(rows: Array) -> Array:
    """Up to SAMPLE of those rows, evenly spaced."""
    return rows[:: 1 + len(rows) // SAMPLE]
