"""Dual coordinate descent for a linear SVM with the L2 penalty. The steps are those of `linear.py`.

    maximise    y.beta - epsilon sum(|beta_i|) - |X.T beta|^2 / 2

The hinge keeps each |beta_i| within C_i. The squared loss subtracts beta_i^2 / (4 C_i) instead.
"""

import math

import numpy as np

from svmscratch.solvers.dual import DualQP, Settings
from svmscratch.solvers.fast.linear import RELAXATION, Descent, Terms
from svmscratch.solvers.fast.regularised.problem import LinearProblem
from svmscratch.solvers.fast.regularised.run import Run
from svmscratch.solvers.gram import LinearGram

# The stages on the way to C are solved only this roughly, as Newton's method can finish the work.
STAGE_TOL = 1.0
# The first check of the gap comes at this KKT violation, or at a smaller one for a small goal.
LOOSEST_VIOLATION = 0.5
# The gap can fall sooner than the violation. So it is also checked after this many epochs, and
# whenever their count has grown by this factor.
FIRST_CHECK = 25
CHECK_GROWTH = 1.25
# Between two checks the violation is lowered by a factor in this range.
LEAST_FACTOR = 1e-3
GREATEST_FACTOR = 0.5


def descend_dual(problem: LinearProblem, run: Run, most_epochs: int) -> None:
    """Descend until the run is over, or for that many epochs.

    An epoch is counted for every n steps, so a pass over a shrunken set counts as part of one.
    """
    n = len(problem.y)
    # The steps' tolerances assume scores of about 1. A power of two scales without rounding.
    unit = 2.0 ** math.frexp(np.abs(problem.y).mean() / 2)[1]
    lower, upper = problem.bounds
    K = LinearGram(problem.features.X, centre=False)
    dual = DualQP(K, problem.y / unit, lower / unit, upper / unit, np.zeros(n, int), np.zeros(0))
    settings = Settings(run.tol, most_epochs * n, run.progress)
    ridge = 1 / (2 * problem.C) if problem.squared else 0.0
    constant = problem.features.constant
    terms = Terms(ridge, (problem.epsilon or 0.0) / unit, constant)
    descent = Descent(dual, np.zeros(n), settings, terms, RELAXATION)
    if n > len(descent.w):  # On wide data, few variables reach C.
        descent.approach_C(STAGE_TOL)

    # The gap falls as the violation does with the hinge, and as its square with the squared loss.
    power = 0.5 if problem.squared else 1.0
    violation = min((100 * run.goal) ** power, LOOSEST_VIOLATION)
    while True:
        is_met = descent.run_epochs(
            violation, pause_at=CHECK_GROWTH * descent.steps + FIRST_CHECK * n
        )
        w = np.concatenate([descent.w, descent.b / constant if constant else []])
        w *= unit
        beta = unit * descent.beta
        epochs = min(math.ceil(descent.steps / n), most_epochs)
        run.count(epochs - run.iterations)
        run.offer(w, beta)
        if run.over or epochs == most_epochs:
            return

        if descent.active < n:
            descent.unshrink(dual.p - problem.features.X @ descent.w, within=max(violation, 0.01))
        if is_met:
            factor = (run.goal / run.gap) ** power / 2
            violation *= min(max(factor, LEAST_FACTOR), GREATEST_FACTOR)
        descent.steps += n  # A check costs as much as an epoch, and so counts as one.
