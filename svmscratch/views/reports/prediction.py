"""The report of `svmscratch predict`: the first predictions, a summary, and any scores."""

from typing import Any

import numpy as np

from svmscratch._utils.wording import listing, quoted
from svmscratch.errors import Message, Option, Phrase
from svmscratch.models.predictions import Predictions
from svmscratch.models.scores import outlier_scores
from svmscratch.models.unusual import unusual_features
from svmscratch.views.blocks import Block, Heading, Paragraph, Table, number
from svmscratch.views.reports import score as score_report

ROWS_SHOWN = 20  # This many fit on one screen with the summary.
CLASSES_SPELLED = 12  # More than this are too many to write out as an option.
COLUMNS_SHOWN = 5  # More would not fit across a terminal.


def prediction_warnings(found: Predictions) -> list[str]:
    """Warnings of unusual values, of labels that could not be scored, and of dropped rows."""
    warnings = []
    unusual = unusual_features(found.model, found.data.X)
    if unusual:
        names = listing(list(map(quoted, unusual)))
        warnings.append(
            f"There are values far from the training data's in {names}, so predictions from them "
            "may be wrong. Check their unit, and look for a marker such as -999."
        )
    if found.data.unknown_labels:
        warnings.append(_unknown_labels_warning(found))
    if found.data.dropped:
        warning = (
            f"{found.data.dropped:,} of the rows got no prediction, for a missing or bad value."
        )
        if found.model.typical is None:
            impute = Option("impute", True)
            warning = Message(warning, " A model trained with ", impute, " fills in missing ones.")
        warnings.append(warning)
    return warnings


def _unknown_labels_warning(found: Predictions) -> str:
    unknown = listing(list(map(quoted, found.data.unknown_labels)), width=None)
    if found.model.task == "regress":
        start = f"Rows whose label is not a finite number were not scored: {unknown}. Correct them"
    else:
        names = list(map(str, found.model.names))
        known = listing(list(map(quoted, names)), width=None)
        start = (
            f"The data has labels that the model never saw: {unknown}. The model's are: {known}. "
        )
        if "accuracy_on_known_classes" in found.scores:
            classes = Option("classes", names if len(names) <= CLASSES_SPELLED else None)
            return Message(start, "To keep only the rows of those, give ", classes, ".")
        start += "Spell them alike"
    return Message(start, ", or name another column with ", Option("label"), ".")


def prediction_blocks(found: Predictions, name: str, *, preview: bool) -> list[Block]:
    """The report for a reader. With `preview`, it shows the first rows' predictions."""
    blocks: list[Block] = [Heading(f"Predictions: {name}")]
    if found.data.notes:
        blocks.append(Paragraph(Message(" ").join(found.data.notes)))
    if preview:
        blocks += _preview(found)
    n = len(found.predicted)
    start = "Predicted 1 row" if n == 1 else f"Predicted {n:,} rows"
    if found.model.task == "classify":
        return blocks + _class_summary(found, start)
    if found.model.task == "regress":
        return blocks + _regression_summary(found, start)
    return blocks + _outlier_summary(found, start)


def prediction_record(found: Predictions) -> dict[str, Any]:
    """Every row's prediction, and the scores, for JSON."""
    model = found.model
    rows = found.data.rows.tolist()
    record = {"task": model.task, "predictions": found.labels, "rows": rows, **found.scores}
    if found.data.ids is not None:
        record["ids"] = found.row_names
    if model.classifier is not None:
        record["classes"] = model.names
    if found.probabilities is not None:
        record["probabilities"] = found.probabilities.tolist()
    by_label = _outliers_by_label(found)
    if by_label:
        record["outliers_by_label"] = by_label
    if found.values is not None:
        names = model.names
        values = found.values
        record["decision_values"] = (values[:, 0] if values.shape[1] == 1 else values).tolist()
        record["decision_pairs"] = [[names[a], names[b]] for a, b in model.pairs]
    return record | {"notes": list(found.data.notes)}


def _preview(found: Predictions) -> list[Block]:
    """The first rows and columns of the table of predictions."""
    rows = []
    row_names = found.row_names
    for i, label in enumerate(found.labels[:ROWS_SHOWN]):
        prediction = number(label) if found.model.task == "regress" else str(label)
        row = [str(row_names[i]), prediction, *map(number, found.numbers(i))]
        rows.append(row[:COLUMNS_SHOWN])
    blocks: list[Block] = [Table(found.columns[:COLUMNS_SHOWN], rows)]
    if len(found.predicted) > ROWS_SHOWN or len(found.columns) > COLUMNS_SHOWN:
        ways = Message(Phrase("predictions file", "a CSV file"), " or ", score_report.THE_JSON)
        blocks.append(Paragraph(Message("That is only the start: ", ways, " gives it all.")))
    return blocks


def _class_summary(found: Predictions, start: str) -> list[Block]:
    names = found.model.names
    scores = found.scores
    counts = [
        f"{name} ({np.count_nonzero(found.predicted == k):,})" for k, name in enumerate(names)
    ]
    text = f"{start}: {listing(counts, 10, width=None)}."
    if found.model.predicts_likeliest:
        text += " Each is the row's most probable class."
    elif found.probabilities is not None:
        text += " The predictions come from the vote, and not from the probabilities."
        differ = np.count_nonzero(found.probabilities.argmax(axis=1) != found.predicted)
        if differ:
            text += f" Rows where another class is the most probable: {differ:,}."
    if not scores:
        return [Paragraph(text)]
    right = np.trace(scores["confusion_matrix"])
    text += (
        f" Accuracy: {scores['accuracy']:.2%} ({right:,} of {scores['labelled_rows']:,} labelled "
        f"rows). Balanced accuracy: {scores['balanced_accuracy']:.2%}."
    )
    unknown = scores["unknown_labels"]
    if unknown:
        text += f" Rows of a class that the model never saw count as wrong: {unknown:,}."
    if "accuracy_on_known_classes" in scores:
        text += f" Without them, the accuracy is {scores['accuracy_on_known_classes']:.2%}."
    return [Paragraph(text), *score_report.confusion_blocks(scores, names, "the labelled rows")]


def _regression_summary(found: Predictions, start: str) -> list[Block]:
    text = f"{start}, from {number(found.predicted.min())} to {number(found.predicted.max())}."
    scores = found.scores
    if scores:
        words = score_report.regression_words(scores)
        text += f" On those with a label ({scores['labelled_rows']:,}): {words}."
    return [Paragraph(text)]


def _outlier_summary(found: Predictions, start: str) -> list[Block]:
    flagged = score_report.outlier_words(found.scores)
    text = f"{start}, as -1 for an outlier and 1 otherwise. Flagged as outliers: {flagged}."
    rows = [
        [group["label"], f"{group['rows']:,}", score_report.outlier_words(group)]
        for group in _outliers_by_label(found)
    ]
    if not rows:
        return [Paragraph(text)]
    return [Paragraph(text), Table(["label", "rows", "flagged"], rows)]


def _outliers_by_label(found: Predictions) -> list[dict[str, Any]]:
    """How many rows of each label were flagged, if there are labels and they are few.

    This is not a score: the model knows no labels, so the reader must say which to expect.
    """
    truth = found.data.truth
    if found.model.task != "outliers" or truth is None:
        return []
    labels = np.unique(truth[truth != ""])
    if len(labels) > score_report.MOST_CLASSES_SHOWN:
        return []
    groups = {label: found.predicted[truth == label] for label in labels.tolist()}
    return [
        {"label": label, "rows": len(group), **outlier_scores(group)}
        for label, group in groups.items()
    ]
