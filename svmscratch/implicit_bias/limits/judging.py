"""The verdict on descent's limit on any data: whether each part reached its prediction."""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.implicit_bias.alpha.optimality import TOLERANCE, wrong_entries
from svmscratch.implicit_bias.driver import RealSteps, judge_miss
from svmscratch.implicit_bias.limits.parts import Part
from svmscratch.implicit_bias.limits.prediction import WIDEST_WEIGHTS, Prediction
from svmscratch.implicit_bias.verdict import Basis, Judgement, Verdict

LOST_IN_ROUNDING = Judgement(
    Verdict.TOO_EARLY,
    Basis.UNDECIDABLE,
    "On this data, that could be only rounding in float64, or a change too slow for it to show. "
    "Standardise the columns, or drop rows and columns that nearly repeat others.",
)


def judge(prediction: Prediction, eta: float, run: RealSteps, parts: dict[str, Part]) -> Judgement:
    """It holds if every part is within the tolerance, and fails if any has settled outside it."""
    if ruled_out := _why_not_comparable(prediction, eta, run):
        return ruled_out

    basis = Basis.REAL_STEPS
    when = f"After {run.records.steps:,} real steps,"
    if any(part.flow is not None for part in parts.values()):
        basis = Basis.EXTRAPOLATED
        when += " extrapolated by gradient flow,"

    misses = []
    for name, part in parts.items():
        error = part.approach.final
        if not error <= TOLERANCE:
            found = f"{when} the {name} is off its prediction by a relative error of {error:.2g}."
            explanation = LOST_IN_ROUNDING if error <= part.error_bound else None
            misses.append(judge_miss(found, run, part.flow, explanation))
    if misses:
        failures = [miss for miss in misses if miss.verdict is Verdict.FAILS]
        return failures[0] if failures else misses[0]

    matches = ", ".join(f"the {name} to {part.approach.final:.1e}" for name, part in parts.items())
    reason = f"{when} descent matches the prediction: {matches}."
    if prediction.svm is None:
        reason += " Every point is stuck, as far as float64 can tell, so there is no alpha."
    return Judgement(Verdict.HOLDS, basis, reason)


def judge_claim(judged: Judgement, claim: Array, limit: Array) -> Judgement:
    """The verdict on a user's own alpha. It fails if descent has confirmed another limit."""
    wrong = wrong_entries(claim, limit)
    if judged.verdict is not Verdict.HOLDS or not wrong.any():
        return judged
    errors = np.where(wrong, np.abs(claim - limit), 0)
    place = np.unravel_index(np.argmax(errors), limit.shape)
    index = ", ".join(map(str, place))
    reason = (
        f"Descent settles on a different alpha from the one given. alpha[{index}] was given as "
        f"{claim[place]:.7g}, and its limit is {limit[place]:.7g}."
    )
    return Judgement(Verdict.FAILS, judged.basis, reason)


def _why_not_comparable(prediction: Prediction, eta: float, run: RealSteps) -> Judgement | None:
    """The verdict if the prediction cannot be trusted or the run has no limit, and else None."""
    if prediction.inexact:
        return Judgement(Verdict.NOT_APPLICABLE, Basis.UNDECIDABLE, prediction.inexact)
    if run.records.stopped:
        reason = f"Descent has no limit to check. {run.records.stopped}"
        return Judgement(Verdict.NOT_APPLICABLE, None, reason)
    if prediction.split.uncertain:
        reason = (
            "Some points may or may not be separable: their margin, if there is one, is too thin "
            "for float64. The prediction takes them as not separable (stuck), but descent may yet "
            "separate them."
        )
        return Judgement(Verdict.TOO_EARLY, Basis.UNDECIDABLE, reason)
    if prediction.weights_hide_offset:
        reason = (
            "The sample weights of the points that cannot be separated differ by more than a "
            f"factor of {WIDEST_WEIGHTS:.0e}, so rounding hides where their loss is least. Bring "
            "the weights nearer to each other, or drop the lightest rows."
        )
        return Judgement(Verdict.TOO_EARLY, Basis.UNDECIDABLE, reason)
    if prediction.step_is_too_large(eta):
        sharpness = prediction.sharpness
        reason = (
            "The step is too large for descent to come to rest. Where the points that cannot be "
            f"separated have their least loss, that loss has a curvature of up to {sharpness:.3g}. "
            f"So the step must be below {2 / sharpness:.3g}, which is 2 divided by that curvature, "
            f"and it is {eta:.3g}."
        )
        return Judgement(Verdict.NOT_APPLICABLE, None, reason)
    return None
