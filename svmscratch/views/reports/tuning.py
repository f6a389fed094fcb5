"""The report of a search for C and gamma: the table of scores, the best cell, and warnings."""

from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.errors import Message, Option
from svmscratch.models.grid import Tuning
from svmscratch.views.blocks import Block, Heading, Paragraph, Table, number

METRICS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "weighted_accuracy": "class-weighted accuracy",
    "rmse": "RMSE",
}
OPTIMISTIC = (
    "That score is optimistic, since the rows that gave it also chose the winner. For a fair "
    "estimate, run `predict` on labelled rows that took no part in the search."
)
GRID_STEP = 4  # In the default grid, each value is this many times the one before.


def tuning_blocks(tuning: Tuning) -> list[Block]:
    """The report for a reader."""
    metric = METRICS[tuning.metric]
    unit = "" if tuning.metric == "rmse" else " in percent"
    if _score_unit(tuning) != 1:
        unit = f" in units of {number(_score_unit(tuning))}"
    key = f"Each cell's {metric}{unit}. A star marks the best."
    if np.isnan(tuning.scores).any():
        key += " A dash marks one where the solver fell short."
    result = (
        f"Tried {_what_was_tried(tuning)}, each on {len(tuning.fold_scores):,} folds, with any "
        f"preprocessing fitted inside the fold. The best is {winner(tuning)}, with a "
        f"cross-validated {metric} of {score_text(tuning, tuning.score)}. {OPTIMISTIC}"
    )
    return [Heading("The search"), Paragraph(key), _table(tuning), Paragraph(result)]


def _what_was_tried(tuning: Tuning) -> str:
    """Such as: 11 values of C with gamma = 0.5."""
    axes = []
    for name, values in (("C", tuning.Cs), ("gamma", tuning.gammas)):
        if values is None:
            continue
        if len(values) == 1:
            axes.append(f"{name} = {number(values[0])}")
        else:
            axes.append(f"{len(values)} values of {name}")
    return " with ".join(axes)


def tuning_record(tuning: Tuning) -> dict[str, Any]:
    """The same facts, for JSON."""
    row, column = tuning.cell
    return {
        "C": tuning.C,
        "gamma": tuning.gamma,
        "metric": tuning.metric,
        "score": tuning.score,
        "fold_scores": tuning.fold_scores[:, row, column],
        "note": OPTIMISTIC,
        "grid": {"C": tuning.Cs, "gamma": tuning.gammas, "scores": tuning.scores},
        "fell_short": np.count_nonzero(np.isnan(tuning.scores)),
        "edges": tuning.edges,
        "folds": len(tuning.fold_scores),
        "seed": tuning.seed,
    }


def tuning_warnings(tuning: Tuning, is_unscaled: bool) -> list[str]:
    """A warning for each of C and gamma whose best value is at an edge of the grid."""
    ending = Message(".")
    if is_unscaled:
        ending = Message(", or with ", Option("standardise", True), ", which the grid is made for.")
    warnings: list[str] = []
    for name, edge in tuning.edges.items():
        best = getattr(tuning, name)
        beyond = best * GRID_STEP if edge == "largest" else best / GRID_STEP
        warning = Message(
            f"The best {name} is the {edge} that was tried, so a better one may lie beyond the "
            "edge of the grid. Tune again with ",
            Option(name, float(number(beyond))),
            " to see",
            ending,
        )
        warnings.append(warning)
    return warnings


def winner(tuning: Tuning) -> str:
    """The best cell's C and gamma, in words."""
    best = {"C": tuning.C, "gamma": tuning.gamma}
    return ", ".join(f"{name} = {number(v)}" for name, v in best.items() if v is not None)


def score_text(tuning: Tuning, score: float) -> str:
    return number(score, 4) if tuning.metric == "rmse" else f"{score:.2%}"


def axis_labels(values: Array | None, power: str = "2^{}") -> list[str]:
    """Each value as a power of two, if all are. An axis that the model lacks has one blank."""
    if values is None:
        return [""]
    powers = np.log2(values)
    if len(values) == 1 or (powers % 1).any():
        return [number(value, 3) for value in values]
    return [power.format(int(exponent)) for exponent in powers]


def _table(tuning: Tuning) -> Table:
    """The scores, with a row for each C and a column for each gamma."""
    cells = [[_cell_text(tuning, score) for score in row] for row in tuning.scores]
    best_row, best_column = tuning.cell
    cells[best_row][best_column] += "*"
    rows = [[label, *row] for label, row in zip(axis_labels(tuning.Cs), cells, strict=True)]
    if tuning.gammas is None:
        return Table(["C", METRICS[tuning.metric]], rows)
    corner = "gamma" if tuning.Cs is None else "C \\ gamma"
    return Table([corner, *axis_labels(tuning.gammas)], rows)


def _cell_text(tuning: Tuning, score: float) -> str:
    if np.isnan(score):
        return "-"
    if tuning.metric == "rmse":
        in_units = score / _score_unit(tuning)
        return number(in_units, 3) if in_units < 1000 else ">999"
    return f"{100 * score:.1f}"


def _score_unit(tuning: Tuning) -> float:
    """The power of ten in which the table's cells are short enough to fit across a terminal."""
    if tuning.metric != "rmse" or tuning.score == 0 or 0.1 <= tuning.score < 10:
        return 1.0
    return float(10 ** np.floor(np.log10(tuning.score)))
