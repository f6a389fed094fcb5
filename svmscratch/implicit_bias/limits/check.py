"""`check_limit`: predict where gradient descent goes on any data, run it, and compare."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import Array, as_count, as_positive, as_table, as_vector, read_only
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import InputError, Message, Option
from svmscratch.implicit_bias.alpha.optimality import TOLERANCE
from svmscratch.implicit_bias.alpha.second_order import SecondOrder, second_order
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.loop import Descent, long_step_work
from svmscratch.implicit_bias.descent.optimisers import ACCELERATED, DESCENT
from svmscratch.implicit_bias.descent.records import Records
from svmscratch.implicit_bias.descent.trajectory import DEFAULT_STEPS
from svmscratch.implicit_bias.driver import CHEAP_WORK, take_real_steps
from svmscratch.implicit_bias.limits.accelerated import (
    AcceleratedRun,
    forecast_steps,
    suggested_step,
)
from svmscratch.implicit_bias.limits.constraints import Constraints, constraints_of
from svmscratch.implicit_bias.limits.flows import separable_flow, stuck_flow
from svmscratch.implicit_bias.limits.judging import judge, judge_claim
from svmscratch.implicit_bias.limits.parts import Part, alpha_part, direction_part, offset_part
from svmscratch.implicit_bias.limits.prediction import Prediction, can_factorise
from svmscratch.implicit_bias.limits.report import LimitReport
from svmscratch.implicit_bias.verdict import Judgement, Verdict

OPTIMISERS = ("auto", "descent", "accelerated")
# On large data the default run is shorter than DEFAULT_STEPS, but it has at least this many steps.
FEWEST_DEFAULT_STEPS = 100
# If more accelerated steps than this are forecast, plain descent and its flow are much the quicker.
FEW_STEPS = 100_000
# They also take over from an accelerated run that has gone on for this many times its forecast.
PATIENCE = 2
TOO_LARGE_FOR_FLOW = Message(
    "The data is too large to extrapolate by gradient flow. For real steps that reach the limit, "
    "use ",
    Option("optimiser", "accelerated"),
    ".",
)


@dataclass(frozen=True, eq=False)
class _Run:
    """One run of descent, each part of the limit as it showed it, and the verdict."""

    descent: Descent
    steps: int
    parts: dict[str, Part]
    judged: Judgement


def check_limit(
    X: Any,
    y: Any,
    step_size: float | None = None,
    steps: int | None = None,
    *,
    flow: bool = True,
    alpha: Any = None,
    optimiser: str = "auto",
    sample_weight: Any = None,
    loss: str | CustomLoss = "logistic",
    progress: Progress = silent,
) -> LimitReport:
    """Predict where gradient descent goes on any data, then run it from w = 0 and compare.

    The model is linear, with no intercept. The loss is the logistic one for two classes, and the
    softmax for more. Then W has a row for each class, and alpha a column for each.

    Parameters
    ----------
    X : array or sparse matrix of shape (n, d)
        The points. They need not be separable.
    y : array of shape (n,)
        Their labels, in any number of classes.
    step_size : float, optional
        The step on the summed loss. By default, one that never raises it.
    steps : int, optional
        The real steps to take: by default 2,000; fewer on large data; more while they overshoot.
        An accelerated run ends once it has settled, and by default it waits for that.
    flow : bool
        Whether gradient flow then extrapolates plain descent to the limit.
    alpha : array of shape (n,) or (n, classes), optional
        A prediction of your own. The verdict is "fails" if descent settles anywhere else.
    optimiser : str
        "descent" is plain gradient descent. "accelerated" reaches the limit by real steps alone,
        on separable data. "auto" tries that on more than two classes, unless `step_size` is given
        or the margin is so thin that it would take too long.
    sample_weight : array of shape (n,), optional
        Multiplies each point's loss. Zero drops the row and keeps the numbering.
    loss : str or CustomLoss
        For two classes: "logistic", "exponential", or your own with an exponential tail.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    LimitReport
        The predicted `direction`, `offset` and `alpha`, the measured ones, and the `verdict`.

    Examples
    --------
    >>> limit = check_limit([[1, 0], [1, 0], [-1, 0], [0, 1], [1, 1]], [1, 1, 1, 1, 1])
    >>> print(limit.verdict, limit.measured_alpha.round(3))
    holds [0.    0.    0.    0.667 0.333]
    """
    if steps is not None:
        steps = as_count(steps, "steps")
    if step_size is not None:
        step_size = as_positive(step_size, "step_size")
    if optimiser not in OPTIMISERS:
        raise InputError(BareOption("optimiser"), f" must be one of {OPTIMISERS} on this data.")
    data = constraints_of(X, y, sample_weight, loss)
    claim = None if alpha is None else _checked_claim(alpha, data.has_row.shape)
    if not data.loss.exponential_tail:
        raise InputError(
            "A limit is predicted only for a loss with an exponential tail. For another, "
            "check_alpha_condition gives the angle between descent and the SVM."
        )
    DESCENT.default_step(data.Z, data.loss)  # This refuses data whose squares overflow.

    # 1. Predict the limit: which points are stuck, their offset, and the SVM of the others.
    prediction = Prediction(data.Z, data.loss, progress)

    # 2. Reach it by accelerated steps if they suit, and else by plain descent and its flow.
    may_extrapolate = flow and can_factorise(data.Z)
    has_choice = optimiser == "auto" and step_size is None and _may_accelerate(data, prediction)
    if optimiser == "accelerated" or (has_choice and not may_extrapolate):
        run = _accelerated_run(data, prediction, step_size, steps, progress)
    elif has_choice and (forecast := forecast_steps(prediction)) <= FEW_STEPS:
        allowed = steps or DEFAULT_STEPS + int(PATIENCE * forecast)
        run = _accelerated_run(data, prediction, None, allowed, progress)
        if run.judged.verdict is Verdict.TOO_EARLY:
            unsettled = f"The accelerated optimiser had not arrived by step {run.steps:,}."
            run = _plain_run(data, prediction, None, steps, flow, progress)
            run = replace(run, judged=_with(run.judged, unsettled))
    else:
        run = _plain_run(data, prediction, step_size, steps, flow, progress)

    # 3. Add what is known of any log log t term, and judge the caller's own alpha.
    parts = run.parts
    judged = run.judged
    if claim is not None:
        judged = judge_claim(judged, claim, data.by_row(prediction.alpha))
    term = _second_order(data, prediction, parts, progress)
    if term is not None:
        judged = _with(judged, term.reason)

    history = parts["alpha"].history if "alpha" in parts else None
    n, d = data.Z.shape
    return LimitReport(
        verdict=judged.verdict,
        reason=judged.reason,
        classes=data.classes,
        separable=data.by_row(~prediction.stuck),
        stuck=data.by_row(prediction.stuck),
        direction=data.by_column(prediction.direction),
        offset=data.by_column(prediction.offset),
        alpha=data.by_row(prediction.alpha),
        measured_direction=data.by_column(_measured(parts, "direction", d)),
        measured_offset=data.by_column(_measured(parts, "offset", d)),
        measured_alpha=data.by_row(_measured(parts, "alpha", n)),
        errors={name: part.approach for name, part in parts.items()},
        tolerance=TOLERANCE,
        step_size=run.descent.step_size,
        steps=run.steps,
        second_order=term,
        basis=judged.basis,
        optimiser=run.descent.optimiser.name,
        loss="softmax" if len(data.classes) > 2 else str(loss),
        labels=read_only(data.labels),
        alpha_history=read_only(np.zeros((0, 0)) if history is None else history),
    )


def _may_accelerate(data: Constraints, prediction: Prediction) -> bool:
    """Whether there are more than two classes, with a hard margin that is known exactly."""
    return len(data.classes) > 2 and not prediction.stuck.any() and not prediction.inexact


def _accelerated_run(
    data: Constraints,
    prediction: Prediction,
    step_size: float | None,
    steps: int | None,
    progress: Progress,
) -> _Run:
    """Take accelerated steps from w = 0 until they settle, and judge where they went."""
    if prediction.stuck.any():
        raise InputError(
            "The accelerated optimiser has a limit only on separable data, and this is not. Use ",
            Option("optimiser", "descent"),
            ".",
        )
    step_size = step_size or suggested_step(prediction)
    run = AcceleratedRun(prediction, Descent(data.Z, data.loss, step_size, ACCELERATED))
    judged = run.run(steps, progress)
    return _Run(run.descent, run.t[-1], run.parts, judged)


def _plain_run(
    data: Constraints,
    prediction: Prediction,
    step_size: float | None,
    steps: int | None,
    flow: bool,
    progress: Progress,
) -> _Run:
    """Take plain steps from w = 0, extrapolate them once they are stable, and judge that."""
    eta = step_size or DESCENT.default_step(data.Z, data.loss)
    descent = Descent(data.Z, data.loss, eta)
    steps, most_steps = _step_counts(steps, descent, prediction)
    run = take_real_steps(descent, steps, most_steps, progress, separable=False)
    if flow and not can_factorise(data.Z):
        run = replace(run, stable=False, advice=TOO_LARGE_FOR_FLOW)

    is_unknown = prediction.inexact or prediction.weights_hide_offset
    can_reach_limit = not (is_unknown or prediction.step_is_too_large(eta))
    extrapolate = flow and run.stable and can_reach_limit
    parts = _follow_parts(prediction, eta, run.records, extrapolate, progress)
    return _Run(descent, run.records.steps, parts, judge(prediction, eta, run, parts))


def _with(judged: Judgement, remark: str) -> Judgement:
    """The same verdict, with a remark after its reason."""
    return replace(judged, reason=Message(judged.reason, " ", remark))


def _checked_claim(alpha: Any, shape: tuple[int, ...]) -> Array:
    if len(shape) == 1:
        return as_vector(alpha, "alpha", shape[0])
    return as_table(alpha, "alpha", (shape[0], shape[1]), "(n, classes)")


def _step_counts(steps: int | None, descent: Descent, prediction: Prediction) -> tuple[int, int]:
    """The real steps to take at first, and the most that the run may be lengthened to."""
    if steps is not None:
        return steps, steps
    step_work = long_step_work(descent.Z, descent.loss)
    affordable = max(FEWEST_DEFAULT_STEPS, int(CHEAP_WORK / step_work))
    steps = min(DEFAULT_STEPS, affordable)
    if prediction.step_is_too_large(descent.eta):  # No number of such steps becomes stable.
        return steps, steps
    return steps, affordable


def _follow_parts(
    prediction: Prediction, eta: float, records: Records, extrapolate: bool, progress: Progress
) -> dict[str, Part]:
    """The parts that this data's limit has. The offset is first, since the others depend on it."""
    parts = {}
    offset = prediction.offset
    if prediction.stuck_loss is not None:
        flow = stuck_flow(prediction, eta, records, progress) if extrapolate else None
        parts["offset"] = offset_part(prediction, records, flow)
        offset = parts["offset"].measured
    if prediction.svm is not None:
        flow = separable_flow(prediction, eta, records, offset, progress) if extrapolate else None
        alpha = alpha_part(prediction, eta, records, flow, offset)
        parts["direction"] = direction_part(prediction, records, alpha)
        parts["alpha"] = alpha
    return parts


def _second_order(
    data: Constraints, prediction: Prediction, parts: dict[str, Part], progress: Progress
) -> SecondOrder | None:
    """The log log t term, moved from the projected points' coordinates to the data's."""
    svm = prediction.svm
    if svm is None:
        return None
    flow = parts["alpha"].flow
    if flow is None:
        return None
    w = flow.w[:, svm.columns]
    log_alpha = flow.log_alpha[:, prediction.near]
    term = second_order(svm, flow.log_t, w, log_alpha, progress, prediction.loss.tail.rate)
    if term is None:
        return None
    return replace(
        term,
        w=data.by_column(prediction.unprojected(term.w)),
        measured_w=data.by_column(prediction.unprojected(term.measured_w)),
        beta=data.by_row(prediction.in_all_rows(term.beta)),
        measured_beta=data.by_row(prediction.in_all_rows(term.measured_beta)),
    )


def _measured(parts: dict[str, Part], name: str, size: int) -> Array:
    """That part at the last time reached. A part that this data does not have is 0."""
    return parts[name].measured if name in parts else np.zeros(size)
