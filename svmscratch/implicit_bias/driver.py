"""Running descent until it can be extrapolated, and judging a run that misses its predicted limit.

`alpha/check.py` and `limits/check.py` both follow this plan:

1. `take_real_steps` runs descent from w = 0, and lengthens the run until its steps are stable.
2. If they are, gradient flow continues the run to its limit: see `flow/path.py`.
3. The check compares that limit with its own prediction. If they differ, `judge_miss` decides
   whether that is a failure, or only too early to tell.

Steps are stable if they do not overshoot. A step overshoots if eta times the sharpness, which is
the loss's largest curvature, is above 2: see `descent/curvature.py`.
"""

import math
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress
from svmscratch.errors import Message
from svmscratch.implicit_bias.descent.curvature import Curvature, top_curvature
from svmscratch.implicit_bias.descent.loop import Descent, DescentLoop
from svmscratch.implicit_bias.descent.losses import LEAST_RISE, Logistic, Softmax
from svmscratch.implicit_bias.descent.optimisers import safe_step
from svmscratch.implicit_bias.descent.records import Records
from svmscratch.implicit_bias.descent.trajectory import run_until_settled
from svmscratch.implicit_bias.flow.path import Flow
from svmscratch.implicit_bias.verdict import Basis, Judgement, Verdict

# A run that is not yet stable is taken again with this many times the steps.
LENGTHENING = 4
# This much work (see `descent/loop.py`) is so quick that a run may always be lengthened up to it,
# even if it is unlikely to become stable.
CHEAP_WORK = 2e9
# On separable data the steps are stable once eta times the sharpness is at most this. They
# overshoot only above 2, so this leaves room.
STABLE = 1.0
# On other data, large steps are stable only if none of this many further steps raises the loss.
WATCHED_STEPS = 200


@dataclass(frozen=True, eq=False)
class RealSteps:
    """A finished run of real steps, and whether gradient flow may continue it."""

    records: Records
    stable: bool  # whether it is plain descent whose steps are small enough to follow the flow
    advice: str = ""  # for plain descent that is not stable: what is wrong, and the way out


def take_real_steps(
    descent: Descent, steps: int, most_steps: int, progress: Progress, *, separable: bool
) -> RealSteps:
    """Run descent from w = 0. `separable` says whether the points are known to be separable.

    Plain descent takes `steps`, and then ever longer runs while they are not stable and fit within
    `most_steps`. Another optimiser has no flow to continue it, so it may use all of `most_steps`.
    Nor has a loss whose tail is not exponential.
    """
    if not descent.optimiser.plain:
        return RealSteps(run_until_settled(descent, most_steps, progress), stable=False)
    if not descent.loss.exponential_tail:
        records = run_until_settled(descent, steps, progress)
        return RealSteps(records, stable=False, advice="The flow needs an exponential tail.")
    while True:
        loop = DescentLoop(descent, np.zeros(descent.Z.shape[1]), steps)
        records = loop.run(progress)
        if records.stopped:
            return RealSteps(records, stable=False, advice=records.stopped)
        advice = _too_sharp(descent, loop.w) if separable else _still_overshoots(loop)
        steps *= LENGTHENING
        if not advice or steps > most_steps:
            return RealSteps(records, stable=not advice, advice=advice)


def judge_miss(
    found: str, run: RealSteps, flow: Flow | None, explanation: Judgement | None
) -> Judgement:
    """The verdict on plain descent that did not reach the prediction. `found` says what it reached.

    It fails only if the flow has settled, and the check has no other `explanation` for the miss,
    such as rounding.
    """
    if not run.stable:
        cause = Judgement(Verdict.TOO_EARLY, Basis.REAL_STEPS, run.advice)
    elif flow is None:
        switched_off = "The extrapolation by gradient flow is switched off."
        cause = Judgement(Verdict.TOO_EARLY, Basis.REAL_STEPS, switched_off)
    elif flow.stopped:
        basis = Basis.UNDECIDABLE if flow.out_of_digits else Basis.EXTRAPOLATED
        not_reached = f"The limit was not reached, because {flow.stopped}."
        cause = Judgement(Verdict.TOO_EARLY, basis, not_reached)
    elif explanation is not None:
        cause = explanation
    else:
        settled = "The run has settled there, so more steps would not help."
        cause = Judgement(Verdict.FAILS, Basis.EXTRAPOLATED, settled)
    return Judgement(cause.verdict, cause.basis, Message(found, " ", cause.reason))


def _too_sharp(descent: Descent, w: Array) -> str:
    """Why the steps at w are not stable on separable points, or "" if they are.

    On such points the loss flattens as w grows, so it is enough to bound the sharpness at w. The
    bound is the top eigenvalue of sum_i q_i z_i z_i^T. Unlike the Hessian, it also counts a point
    that is so badly misclassified that its loss is a straight line. A user's loss can curve
    more than q does, and then each q_i is multiplied by that ratio.
    """
    loss = descent.loss
    log_eta = math.log(descent.eta)
    margins = loss.margins(descent.Z @ w)
    if not loss.convex and margins.min() <= 0:
        return (
            "A point is still misclassified, and on a loss that is not convex it may stay so. "
            "Take more steps, or smaller ones."
        )
    log_q = loss.log_derivatives(margins)
    decay_rates = loss.decay_rates(margins, np.ones((len(margins), 1)))[:, 0]
    log_bounds = log_q + np.log(np.maximum(decay_rates, loss.tail.rate))
    curvature = Curvature(descent.Z)
    eta_times_bound = curvature.top(log_bounds + log_eta)  # `top` takes logarithms.
    if eta_times_bound <= STABLE:
        return ""
    if isinstance(loss, Logistic):
        # This loss is sharpest at w = 0, where each point's loss has the second derivative 1/4.
        # A step that does not overshoot there never does.
        log_peaks = np.full(len(log_q), -math.log(4)) + loss.log_weights
        eta_times_peak = curvature.top(log_peaks + log_eta)
        if eta_times_peak < 2:
            return ""
    return (
        "The steps are still too large to be extrapolated: the step size times the loss's largest "
        f"curvature is up to {eta_times_bound:.2g}, and must be {STABLE:g} or less. Take more "
        "steps, or smaller ones."
    )


def _still_overshoots(loop: DescentLoop) -> str:
    """Why the loop's last steps are not stable on any points, or "" if they are.

    If some points cannot be separated, large steps can fall into a cycle on which the loss is flat
    in places. So a small sharpness at the last iterate is not enough, and the loss is watched too.
    """
    descent = loop.descent
    has_safe_step = isinstance(descent.loss, Logistic | Softmax)
    if has_safe_step and descent.eta <= safe_step(descent.Z, descent.loss.weights):
        return ""
    sharpness = top_curvature(descent.Z, descent.loss, loop.w)
    if descent.eta * sharpness < 2 and _loss_keeps_falling(loop):
        return ""
    return (
        "The steps still overshoot, so they cannot be extrapolated. Take more steps, or smaller "
        "ones."
    )


def _loss_keeps_falling(loop: DescentLoop) -> bool:
    """Take some further steps, which are not recorded, and say whether none raised the loss."""
    descent = loop.descent
    log_losses = []
    for _ in range(WATCHED_STEPS):
        loop.advance(1)
        if loop.stopped:
            return False
        log_losses.append(float(descent.loss.log_value(descent.Z @ loop.w)))
    if not np.isfinite(log_losses).all():  # A user's value can overflow.
        return False
    largest_rise = np.diff(log_losses).max()
    return bool(largest_rise <= LEAST_RISE * (1 + abs(log_losses[-1])))
