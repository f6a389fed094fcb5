"""The cross-validation behind each pair's probabilities.

On the training rows f is too confident, since it was fitted to them. So Platt's sigmoid is fitted
to the values that each row gets when it is held out. `coupling.py` then combines the pairs'
probabilities.

A fold is the same SVM, with a C of 0 for the rows that are held out. It may not allow the same nu,
so the folds of a nu-SVM use the C that gives the same answer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.fitting.batches import stopping
from svmscratch.fitting.result import Remarks
from svmscratch.fitting.sigmoid import fit_sigmoids
from svmscratch.formulations.batch import Batch, Segments, classifier_duals
from svmscratch.problem import Problem
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly

if TYPE_CHECKING:  # At run time these are imported only when needed, since they load Numba.
    from svmscratch.solvers.fast.points import Points
    from svmscratch.solvers.fast.small import BatchAnswer

FOLDS = 5
# The folds need no tighter tolerance than this, unless the caller gives one.
FOLD_TOL = 1e-3


def batch_sigmoids(
    batch: Batch,
    answer: BatchAnswer,
    points: Points,
    folds: Array,
    options: Options,
    report: Callable[[], None],
) -> Array:
    """A and B for each pair of a solved batch, or NaN if a fold of it was not solved.

    `folds` has each variable's fold.
    """
    from svmscratch.solvers.fast.small import solve_batch

    # Every fold of every pair is one dual of a batch that is FOLDS times as long.
    pairs = batch.segments
    segments = Segments(np.tile(pairs.first_points, FOLDS), np.tile(pairs.lengths, FOLDS))
    held = (folds == np.arange(FOLDS)[:, None]).ravel()
    margins = pairs.per_variable(np.where(answer.solved, answer.margins, 1.0))
    beta = np.tile(answer.beta / margins, FOLDS)
    whole = replace(answer, beta=beta, scores=np.tile(answer.scores / margins, FOLDS))
    bounds = np.tile((batch.upper - batch.lower) / margins, FOLDS)
    duals = classifier_duals(segments, np.where(held, 0, bounds), intercept=batch.sums > 0)

    # A fold starts from the whole SVM's alphas, less the held-out rows'. With an intercept, the
    # class that then has the larger sum gives up the difference.
    alpha = np.where(held, 0, np.abs(beta))
    if duals.sums:
        alpha = segments.filled(alpha, segments.totals(alpha).min(axis=1).repeat(2))
    duals = replace(duals, start=duals.p * alpha)
    rule = stopping(
        duals, points.rows.kernel, replace(options, tol=options.tol or FOLD_TOL), report
    )
    max_steps = np.where(np.tile(answer.solved, FOLDS), rule.max_steps, 0)
    rule = replace(rule, exactly=np.zeros_like(rule.exactly), max_steps=max_steps)
    found = solve_batch(duals, points, rule, whole)
    solved = answer.solved & found.solved.reshape(FOLDS, -1).all(axis=0)

    f = found.scores + segments.per_variable(found.multipliers)
    held_out_f = f.reshape(FOLDS, -1)[folds, np.arange(len(folds))]
    # LIBSVM's f is positive for the first class, which is the opposite of a Solution's.
    values = np.where(pairs.per_variable(solved), -held_out_f, 0)
    sigmoids = fit_sigmoids(values, pairs.sides() == 0, pairs.dual_lengths)
    return np.where(solved[:, None], sigmoids, np.nan)


def sigmoid_alone(
    solution: Solution, folds: Array, options: Options
) -> tuple[Array, list[Remarks]]:
    """The same for one pair, by `solve`, with the folds' remarks. `folds` has each row's fold."""
    fitted: Any = solution.problem
    C = fitted.C if isinstance(fitted, Problem) else solution.C
    options = replace(options, tol=options.tol or FOLD_TOL).starting_from(solution)
    values = np.zeros(fitted.n)
    remarks = []
    for fold in np.unique(folds[fitted.rows]):
        held = folds == fold
        weights = np.where(held, 0, fitted.weights)
        signs_left = np.unique(fitted.signs[weights > 0])
        if len(signs_left) < (2 if fitted.intercept else 1):
            # The fold took a class's only row, so the other class always wins.
            values[held] = signs_left.sum()
            continue
        rest = Problem(fitted.X, fitted.y, C, fitted.kernel, fitted.intercept, weights)
        found = solve_quietly(rest, options)
        values[held] = found.decision_function(fitted.X[held])
        remarks.append(Remarks.of(found, in_fold=True))
    rows = fitted.rows
    return fit_sigmoids(-values[rows], fitted.signs[rows] < 0, np.array([len(rows)]))[0], remarks
