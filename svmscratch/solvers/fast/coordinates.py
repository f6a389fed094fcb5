"""Coordinate steps for the linear SVM's dual, keeping w = sum(beta_i x_i) up to date.

With w at hand a point's residual costs one inner product, so no kernel value is ever needed.
Points are visited in a random order (the same every time), and settled ones are set aside.

An intercept adds the constraint sum(beta) = 0, which one coordinate cannot keep. It is enforced by
the method of multipliers: b is its multiplier, and moves in proportion to the imbalance. Unlike a
constant feature, this leaves b unpenalised, so the problem solved is the true one.
"""

import math

import numpy as np
from scipy import sparse

from svmscratch.arrays import Array, squared_norms
from svmscratch.compiled import jit
from svmscratch.progress import Progress
from svmscratch.solvers.dual import Dual, Estimate

STIFFNESS = 0.1  # how hard b answers an imbalance, relative to a typical |x|^2
WORK_PER_CALL = 1e8  # multiply-adds between returns to Python, where Ctrl-C is noticed


def solve_coordinates(dual: Dual, tol: float, max_iter: int, progress: Progress) -> Estimate:
    X, n = dual.X, dual.n
    if sparse.issparse(X):
        matrix = (X.data, X.indices.astype(np.uint32), X.indptr.astype(np.int64))
    else:
        matrix = (X.ravel(), None, np.arange(n + 1) * X.shape[1])
    values = matrix[0].view()
    values.flags.writeable = False  # one compiled version, whoever owns the data
    lengths = squared_norms(X)
    stiffness = max(STIFFNESS * np.median(lengths), 0.01 / dual.C.max()) or 1.0
    stiffness *= dual.intercept
    points = np.column_stack([dual.y, dual.lower, dual.upper, lengths + stiffness, np.zeros(n)])
    beta, w, b = points[:, 4], np.zeros(X.shape[1]), 0.0
    order, playing, limits = np.arange(n), n, np.array([np.inf, -np.inf])
    seed = np.array([1], dtype=np.uint64)
    per_call = int(WORK_PER_CALL / (len(values) / n + 30))
    steps, goal, spread = 0, 0.05, math.inf

    while True:
        most = min(per_call, max_iter - steps)
        b, playing, spread, taken = _epochs(
            values, *matrix[1:], points, w, b, stiffness, order, playing, limits, seed, goal, most
        )
        steps += taken
        progress("Coordinate steps", steps, None)
        if spread > goal and steps < max_iter:
            continue

        # The points in play look done. Judge all of them, at a beta that is exactly balanced.
        trial = dual.balanced(beta)
        trial_w = X.T @ trial
        residual = dual.y - X @ trial_w
        trial_b = dual.best_b(trial, residual)
        violation = 2 * dual.wrong_side(trial, residual - trial_b).max()
        if not violation > tol or steps >= max_iter:
            return Estimate(trial, trial_b, trial_w, steps, violation <= tol, residual=residual)
        slope, spare = residual - b, max(violation, 0.01)
        near = ((beta > dual.lower) | (slope > -spare)) & ((beta < dual.upper) | (slope < spare))
        order, playing = np.argsort(~near, kind="stable"), int(near.sum())
        goal = max(min(goal, violation) / 10, min(0.7 * tol, 0.8 * goal))
        limits[:] = np.inf, -np.inf


@jit
def _epochs(
    values: Array,
    columns: Array | None,
    starts: Array,
    points: Array,
    w: Array,
    b: float,
    stiffness: float,
    order: Array,
    playing: int,
    limits: Array,
    seed: Array,
    goal: float,
    most: int,
) -> tuple[float, int, float, int]:
    """Sweep the first `playing` points of `order` until their residuals span `goal` or less.

    Row i of X is values[starts[i]:starts[i + 1]], in those `columns`, or in all if that is None.
    """
    imbalance, state, taken, spread = points[:, 4].sum(), seed[0], 0, np.inf
    while spread > goal and taken < most:
        for place in range(playing):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = place + np.int64(
                ((state >> np.uint64(32)) * np.uint64(playing - place)) >> np.uint64(32)
            )
            order[place], order[other] = order[other], order[place]
        top, bottom, kept = 0.0, 0.0, 0
        for place in range(playing):
            i = order[place]
            y, lower, upper, curvature, beta = (
                points[i, 0],
                points[i, 1],
                points[i, 2],
                points[i, 3],
                points[i, 4],
            )
            x, score = values[starts[i] : starts[i + 1]], 0.0
            if columns is None:
                for k in range(len(x)):
                    score += x[k] * w[k]
            else:
                where = columns[starts[i] : starts[i + 1]]
                for k in range(len(x)):
                    score += x[k] * w[where[k]]
            residual = y - score - b
            if (beta == upper and residual > limits[0]) or (beta == lower and residual < limits[1]):
                continue  # pressed against its bound harder than any violator pulls: set it aside
            order[kept], kept = i, kept + 1
            if (beta == upper and residual >= 0) or (beta == lower and residual <= 0):
                continue
            top, bottom = max(top, residual), min(bottom, residual)
            points[i, 4] = min(max(beta + residual / max(curvature, 1e-300), lower), upper)
            change = points[i, 4] - beta
            if columns is None:
                for k in range(len(x)):
                    w[k] += change * x[k]
            else:
                for k in range(len(x)):
                    w[where[k]] += change * x[k]
            imbalance += change
            b += stiffness * change
        b += stiffness * imbalance
        taken, playing = taken + max(playing, 1), kept
        limits[0], limits[1] = top if top > 0 else np.inf, bottom if bottom < 0 else -np.inf
        spread = max(top - bottom, abs(imbalance) * stiffness / STIFFNESS)
    seed[0] = state
    return b, playing, spread, taken
