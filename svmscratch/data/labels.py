"""What a label is for, and telling classes from a measurement, which only a regression learns."""

import numpy as np

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.dataset import Dataset
from svmscratch.errors import InputError

TASKS = ("classify", "regress", "outliers")
TRUSTED_CLASSES = 10  # So few are classes, unless they are fractions that seldom repeat.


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
                f"{quoted(data.y[0])}. Give it floats, or leave out --task regress."
            )
    elif len(data.classes) < 2:
        raise InputError(
            f"'{data.label_name}' has only one class, {data.label_text(data.y[0])}, and a "
            "classifier needs two or more. Add rows of another, name another --label, or learn "
            "that one class with --task outliers."
        )
    elif not as_classes:
        refuse_measurement(data)


def refuse_measurement(data: Dataset) -> None:
    """Refuse labels that are many fractions, or of which many have only one row."""
    labels, counts = np.unique(data.y, return_counts=True)
    fractions = labels.dtype.kind == "f" and bool((labels % 1).any())
    share_alone = (counts == 1).mean()  # of the labels, those that have only one row
    if len(labels) <= TRUSTED_CLASSES:
        measured = fractions and len(labels) > 3 and share_alone > 1 / 2
    else:
        measured = fractions or share_alone > (1 / 4 if labels.dtype.kind in "iuf" else 1 / 2)
    if measured:
        shown = [f"{label:g}" for label in labels] if fractions else labels
        raise InputError(
            f"The label, {quoted(data.label_name)}, looks like a measurement and not like classes: "
            f"it has {len(labels):,} values in {len(data.y):,} rows ({listing(shown, 4)}). To "
            "predict it, use `train --task regress`. Otherwise name another --label, or group the "
            "values; --as-classes makes each of them a class."
        )
