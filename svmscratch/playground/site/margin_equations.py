"""The last digits of SMO's answer, from one linear equation for each free support vector.

SMO soon finds which alphas are free, and then spends most of its steps on their last digits. But
the free points are on the margin, and those equations can be solved at once. That has two uses. It
gives a start, during a drag, that is usually the answer itself. And it tidies SMO's final answer,
in which an alpha of 1e-9 would count as a support vector. It never frees an alpha, as
polishing does, so it cannot stand in for SMO.
"""

from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.base_problem import BaseProblem
from svmscratch.kkt import check_kkt
from svmscratch.solution import Solution
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.smo import smo

SHORT_RUN = Settings(tol=1e-3, max_iter=300)
# With more free alphas than this, a browser would take too long over their equations.
MOST_FREE = 300
# An alpha is put on a bound if it is this near to it, as a share of the largest.
NEAR_BOUND = 1e-7
# The equations are solved again if their answer puts alphas on bounds, up to this many times.
ROUNDS = 4


def warm_start(problem: BaseProblem, earlier: Solution) -> Solution:
    """Alphas for this problem, from the answer to one that is nearly the same."""
    reduction = Reduction(problem)
    beta = smo(reduction.dual, reduction.start(earlier), SHORT_RUN).beta
    beta = _solved(reduction.dual, beta)
    return Solution(problem, problem.signs * problem.unit * reduction.spread(beta))


def tidied(solution: Solution) -> Solution:
    """SMO's answer with its equations solved, if that passes the KKT check. Otherwise as it is."""
    problem = solution.problem
    reduction = Reduction(problem)
    dual = reduction.dual
    alphas = reduction.variables(problem.split(solution.alpha))
    beta = reduction.signs * alphas / problem.unit
    if solution.iterations == 0 and np.array_equal(_snapped(dual, beta), beta):
        return solution  # It is the warm start, whose equations were solved already.
    beta = _solved(dual, beta)
    multipliers = dual.multipliers(beta, dual.p - dual.K.full() @ beta)
    found = reduction.solution(reduction.settled(Answer(beta, multipliers, solution.status)))
    tidy = replace(solution, alpha=found.alpha, b=found.b, w=found.w)
    return tidy if check_kkt(tidy).satisfied else solution


def _solved(dual: DualQP, start: Array) -> Array:
    """A beta whose free points are on the margin, or `start` if that does not find one."""
    beta = _snapped(dual, start)
    for _ in range(ROUNDS):
        free = dual.free(beta)
        if not 0 < free.sum() <= MOST_FREE:
            return beta
        beta = _snapped(dual, beta + _move_to_margin(dual, beta, free))
        if dual.free(beta)[free].all():
            return beta
    return start


def _snapped(dual: DualQP, beta: Array) -> Array:
    """beta, with each variable that is past a bound, or very near to one, put on it."""
    near = NEAR_BOUND * np.abs(np.clip(beta, dual.lower, dual.upper)).max()
    return np.select(
        [beta <= dual.lower + near, beta >= dual.upper - near], [dual.lower, dual.upper], beta
    )


def _move_to_margin(dual: DualQP, beta: Array, free: Array) -> Array:
    """The least change in the free variables that puts their points on the margin."""
    K = dual.K.full()
    K_free = K[np.ix_(free, free)]
    # The unknowns are that change and then b, and the last equation is the sum of beta. Both are
    # scaled to the size of K, so that least squares does not neglect them.
    size = np.abs(K_free).max() or 1.0
    sums = size * dual.members[:, free]
    equations = np.block([[K_free, sums.T], [sums, np.zeros((len(sums), len(sums)))]])
    gradient = dual.p[free] - K[free] @ beta
    missing = size * (dual.sums - dual.members @ beta)
    solved = np.linalg.lstsq(equations, np.append(gradient, missing))[0]
    move = np.zeros(dual.n)
    move[free] = solved[: len(gradient)]
    return move
