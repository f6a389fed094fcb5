"""Probabilities from decision values: Platt's sigmoid for a pair, and coupling for many classes.

An SVM's f(x) is a distance, not a probability. Platt (1999) fits P = 1 / (1 + exp(A f + B)) to it.
On the training rows f is too confident, since it was fitted to them, so the values come from
cross-validation. Wu, Lin and Weng (2004) then combine the pairs' probabilities.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from svmscratch._utils.arrays import Array
from svmscratch.problem import Problem
from svmscratch.solution import Solution

FOLDS = 5
# As in LIBSVM, no pair's probability is nearer than this to 0 or 1.
LEAST_PROBABILITY = 1e-7


def held_out_values(
    problem: Problem, solver: Callable[[Problem], Solution], random: np.random.Generator
) -> Array:
    """f(x) for each row, from an SVM that was fitted without it. The folds are stratified."""
    # Shuffle the rows, sort them by class, and deal them to the folds in turn.
    rows = random.permutation(problem.rows)
    rows = rows[np.argsort(problem.signs[rows], kind="stable")]
    values = np.zeros(problem.n)
    for fold in range(min(FOLDS, len(rows))):
        held = rows[fold::FOLDS]
        weights = problem.weights.copy()
        weights[held] = 0
        signs_left = np.unique(problem.signs[weights > 0])
        if len(signs_left) == 1:
            # The fold took a class's only row, so the other class always wins.
            values[held] = signs_left[0]
            continue
        rest = Problem(problem.X, problem.y, problem.C, problem.kernel, problem.intercept, weights)
        values[held] = solver(rest).decision_function(problem.X[held])
    return values


def fit_sigmoid(values: Array, positive: Array) -> tuple[float, float]:
    """The A and B that make P(positive) = 1 / (1 + exp(A f + B)) most likely.

    The targets are Platt's: just short of 1 and 0, so that A stays finite if f separates them.
    """
    from scipy.optimize import minimize

    positives = np.count_nonzero(positive)
    negatives = len(positive) - positives
    targets = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    # The line is fitted to standardised values, so that the tolerance suits any scale of f.
    mean = values.mean()
    deviation = values.std() or 1.0
    design = np.column_stack([(values - mean) / deviation, np.ones(len(values))])

    def loss_and_gradient(line: Array) -> tuple[float, Array]:
        z = design @ line
        losses = np.logaddexp(0, z) - (1 - targets) * z
        gradient = (targets - expit(-z)) @ design / len(z)
        return float(losses.mean()), gradient

    slope, intercept = minimize(loss_and_gradient, np.zeros(2), jac=True, method="BFGS", tol=1e-9).x
    return float(slope / deviation), float(intercept - slope * mean / deviation)
