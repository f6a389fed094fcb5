"""Platt's sigmoid, which turns a pair's decision values into probabilities.

An SVM's f(x) is a distance, not a probability. Platt (1999) fits P = 1 / (1 + exp(A f + B)) to it.
That is a logistic regression in two unknowns, which Newton's method solves in a few steps.
"""

import numpy as np

from svmscratch._utils.arrays import Array

# Newton's method stops after a step that is this short, relative to A. It converges quadratically,
# so the error that is then left is about the square of this.
SHORT_STEP = 1e-5
MOST_STEPS = 100
# A rise in the mean loss of up to this much is put down to rounding.
LOSS_ROUNDING = 1e-13
# This is added to the Hessian's diagonal, which is singular if f is the same at every row.
RIDGE = 1e-18
# A sigmoid that would run backwards gets this slope, which is nearly flat, in its place.
LEAST_SLOPE = 1e-3


def fit_sigmoids(
    values: Array, positive: Array, lengths: Array, weights: Array | None = None
) -> Array:
    """The A and B under which the labels `positive` are most likely.

    The values of f are those of several SVMs, end to end, and the result has a row for each. The
    targets are Platt's: just short of 1 and 0, so that A stays finite if f separates the classes.
    With `weights`, each value counts that much in the likelihood.
    """
    starts = lengths.cumsum() - lengths
    totals = lengths if weights is None else np.add.reduceat(weights, starts)

    def mean(terms: Array) -> Array:
        return np.add.reduceat(terms if weights is None else weights * terms, starts) / totals

    positives = np.add.reduceat(positive, starts, dtype=int)
    negatives = lengths - positives
    highest = (positives + 1) / (positives + 2)
    lowest = 1 / (negatives + 2)
    targets = np.where(positive, highest.repeat(lengths), lowest.repeat(lengths))

    # The line is fitted to standardised values, so that the tolerance suits any scale of f.
    centre = mean(values)
    f = values - centre.repeat(lengths)
    deviation = np.sqrt(mean(f * f))
    deviation[deviation == 0] = 1
    f /= deviation.repeat(lengths)

    line = np.array([np.zeros(len(lengths)), np.log((negatives + 1) / (positives + 1))])
    step = np.zeros(line.shape)
    least_loss = np.full(len(lengths), np.inf)
    for _ in range(MOST_STEPS):
        slope, intercept = (line + step).repeat(lengths, axis=1)
        z = slope * f + intercept
        # Written in exp(-|z|), neither the loss nor the probability can overflow.
        small = np.exp(-np.abs(z))
        loss = mean(np.log1p(small) + np.maximum(-z, 0) + targets * z)
        likelier = 1 / (1 + small)
        errors = targets - np.where(z < 0, likelier, small * likelier)
        curvatures = small * likelier * likelier

        # Newton's step solves the 2 by 2 system of the Hessian and the gradient.
        h_ff = mean(curvatures * f * f) + RIDGE
        h_f1 = mean(curvatures * f)
        h_11 = mean(curvatures) + RIDGE
        g_f = mean(errors * f)
        g_1 = mean(errors)
        determinant = np.maximum(h_ff * h_11 - h_f1 * h_f1, RIDGE * h_11)
        newton = np.array([h_f1 * g_1 - h_11 * g_f, h_f1 * g_f - h_ff * g_1]) / determinant

        # Take the last step if it lowered the loss, and otherwise try half of it.
        better = loss <= least_loss + LOSS_ROUNDING
        line += np.where(better, step, 0)
        least_loss = np.where(better, loss, least_loss)
        step = np.where(better, newton, step / 2)
        if (np.abs(step) < SHORT_STEP * (1 + np.abs(line[0]))).all():
            break
    slope, intercept = line + step
    A = slope / deviation
    B = intercept - A * centre

    # With A >= 0, a larger f would make its own class less likely. That comes of held-out rows
    # that show no signal, and the best sigmoid that runs forwards then gives each class its share.
    backwards = A >= 0
    share = mean(targets)
    A = np.where(backwards, -LEAST_SLOPE, A)
    B = np.where(backwards, np.log((1 - share) / share), B)
    return np.column_stack([A, B])
