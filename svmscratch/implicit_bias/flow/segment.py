"""One integration segment of the gradient flow: a few steps of a stiff integrator, SciPy's BDF.

`path.py` has the equations. Late on, w and log t are huge and grow steadily, while a_i depends on
the small difference log t - z_i . w. To keep that difference's digits, a segment solves only for
the departure from the steady growth that the last segment ended with. It also leaves out the "far"
points, whose margins are too large to change any sum, and follows only the "near" ones.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import BDF
from scipy.optimize import brentq

from svmscratch._numerics.pairs import Pairs, column_sizes, in_basis, stored
from svmscratch._utils.arrays import EPS, Array, Matrix
from svmscratch.implicit_bias.descent.losses import TAIL, Loss
from svmscratch.implicit_bias.descent.points import recentred

# A point whose share of the gradient is below this changes no sum in float64.
NEGLIGIBLE_SHARE = 1e-20
# A point is near if its share is above this. It is well below NEGLIGIBLE_SHARE, so that few far
# points come to matter within one segment.
NEAR_SHARE = 1e-24
# After this many steps a new segment starts, with a fresh steady growth and fresh near points.
STEPS_PER_SEGMENT = 150
# With this many near points for each dimension, no few of them decide w's motion: see `_axes`.
MANY_PER_DIMENSION = 50
# A step's arithmetic is a factorisation, this many operations for each entry of the near points,
NEAR_ENTRY_WORK = 200
# and this many for each entry of all the points.
ENTRY_WORK = 20


@dataclass(frozen=True)
class State:
    """The flow at one time, in units where the longest z_i has length 1 and the tail's k is 1."""

    loss: Loss
    position: Array  # how far w has moved, followed by log(eta t)
    velocity: Array  # the derivative of the position in s
    log_alpha: Array  # log(eta t) + log(tail_i), kept apart because adding them would lose digits
    s: float = 0.0  # the normalised time
    step: float = math.inf  # the integrator's last step in s
    becoming_near: Array | bool = False  # True for far points that the next step will make near
    work: float = 0.0  # the arithmetic operations of the last step

    @property
    def log_eta_t(self) -> float:
        return self.position[-1]

    @property
    def margins(self) -> Array:
        return self.loss.margins_at(self.log_alpha - self.log_eta_t)


def shares_and_log_total(loss: Loss, log_alpha: Array, log_eta_t: float) -> tuple[Array, float]:
    """a_i / A and log A, where a_i = eta t q_i and A is their sum."""
    log_a = log_alpha - loss.log_denominators(loss.margins_at(log_alpha - log_eta_t))
    largest = log_a.max()
    # No term is let fall below NEGLIGIBLE_SHARE^2, which changes no sum and does not underflow.
    scaled = np.exp(np.maximum(log_a - largest, 2 * math.log(NEGLIGIBLE_SHARE)))
    total = scaled.sum()
    return scaled / total, largest + np.log(total)


def segment(
    points: Matrix, loss: Loss, start: State, goal: float, end: float, tolerance: float
) -> Iterator[State]:
    """The state after each of a few integrator steps towards s = goal, or log(eta t) = end.

    It ends early if the integrator fails, or if a far point has come to matter.
    """
    equations = _Equations(points, loss, start)
    solver = equations.solver(goal - start.s, tolerance)
    state = start
    for _ in range(STEPS_PER_SEGMENT):
        previous_y = solver.y
        try:
            solver.step()
        except ValueError:  # This is how SciPy says that a trial step overflowed.
            return
        if solver.status == "failed" or not np.isfinite(solver.y).all():
            return
        s = solver.t
        y = solver.y
        velocity = equations.steady + (y - previous_y) / solver.step_size
        past_end = equations.log_eta_t(s, y) >= end
        if past_end:
            s, y = _interpolate_to(end, solver, equations)

        move, log_alpha, shares = equations.at_all_points(s, y)
        if (shares[~equations.near] > NEGLIGIBLE_SHARE).any():
            # That step left out a point that matters, so the next segment takes it again.
            becoming_near = (shares > NEAR_SHARE) | state.becoming_near
            yield replace(state, becoming_near=becoming_near, work=equations.step_work)
            return

        position = start.position + move
        if past_end:
            position[-1] = end
        at_goal = solver.status == "finished"
        state = State(
            loss=loss,
            position=position,
            velocity=equations.in_all_coordinates(velocity),
            log_alpha=log_alpha,
            s=goal if at_goal else start.s + s,
            step=solver.step_size,
            work=equations.step_work,
        )
        yield state
        if at_goal:
            return


class _Equations:
    """The flow's differential equations on the near points, as the integrator sees them.

    Here s counts from the segment's start. The unknown is called y, as in SciPy, and the labels
    are `signs`. The position is the start's, plus s * steady, plus y. So y is the departure from
    the steady growth: that of w along `axes`, followed by that of log(eta t).
    """

    def __init__(self, points: Matrix, loss: Loss, start: State) -> None:
        self.start = start
        self.whole_loss = loss
        shares, _ = shares_and_log_total(loss, start.log_alpha, start.log_eta_t)
        points = recentred(points, loss.signs, shares)
        signs = np.zeros(len(points)) if loss.signs is None else loss.signs

        self.near = (shares > NEAR_SHARE) | start.becoming_near
        self.axes = _axes(points, np.flatnonzero(self.near), shares)
        self.Z: Matrix = in_basis(points[self.near], self.axes)
        self.loss = loss.of_rows(self.near)
        self.signs = signs[self.near]
        self.far_points = points[~self.near]
        self.far_signs = signs[~self.near]

        self.steady = np.append(start.velocity[:-1] @ self.axes, start.velocity[-1])
        self.first_log_alpha = start.log_alpha[self.near]
        self.log_alpha_slope = self.steady[-1] - self.Z @ self.steady[:-1]
        rank = self.Z.shape[1]
        self.step_work = rank**3 + NEAR_ENTRY_WORK * self.Z.size + ENTRY_WORK * points.size

    def solver(self, length: float, tolerance: float) -> BDF:
        """An integrator from s = 0 to `length`, whose steps err by `tolerance` in a margin."""
        # An error of 1 in an entry of y changes a log_alpha by up to this much.
        effect_on_margins = np.append(column_sizes(self.Z), 1).clip(EPS)
        # y is added to s * steady, so it is no use asking for less error than that term has.
        rounding = 10 * EPS * length * np.abs(self.steady)
        return BDF(
            self.derivative,
            0.0,
            np.zeros(len(self.steady)),
            length,
            jac=self.jacobian,
            rtol=1e3 * EPS,  # This is next to nothing, so that `atol` decides.
            atol=tolerance / effect_on_margins + rounding,
            first_step=min(self.start.step, length / 8),  # Go on as the last segment ended.
        )

    def log_eta_t(self, s: float, y: Array) -> float:
        return self.start.log_eta_t + s * self.steady[-1] + y[-1]

    def at_near_points(self, s: float, y: Array) -> tuple[Array, float, float]:
        """The near points' log_alpha, log(eta t), and the change in b that log_alpha includes."""
        log_alpha = self.first_log_alpha + s * self.log_alpha_slope + (y[-1] - self.Z @ y[:-1])
        log_eta_t = self.log_eta_t(s, y)
        b = _change_in_intercept(self.loss, log_alpha, log_eta_t)
        return log_alpha - self.signs * b, log_eta_t, b

    def at_all_points(self, s: float, y: Array) -> tuple[Array, Array, Array]:
        """The change in position since the start, and every point's log_alpha and share."""
        move = self.in_all_coordinates(s * self.steady + y)
        near_log_alpha, log_eta_t, b = self.at_near_points(s, y)
        far = ~self.near
        log_alpha = np.empty(len(far))
        log_alpha[self.near] = near_log_alpha
        log_alpha[far] = (
            self.start.log_alpha[far] + move[-1] - self.far_points @ move[:-1] - self.far_signs * b
        )
        shares, _ = shares_and_log_total(self.whole_loss, log_alpha, log_eta_t)
        return move, log_alpha, shares

    def in_all_coordinates(self, vector: Array) -> Array:
        """A vector like y, with its part for w in the points' coordinates and not along `axes`."""
        return np.append(self.axes @ vector[:-1], vector[-1])

    def derivative(self, s: float, y: Array) -> Array:
        """dy/ds."""
        log_alpha, log_eta_t, _ = self.at_near_points(s, y)
        shares, log_total = shares_and_log_total(self.loss, log_alpha, log_eta_t)
        return np.append(shares @ self.Z, np.exp(-log_total)) - self.steady

    def jacobian(self, s: float, y: Array) -> Array:
        """The derivative of dy/ds in y, which a stiff integrator needs for its implicit steps."""
        log_alpha, log_eta_t, _ = self.at_near_points(s, y)
        shares, log_total = shares_and_log_total(self.loss, log_alpha, log_eta_t)
        margins = self.loss.margins_at(log_alpha - log_eta_t)
        J = np.zeros((len(y), len(y)))

        # dw/ds is the mean of the points, weighted by a. When a_i falls, that mean moves away from
        # z_i. It does not depend on log(eta t), which multiplies every a_i alike.
        mean_point = shares @ self.Z
        if isinstance(self.Z, Pairs):  # These are the same two sums, without `decay` itself.
            rates = self.loss.decay_rates(margins, np.ones((len(margins), 1)))[:, 0]
            total_decay = (shares * rates) @ self.Z
            hessian = self.loss.hessian(self.Z, margins, shares)
            J[:-1, :-1] = np.outer(mean_point, total_decay) - hessian
        else:
            decay = self._decay(shares, margins)
            total_decay = decay.sum(axis=0)
            J[:-1, :-1] = (mean_point - self.Z).T @ decay

        # d(log t)/ds is 1 / A. It rises as w makes the a_i fall, and A is in proportion to t.
        inverse_total = np.exp(min(-log_total, -math.log(NEGLIGIBLE_SHARE)))  # 1 / A, with a cap
        J[-1] = inverse_total * np.append(total_decay, -1)
        return np.nan_to_num(J)

    def _decay(self, shares: Array, margins: Array) -> Array:
        """Entry (i, j) is how fast a_i falls as w moves along axis j, divided by A."""
        loss = self.loss
        decay = shares[:, None] * loss.decay_rates(margins, self.Z) / loss.tail.rate
        if loss.signs is not None:  # b moves with w, so as to keep sum(y_i q_i) at 0.
            decay_in_b = shares * loss.decay_rates(margins, self.signs[:, None])[:, 0]
            fall_in_b = self.signs @ decay / (self.signs @ decay_in_b)  # for each axis of w
            decay -= np.outer(decay_in_b, fall_in_b)
        return decay


def _interpolate_to(end: float, solver: BDF, equations: _Equations) -> tuple[float, Array]:
    """The s and y, within the solver's last step, at which log(eta t) = end."""
    curve = solver.dense_output()
    step_start = solver.t - solver.step_size
    s = brentq(lambda s: equations.log_eta_t(s, curve(s)) - end, step_start, solver.t)
    return s, curve(s)


def _change_in_intercept(loss: Loss, log_alpha: Array, log_eta_t: float) -> float:
    """How far b must move to minimise the loss again, in the units of a State."""
    if loss.signs is None:
        return 0.0
    # In the loss's tail, lowering every margin equally leaves b as it is. Small margins keep their
    # digits, so huge ones are lowered until the smallest is TAIL past the start of the tail.
    tail = loss.tail
    least_margin = loss.margins_at(log_alpha).min()  # as it would be if log(eta t) were 0
    late_enough = tail.rate * (tail.start - least_margin) + TAIL
    margins = loss.margins_at(log_alpha - min(log_eta_t, late_enough))
    return tail.rate * loss.intercept(margins)


def _axes(points: Matrix, near: Array, shares: Array) -> Array:
    """Orthonormal axes that span the near points.

    w moves fast along the differences between the points of largest share, and slowly in other
    directions. Those differences come first, so that no coordinate mixes fast and slow motion.
    If very many points are near, the points' own coordinates are kept.
    """
    d = points.shape[1]
    if len(near) > MANY_PER_DIMENSION * (d + 1):
        return np.eye(d)
    by_falling_share = near[np.argsort(-shares[near])]
    leading = stored(points[by_falling_share[: d + 1]])
    directions = np.vstack([leading[1:] - leading[0], leading[0]])
    return np.linalg.qr(directions[:d].T)[0]
