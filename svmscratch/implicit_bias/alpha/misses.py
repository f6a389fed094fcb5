"""Why a run missed the SVM's alpha or its direction, and whether that is a failure.

A miss is "fails" only if the run went wrong or has settled somewhere else. It is "too early" if
the run may yet get there, or if rounding error could account for it. Each reason here gives only
the cause, and `judging.py` puts what was measured before it.
"""

import math

import numpy as np

from svmscratch._utils.arrays import EPS, Array
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.alpha.optimality import TOLERANCE
from svmscratch.implicit_bias.alpha.report import Measurement
from svmscratch.implicit_bias.descent.angles import DIRECTION_TOLERANCE
from svmscratch.implicit_bias.descent.ending import (
    EARLIEST_STOP,
    FEWEST_FOR_TREND,
    SETTLED_CHANGE,
    Ending,
)
from svmscratch.implicit_bias.descent.losses import Loss
from svmscratch.implicit_bias.descent.trajectory import Trajectory
from svmscratch.implicit_bias.flow.integration import LONG_INTERVAL
from svmscratch.implicit_bias.flow.path import Flow
from svmscratch.implicit_bias.verdict import Basis, Judgement, Verdict

# A number that has been through a long run may be wrong by this share of its size.
RUN_ROUNDING = 100 * EPS
# No optimiser is taken to have an epsilon below this. Adam's is 1e-8.
SMALLEST_EPSILON = 1e-30
TOO_SLOW = "The measured alpha changes too slowly on this data to be followed to its limit."


def explain_flow_miss(
    svm: MarginPoints, loss: Loss, flow: Flow, final: Measurement, angle: float
) -> Judgement | None:
    """Why a flow may seem to have settled away from the SVM, or None if nothing explains that."""
    # The error falls as exp(-rate log t). If that is next to nothing over the interval of log t by
    # which the flow counts as settled, then alpha can look settled while it is still on its way.
    if svm.rate * LONG_INTERVAL < 1:
        return Judgement(Verdict.TOO_EARLY, Basis.EXTRAPOLATED, TOO_SLOW)
    if _within_rounding(svm, loss, flow.w, final, angle):
        return _lost_in_rounding(svm)
    return None


def judge_optimiser_miss(
    svm: MarginPoints, trajectory: Trajectory, ending: Ending, final: Measurement, angle: float
) -> Judgement:
    """The verdict on a miss by an optimiser other than plain descent, which has no flow."""
    # 1. The loss keeps rising. A step that is too large can do that, but does not move w backwards.
    if ending.loss_rises and angle > math.pi / 2:
        return _fails(
            "The run makes the loss larger instead of smaller. Check the sign of its update, and "
            "any weight decay."
        )
    if ending.loss_rises:
        return _too_early("The loss keeps rising. Use a smaller step.")

    # 2. w has stopped moving.
    if ending.stands_still and _step_is_below_rounding(trajectory, ending):
        cause = (
            "The gradient has become so small beside w that, in float64, a step no longer changes "
            "w. Use a smaller step size, so that w grows more slowly."
        )
        return Judgement(Verdict.TOO_EARLY, Basis.UNDECIDABLE, cause)
    if ending.stands_still:
        return _fails("The run has stalled, although the gradient is not zero.")

    # 3. The run is still changing.
    if not (ending.arrived or ending.settled_elsewhere):
        return _too_early(_still_changing(ending, final))

    # 4. The run has arrived by its own test, which does not use the SVM.
    if ending.arrived and final.error <= TOLERANCE:
        # Its last alpha is right, so the miss is that alpha cycles, or that the angle is too wide.
        return _too_early("Use smaller steps, or steps that shrink.")
    if ending.arrived and svm.rate * final.error < TOLERANCE:
        # Alpha changes by about rate * error for each unit of log t, which is too little to see.
        return _too_early(TOO_SLOW)

    # 5. The run has settled in the wrong place.
    if _within_rounding(svm, trajectory.summed_loss, trajectory.w, final, angle):
        return _lost_in_rounding(svm)
    if _may_yet_turn(trajectory, ending):
        return _too_early(
            "The run has settled elsewhere for now, but may yet turn as its gradient gets smaller."
        )
    if angle <= DIRECTION_TOLERANCE:
        return _fails(
            "w heads along the SVM's, but the measured alpha has settled elsewhere, or goes round "
            "in a cycle. If the steps are large, try smaller ones."
        )
    return _fails("The run has settled elsewhere than at the SVM.")


def _fails(cause: str) -> Judgement:
    return Judgement(Verdict.FAILS, Basis.REAL_STEPS, cause)


def _too_early(cause: str) -> Judgement:
    return Judgement(Verdict.TOO_EARLY, Basis.REAL_STEPS, cause)


def _still_changing(ending: Ending, final: Measurement) -> str:
    """A sentence on what has yet to settle."""
    if ending.steps < FEWEST_FOR_TREND:
        return "The run has not settled. Take more steps."
    if ending.alpha_change > SETTLED_CHANGE and final.error > TOLERANCE:
        return (
            "Its alpha has not settled. Take more steps or smaller ones, or standardise the "
            "columns."
        )
    if ending.turn > SETTLED_CHANGE:
        degrees = math.degrees(ending.turn)
        return (
            f"The run is still turning: the latest change in w is at {degrees:.2g} degrees to the "
            "one before."
        )
    return "Its alpha hardly moves, but the steps are too few or too short to show where it ends."


def _may_yet_turn(trajectory: Trajectory, ending: Ending) -> bool:
    """Whether a run on a straight line may still leave it, as its gradient shrinks.

    Momentum keeps a run on a line until that momentum decays, and Adam keeps to one until the
    gradient falls below its epsilon. A normalised gradient does not shrink, so neither can happen.
    """
    optimiser = trajectory.optimiser
    if optimiser.normalised:
        return False
    # Steps that do not shrink with the gradient are Adam's mark. The loss stands in for the size
    # of the gradient, which may still be above the optimiser's epsilon.
    above_epsilon = ending.speeds_up and trajectory.log_loss[-1] > math.log(SMALLEST_EPSILON)
    known_to_reach_svm = optimiser.norm == "l2"
    return bool(above_epsilon or known_to_reach_svm or trajectory.steps < EARLIEST_STOP)


def _step_is_below_rounding(trajectory: Trajectory, ending: Ending) -> bool:
    """Whether the gradient is as small as rounding error, or a step is too small to change w."""
    # The gradient is sum(q) times the normalised one, and a small sum(q) is about the loss.
    sum_of_q = 1.0
    if not trajectory.optimiser.normalised:
        sum_of_q = math.exp(min(trajectory.log_loss[-1], 0))
    step = trajectory.step_size * sum_of_q * np.abs(ending.g).max()
    return bool(sum_of_q <= RUN_ROUNDING or step <= RUN_ROUNDING * np.abs(trajectory.w[-1]).max())


def _within_rounding(
    svm: MarginPoints, loss: Loss, W: Array, final: Measurement, angle: float
) -> bool:
    """Whether rounding explains both errors: in z_i . w over the iterates W, or in a kernel."""
    # Alpha is proportional to exp(-k margin), so its relative error is k times a margin's error.
    largest_w = np.abs(W[:, svm.columns]).max(axis=0)
    margin_terms = np.abs(svm.Z[svm.S]) @ largest_w
    from_margins = RUN_ROUNDING * loss.tail.rate * margin_terms.max()
    # An error in K moves a margin by up to that error times sum(alpha). The rate is at most the
    # least curvature of the problem, so dividing by it estimates how far that moves alpha.
    from_kernel = svm.kernel_error * svm.alpha.sum() / svm.rate
    rounding_bound = from_margins + from_kernel
    # The direction is sum_i alpha_i z_i. Its terms can be this many times as long as their sum,
    # which magnifies an error in alpha.
    cancellation = svm.radius / svm.solution.gamma
    alpha_explained = final.error <= max(TOLERANCE, rounding_bound)
    angle_explained = angle <= max(DIRECTION_TOLERANCE, cancellation * rounding_bound)
    return bool(alpha_explained and angle_explained)


def _lost_in_rounding(svm: MarginPoints) -> Judgement:
    linear = svm.solution.problem.linear
    way_out = "standardise the columns" if linear else "a kernel with a wider margin"
    cause = (
        "The run has settled, but w is so long that rounding in float64 could cause an error of "
        f"that size. Use a smaller step, or {way_out}."
    )
    return Judgement(Verdict.TOO_EARLY, Basis.UNDECIDABLE, cause)
