"""Dual coordinate descent: the solver for one large DualQP with the linear kernel.

It keeps w = sum(beta_i x_i) up to date. A variable's slope then costs one inner product, so no
kernel value is ever needed. An epoch visits the active variables in a random order (with a fixed
seed), and moves each to its best value. Shrinking drops from the active set those that are held
firmly at a bound.

A step in one variable cannot keep a group's sum fixed, so the method of multipliers enforces that:
the objective gets the term -penalty * imbalance^2 / 2, where the imbalance is the error in the sum,
and the group's b moves by penalty * imbalance after each epoch. Unlike a constant feature, this
leaves the intercept unregularised, so the problem solved is the true one.

`Descent` also serves the SVMs of `regularised/`, whose duals have the `Terms` below.
"""

import math
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array, squared_norms
from svmscratch._utils.compiled import jit
from svmscratch.solvers.dual import Answer, DualQP, Settings, status_of
from svmscratch.solvers.fast.epochs import (
    MULTIPLY_ADDS_PER_CALL,
    VISIT_OVERHEAD,
    row_storage,
    shuffle,
)
from svmscratch.solvers.fast.prefetch import prefetch

# The penalty on an imbalance is this share of the median |x|^2.
RELATIVE_PENALTY = 0.1

# A step moves alpha by about 1 / |x|^2, so a large C would take many epochs to reach. It is
# approached in stages instead, and each stage has this many times the C of the one before.
STAGE_GROWTH = 4.0
MOST_STAGES = 20
# A stage only gives the next its start, so it is solved to this rough tolerance.
STAGE_TOL = 0.1

# In `regularised/`, steps overshoot by this factor, and so need about a quarter fewer epochs.
RELAXATION = 1.3

# What a visit needs is kept in one row of a table, to cost one read from memory. Its columns are:
P, LOWER, UPPER, RIDGE, CURVATURE, BETA = range(6)
# A row is fetched from memory this many visits before its own. Only its first few values are, as
# the processor then foresees the rest. A cache line holds LINE of them.
AHEAD = 4
VALUES_FETCHED = 128
LINE = 8


@dataclass(frozen=True)
class Terms:
    """What is subtracted from a DualQP's objective, besides beta.K.beta / 2:

    sum(ridge_i beta_i^2) / 2 + epsilon sum(|beta_i|) + (constant * sum(beta))^2 / 2
    """

    ridge: Array | float = 0.0  # from a squared loss
    epsilon: float = 0.0  # from a regression's tube, or from an L1 penalty
    # This is a constant feature, in a dual that has no sums. It makes b = constant^2 sum(beta), so
    # the imbalance is sum(beta) - b / constant^2. As a column of X it would shorten every step.
    constant: float = 0.0


NO_TERMS = Terms()


def solve_linear(dual: DualQP, start: Array, settings: Settings) -> Answer:
    """Run epochs to a goal, check every variable, and lower the goal until `tol` is met."""
    descent = Descent(dual, start, settings)
    if not start.any():
        descent.approach_C()
    tol = settings.tol
    goal = STAGE_TOL / 2
    while True:
        descent.run_epochs(goal)

        # The active variables meet the goal. Check all of them, at a beta that is exactly feasible.
        beta = dual.feasible(descent.beta)
        w = dual.K.X.T @ beta
        gradient = dual.p - dual.K.X @ w
        b = dual.multipliers(beta, gradient)
        violation = 2 * dual.violations(beta, gradient, b).max()  # that of the worst pair
        if not violation > tol or descent.steps >= settings.max_iter:
            status = status_of(violation <= tol, descent.steps, settings)
            return Answer(beta, b, status, descent.steps, w, gradient)

        descent.unshrink(gradient, within=max(violation, 0.01))
        # Aim ten times lower, but go below the tolerance only a little at a time.
        lowest_goal = min(0.7 * tol, 0.8 * goal)
        goal = max(min(goal, violation) / 10, lowest_goal)


class Descent:
    """The state that the compiled loop works on. order[:active] are the active variables."""

    def __init__(
        self,
        dual: DualQP,
        start: Array,
        settings: Settings,
        terms: Terms = NO_TERMS,
        relaxation: float = 1.0,
    ) -> None:
        """A step goes up to `relaxation` times as far as the best value. Any below 2 gains."""
        self.dual = dual
        self.settings = settings
        self.terms = terms
        self.steps = 0
        X = dual.K.X
        self.matrix = row_storage(X)
        self.group = dual.groups if len(dual.sums) > 1 else None
        squared_lengths = squared_norms(X)
        middle = dual.n // 2
        self.typical_squared_length = float(np.partition(squared_lengths, middle)[middle])

        self.w = np.zeros(X.shape[1])
        self.b = np.zeros(len(dual.sums) or 1)
        b_distance = 1.0  # about how far b is from its optimum
        if start.any():
            self.w = X.T @ start
            gradient = dual.p - X @ self.w
            multipliers = dual.multipliers(start, gradient)
            self.b[: len(dual.sums)] = multipliers
            b_distance = min(b_distance, dual.violations(start, gradient, multipliers).max())
        self.penalty = self._penalty(b_distance)

        curvature = (squared_lengths + self.penalty) / relaxation + terms.ridge
        self.table = np.empty((dual.n, BETA + 1))
        for k, column in enumerate([dual.p, dual.lower, dual.upper, terms.ridge, curvature, start]):
            self.table[:, k] = column
        self.bounds = self.table[:, LOWER : UPPER + 1]
        self.beta = self.table[:, BETA]
        self.order = np.arange(dual.n)
        self.active = dual.n
        self.random_state = np.ones(1, dtype=np.uint64)

    def _penalty(self, b_distance: float) -> float:
        """The weight of imbalance^2 / 2 in the objective, if b has about that far to move."""
        if not (len(self.dual.sums) or self.terms.constant):
            return 0.0  # There is no sum to keep, and b stays 0.
        # In a narrow box the imbalance stays small, so b needs a larger penalty to move that far.
        widest = (self.dual.upper - self.dual.lower).max()
        penalty = max(RELATIVE_PENALTY * self.typical_squared_length, 0.01 * b_distance / widest)
        if self.terms.constant:  # At this limit the steps are those that its column would give.
            return float(min(penalty or 1.0, self.terms.constant**2))
        return float(penalty or 1.0)

    def approach_C(self, stage_tol: float = STAGE_TOL) -> None:
        """Solve roughly for a rising sequence of smaller Cs, which leaves a good start."""
        steps_across_box = (self.dual.upper - self.dual.lower).mean() * self.typical_squared_length
        if not 1 < steps_across_box < math.inf:
            return
        stages = min(int(math.log(steps_across_box, STAGE_GROWTH)), MOST_STAGES)
        self.bounds /= STAGE_GROWTH**stages  # This is a power of two, so nothing is rounded.
        for _ in range(stages):
            self.run_epochs(stage_tol)
            at_C = np.abs(self.beta) == np.abs(self.bounds).max(axis=1)
            self.bounds *= STAGE_GROWTH
            # If most support vectors are at C, most will stay there, so the answer grows with C.
            if 2 * np.count_nonzero(at_C) > np.count_nonzero(self.beta):
                self.beta *= STAGE_GROWTH
                self.w = STAGE_GROWTH * self.w
                self.b = STAGE_GROWTH * self.b
            self.order = np.arange(self.dual.n)
            self.active = self.dual.n

    def run_epochs(self, goal: float, pause_at: float = math.inf) -> bool:
        """Step until the violation among the active variables is `goal` or less, and say if it is.

        It also stops once the count of steps has reached `pause_at`, or the settings' limit.
        """
        dual = self.dual
        limit = int(min(self.settings.max_iter, pause_at))
        steps_per_call = int(MULTIPLY_ADDS_PER_CALL / (dual.K.X.size / dual.n + VISIT_OVERHEAD))
        imbalance = np.zeros(len(self.b))
        if len(dual.sums):
            imbalance = dual.members @ self.beta - dual.sums
        balance_per_b = 0.0  # how much the imbalance falls as b rises
        if self.terms.constant:
            balance_per_b = 1 / self.terms.constant**2
            imbalance[0] = self.beta.sum() - balance_per_b * self.b[0]
        # These are the slopes beyond which a variable at its upper or its lower bound is shrunk.
        shrink_limits = np.array([np.inf, -np.inf])  # The first epoch shrinks nothing.
        state = (
            self.table,
            self.order,
            self.w,
            self.b,
            imbalance,
            imbalance.copy(),
            shrink_limits,
            self.random_state,
        )
        terms = (self.penalty, balance_per_b, self.terms.epsilon)
        violation = math.inf
        while violation > goal and self.steps < limit:
            max_steps = min(steps_per_call, limit - self.steps)
            self.active, violation, taken = _epochs(
                *self.matrix, self.group, state, *terms, self.active, goal, max_steps
            )
            self.steps += taken
            self.settings.progress("Coordinate steps", self.steps, None)
        return violation <= goal

    def unshrink(self, gradient: Array, within: float) -> None:
        """Make active the variables that violate the KKT conditions, or are `within` that of it."""
        epsilon = self.terms.epsilon
        slope = gradient - self.b[0 if self.group is None else self.group]
        slope -= self.table[:, RIDGE] * self.beta + epsilon * np.sign(self.beta)
        lower, upper = self.bounds.T
        may_leave_lower = (self.beta > lower) | (slope > -within)
        may_leave_upper = (self.beta < upper) | (slope < within)
        may_leave_zero = (self.beta != 0) | (np.abs(slope) > epsilon - within)
        near = may_leave_lower & may_leave_upper & may_leave_zero
        self.order = np.argsort(~near, kind="stable")  # This puts the near ones first.
        self.active = int(near.sum())


@jit
def _epochs(
    values: Array,
    columns: Array | None,
    starts: Array,
    group: Array | None,
    state: tuple[Array, ...],
    penalty: float,
    balance_per_b: float,
    epsilon: float,
    active: int,
    goal: float,
    max_steps: int,
) -> tuple[int, float, int]:
    """Run epochs over order[:active] until the violation is `goal` or less, or for `max_steps`.

    Return the number still active, the violation, and the steps taken. The arrays of `state` are
    updated in place. Row i of X is values[starts[i]:starts[i + 1]], in those `columns`, or in all
    if that is None. `group` is each variable's group, or None if there are not several.
    """
    table, order, w, b, imbalance, last_imbalance, shrink_limits, random_state = state
    taken = 0
    violation = np.inf
    while violation > goal and taken < max_steps:
        shuffle(order[:active], random_state)
        top, bottom = 0.0, 0.0  # the extreme slopes of the variables that can move
        kept = 0
        for place in range(active):
            if place + 2 * AHEAD < active:
                later = order[place + 2 * AHEAD]
                prefetch(table, later * table.shape[1])
                prefetch(table, later * table.shape[1] + BETA)
                prefetch(starts, later)
                soon = order[place + AHEAD]
                fetched = min(starts[soon + 1], starts[soon] + VALUES_FETCHED)
                for entry in range(starts[soon], fetched + LINE - 1, LINE):
                    prefetch(values, entry)
                    if columns is not None:
                        prefetch(columns, entry)

            i = order[place]
            lower, upper = table[i, LOWER], table[i, UPPER]
            beta = table[i, BETA]
            g = 0 if group is None else group[i]
            # Unsigned indices need no test for a negative one, and a slice would count references.
            first, end = np.uint64(starts[i]), np.uint64(starts[i + 1])
            score = 0.0
            for k in range(first, end):
                score += values[k] * w[k - first if columns is None else columns[k]]
            slope = table[i, P] - score - b[g] - table[i, RIDGE] * beta

            # epsilon |beta| has a corner at 0. That acts as a bound of the side that beta is on, or
            # that it is about to enter.
            if epsilon > 0 and (beta > 0 or (beta == 0 and slope > 0)):
                lower = 0.0
                slope -= epsilon
            elif epsilon > 0:
                upper = 0.0
                slope += epsilon

            # Shrink a variable whose slope pushes it against its bound harder than any slope that
            # violated in the last epoch. Move the others to the front, where they stay active.
            if beta == upper and slope > shrink_limits[0]:
                continue
            if beta == lower and slope < shrink_limits[1]:
                continue
            order[place] = order[kept]
            order[kept] = i
            kept += 1

            if (beta == upper and slope >= 0) or (beta == lower and slope <= 0):
                continue
            top, bottom = max(top, slope), min(bottom, slope)
            # A point at the origin can have no curvature, and then it goes straight to a bound.
            unclipped = beta + slope / max(table[i, CURVATURE], 1e-300)
            table[i, BETA] = min(max(unclipped, lower), upper)
            change = table[i, BETA] - beta
            for k in range(first, end):
                w[k - first if columns is None else columns[k]] += change * values[k]
            # b includes the penalty's slope, penalty * imbalance, so it follows each change.
            imbalance[g] += change - balance_per_b * penalty * change
            b[g] += penalty * change

        taken += max(active, 1)
        active = kept
        violation = top - bottom
        shrink_limits[0] = top if top > 0 else np.inf
        shrink_limits[1] = bottom if bottom < 0 else -np.inf
        for g in range(len(b)):
            b[g] += penalty * imbalance[g]
            imbalance[g] -= balance_per_b * penalty * imbalance[g]
            # An imbalance counts as a violation, by about how much removing it would move a slope.
            imbalance_violation = abs(imbalance[g]) * penalty / RELATIVE_PENALTY
            if imbalance_violation > goal and imbalance[g] == last_imbalance[g]:
                active = len(order)  # No active variable could reduce it, so try them all.
            violation = max(violation, imbalance_violation)
            last_imbalance[g] = imbalance[g]
    return active, violation, taken
