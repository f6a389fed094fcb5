"""How a run of real steps ends: at an optimal alpha, somewhere else, or still on its way.

This sees only the points and the iterates, so the rule that stops a run takes nothing from the SVM.
A "move" is the change in w over many steps. Each point's share of the gradient p, the normalised
gradient g and the step-free alpha are those of `measured_alpha.py`.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from svmscratch._utils.arrays import Array, Matrix
from svmscratch.implicit_bias.descent.angles import DIRECTION_TOLERANCE, angle_between, unit
from svmscratch.implicit_bias.descent.losses import Loss
from svmscratch.implicit_bias.descent.measured_alpha import (
    relative_l1,
    shares_and_gradient,
    step_free_alpha,
)
from svmscratch.implicit_bias.descent.records import Records, last_record_by

# The "last move" is the change in w over this final share of the steps.
LAST_PART = 0.25
# With fewer steps than this, that part is too short to show a trend.
FEWEST_FOR_TREND = 20
# No run is cut short before this step, so that a schedule of step sizes has time to show itself.
EARLIEST_STOP = 1000
# Alpha (in relative l1) and the moves' direction (in radians) have settled if they change by less.
SETTLED_CHANGE = 1e-6
# The measured alpha is optimal if no margin under w = g / |g|^2 is short of 1 by more than this.
SHORTFALL = 1e-7
# A run has settled away from the optimum only if whatever still changes is below this share of
# its distance from the optimum.
RESTING_SHARE = 1e-3
# A run's pace is the growth of w for each unit of log t, and plain descent's tends to a constant.
# If the last move's pace is below this many times the pace before it, w may be coming to a stop.
STEADY_PACE = 0.99
# If it is above this many times, the moves do not shrink with the gradient. Adam's do not, until
# the gradient falls below its epsilon.
RISING_PACE = 1.05
# Until every margin is this large, the loss has hardly fallen and the shares are still the start's.
# On a loss with the tail a exp(-k m), it is k times the margin that counts.
LEAST_MARGIN = 0.1


class Ending:
    """Measurements of the last part of a run, from the iterates W recorded at the steps t."""

    def __init__(self, Z: Matrix, loss: Loss, t: Array, W: Sequence[Array] | Array) -> None:
        self.steps = int(t[-1])
        self.least_margin = loss.least_margin(Z @ W[-1])
        self.margins_have_grown = loss.tail.rate * self.least_margin >= LEAST_MARGIN

        # The last move, and the angle by which it turns from the move before it.
        recent = last_record_by(t, (1 - LAST_PART) * t[-1])
        earlier = last_record_by(t, (1 - LAST_PART) * t[recent])
        self.move = last_move(t, W)
        move_before = W[recent] - W[earlier]
        self.turn = angle_between(self.move, move_before)

        # Compare the paces of the two moves, along the last one's direction. A pace is a distance
        # divided by a span of log t. A span may be 0, so the comparison is cross-multiplied.
        log_t = np.log(np.maximum(t, 1))
        direction = unit(self.move)
        span = log_t[-1] - log_t[recent]
        span_before = log_t[recent] - log_t[earlier]
        pace = (direction @ self.move) * span_before
        pace_before = (direction @ move_before) * span
        self.keeps_growing = bool(self.move.any() and pace >= STEADY_PACE * pace_before)
        self.speeds_up = bool(pace > RISING_PACE * pace_before)

        # How much alpha changed during the last move, and how far it is from optimal.
        shares, self.g = shares_and_gradient(Z, loss, W[-1])
        alpha = step_free_alpha(shares, self.g)
        recent_alphas = [step_free_alpha(*shares_and_gradient(Z, loss, w)) for w in W[recent:]]
        self.alpha_change = max(relative_l1(other, alpha) for other in recent_alphas)
        self.gradient_shortfall = _shortfall(Z, loss, self.g, unit(self.g))
        self.move_shortfall = _shortfall(Z, loss, self.g, direction)

        # Whether the loss rose from each record to the next, after the run's first quarter.
        later_iterates = W[last_record_by(t, LAST_PART * t[-1]) :]
        log_losses = [loss.log_value(loss.margins(Z @ w)) for w in later_iterates]
        always_rose = all(before < after for before, after in pairwise(log_losses))
        self.loss_rises = self.steps >= FEWEST_FOR_TREND and always_rose

    @property
    def stands_still(self) -> bool:
        """Whether the last move is exactly 0."""
        return self.steps >= FEWEST_FOR_TREND and not self.move.any()

    @property
    def arrived(self) -> bool:
        """Whether alpha has settled and is optimal, and w keeps growing along that alpha's w."""
        return (
            self.alpha_change <= SETTLED_CHANGE
            and self.gradient_shortfall <= SHORTFALL
            and angle_between(self.move, self.g) <= DIRECTION_TOLERANCE
            and self.keeps_growing
            and self.margins_have_grown
        )

    @property
    def settled_elsewhere(self) -> bool:
        """Whether w follows a straight line that is not the SVM's, along which no share changes."""
        angle_from_gradient = angle_between(self.move, self.g)
        if self.gradient_shortfall <= SHORTFALL and angle_from_gradient <= DIRECTION_TOLERANCE:
            return False
        if self.steps < FEWEST_FOR_TREND or not self.keeps_growing:
            return False  # Moves that shrink may be only the momentum left from earlier steps.
        distance = max(self.gradient_shortfall, angle_from_gradient)
        change = max(self.alpha_change, self.turn, self.move_shortfall)
        return change <= min(SETTLED_CHANGE, RESTING_SHARE * distance)


def last_move(t: Array, W: Sequence[Array] | Array) -> Array:
    """The change in w over the last part of a run."""
    return W[-1] - W[last_record_by(t, (1 - LAST_PART) * t[-1])]


def may_stop(Z: Matrix, loss: Loss, records: Records) -> bool:
    """Whether more real steps would show nothing new."""
    if records.steps < EARLIEST_STOP:
        return False
    ending = Ending(Z, loss, records.t, records.w)
    return ending.arrived or ending.settled_elsewhere or ending.stands_still or ending.loss_rises


def _shortfall(Z: Matrix, loss: Loss, g: Array, direction: Array) -> float:
    """How much less the slowest margin gains than the mean one, as w moves in that direction.

    The answer is relative to the mean gain, and the mean is weighted by p. If a point's margin
    grows more slowly than the mean, its p_i rises. So a shortfall means that alpha has yet to
    change. Along g, the answer is how far the least margin of w = g / |g|^2 is below 1.
    """
    mean_gain = float(g @ direction)
    if mean_gain == 0:
        return math.inf
    least_gain = loss.least_margin(Z @ direction)
    return (mean_gain - least_gain) / abs(mean_gain)
