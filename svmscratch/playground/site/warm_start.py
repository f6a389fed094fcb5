"""A start for SMO, during a drag, that is usually the answer itself.

SMO soon finds which alphas are free, and then spends most of its steps on their last digits. But
the free points are on the margin, which is one linear equation for each. So after a short run those
equations are solved. SMO then starts from there, and has work to do only if the guess was wrong.
"""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.base_problem import BaseProblem
from svmscratch.solution import Solution
from svmscratch.solvers.dual import DualQP, Settings
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.smo import smo

SHORT_RUN = Settings(tol=1e-3, max_iter=300)
# With more free alphas than this, a browser solves their equations no sooner than SMO would.
MOST_FREE = 200


def warm_start(problem: BaseProblem, earlier: Solution) -> Solution:
    """Alphas for this problem, from the answer to one that is nearly the same."""
    reduction = Reduction(problem)
    beta = smo(reduction.dual, reduction.start(earlier), SHORT_RUN).beta
    beta = _with_free_points_on_the_margin(reduction.dual, beta)
    return Solution(problem, problem.signs * problem.unit * reduction.spread(beta))


def _with_free_points_on_the_margin(dual: DualQP, beta: Array) -> Array:
    """beta with its free variables solved for, if that keeps them free, and otherwise as it is."""
    free = dual.free(beta)
    if not 0 < free.sum() <= MOST_FREE:
        return beta
    K = dual.K.full()
    sums = dual.members[:, free]
    # The unknowns are the change in the free variables, which keeps their sum, and then b.
    equations = np.block(
        [[K[np.ix_(free, free)], sums.T], [sums, np.zeros((len(sums), len(sums)))]]
    )
    gradient = dual.p[free] - K[free] @ beta
    solved = np.linalg.lstsq(equations, np.append(gradient, np.zeros(len(sums))))[0]
    moved = beta.copy()
    moved[free] += solved[: len(gradient)]
    return moved if dual.free(moved)[free].all() else beta
