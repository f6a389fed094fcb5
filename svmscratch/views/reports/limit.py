"""The limit of descent on any data, as a written report, as pictures, and as a record for JSON.

With two classes the check follows each point's margin. With more, it follows the margin of each
pair of a point and a wrong class.

A point is "stuck" if no w can raise its margin without lowering another's, and is otherwise
separable. The theory predicts w = offset + direction log t. The offset minimises the stuck points'
loss, and the direction is the w of the separable points' SVM.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.implicit_bias import LimitReport, Verdict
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
from svmscratch.views.figures.overview import Picture
from svmscratch.views.reports.bias import cut_caption, rows_shown, second_order_record

TITLE = "Does gradient descent reach the predicted limit?"
SOFTMAX = (
    "With more than two classes the loss is the softmax, and w has a row for each class. Each "
    "point has a margin against each wrong class, and the SVM of those pairs is Crammer and "
    "Singer's."
)
PAIRS = "Each pair of a point and a wrong class has a margin."
TWO_STAGE_FLOW = (
    "The flow follows the stuck {0}s alone until the offset converges, then freezes it and follows "
    "the separable ones. It takes from the prediction which {0}s are stuck, and nothing else."
)
NOT_SHOWN = {
    Verdict.FAILS: "No: descent does not go where the theory predicts.",
    Verdict.TOO_EARLY: "This run cannot tell whether descent goes where the theory predicts.",
    Verdict.NOT_APPLICABLE: "There is no verdict.",
}
ROUNDING_SHARE = 1e-12  # An entry of w below this share of the largest is shown as 0.


def limit_blocks(limit: LimitReport, class_name: Callable[[Any], str] = str) -> list[Block]:
    """The report in both its forms. The last block is the conclusion of the details."""
    return [*summary_only(*_summary(limit)), *details_only(*_details(limit, class_name))]


def limit_record(limit: LimitReport) -> dict[str, Any]:
    fields = (
        "verdict",
        "basis",
        "reason",
        "error",
        "tolerance",
        "extrapolated",
        "optimiser",
        "step_size",
        "steps",
        "classes",
        "separable",
        "stuck",
        "direction",
        "offset",
        "alpha",
        "measured_direction",
        "measured_offset",
        "measured_alpha",
    )
    errors = {
        name: {
            "real": part.after_real_steps,
            "extrapolated": part.final if part.extrapolated[-1] else None,
            "log10_t": part.log_t[-1] / math.log(10),
        }
        for name, part in limit.errors.items()
    }
    record = {name: getattr(limit, name) for name in fields}
    return record | {"errors": errors, "second_order": second_order_record(limit.second_order)}


def limit_pictures(limit: LimitReport, class_name: Callable[[Any], str] = str) -> list[Picture]:
    from svmscratch.views.figures.classes import plot_alphas_settling, plot_class_support
    from svmscratch.views.figures.limit import plot_limit

    caption = "How far each part of the limit is from its prediction."
    if limit.extrapolated:
        caption += " Dashed curves are extrapolated."
    if _freezes_the_offset(limit):
        caption += (
            " The alpha can jump where they start, as the offset is then frozen at its limit."
        )
    pictures = [Picture(partial(plot_limit, limit), caption)]
    if _multiclass(limit) and limit.alpha.any():
        support = partial(plot_class_support, limit, class_name=class_name)
        settling = partial(plot_alphas_settling, limit, class_name=class_name)
        pictures += [
            Picture(support, "A ring is a predicted alpha, and a dot is what descent gave it."),
            Picture(settling, "Each measured alpha should end on the dotted line of its colour."),
        ]
    return pictures


def _summary(limit: LimitReport) -> list[Block]:
    """The verdict in plain words, the prediction, and how near descent came to each part of it."""
    good = limit.verdict is Verdict.HOLDS
    answer = _how_it_holds(limit) if good else sentences(NOT_SHOWN[limit.verdict], limit.reason)
    parts = [PAIRS] if _multiclass(limit) else []
    parts += [_prediction(limit), _steps_taken(limit)]
    if _freezes_the_offset(limit):
        parts.append(
            f"The extrapolation takes from the prediction which {_noun(limit)}s are stuck."
        )
    return [Conclusion(_title(limit), answer, good), Paragraph(sentences(*parts)), _errors(limit)]


def _details(limit: LimitReport, class_name: Callable[[Any], str]) -> list[Block]:
    """What was predicted, what was run, the evidence, and last the verdict."""
    blocks: list[Block] = [Heading(TITLE)]
    if _multiclass(limit):
        blocks.append(Paragraph(SOFTMAX))
    blocks += [Paragraph(_theory(limit)), Paragraph(_run(limit)), _errors(limit)]
    if limit.separable.any():
        blocks.append(_alphas(limit, class_name))
    blocks.append(_weights(limit, class_name))
    return [*blocks, Conclusion(_title(limit), limit.reason, limit.verdict is Verdict.HOLDS)]


def _multiclass(limit: LimitReport) -> bool:
    return limit.alpha.ndim == 2


def _noun(limit: LimitReport) -> str:
    """What has a margin."""
    return "pair" if _multiclass(limit) else "point"


def _freezes_the_offset(limit: LimitReport) -> bool:
    """Whether the flow ran in two stages: on the stuck points, and then on the separable ones."""
    return bool(limit.extrapolated and limit.stuck.any() and limit.separable.any())


def _who(limit: LimitReport) -> str:
    """What took the steps."""
    return "gradient descent" if limit.optimiser == "descent" else "accelerated descent"


def _title(limit: LimitReport) -> str:
    return f"Predicted limit: {limit.outcome}"


def _how_it_holds(limit: LimitReport) -> str:
    """The verdict "holds", and whether real steps or extrapolation showed it."""
    if not limit.stuck.any():
        where = "w turns towards the SVM's"
    elif not limit.separable.any():
        where = "w comes to rest"
    else:
        where = "a part of w comes to rest, and the other part turns towards an SVM's"
    reached_by = "That took real steps, and no extrapolation."
    if limit.extrapolated:
        reached_by = "That is extrapolated, along the smooth path that small steps take."
    return sentences(
        f"Yes: {_who(limit)} goes where the theory predicts, to a relative error of "
        f"{number(limit.error, 2)}: {where}.",
        reached_by,
        limit.second_order.reason if limit.second_order else "",
    )


def _prediction(limit: LimitReport) -> str:
    """Where w should go, in words that explain each row of the table of errors."""
    noun = _noun(limit)
    stuck = np.count_nonzero(limit.stuck)
    separable = np.count_nonzero(limit.separable)
    overlap = f"As far as rounding lets us tell, {stuck:,} of the {stuck + separable:,} {noun}s "
    overlap += "are stuck: the classes overlap there, so their margins cannot grow for ever."
    growth = (
        f"grow in the direction of their SVM, and each {noun}'s term in the gradient, rescaled, "
        "should tend to its weight in that SVM, alpha."
    )
    if not stuck:
        return f"All {separable:,} {noun}s can be separated, so w should {growth}"
    if not separable:
        return (
            f"{overlap} So there is no alpha, and w should come to rest where the loss is least, "
            "which is called the offset."
        )
    return (
        f"{overlap} One part of w, the offset, should come to rest where their loss is least. The "
        f"other {noun}s can be separated, so the other part should {growth}"
    )


def _theory(limit: LimitReport) -> str:
    noun = _noun(limit)
    stuck = np.count_nonzero(limit.stuck)
    separable = np.count_nonzero(limit.separable)
    meaning = "no w raises the margin of one without lowering another's"
    if limit.optimiser != "descent":
        return (
            f"All {separable:,} {noun}s can be separated. So w should grow along the direction, "
            "which is the hard-margin SVM's w. Call each one's share of the gradient p, and the "
            "normalised gradient g. Then p / |g|^2 should tend to its alpha."
        )
    if not stuck:
        return (
            f"All {separable:,} {noun}s can be separated. So w should grow as direction log t, "
            "where the direction is the hard-margin SVM's w, and eta t times each one's negative "
            "loss derivative should tend to its alpha."
        )
    if not separable:
        return (
            f"As far as float64 can tell, all {stuck:,} {noun}s are stuck: {meaning}. So the loss "
            "has a minimiser, the offset, and w should come to rest there."
        )
    return (
        f"Of the {stuck + separable:,} {noun}s, {separable:,} can be separated. As far as float64 "
        f"can tell, the rest are stuck: {meaning}. So w should follow offset + direction log t. "
        f"The offset minimises the stuck {noun}s' loss. The direction is the SVM of the separable "
        "ones, projected orthogonally to the stuck ones, and they should show its alphas."
    )


def _steps_taken(limit: LimitReport) -> str:
    steps = counted(limit.steps, "real step")
    size = number(limit.step_size, 3)
    if limit.optimiser == "descent":
        return f"We took {steps} of size eta = {size} on the summed {limit.loss} loss."
    return (
        f"We took {steps} of size {size} on the {limit.loss} loss. They were accelerated: each "
        "follows the normalised gradient, with momentum, since plain descent is far too slow."
    )


def _run(limit: LimitReport) -> str:
    parts = [_steps_taken(limit)]
    if limit.extrapolated:
        parts.append(
            "Past those we extrapolate by gradient flow, the path that small steps follow."
        )
    if _freezes_the_offset(limit):
        parts.append(TWO_STAGE_FLOW.format(_noun(limit)))
    return sentences(*parts)


def _errors(limit: LimitReport) -> Table:
    rows = []
    for name, part in limit.errors.items():
        extrapolated = ("-", "-")
        if part.extrapolated[-1]:
            extrapolated = (number(part.final, 2), format_time(part.log_t[-1]))
        rows.append((name, number(part.after_real_steps, 2), *extrapolated))
    caption = f"Relative errors. A part counts as reached at {limit.tolerance:g}."
    if not limit.extrapolated:
        return Table(("part", "error: real steps"), [row[:2] for row in rows], caption)
    return Table(("part", "error: real steps", "error: extrapolated", "at step"), rows, caption)


def _alphas(limit: LimitReport, class_name: Callable[[Any], str]) -> Table:
    """The largest predicted alphas, beside the measured ones."""
    indices, count = _largest_entries(limit.alpha)
    rows = []
    for index in indices:
        row = [str(index[0])]
        if _multiclass(limit):
            row.append(class_name(limit.classes[index[1]]))
        rows.append([*row, number(limit.alpha[index], 8), number(limit.measured_alpha[index], 8)])
    columns = ["row (from 0)", "against"] if _multiclass(limit) else ["row (from 0)"]
    measured = "measured: extrapolated" if limit.extrapolated else "measured: real steps"
    return Table([*columns, "alpha", measured], rows, cut_caption(count, "alphas"))


def _weights(limit: LimitReport, class_name: Callable[[Any], str]) -> Table:
    """The largest entries of the predicted direction and offset."""
    indices, count = _largest_entries(np.hypot(limit.direction, limit.offset))
    rows = []
    for index in sorted(indices):
        row = [str(index[-1]), _entry(limit.direction, index), _entry(limit.offset, index)]
        if _multiclass(limit):
            row.insert(0, class_name(limit.classes[index[0]]))
        rows.append(row)
    columns = ["feature (from 0)", "direction", "offset"]
    if _multiclass(limit):
        columns.insert(0, "class")
    return Table(columns, rows, sentences("The prediction.", cut_caption(count, "weights")))


def _entry(w: Array, index: tuple[int, ...]) -> str:
    """An entry of w, or 0 if it is only the rounding of the others."""
    if abs(w[index]) > ROUNDING_SHARE * np.abs(w).max():
        return number(float(w[index]))
    return "0"


def _largest_entries(sizes: Array) -> tuple[list[tuple[int, ...]], int]:
    """The indices of the largest few, and how many are not 0. If all are 0, one is counted."""
    count = max(1, int(np.count_nonzero(sizes)))
    largest_first = np.argsort(-sizes, axis=None, kind="stable")
    shown = largest_first[: rows_shown(count)]
    indices = [tuple(map(int, np.unravel_index(k, sizes.shape))) for k in shown]
    return indices, count
