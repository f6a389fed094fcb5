"""The check of the alpha condition as a written report, and as a record for JSON."""

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import how_many_to_show
from svmscratch.implicit_bias import AlphaReport, CustomLoss, Trajectory, Verdict
from svmscratch.implicit_bias.alpha.judging import tail_note
from svmscratch.implicit_bias.alpha.report import Measurement
from svmscratch.implicit_bias.alpha.second_order import SecondOrder
from svmscratch.implicit_bias.descent.angles import DIRECTION_TOLERANCE
from svmscratch.implicit_bias.descent.measured_alpha import has_timed_alpha
from svmscratch.implicit_bias.descent.optimisers import DESCENT
from svmscratch.implicit_bias.verdict import format_time
from svmscratch.views.blocks import (
    Block,
    Conclusion,
    Heading,
    Paragraph,
    Table,
    counted,
    details_only,
    number,
    sentences,
    summary_only,
)
from svmscratch.views.reports.solver import kernel_text

TITLE = "Does gradient descent find the SVM's alpha?"
MOST_ROWS = 8  # A table with a row for each point is cut to this many.
SHOWN_TIMES = 5  # The table of errors samples the run at this many times.
SUMMARY_ALPHAS = 3  # This many alphas fit side by side in 80 columns.
WITH_INTERCEPT = "Here b is set to its best value before each step, so it is not penalised."
WITH_KERNEL = "Here w lives in the kernel's space: it weighs features F for which K = F F^T."
WITH_OPTIMISER = (
    "But this run uses the {} optimiser, which is not the paper's. Its alpha is measured as p / "
    "|g|^2, where p is each point's share of the gradient, and g is the sum of p y x."
)
WEIGHTLESS = (
    "A weightless point is on the margin, but has alpha = 0. To raise its margin, w also grows as "
    "w_2 log log t, where w_2 is the SVM of the weightless points, projected orthogonally to the "
    "others. Their measured alpha falls as beta / log t, where beta is that SVM's alpha."
)
MANY_OPTIMA = (
    "Many alphas are optimal on this data. Descent picks the most evenly spread (the one of "
    "greatest entropy), so it is compared with that one."
)
MANY_WEIGHTED_OPTIMA = (
    "Many alphas are optimal on this data. Descent picks the one most nearly in proportion to the "
    "sample weights (of greatest entropy relative to them), so it is compared with that one."
)
WITH_WEIGHTS = (
    "Each point's loss is multiplied by its sample weight, c. The hard-margin SVM ignores the size "
    "of a positive weight."
)
WITH_TAIL = "This loss's tail is a exp(-k m), where m = y f(x), a = {} and k = {}."
WITH_OTHER_TAIL = (
    "Gradient descent turns towards the {} if the loss has an exponential tail. This one does not "
    "declare that, so only w's angle from the SVM's is reported."
)


def alpha_blocks(report: AlphaReport) -> list[Block]:
    """The report in both its forms. The last block is the conclusion of the details."""
    return [*summary_only(*_summary(report)), *details_only(*_details(report))]


def verdict_title(report: AlphaReport) -> str:
    """It says what the verdict rests on, and names any optimiser that is not the paper's."""
    optimiser = report.trajectory.optimiser
    which = "" if optimiser.plain else f", {optimiser.name} optimiser"
    return f"Alpha condition{which}: {report.outcome}"


def is_weighted(run: Trajectory) -> bool:
    """Whether any row has a sample weight other than 0 and 1."""
    return run.summed_loss.weights is not None


def alpha_formula(run: Trajectory) -> str:
    """How that run's alpha is measured."""
    if not has_timed_alpha(run.optimiser, run.summed_loss):
        return "p / |g|^2"
    c = "c " if is_weighted(run) else ""
    if isinstance(run.loss, CustomLoss):
        return f"eta t {c}a k^2 exp(-k y f(x))"
    return f"eta t {c}exp(-y f(x))"


def symbols_of(run: Trajectory) -> str:
    """Sentences that define the c, a and k of `alpha_formula`, if the run has them."""
    parts = [WITH_WEIGHTS] if is_weighted(run) else []
    if isinstance(run.loss, CustomLoss) and (tail := run.loss.fitted_tail):
        parts.append(WITH_TAIL.format(number(tail.scale), number(tail.rate)))
    return sentences(*parts)


def alphas_side_by_side(*reports: AlphaReport) -> Table:
    """The SVM's largest alphas, above those that each run measured. All are of one SVM."""
    svm_alpha = reports[0].svm_alpha
    count = min(SUMMARY_ALPHAS, np.count_nonzero(svm_alpha))
    shown = np.argsort(-svm_alpha, kind="stable")[:count]

    def row(source: str, alpha: Array, error: str) -> list[str]:
        return [source, *(number(value, 5) for value in alpha[shown]), error]

    rows = [row("the SVM", svm_alpha, "")]
    for report in reports:
        run = report.trajectory
        name = "plain" if run.optimiser.plain else run.optimiser.name
        measurements = {counted(run.steps, "real step"): report.real}
        if report.extrapolated is not None:
            measurements["extrapolated"] = report.extrapolated
        for reached_by, measured in measurements.items():
            rows.append(
                row(f"{name}, {reached_by}", measured.alpha, number(measured.equality_error, 2))
            )
    return Table(["the largest alphas", *(f"row {i}" for i in shown), "relative error"], rows)


def alpha_record(report: AlphaReport) -> dict[str, Any]:
    """The report's facts. Times are base-10 logarithms, as t itself can be past any float."""
    geometry = report.geometry
    run = report.trajectory
    forecast = report.forecast_log_t
    return {
        "verdict": str(report.verdict),
        "basis": report.basis,
        "reason": report.reason,
        "error": report.error,
        "orthogonal_error": report.orthogonal_error,
        "direction_error": report.direction_error,
        "tolerance": report.tolerance,
        "forecast_log10_t": None if forecast is None else forecast / math.log(10),
        "descent": {
            "optimiser": run.optimiser.name,
            "loss": str(run.loss),
            "tail": run.loss.tail if isinstance(run.loss, CustomLoss) else "exponential",
            "weighted": is_weighted(run),
            "mean": run.mean,
            "step_size": run.step_size,
            "summed_step_size": run.eta,
            "steps": run.steps,
            "stopped": run.stopped,
        },
        "intercept": run.problem.intercept,
        "kernel": str(run.problem.kernel),
        "second_order": second_order_record(report.second_order),
        "real": _measurement_record(report.real),
        "extrapolated": _measurement_record(report.extrapolated),
        "geometry": {
            "gamma": geometry.gamma,
            "theta": geometry.theta,
            "rate": geometry.rate,
            "on_margin": geometry.on_margin.tolist(),
            "weightless": geometry.weightless.tolist(),
            "margin_rank": geometry.margin_rank,
            "data_rank": geometry.data_rank,
            "independent": geometry.independent,
        },
        "assumptions": [asdict(assumption) for assumption in geometry.assumptions],
        "svm_alpha": report.svm_alpha.tolist(),
        "measured_alpha": report.measured_alpha.tolist(),
    }


def second_order_record(term: SecondOrder | None) -> dict[str, Any] | None:
    return asdict(term) if term else None


def rows_shown(count: int) -> int:
    """How many rows a table keeps, if it has that many."""
    return how_many_to_show(count, MOST_ROWS)


def cut_caption(count: int, what: str) -> str:
    """The caption of a table that may have been cut."""
    shown = rows_shown(count)
    return f"The {shown} largest of {count:,} {what}." if shown < count else ""


def _measurement_record(measurement: Measurement | None) -> dict[str, float] | None:
    if measurement is None:
        return None
    return {
        "log10_t": measurement.log_t / math.log(10),
        "error": measurement.equality_error,
        "orthogonal_error": measurement.orthogonal_error,
        "angle": measurement.angle,
    }


def _summary(report: AlphaReport) -> list[Block]:
    """The verdict in plain words, what was checked, and a few alphas."""
    good = report.verdict is Verdict.HOLDS
    if good:
        answer = sentences(_how_it_holds(report), tail_note(report.trajectory))
    else:
        answer = sentences(_not_shown(report), report.reason)
    method = [_plain_idea(report), _steps_taken(report)]
    if is_weighted(report.trajectory):
        method.append(WITH_WEIGHTS)
    if report.trajectory.problem.intercept:
        method.append(WITH_INTERCEPT)
    blocks: list[Block] = [
        Conclusion(verdict_title(report), answer, good),
        Paragraph(sentences(*method)),
    ]
    if report.error is not None:
        blocks.append(alphas_side_by_side(report))
        if not np.array_equal(report.svm_alpha, report.solution.alpha):
            weighted = is_weighted(report.trajectory)
            blocks.append(Paragraph(MANY_WEIGHTED_OPTIMA if weighted else MANY_OPTIMA))
    return blocks


def _who(report: AlphaReport) -> str:
    optimiser = report.trajectory.optimiser
    return "gradient descent" if optimiser.plain else f"the {optimiser.name} optimiser"


def _how_it_holds(report: AlphaReport) -> str:
    """The verdict "holds", and whether real steps or extrapolation showed it."""
    error = number(report.error, 2)
    found = f"Yes: {_who(report)} finds the SVM's alphas, to a relative error of {error}."
    steps = counted(report.trajectory.steps, "real step")
    if report.extrapolated is None:
        return f"{found} That took {steps}, and no extrapolation."
    return (
        f"{found} That is extrapolated: after {steps} the error is "
        f"{number(report.real.equality_error, 2)}, and from there we followed the smooth path "
        f"that small steps take, to step {format_time(report.extrapolated.log_t)}."
    )


def _not_shown(report: AlphaReport) -> str:
    """Any verdict but "holds", in a plain sentence to go before its reason."""
    if report.verdict is Verdict.FAILS:
        return f"No: the alpha condition does not hold for {_who(report)} and this SVM."
    if report.verdict is Verdict.TOO_EARLY:
        return f"This run cannot tell whether {_who(report)} finds the SVM's alphas."
    if len(report.geometry.weightless) and report.trajectory.summed_loss.exponential_tail:
        return (
            "There is no verdict. The theory assumes that every point on the margin has alpha > 0, "
            "and here that is not so."
        )
    return "There is no verdict."


def _plain_idea(report: AlphaReport) -> str:
    problem = report.trajectory.problem
    kernel = "" if problem.linear else f"the kernel {kernel_text(problem.kernel)} and "
    intercept = "an intercept" if problem.intercept else "no intercept"
    if not report.trajectory.summed_loss.exponential_tail:
        return WITH_OTHER_TAIL.format(f"hard-margin SVM, here with {kernel}{intercept},")
    return (
        f"The hard-margin SVM, here with {kernel}{intercept}, gives each point a weight, alpha. "
        "Descent is never told about margins, but the alpha condition says that each point's term "
        "in the gradient, rescaled, tends to its alpha."
    )


def _details(report: AlphaReport) -> list[Block]:
    """What was run, the assumptions, the evidence, and last the verdict."""
    blocks: list[Block] = [
        Heading(TITLE),
        Paragraph(_idea(report)),
        Paragraph(f"{_steps_taken(report)} {_margin_points(report)}"),
    ]
    exponential_tail = report.trajectory.summed_loss.exponential_tail
    blocks.append(_assumptions(report) if exponential_tail else _angles(report))
    if report.error is not None:
        blocks += [Paragraph(_two_forms(report)), _errors(report), _alphas(report)]
    elif report.second_order is not None:
        blocks += _second_order(report, report.second_order)
    good = report.verdict is Verdict.HOLDS
    return [*blocks, Conclusion(verdict_title(report), report.reason, good)]


def _idea(report: AlphaReport) -> str:
    run = report.trajectory
    svm = "hard-margin SVM" if run.problem.intercept else "hard-margin SVM with no intercept"
    exponential_tail = run.summed_loss.exponential_tail
    if exponential_tail:
        formula = alpha_formula(replace(run, optimiser=DESCENT))
        idea = (
            f"Gradient descent is never told about margins, yet its w turns towards the {svm}. The "
            "alpha condition says more: after t steps of size eta, each point's measured alpha, "
            f"{formula}, approaches the alpha that the SVM gives it."
        )
    else:
        idea = WITH_OTHER_TAIL.format(svm)
    parts = [idea, symbols_of(run)]
    if run.problem.intercept:
        parts.append(WITH_INTERCEPT)
    if not run.problem.linear:
        parts.append(WITH_KERNEL)
    if exponential_tail and not run.optimiser.plain:
        parts.append(WITH_OPTIMISER.format(run.optimiser.name))
    return sentences(*parts)


def _steps_taken(report: AlphaReport) -> str:
    run = report.trajectory
    size = f"eta = {number(run.eta, 3)}"
    if run.mean:
        size = f"{number(run.step_size, 3)} (which is {size} on the summed loss)"
    loss = f"mean {run.loss}" if run.mean else f"summed {run.loss}"
    return f"We took {counted(run.steps, 'real step')} of size {size} on the {loss} loss."


def _margin_points(report: AlphaReport) -> str:
    geometry = report.geometry
    others = "there are no others"
    if math.isfinite(geometry.theta):
        others = f"the next is {number(geometry.theta / geometry.gamma)} times as far away"
    return (
        f"The SVM has {counted(len(geometry.on_margin), 'point')} on its margin, "
        f"{number(geometry.gamma)} from the boundary, and {others}."
    )


def _assumptions(report: AlphaReport) -> Table:
    rows = [
        (a.name, a.statement, "yes" if a.met else "no", a.detail)
        for a in report.geometry.assumptions
    ]
    caption = "The assumptions of Wu, Braverman and Lee (2023). The check needs only 1 and 3B."
    return Table(("", "assumption", "met", "here"), rows, caption)


def _two_forms(report: AlphaReport) -> str:
    """What the two errors measure, and how the later ones were reached."""
    run = report.trajectory
    custom = isinstance(run.loss, CustomLoss)
    term = "exp(-k y v.x)" if custom else "exp(-y v.x)"
    if is_weighted(run):
        term = f"c {term}"
    text = (
        "Form 1 compares the measured alpha with the SVM's. Form 2 uses only v, the part of w "
        f"orthogonal to the SVM's, and asks that {term} be proportional to alpha."
    )
    if run.optimiser.plain and not custom:
        text += f" In theory the error falls as t^-{number(report.geometry.rate, 2)}."
    if report.flow is not None:
        text += (
            " Past the real steps we extrapolate by gradient flow, the smooth path that small "
            "steps follow. It takes nothing from the SVM."
        )
    return text


def _shown_records(report: AlphaReport) -> list[int]:
    """A few records of the flow from the last real step, or with no flow of the later steps."""
    history = report.history
    real_records = int(np.count_nonzero(~history.extrapolated))
    first = real_records - 1 if report.flow else real_records // 2
    last = len(history.log_t) - 1
    return np.unique(np.linspace(first, last, SHOWN_TIMES).astype(int)).tolist()


def _angles(report: AlphaReport) -> Table:
    """The angle of w over time, which is all that is judged if the tail is not exponential."""
    history = report.history
    rows = [
        (format_time(history.log_t[k]), number(math.degrees(history.angle[k]), 3))
        for k in _shown_records(report)
    ]
    return Table(("real steps", "angle (degrees)"), rows, "The angle of w from the SVM's.")


def _errors(report: AlphaReport) -> Table:
    """The errors in both forms, and the angle of w, over time."""
    history = report.history
    rows = [
        (
            format_time(history.log_t[k]),
            "gradient flow (extrapolated)" if history.extrapolated[k] else "real steps",
            number(history.equality_error[k], 2),
            number(history.orthogonal_error[k], 2),
            number(history.angle[k], 2),
        )
        for k in _shown_records(report)
    ]
    caption = (
        f"Relative l1 errors, and w's angle from the SVM's. The condition needs both errors within "
        f"{report.tolerance:g}. The angle closes slowly, so w's last move must be within "
        f"{DIRECTION_TOLERANCE:g} radians."
    )
    columns = ("t", "reached by", "form 1 error", "form 2 error", "angle (radians)")
    return Table(columns, rows, caption)


def _alphas(report: AlphaReport) -> Table:
    """A row for each of the largest alphas, with the SVM's beside the measured ones."""
    columns = {"SVM's alpha": report.solution.alpha}
    if not np.array_equal(report.svm_alpha, report.solution.alpha):
        relative = "relative " if is_weighted(report.trajectory) else ""
        columns[f"of greatest {relative}entropy"] = report.svm_alpha
    columns["measured: real steps"] = report.real.alpha
    if report.extrapolated is not None:
        columns["measured: extrapolated"] = report.extrapolated.alpha
    points = np.union1d(report.geometry.on_margin, report.solution.support)
    largest_first = points[np.argsort(-report.svm_alpha[points], kind="stable")]
    rows = [
        (str(i), *(number(alpha[i], 8) for alpha in columns.values()))
        for i in largest_first[: rows_shown(len(points))].tolist()
    ]
    return Table(("row (from 0)", *columns), rows, cut_caption(len(points), "alphas"))


def _second_order(report: AlphaReport, term: SecondOrder) -> list[Block]:
    """The log log t term that margin points with alpha = 0 add to w: predicted, and measured."""
    errors = [
        ("form 1: alpha", number(report.final.equality_error, 2)),
        ("w_2", number(term.w_error, 2)),
        ("beta", number(term.beta_error, 2)),
    ]
    custom = isinstance(report.trajectory.loss, CustomLoss)
    with_rate = "On this loss, w_2 is divided by k." if custom else ""
    weightless = report.geometry.weightless
    largest_first = weightless[np.argsort(-term.beta[weightless], kind="stable")]
    betas = [
        (str(i), number(term.beta[i]), number(term.measured_beta[i]))
        for i in largest_first[: rows_shown(len(weightless))]
    ]
    return [
        Paragraph(sentences(WEIGHTLESS, with_rate)),
        Table(("", "relative error: extrapolated"), errors),
        Table(
            ("row (from 0)", "beta", "measured: extrapolated"),
            betas,
            cut_caption(len(weightless), "betas"),
        ),
    ]
