"""The alpha condition as a written report, and as a record for JSON."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from svmscratch.errors import NotSeparableError
from svmscratch.implicit_bias import AlphaReport, Verdict
from svmscratch.implicit_bias.report import Measurement, format_time
from svmscratch.views.blocks import Block, Conclusion, Heading, Paragraph, Table, number

TITLE = "Does gradient descent find the SVM's alpha?"
MOST_ROWS = 8  # of a table with a line for each point
FLOW_ROWS = 4


def alpha_blocks(report: AlphaReport) -> list[Block]:
    """What was run, the assumptions, the evidence, and last the verdict."""
    blocks = [Heading(TITLE), *_introduction(report), _assumptions(report)]
    if report.error is not None:
        blocks += [*_errors(report), _alphas(report)]
    title = f"Alpha condition: {report.verdict}"
    return [*blocks, Conclusion(title, report.reason, report.verdict is Verdict.HOLDS)]


def alpha_record(report: AlphaReport) -> dict[str, Any]:
    """The report's facts. Times are base-10 logarithms, as t itself can be past any float."""
    geometry, run, forecast = report.geometry, report.trajectory, report.forecast_log_t
    return {
        "verdict": str(report.verdict),
        "reason": report.reason,
        "error": report.error,
        "orthogonal_error": report.orthogonal_error,
        "tolerance": report.tolerance,
        "forecast_log10_t": None if forecast is None else forecast / math.log(10),
        "descent": {
            "loss": run.loss,
            "mean": run.mean,
            "step_size": run.step_size,
            "summed_step_size": run.eta,
            "steps": run.steps,
            "stopped": run.stopped,
        },
        "real": _measurement(report.real),
        "extrapolated": report.extrapolated and _measurement(report.extrapolated),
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


def inseparable_blocks(error: NotSeparableError, *, has_constant: bool) -> list[Block]:
    """The report for data that no boundary through the origin separates."""
    weights = np.asarray(error.certificate)
    rows = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    proof = (
        "The data has no hard margin through the origin, and here is the proof. Under the weights "
        "u below, the points y x average to zero. So under any w their margins y w.x average to "
        "zero too, and cannot all be positive."
    )
    table = Table(
        ("row (from 0)", "weight u"),
        [(str(row), number(weights[row])) for row in rows[:MOST_ROWS]],
        _caption(len(rows), "weights"),
    )
    title = f"Alpha condition: {Verdict.NOT_APPLICABLE}"
    reason = inseparable_record(error, has_constant=has_constant)["reason"]
    return [Heading(TITLE), Paragraph(proof), table, Conclusion(title, reason, good=False)]


def inseparable_record(error: NotSeparableError, *, has_constant: bool) -> dict[str, Any]:
    advice = (
        "No straight boundary separates these classes. Try other classes, or more features."
        if has_constant
        else "If a boundary away from the origin would separate it, add --constant-feature."
    )
    return {
        "verdict": str(Verdict.NOT_APPLICABLE),
        "reason": (
            "Assumption 1 fails: the data is not separable through the origin, so there is no "
            f"hard-margin SVM for descent to find. {advice}"
        ),
        "error": None,
        "certificate": np.asarray(error.certificate).tolist(),
    }


def _measurement(measurement: Measurement) -> dict[str, float]:
    return {
        "log10_t": measurement.log_t / math.log(10),
        "error": measurement.equality_error,
        "orthogonal_error": measurement.orthogonal_error,
    }


def _introduction(report: AlphaReport) -> list[Block]:
    run, geometry = report.trajectory, report.geometry
    step = f"eta = {number(run.eta, 3)}"
    if run.mean:
        step = f"{number(run.step_size, 3)} (which is {step} on the summed loss)"
    others = "there are no others"
    if math.isfinite(geometry.theta):
        others = f"the next is {number(geometry.theta / geometry.gamma)} times as far away"
    idea = (
        "Gradient descent is never told about margins, yet its w turns towards the hard-margin SVM "
        "with no intercept. The alpha condition says more: after t steps of size eta, each point's "
        "measured alpha, eta t exp(-y w.x), approaches the alpha that the SVM gives it."
    )
    count = len(geometry.on_margin)
    facts = (
        f"We took {run.steps:,} real steps of size {step} on the "
        f"{'mean' if run.mean else 'summed'} {run.loss} loss. The SVM has {count:,} "
        f"point{'s' * (count > 1)} on its margin, at gamma = {number(geometry.gamma)} from the "
        f"boundary, and {others}."
    )
    return [Paragraph(idea), Paragraph(facts)]


def _assumptions(report: AlphaReport) -> Table:
    rows = [
        (a.name, a.statement, "yes" if a.met else "no", a.detail)
        for a in report.geometry.assumptions
    ]
    caption = "The assumptions of Wu, Braverman and Lee (2023). The check needs only 1 and 3B."
    return Table(("", "assumption", "met", "here"), rows, caption)


def _errors(report: AlphaReport) -> list[Block]:
    history = report.history
    real = int(np.count_nonzero(~history.extrapolated))
    shown = np.unique(np.linspace(real - 1, len(history.log_t) - 1, FLOW_ROWS + 1).astype(int))
    rows = [
        (
            format_time(history.log_t[k]),
            "gradient flow (extrapolated)" if history.extrapolated[k] else "real steps",
            number(history.equality_error[k], 2),
            number(history.orthogonal_error[k], 2),
        )
        for k in shown.tolist()
    ]
    text = (
        "Form 1 compares the measured alpha with the SVM's. Form 2 uses only v, the part of w "
        "orthogonal to the SVM's, and asks that exp(-y v.x) be proportional to alpha. The error "
        f"falls as t^-{number(report.geometry.rate, 2)}."
    )
    if report.flow is not None:
        text += (
            " Past the real steps we extrapolate by gradient flow, the smooth path that small "
            "steps follow. It takes nothing from the SVM."
        )
    caption = f"Relative l1 errors. The condition holds at {report.tolerance:g}."
    columns = ("t", "reached by", "form 1 error", "form 2 error")
    return [Paragraph(text), Table(columns, rows, caption)]


def _alphas(report: AlphaReport) -> Table:
    columns = {"SVM's alpha": report.svm_alpha, "measured: real steps": report.real.alpha}
    if report.svm_alpha is not report.solution.alpha:
        columns = {
            "SVM's alpha": report.solution.alpha,
            "of greatest entropy": report.svm_alpha,
            "measured: real steps": report.real.alpha,
        }
    if report.extrapolated is not None:
        columns["measured: extrapolated"] = report.extrapolated.alpha
    rows = np.union1d(report.geometry.on_margin, report.solution.support)
    rows = rows[np.argsort(-report.svm_alpha[rows], kind="stable")]
    shown = rows[:MOST_ROWS].tolist()
    return Table(
        ("row (from 0)", *columns),
        [(str(i), *(number(alpha[i], 8) for alpha in columns.values())) for i in shown],
        _caption(len(rows), "alphas"),
    )


def _caption(count: int, what: str) -> str:
    return f"The {MOST_ROWS} largest of {count:,} {what}." if count > MOST_ROWS else ""
