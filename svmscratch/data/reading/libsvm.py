"""LIBSVM's text format, read into a sparse matrix: `label index:value index:value ...`."""

import re
from array import array
from collections import Counter
from typing import Literal

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Matrix
from svmscratch._utils.wording import quoted
from svmscratch.base_problem import SYMMETRY_TOLERANCE
from svmscratch.data.reading.cells import MISSING
from svmscratch.data.reading.table import MAX_FEATURES, Column, Points
from svmscratch.errors import InputError, TooLargeError

# Entries such as 3:-0.5, each with a space after it. Eight digits keep below MAX_FEATURES.
ORDINARY = re.compile(r"(?:\d{1,8}+:-?\d++\.?\d*+(?:e[-+]\d++)? )++")
# Invisible spaces and the typographer's minus come with text pasted from a page.
UNUSUAL = str.maketrans({"\u200b": "", "\ufeff": "", "\u2212": "-"})


def parse(text: str, zero_based: bool | Literal["auto"], skip: int) -> Points:
    lines, labels, starts, indices, values = [], [], [0], array("i"), array("d")
    for number, line in enumerate(text.translate(UNUSUAL).split("\n")[skip:], start=skip + 1):
        if not (items := line.partition("#")[0].split()):
            continue
        labels.append("" if ":" in items[0] else items.pop(0))
        if "," in labels[-1]:
            raise InputError(
                f"Line {number}: {quoted(labels[-1])} is not a single label. Keep one."
            )
        places, numbers = _entries(items, number)
        if len(set(places)) < len(places):
            twice = Counter(places).most_common(1)[0][0]
            raise InputError(f"Line {number} has index {twice} twice. Keep one, or add them up.")
        indices.extend(places)
        values.extend(numbers)
        starts.append(len(values))
        lines.append(number)
    if not lines:
        raise InputError("The file has no data. Give it a line for each point.")

    columns = np.asarray(indices)
    zeros = np.flatnonzero(columns == 0)
    base = 0 if len(zeros) or zero_based is True else 1  # the index of the first feature
    shape = (len(lines), int(columns.max(initial=base)) - base + 1)
    X = sparse.csr_array((values, columns - base, np.array(starts, dtype=np.int32)), shape=shape)
    if len(zeros) and zero_based is not True and _is_kernel(X):
        raise InputError(
            "This is LIBSVM's layout for a precomputed kernel, where index 0 numbers the rows. "
            "Give the features instead; or, in Python, fit SVC(kernel='precomputed') to "
            "read_dataset(path, zero_based=True).X[:, 1:]."
        )
    if len(zeros) and not zero_based:
        raise InputError(
            f"Line {lines[np.searchsorted(starts, zeros[0], 'right') - 1]} has index 0, but the "
            "indices were to start at 1. If the first feature is index 0, say so with --zero-based."
        )
    X.sort_indices()
    note = f"Read LIBSVM's format and kept it sparse; the first feature, x0, is index {base}."
    label = Column.of_text(labels) if any(labels) else None
    return Points(X, label, np.array(lines), "Line", (note,), zero_based=base == 0)


def _entries(items: list[str], line: int) -> tuple[list[int], list[float]]:
    """A line's indices and values. An ordinary line is converted whole, which is much quicker."""
    if ORDINARY.fullmatch(text := " ".join(items) + " "):
        parts = text.replace(":", " ").split()
        return list(map(int, parts[::2])), list(map(float, parts[1::2]))
    entries = [_entry(item, line) for item in items if not item.startswith("qid:")]
    return [index for index, _ in entries], [value for _, value in entries]


def _entry(item: str, line: int) -> tuple[int, float]:
    index, _, value = item.partition(":")
    try:
        if "_" in item or not value:  # Python would take 1_0 for 10.
            raise ValueError
        place, number = float(index), np.nan if value.lower() in MISSING else float(value)
    except ValueError:
        raise InputError(
            f"Line {line}: {quoted(item)} is not index:value. Write lines like '+1 3:0.5 7:2'."
        ) from None
    if place.is_integer() and 0 <= place < MAX_FEATURES:
        return int(place), number
    raise (TooLargeError if place >= MAX_FEATURES else InputError)(
        f"Line {line}: {quoted(item)} has an index that is negative, not whole or too large. "
        f"Number the features 1, 2, 3, and below {MAX_FEATURES:,}."
    )


def _is_kernel(X: Matrix) -> bool:
    """Whether column 0 gives each row a column of its own, and those make a symmetric matrix."""
    serial = X[:, [0]].toarray().ravel()
    if len(set(serial)) < max(len(serial), 3) or not all(0 < s < X.shape[1] for s in serial):
        return False
    K = X[:, serial.astype(int)]
    return not (serial % 1).any() and bool(abs(K - K.T).max() < SYMMETRY_TOLERANCE * abs(K).max())
