"""The accelerated optimiser's steps, made cheap once few points carry the gradient.

Late in a run, nearly every point has so large a margin that its share of the gradient changes no
sum in float64. The steps then depend only on the other, "near", points. They can be taken on those
points' margins alone, since adding sum_j p_j z_j to w adds G p to the margins, where G is the near
points' Gram matrix. These are the steps of `loop.py`, to rounding.
"""

import math

import numpy as np

from svmscratch._numerics.pairs import inner_products
from svmscratch._utils.arrays import Array
from svmscratch.implicit_bias.descent.loop import (
    CALL_WORK,
    LARGEST_WEIGHT,
    Descent,
    DescentLoop,
    long_step_work,
)
from svmscratch.implicit_bias.descent.losses import shares_of
from svmscratch.implicit_bias.descent.optimisers import momentum

# A point whose share is this many powers of e below the largest, about 1e-20, is negligible.
NEGLIGIBLE = 46.0
# A point is near if it is within this many. The room to spare lets few others come to matter.
NEAR = 3 * NEGLIGIBLE
# G is not stored for more near points than this.
MOST_NEAR = 4000
# G is made afresh for each burst of steps, so a burst has this many, even if that takes a second.
LONG_BURST = 2000


class NearLoop(DescentLoop):
    """A DescentLoop for the accelerated optimiser, whose state is its velocity. There is no b."""

    def __init__(self, descent: Descent, planned: int) -> None:
        super().__init__(descent, np.zeros(descent.Z.shape[1]), planned)
        self.work = 0.0  # as `loop.py` counts it
        self._full_burst = self.burst
        self._step_work = long_step_work(descent.Z, descent.loss, descent.optimiser)

    def _optimiser_steps(self, steps: int) -> tuple[Array, int]:
        near = self._near_points(steps)
        if near is not None:
            self.work += steps * (len(near) ** 2 + CALL_WORK)
            w, velocity = self._near_steps(near, steps)
            if self._left_out_nothing(near, w):
                self.burst = LONG_BURST
                self._state = velocity
                return w, steps
        self.work += steps * self._step_work
        self.burst = self._full_burst
        return super()._optimiser_steps(steps)

    def _near_points(self, steps: int) -> Array | None:
        """Those that are near now, or would be after coasting. None if it is too soon to say."""
        descent = self.descent
        coasted = self.w + steps * descent.step_size * self._state
        margins = descent.Z @ self.w
        if not margins.min() > descent.loss.tail.start + NEGLIGIBLE:
            return None  # Before its tail, the loss is not a plain exponential.
        is_near = self._within(NEAR, margins) | self._within(NEAR, descent.Z @ coasted)
        # G is worth having only if a product with it is well under the work of a whole step.
        most = min(MOST_NEAR, math.sqrt(self._step_work / 2))
        return np.flatnonzero(is_near) if np.count_nonzero(is_near) <= most else None

    def _near_steps(self, near: Array, steps: int) -> tuple[Array, Array]:
        """w and the velocity after those steps, if only the near points matter throughout."""
        descent = self.descent
        Z = descent.Z[near]
        loss = descent.loss.of_rows(near)
        # These follow log q, which in the tail falls by k for each unit of margin.
        fall_per_margin = descent.step_size * loss.tail.rate
        G = fall_per_margin * inner_products(Z)
        log_q = loss.log_tails(Z @ self.w)
        fall = fall_per_margin * (Z @ self._state)
        # The velocity and the move in w are each a multiple of the first velocity, plus a sum of
        # the near points. These hold the sum's coefficients, and last that multiple.
        velocity = np.append(np.zeros(len(near)), 1.0)
        move = np.zeros(len(near) + 1)
        with np.errstate(over="ignore", invalid="ignore"):
            for t in range(self.t + 1, self.t + steps + 1):
                log_q -= log_q.max()
                shares = shares_of(np.maximum(log_q, -NEAR))  # Underflow would only slow it down.
                fall = momentum(t) * fall + G @ shares
                log_q -= fall
                velocity *= momentum(t)
                velocity[:-1] += shares
                move += velocity
            w = self.w + descent.step_size * (move[:-1] @ Z + move[-1] * self._state)
            return w, velocity[:-1] @ Z + velocity[-1] * self._state

    def _left_out_nothing(self, near: Array, w: Array) -> bool:
        """Whether the far points are still negligible at w, and the loss still in its tail."""
        if not np.abs(w).max() < math.sqrt(LARGEST_WEIGHT):
            return False  # The plain loop says what happens near an overflow.
        margins = self.descent.Z @ w
        matters = self._within(NEGLIGIBLE, margins)
        matters[near] = False
        return not matters.any() and margins.min() > self.descent.loss.tail.start

    def _within(self, powers_of_e: float, margins: Array) -> Array:
        """Which points' shares of the gradient are within that factor of the largest."""
        log_q = self.descent.loss.log_tails(margins)
        return log_q >= log_q.max() - powers_of_e
