"""The cross-validation behind each pair's probabilities.

On the training rows f is too confident, since it was fitted to them. So Platt's sigmoid is fitted
to the values that each row gets when it is held out. `coupling.py` then combines the pairs'
probabilities.

A fold is the same SVM, with a C of 0 for the rows that are held out. It may not allow the same nu,
so the folds of a nu-SVM use the C that gives the same answer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.fitting.batches import stopping
from svmscratch.fitting.folds import stratified_folds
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


@dataclass(frozen=True, eq=False)
class HeldOut:
    """For some rows, the fold in which each is held out, and how much it counts in a sigmoid."""

    folds: Array
    weights: Array | None  # None if they all count alike

    def of(self, rows: Array) -> HeldOut:
        return HeldOut(self.folds[rows], None if self.weights is None else self.weights[rows])


@dataclass(frozen=True, eq=False)
class Calibration:
    """A request for probabilities. The defaults are LIBSVM's."""

    seed: int  # It shuffles the folds.
    groups: Array | None = None  # Rows with the same number here share a fold.
    weighted: bool = False  # whether a row's weight counts in the sigmoid as it does in the SVM

    def held_out(self, labels: Array, weights: Array) -> HeldOut:
        """The folds of those rows. A row with no weight is in none."""
        used = weights > 0
        groups = None if self.groups is None else self.groups[used]
        folds = np.full(len(labels), -1)
        folds[used] = stratified_folds(labels[used], FOLDS, self.seed, groups)
        return HeldOut(folds, weights if self.weighted else None)


def batch_sigmoids(
    batch: Batch,
    answer: BatchAnswer,
    points: Points,
    held_out: HeldOut,
    options: Options,
    report: Callable[[], None],
) -> Array:
    """A and B for each pair of a solved batch, or NaN if a fold of it was not solved.

    `held_out` has an entry for each variable.
    """
    from svmscratch.solvers.fast.small import solve_batch

    # Every fold of every pair is one dual of a batch that is FOLDS times as long.
    pairs = batch.segments
    folds = held_out.folds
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
    sigmoids = fit_sigmoids(values, pairs.sides() == 0, pairs.dual_lengths, held_out.weights)
    return np.where(solved[:, None], sigmoids, np.nan)


def sigmoid_alone(
    solution: Solution, held_out: HeldOut, options: Options
) -> tuple[Array, list[Remarks]]:
    """The same for one pair, by `solve`, with the folds' remarks. `held_out` is of its rows."""
    fitted: Any = solution.problem
    folds = held_out.folds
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
    lengths = np.array([len(rows)])
    sigmoids = fit_sigmoids(
        -values[rows], fitted.signs[rows] < 0, lengths, held_out.of(rows).weights
    )
    return sigmoids[0], remarks
