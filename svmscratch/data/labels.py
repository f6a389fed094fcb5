"""Checking that a data set's labels suit the task: classes to classify, and numbers to regress."""

import numpy as np

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.dataset import Dataset
from svmscratch.errors import InputError, Option, Phrase

TASKS = ("classify", "regress", "outliers")
# Up to this many distinct labels are classes, unless they are fractions that seldom repeat.
TRUSTED_CLASSES = 10

# The label's column was chosen when the file was read, so the fitting functions have no keyword.
LABEL_COLUMN = Phrase("label", "column as the label")
TO_REGRESS = Phrase("train to regress", Option("task", "regress"))
FOR_OUTLIERS = Phrase("train for outliers", Option("task", "outliers"))


def check_task(task: str) -> None:
    if task not in TASKS:
        raise InputError(f"task must be one of {', '.join(TASKS)}, not {task!r}.")


def check_labels(data: Dataset, task: str, as_classes: bool = False) -> None:
    """Refuse labels that the task cannot learn from."""
    check_task(task)
    if task == "outliers":
        return
    if data.y is None:
        raise InputError(f"{data.name} has no labels to learn from. Give it a column of them.")
    if task == "regress":
        if data.y.dtype.kind not in "biuf":
            raise InputError(
                f"A regression needs numbers, but '{data.label_name}' holds values such as "
                f"{quoted(data.y[0])}. Give it floats, or leave out ",
                Option("task", "regress"),
                ".",
            )
    elif len(data.classes) < 2:
        raise InputError(
            f"'{data.label_name}' has only one class, {data.label_text(data.y[0])}, and a "
            "classifier needs two or more. Add rows of another, name another ",
            LABEL_COLUMN,
            ", or learn that one class with ",
            Option("task", "outliers"),
            ".",
        )
    elif not as_classes:
        refuse_measurement(data)


def refuse_measurement(data: Dataset) -> None:
    """Refuse labels that look like a measured quantity, which only a regression can learn."""
    labels, counts = np.unique(data.y, return_counts=True)
    has_fractions = labels.dtype.kind == "f" and bool((labels % 1).any())
    share_alone = (counts == 1).mean()  # the share of the labels that occur in only one row
    # Classes repeat and measurements seldom do. These thresholds are rules of thumb: it takes the
    # most evidence to refuse a few labels, and the least to refuse many numbers.
    if len(labels) <= TRUSTED_CLASSES:
        is_measurement = has_fractions and len(labels) > 3 and share_alone > 1 / 2
    elif labels.dtype.kind in "iuf":
        is_measurement = has_fractions or share_alone > 1 / 4
    else:
        is_measurement = share_alone > 1 / 2
    if not is_measurement:
        return
    shown = [f"{label:g}" for label in labels] if has_fractions else labels
    raise InputError(
        f"The label, {quoted(data.label_name)}, looks like a measurement and not like classes: "
        f"it has {len(labels):,} values in {len(data.y):,} rows ({listing(shown, 4)}). To "
        "predict it, use ",
        TO_REGRESS,
        ". Otherwise name another ",
        LABEL_COLUMN,
        ", or group the values; ",
        Option("as_classes", True),
        " makes each of them a class.",
        remedy={"task": "regress"} if labels.dtype.kind in "iuf" else None,
    )
