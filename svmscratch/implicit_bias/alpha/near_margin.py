"""The hard-margin SVM of points z that are too many to store, from the few near its margin.

A point that is clear of the margin plays no part in the SVM. So store a working set of likely
support vectors, and solve their SVM. If some other points then fall short of the margin, add the
worst of them and solve again. Once none does, the answer is the SVM of all the points.
"""

import numpy as np

from svmscratch._numerics.pairs import Pairs, stored, stored_if_small
from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress
from svmscratch.errors import TooLargeError
from svmscratch.implicit_bias.descent.points import MOST_DENSE_ENTRIES
from svmscratch.problem import Problem
from svmscratch.solution import Solution, Status
from svmscratch.solvers.methods import FEW_FEATURES, Options, refusal
from svmscratch.solvers.solve import solve_quietly

# A point this near to the margin may be on it but for rounding, so it must be in the working set.
NEAR = 1e-4
# A round adds at least this many points. It adds more if more fall short, up to one per dimension.
FEWEST_ADDED = 200
# It never adds more than this, since a solve takes the cube of the working set's size.
MOST_ADDED = 2000


def near_margin(Z: Pairs, solution: Solution, progress: Progress) -> tuple[Solution, Array]:
    """A MulticlassProblem's SVM, restated on the pairs near its margin, and their indices in Z.

    Z has the pairs of the rows whose weight is not 0. An answer that is not exact is finished.
    """
    assert solution.w is not None
    w = solution.w.ravel()
    if solution.status is not Status.OPTIMAL:
        return solve_near_margin(Z, w, progress)
    alpha = solution.alpha[solution.problem.rows[Z.points], Z.rivals]
    near = _near(Z @ w, alpha > 0)
    return Solution(_problem(Z[near]), alpha[near], w=w, exact=True), near


def solve_near_margin(
    Z: Array | Pairs, guess: Array | None, progress: Progress
) -> tuple[Solution, Array]:
    """The SVM, stated on a working set of the points, and their indices. `guess` is a rough w."""
    Z = stored_if_small(Z)
    if not isinstance(Z, Pairs):
        return _solve(Z, progress), np.arange(len(Z))

    most_added = np.clip(Z.shape[1], FEWEST_ADDED, MOST_ADDED)
    if guess is None:
        guess = np.ones(len(Z)) @ Z
    working = np.sort(np.argsort(Z @ guess)[:most_added])
    objective = 0.0
    while True:
        solution = _solve(Z[working], progress)
        assert solution.w is not None
        margins = Z @ solution.w
        is_support = np.zeros(len(Z), dtype=bool)
        is_support[working[solution.support]] = True
        missing = np.setdiff1d(_near(margins, is_support), working)
        if not len(missing):
            return solution, working

        # Points that are clear of the margin are dropped, but only after a round that has raised
        # the objective. Then no working set can come back, and the search ends.
        if solution.squared_norm > objective * (1 + NEAR):
            objective = solution.squared_norm
            nearest = np.argsort(margins[working])[: 2 * len(solution.support)]
            working = np.union1d(working[nearest], np.flatnonzero(is_support))
        others = np.setdiff1d(np.arange(len(Z)), working)
        count = np.clip(len(missing), FEWEST_ADDED, most_added)
        working = np.union1d(working, others[np.argsort(margins[others])[:count]])


def _near(margins: Array, is_support: Array) -> Array:
    """The points on the margin or nearly, and the next one, which sets how fast alpha settles."""
    is_near = is_support | (margins <= 1 + NEAR)
    is_near[np.argmin(np.where(is_near, np.inf, margins))] = True
    return np.flatnonzero(is_near)


def _problem(Z: Array | Pairs) -> Problem:
    """The hard-margin problem of points z. They include their labels, so each is given +1."""
    n, d = Z.shape
    if n * d > MOST_DENSE_ENTRIES:
        raise TooLargeError(
            f"This check stores the {n:,} pairs of a point and a wrong class that are near the "
            f"margin, with {d:,} weights each, and that is over {MOST_DENSE_ENTRIES:,} entries. "
            "Use fewer rows, columns or classes."
        )
    return Problem(stored(Z), np.ones(n), intercept=False)


def _solve(Z: Array | Pairs, progress: Progress) -> Solution:
    problem = _problem(Z)
    # SMO converges slowly on many classes, and one step of the primal QP costs no more than one
    # step of the flow that follows.
    primal_suits = min(problem.n, problem.d) > FEW_FEATURES and not refusal(problem, "primal")
    return solve_quietly(problem, Options("primal" if primal_suits else "auto", progress=progress))
