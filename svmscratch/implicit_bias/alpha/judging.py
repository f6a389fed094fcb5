"""The verdict on the alpha condition, from the measurements of a finished run.

"Holds" needs two things. The measured alpha must be the SVM's, in both of the forms in `check.py`,
and the last change in w must point along the SVM's w. If a run misses either, then
`driver.judge_miss` or `misses.py` decides between "fails" and "too early".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import EPS
from svmscratch.errors import Message
from svmscratch.implicit_bias.alpha.direction import last_move_of, off_course
from svmscratch.implicit_bias.alpha.geometry import name_rows
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.alpha.measuring import Evidence
from svmscratch.implicit_bias.alpha.misses import explain_flow_miss, judge_optimiser_miss
from svmscratch.implicit_bias.alpha.optimality import TOLERANCE, not_exact, relative_error_in_words
from svmscratch.implicit_bias.alpha.report import Measurement
from svmscratch.implicit_bias.descent.angles import angle_between
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.ending import FEWEST_FOR_TREND, Ending, last_move
from svmscratch.implicit_bias.descent.records import last_record_by
from svmscratch.implicit_bias.descent.trajectory import ProblemDescent, Trajectory
from svmscratch.implicit_bias.driver import RealSteps, judge_miss
from svmscratch.implicit_bias.flow.path import Flow
from svmscratch.implicit_bias.verdict import Basis, Judgement, Verdict, format_time

# Take alpha's worst error between 1/8 and 1/2 of the way through a run. Its worst error after that
# must be below this share of it. Otherwise alpha is going round a cycle, and the last step met the
# SVM's by chance.
SHRINKING = 0.9
# Two alphas with the same sum differ by at most this relative l1 error. A larger one shows only
# that the measured alpha has the wrong scale so far, so a forecast does not start from it.
LARGEST_FORECAST_ERROR = 2.0
# How each norm other than the SVM's measures the length of w.
OTHER_LENGTHS: dict[str | None, str] = {
    "l-infinity": "the size of its largest entry",
    "l1": "the sum of its entries' sizes",
}
# What is known of descent on each tail that is not exponential.
OTHER_TAILS = {
    "polynomial": "has a polynomial one. On that, descent in general ends elsewhere than the SVM.",
    "other": (
        "declares another. If that falls faster than any polynomial, descent may still reach the "
        "SVM's direction."
    ),
}


@dataclass(frozen=True)
class Conclusion:
    """The verdict, and two numbers that are found on the way to it. AlphaReport describes them."""

    judgement: Judgement
    direction_error: float | None
    forecast_log_t: float | None


def judge(
    svm: MarginPoints, fault: str, descent: ProblemDescent, run: RealSteps, evidence: Evidence
) -> Conclusion:
    """The verdict on a run. `fault` says what is wrong with the Solution given, if anything is."""
    if not descent.loss.exponential_tail:
        return _without_exponential_tail(svm, fault, evidence)

    angle = None
    if fault:
        judged = Judgement(Verdict.FAILS, None, fault)
    elif why := _why_not_applicable(svm, evidence):
        judged = Judgement(Verdict.NOT_APPLICABLE, None, why)
    elif evidence.flow is not None:
        judged, angle = _judge_flow(svm, run, evidence.flow, evidence)
    else:
        judged, angle = _judge_real_steps(svm, descent, run, evidence)

    # An SVM that could not be solved exactly may itself be the cause of a bad verdict.
    if svm.solution.warning and judged.verdict in (Verdict.FAILS, Verdict.NOT_APPLICABLE):
        judged = Judgement(Verdict.NOT_APPLICABLE, Basis.UNDECIDABLE, not_exact(svm.solution))

    forecast = None
    too_early = judged.verdict is Verdict.TOO_EARLY
    # A user's loss may near its tail more slowly than the error would otherwise fall.
    has_known_rate = descent.optimiser.plain and not isinstance(descent.given_loss, CustomLoss)
    if too_early and has_known_rate and evidence.final.error > TOLERANCE:
        forecast = _forecast(svm, evidence)
        reason = (
            f"{judged.reason} In theory the error shrinks as t^-{svm.rate:.2g}, so reaching "
            f"{TOLERANCE:g} would take very roughly {format_time(forecast)} steps."
        )
        judged = Judgement(judged.verdict, judged.basis, reason)
    was_run = judged.basis is not None or evidence.flow is not None
    if was_run and not fault and (note := tail_note(evidence.trajectory)):
        judged = Judgement(judged.verdict, judged.basis, Message(judged.reason, " ", note))
    return Conclusion(judged, angle, forecast)


def tail_note(trajectory: Trajectory) -> str:
    """A sentence on how a user's loss is continued past its last digits, or "" if it is not."""
    loss = trajectory.loss
    if not isinstance(loss, CustomLoss) or loss.fitted_tail is None:
        return ""
    tail = loss.fitted_tail
    return (
        f"This relies on the declared tail: past a margin of {tail.start:.3g}, where its "
        f"derivative runs out of digits, the {loss} loss is continued as {tail.scale:.6g} "
        f"exp(-{tail.rate:.6g} m)."
    )


def _without_exponential_tail(svm: MarginPoints, fault: str, evidence: Evidence) -> Conclusion:
    """No verdict on alpha, but the angles of w and of its last move from the SVM's w."""
    trajectory = evidence.trajectory
    loss = trajectory.loss
    assert isinstance(loss, CustomLoss)
    sentences = [
        f"The alpha condition is claimed only for an exponential tail, and the {loss} loss "
        f"{OTHER_TAILS[loss.tail]}"
    ]
    if trajectory.stopped:
        sentences.append(trajectory.stopped)

    when = _when(evidence.final)
    found = f"At {when}, w is {math.degrees(evidence.final.angle):.3g} degrees from the SVM's"
    move = last_move(trajectory.t, trajectory.w)
    angle = angle_between(move, svm.w_hat) if move.any() else None
    if not trajectory.w[-1].any():
        sentences.append(f"At {when}, w is still 0, so it has no angle from the SVM's.")
    elif angle is None:
        sentences.append(f"{found}, and has stopped moving.")
    else:
        sentences.append(
            f"{found}, and its latest change is {math.degrees(angle):.3g} degrees from it. Real "
            "steps establish no limit, so those angles may still change."
        )

    if svm.solution.warning:
        sentences.append("The SVM could not be solved exactly, so its own w may be off.")
    elif fault:
        sentences.append("The Solution given is not optimal, so the SVM was solved again.")
    return Conclusion(Judgement(Verdict.NOT_APPLICABLE, None, " ".join(sentences)), angle, None)


def _why_not_applicable(svm: MarginPoints, evidence: Evidence) -> str:
    """Why the alpha condition claims nothing of this optimiser, this data or this run, or ""."""
    trajectory = evidence.trajectory
    optimiser = trajectory.optimiser
    if optimiser.other_norm:
        return (
            f"The {optimiser.name} optimiser maximises the {optimiser.norm} margin, which measures "
            f"the length of w by {OTHER_LENGTHS[optimiser.norm]}. The SVM uses the ordinary (l2) "
            "length, so its alphas need not match. `svmscratch optimisers`, or compare_optimisers "
            "in Python, shows how near this optimiser gets to its own largest margin."
        )
    if svm.weightless.any():
        rows = name_rows(svm.solution.problem.rows[svm.weightless])
        why = (
            f"On the margin, alpha is 0 in every optimum at {rows} (counting from 0), which "
            "breaks the paper's assumption 3B. So w does not tend to the SVM's w times log t plus "
            "a constant, as the paper has it, but gains a term that grows as log log t."
        )
        if not trajectory.stopped:
            why += (
                " The measured alphas should still approach the SVM's, and at "
                f"{_when(evidence.final)} their relative error is "
                f"{evidence.final.equality_error:.1e}."
            )
        if evidence.second_order is not None:
            why += f" {evidence.second_order.reason}"
        return why
    if trajectory.stopped:
        why = f"Descent has no limit to check. {trajectory.stopped}"
        if trajectory.loss == "exponential" and optimiser.plain:
            why += " The paper's Theorem 4.2 shows that the exponential loss can diverge like this."
        return why
    return ""


def _judge_flow(
    svm: MarginPoints, run: RealSteps, flow: Flow, evidence: Evidence
) -> tuple[Judgement, float]:
    """The verdict on plain descent's extrapolation, and its last move's angle from w_hat."""
    angle = angle_between(last_move_of(flow), svm.w_hat)
    objection = off_course(angle)
    if evidence.final.error <= TOLERANCE and not objection:
        return _holds(svm, evidence, angle), angle
    loss = evidence.trajectory.summed_loss
    explanation = explain_flow_miss(svm, loss, flow, evidence.final, angle)
    return judge_miss(_found(evidence, objection), run, flow, explanation), angle


def _judge_real_steps(
    svm: MarginPoints, descent: ProblemDescent, run: RealSteps, evidence: Evidence
) -> tuple[Judgement, float]:
    """The verdict on real steps alone, and their last move's angle from w_hat."""
    trajectory = evidence.trajectory
    # Unlike the SVM's points, descent's keep a column of zeros, along which a wrong run can drift.
    ending = Ending(descent.Z, descent.loss, trajectory.t, trajectory.w[:, descent.columns])
    angle = angle_between(ending.move, svm.w_hat[descent.columns])
    objection = _objection_to_steps(ending, evidence.real, angle)
    if evidence.final.error <= TOLERANCE and not objection:
        return _holds(svm, evidence, angle), angle
    found = _found(evidence, objection)
    if descent.optimiser.plain:
        return judge_miss(found, run, flow=None, explanation=None), angle
    cause = judge_optimiser_miss(svm, trajectory, ending, evidence.final, angle)
    return Judgement(cause.verdict, cause.basis, f"{found} {cause.reason}"), angle


def _objection_to_steps(ending: Ending, real: Sequence[Measurement], angle: float) -> str:
    """Why real steps do not show the limit even if their last alpha is right, or "" if they do."""
    if ending.steps < FEWEST_FOR_TREND:
        return f"it takes at least {FEWEST_FOR_TREND} steps to show a trend"
    if ending.stands_still:
        return "w did not move in the last quarter of the run"
    if objection := off_course(angle):
        return objection
    if not ending.keeps_growing:
        return "the growth of w is coming to a stop, though it should go on for ever"
    if not ending.margins_have_grown:
        return f"the smallest margin, y f(x), is only {ending.least_margin:.2g} so far"
    if real[-1].error <= TOLERANCE and _cycles(real):
        return "it keeps moving away from that value and back again"
    return ""


def _cycles(real: Sequence[Measurement]) -> bool:
    """Whether alpha's error is about as large in the run's last half as it was before."""
    share_of_run = np.exp([one.log_t - real[-1].log_t for one in real])
    errors = np.array([one.error for one in real])
    eighth = last_record_by(share_of_run, 1 / 8)
    half = last_record_by(share_of_run, 1 / 2)
    worst_before = errors[eighth : half + 1].max()
    worst_after = errors[half + 1 :].max()
    return bool(worst_after > max(TOLERANCE, SHRINKING * worst_before))


def _forecast(svm: MarginPoints, evidence: Evidence) -> float:
    """The log t at which an error that falls as t^-r would reach the tolerance."""
    trajectory = evidence.trajectory
    margins = trajectory.summed_loss.margins(svm.Z @ trajectory.w[-1, svm.columns])
    least_margin = float((margins + svm.offsets).min())  # The offsets stand for the sample weights.
    # In the limit the smallest margin is about log(eta gamma^2 t). Large steps can overshoot that,
    # and the error starts to fall only once t has grown to match.
    matching_log_t = least_margin - (math.log(trajectory.eta) + 2 * math.log(svm.solution.gamma))
    start = max(evidence.final.log_t, matching_log_t)
    error = min(evidence.final.error, LARGEST_FORECAST_ERROR)
    return start + math.log(error / TOLERANCE) / max(svm.rate, EPS)


def _holds(svm: MarginPoints, evidence: Evidence, angle: float) -> Judgement:
    final = evidence.final
    reason = (
        f"{_subject(evidence)} matches the SVM's to {final.error:.1e}, in both forms of the "
        f"condition, and the last move is {angle:.1e} radians from the SVM's w."
    )
    if not svm.independent:
        reason += (
            " The margin points are linearly dependent, so many alphas are optimal. The one given "
            "is among them, and descent picks the one of greatest entropy"
        )
        weighted = evidence.trajectory.summed_loss.weights is not None
        reason += " relative to the sample weights." if weighted else "."
    basis = Basis.EXTRAPOLATED if final.extrapolated else Basis.REAL_STEPS
    return Judgement(Verdict.HOLDS, basis, reason)


def _found(evidence: Evidence, objection: str) -> str:
    """A sentence on what a run that does not hold has reached."""
    subject = _subject(evidence)
    final = evidence.final
    if final.error <= TOLERANCE:
        return f"{subject} matches the SVM's, but {objection}. Alpha alone can match by accident."
    error = relative_error_in_words(final.equality_error)
    distance = f"{subject} differs from the SVM's by {error}"
    if final.orthogonal_error > final.equality_error:
        distance += f", or of {final.orthogonal_error:.2g} if it is read from w's orthogonal part"
    return f"{distance}, and {objection}." if objection else f"{distance}."


def _subject(evidence: Evidence) -> str:
    """The start of a sentence about the last measured alpha."""
    optimiser = evidence.trajectory.optimiser
    source = "gradient descent" if optimiser.plain else f"the {optimiser.name} optimiser"
    return f"At {_when(evidence.final)}, the alpha measured from {source}"


def _when(final: Measurement) -> str:
    source = "extrapolated by gradient flow" if final.extrapolated else "real steps"
    return f"t = {format_time(final.log_t)} ({source})"
