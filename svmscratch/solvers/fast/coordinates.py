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
# A step moves alpha by about 1 / |x|^2, so a large C takes many sweeps to reach. It is approached
# in stages instead: each is solved roughly, and the next has GROWTH times its C.
GROWTH, MOST_STAGES, ROUGH = 4.0, 20, 0.1


def solve_coordinates(dual: Dual, tol: float, max_iter: int, progress: Progress) -> Estimate:
    run, goal = _Run(dual, max_iter, progress), ROUGH / 2
    run.approach_C()
    while True:
        run.sweep(goal)

        # The points in play look done. Judge all of them, at a beta that is exactly balanced.
        beta = dual.balanced(run.beta)
        w = dual.X.T @ beta
        residual = dual.y - dual.X @ w
        b = dual.best_b(beta, residual)
        violation = 2 * dual.wrong_side(beta, residual - b).max()
        if not violation > tol or run.steps >= max_iter:
            return Estimate(beta, b, w, run.steps, violation <= tol, residual=residual)
        run.bring_back(residual - run.b, spare=max(violation, 0.01))
        goal = max(min(goal, violation) / 10, min(0.7 * tol, 0.8 * goal))


class _Run:
    """The state that the compiled loop works on."""

    def __init__(self, dual: Dual, max_iter: int, progress: Progress) -> None:
        X, n = dual.X, dual.n
        self.dual, self.max_iter, self.progress, self.steps = dual, max_iter, progress, 0
        self.matrix = (
            (X.ravel(), None, np.arange(n + 1) * X.shape[1])
            if not sparse.issparse(X)
            else (X.data.view(), X.indices.astype(np.uint32), X.indptr.astype(np.int64))
        )
        self.matrix[0].flags.writeable = False  # one compiled version, whoever owns the data
        lengths = squared_norms(X)
        self.typical = float(np.median(lengths))
        self.stiffness = (
            max(STIFFNESS * self.typical, 0.01 / dual.C.max()) or 1.0
        ) * dual.intercept
        # What a visit needs is kept side by side, to cost one trip to memory.
        columns = [dual.y, dual.lower, dual.upper, lengths + self.stiffness, np.zeros(n)]
        self.points = np.column_stack(columns)
        self.box, self.beta = self.points[:, 1:3], self.points[:, 4]
        self.w, self.b, self.seed = np.zeros(X.shape[1]), 0.0, np.ones(1, dtype=np.uint64)
        self.order, self.playing = np.arange(n), n

    def approach_C(self) -> None:
        reach = self.dual.C.mean() * self.typical
        if not 1 < reach < math.inf:
            return
        stages = min(int(math.log(reach, GROWTH)), MOST_STAGES)
        self.box /= GROWTH**stages  # a power of two, so nothing is rounded
        for _ in range(stages):
            self.sweep(ROUGH)
            at_C = np.abs(self.beta) == np.abs(self.box).max(axis=1)
            self.box *= GROWTH
            if 2 * np.count_nonzero(at_C) > np.count_nonzero(self.beta):  # most will stay at C
                self.beta *= GROWTH
                self.w, self.b = GROWTH * self.w, GROWTH * self.b
            self.order, self.playing = np.arange(self.dual.n), self.dual.n

    def sweep(self, goal: float) -> None:
        """Until the residuals of the points in play span `goal` or less."""
        per_call = int(WORK_PER_CALL / (self.dual.X.size / self.dual.n + 30))
        limits, spread = np.array([np.inf, -np.inf]), math.inf
        while spread > goal and self.steps < self.max_iter:
            most = min(per_call, self.max_iter - self.steps)
            state = (self.points, self.w, self.b, float(self.stiffness), self.order, self.playing)
            self.b, self.playing, spread, taken = _epochs(
                *self.matrix, *state, limits, self.seed, goal, most
            )
            self.steps += taken
            self.progress("Coordinate steps", self.steps, None)

    def bring_back(self, slope: Array, spare: float) -> None:
        """Put in play the points that violate the KKT conditions, or are within `spare` of it."""
        lower, upper = self.box.T
        near = ((self.beta > lower) | (slope > -spare)) & ((self.beta < upper) | (slope < spare))
        self.order, self.playing = np.argsort(~near, kind="stable"), int(near.sum())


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
            y, lower, upper = points[i, 0], points[i, 1], points[i, 2]
            curvature, beta = points[i, 3], points[i, 4]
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
