"""Coordinate steps for the linear SVM's dual, keeping w = sum(beta_i x_i) up to date.

With w at hand a point's slope costs one inner product, so no kernel value is ever needed.
Points are visited in a random order (the same every time), and shrinking drops the settled ones
from the active set.

One coordinate cannot keep a group's sum fixed, so that is enforced by the method of multipliers:
the group's b moves in proportion to its imbalance. Unlike a constant feature, this leaves an
intercept unpenalised, so the problem solved is the true one.
"""

import math

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, squared_norms
from svmscratch._utils.compiled import jit
from svmscratch.solvers.dual import Answer, DualQP, Settings, status_of

STIFFNESS = 0.1  # how hard b answers an imbalance, relative to a typical |x|^2
EPOCH_WORK = 1e8  # multiply-adds between returns to Python, where Ctrl-C is noticed
# A step moves alpha by about 1 / |x|^2, so a large C takes many sweeps to reach. It is approached
# in stages instead: each is solved roughly, and the next has GROWTH times its C.
GROWTH, MOST_STAGES, ROUGH = 4.0, 20, 0.1


def solve_coordinates(dual: DualQP, start: Array, settings: Settings) -> Answer:
    run, goal, tol = _Run(dual, start, settings), ROUGH / 2, settings.tol
    if not start.any():
        run.approach_C()
    while True:
        run.sweep(goal)

        # The active points look done. Judge all of them, at a beta that is exactly feasible.
        beta = dual.feasible(run.beta)
        w = dual.K.X.T @ beta
        gradient = dual.p - dual.K.X @ w
        b = dual.multipliers(beta, gradient)
        violation = 2 * dual.violations(beta, gradient, b).max()
        if not violation > tol or run.steps >= settings.max_iter:
            status = status_of(violation <= tol, run.steps, settings)
            return Answer(beta, b, status, run.steps, w, gradient)
        offset = run.b[0 if run.group is None else run.group]
        run.unshrink(gradient - offset, spare=max(violation, 0.01))
        goal = max(min(goal, violation) / 10, min(0.7 * tol, 0.8 * goal))


class _Run:
    """The state that the compiled loop works on."""

    def __init__(self, dual: DualQP, start: Array, settings: Settings) -> None:
        X, n = dual.K.X, dual.n
        self.dual, self.settings, self.steps = dual, settings, 0
        if sparse.issparse(X):
            self.matrix = X.data.view(), X.indices.astype(np.uint32), X.indptr.astype(np.int64)
        else:
            self.matrix = X.ravel(), None, np.arange(n + 1) * X.shape[1]
        self.matrix[0].flags.writeable = False  # one compiled version, whoever owns the data
        lengths = squared_norms(X)
        self.typical = float(np.median(lengths))
        self.group = dual.groups.argmax(axis=0) if len(dual.groups) > 1 else None
        self.w, self.b = np.zeros(X.shape[1]), np.zeros(len(dual.groups) or 1)
        travel = 1.0  # about how far b has to go
        if start.any():
            self.w = X.T @ start
            gradient = dual.p - X @ self.w
            multipliers = dual.multipliers(start, gradient)
            self.b[: len(dual.groups)] = multipliers
            travel = min(travel, dual.violations(start, gradient, multipliers).max())
        # In a narrow box the imbalance stays small, so b must answer it harder to get there.
        widest = (dual.upper - dual.lower).max()
        stiffness = max(STIFFNESS * self.typical, 0.01 * travel / widest) or 1.0
        self.stiffness = float(stiffness * bool(len(dual.groups)))  # With no group, b stays 0.
        # What a visit needs is kept side by side, to cost one trip to memory.
        columns = [dual.p, dual.lower, dual.upper, lengths + self.stiffness, start]
        self.points = np.column_stack(columns)
        self.box, self.beta = self.points[:, 1:3], self.points[:, 4]
        self.order, self.active, self.seed = np.arange(n), n, np.ones(1, dtype=np.uint64)

    def approach_C(self) -> None:
        reach = (self.dual.upper - self.dual.lower).mean() * self.typical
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
            self.order, self.active = np.arange(self.dual.n), self.dual.n

    def sweep(self, goal: float) -> None:
        """Step until the slopes of the active points span `goal` or less."""
        dual, limits, spread = self.dual, np.array([np.inf, -np.inf]), math.inf
        per_call = int(EPOCH_WORK / (dual.K.X.size / dual.n + 30))
        imbalance = np.zeros_like(self.b)
        imbalance[: len(dual.sums)] = dual.groups @ self.beta - dual.sums
        run = (self.points, self.order, self.w, self.b, imbalance, imbalance.copy(), limits)
        fixed = (*self.matrix, self.group, (*run, self.seed))
        while spread > goal and self.steps < self.settings.max_iter:
            most = min(per_call, self.settings.max_iter - self.steps)
            self.active, spread, taken = _epochs(*fixed, self.stiffness, self.active, goal, most)
            self.steps += taken
            self.settings.progress("Coordinate steps", self.steps, None)

    def unshrink(self, slope: Array, spare: float) -> None:
        """Make active the points that violate the KKT conditions, or are within `spare` of it."""
        lower, upper = self.box.T
        near = ((self.beta > lower) | (slope > -spare)) & ((self.beta < upper) | (slope < spare))
        self.order, self.active = np.argsort(~near, kind="stable"), int(near.sum())


@jit
def _epochs(
    values: Array,
    columns: Array | None,
    starts: Array,
    group: Array | None,
    run: tuple[Array, ...],
    stiffness: float,
    active: int,
    goal: float,
    most: int,
) -> tuple[int, float, int]:
    """Sweep the first `active` points of `order` until their slopes span `goal` or less.

    Row i of X is values[starts[i]:starts[i + 1]], in those `columns`, or in all if that is None.
    `before` is each group's imbalance when the last epoch ended.
    """
    points, order, w, b, imbalance, before, limits, seed = run
    state, taken, spread = seed[0], 0, np.inf
    while spread > goal and taken < most:
        for place in range(active):  # Shuffle, by a linear congruential generator.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            share = (state >> np.uint64(32)) * np.uint64(active - place)
            other = place + np.int64(share >> np.uint64(32))
            order[place], order[other] = order[other], order[place]
        top, bottom, kept = 0.0, 0.0, 0
        for place in range(active):
            i = order[place]
            p, lower, upper = points[i, 0], points[i, 1], points[i, 2]
            curvature, beta, g = points[i, 3], points[i, 4], 0 if group is None else group[i]
            x, score = values[starts[i] : starts[i + 1]], 0.0
            if columns is None:
                for k in range(len(x)):
                    score += x[k] * w[k]
            else:
                where = columns[starts[i] : starts[i + 1]]
                for k in range(len(x)):
                    score += x[k] * w[where[k]]
            slope = p - score - b[g]
            if (beta == upper and slope > limits[0]) or (beta == lower and slope < limits[1]):
                continue  # Its bound holds it by more than the worst violation, so shrink it away.
            order[place], order[kept], kept = order[kept], i, kept + 1
            if (beta == upper and slope >= 0) or (beta == lower and slope <= 0):
                continue
            top, bottom = max(top, slope), min(bottom, slope)
            points[i, 4] = min(max(beta + slope / max(curvature, 1e-300), lower), upper)
            change = points[i, 4] - beta
            if columns is None:
                for k in range(len(x)):
                    w[k] += change * x[k]
            else:
                for k in range(len(x)):
                    w[where[k]] += change * x[k]
            imbalance[g] += change
            b[g] += stiffness * change
        taken, active, spread = taken + max(active, 1), kept, top - bottom
        limits[0], limits[1] = top if top > 0 else np.inf, bottom if bottom < 0 else -np.inf
        for k in range(len(b)):
            b[k] += stiffness * imbalance[k]
            unbalanced = abs(imbalance[k]) * stiffness / STIFFNESS
            if unbalanced > goal and imbalance[k] == before[k]:  # No active point can mend it.
                active = len(order)
            spread, before[k] = max(spread, unbalanced), imbalance[k]
    seed[0] = state
    return active, spread, taken
