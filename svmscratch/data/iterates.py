"""Reading a file of the weights that a training loop recorded, with a row for each iterate.

Such a file may also have columns for the step, a bias, or logged values such as the loss. Those are
told from the weights by their names.
"""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svmscratch._utils.advice import CONSTANT_FEATURE
from svmscratch._utils.arrays import Array, as_matrix, dense
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import normalised
from svmscratch.data.reader import naming, read_dataset
from svmscratch.data.reading import source
from svmscratch.errors import InputError, Message, Option, Phrase

# What loops log beside the weights. Of several counters, the earliest here is taken as the step.
STEP_NAMES = ("step", "steps", "global_step", "t", "iteration", "iter", "epoch")
LOG_NAME = re.compile(r"(.*[ _])?(loss|acc|accuracy|norm|rate|time)|lr|seconds")
BIAS_NAMES = ("b", "bias", "intercept")


@dataclass(frozen=True)
class Iterates:
    W: Array  # a row of weights for each iterate, or in a softmax run a matrix of them
    t: Array | None  # the step of each iterate, if the file gives it
    notes: tuple[str, ...]
    is_softmax: bool = False  # whether the model had a row of weights for each class


def read_iterates(
    path: str, features: Sequence[str], intercept: bool, classes: int = 2
) -> Iterates:
    """Read a .npy file, or any table that `read_dataset` takes, for data with those features.

    A run with a row of weights for each class keeps its shape. It must be a .npy file, since a
    table would not say which weight is which.
    """
    file = Path(path)
    with naming(file):
        content = source.read_bytes(file)
        if content.startswith(np.lib.format.MAGIC_PREFIX):
            array = _npy_array(content)
            has_two_rows = array.ndim == 3 and array.shape[1] == 2
            if classes > 2 or (has_two_rows and math.prod(array.shape[1:]) != len(features)):
                return Iterates(array, None, (), is_softmax=True)
            return _by_position(_as_rows(array, len(features)), len(features))
        if classes > 2:
            raise InputError(
                "With more than two classes, the iterates must be in a .npy file. Save an array of "
                "the shape (iterates, classes, features) with np.save."
            )
    try:
        table = read_dataset(file, labelled=False)
    except InputError as error:
        if not error.options:
            raise
        # The error advises an option of `read_dataset`, and none can be given for this file.
        raise type(error)(
            Message(
                error.message,
                " ",
                Phrase("options are for the data", "Those options describe the data"),
                ", so for iterates, mend the file or save it as .npy.",
            )
        ) from None
    with naming(file):
        return _by_name(dense(table.X), list(table.feature_names), features, intercept)


def _npy_array(content: bytes) -> Array:
    try:
        return np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError(
            "The file is damaged, or holds Python objects. Save an array of floats with np.save."
        ) from None


def _as_rows(array: Array, d: int) -> Array:
    """The array of a .npy file, reshaped to a row for each iterate."""
    if array.size and array.shape == (d,):  # It is a single iterate.
        array = array.reshape(1, d)
    elif array.size and array.ndim != 2:  # Each iterate is one number, or has a shape like (1, d).
        array = array.reshape(-1, math.prod(array.shape[1:]))
    return dense(as_matrix(array, "The array"))


def _by_name(values: Array, names: list[str], features: Sequence[str], intercept: bool) -> Iterates:
    """Tell the weights from the other columns by the names in the file's header."""
    has_default_names = all(name in (f"x{j}", f"column {j}") for j, name in enumerate(names))
    if has_default_names:
        return _by_position(values, len(features))
    weights, bias, step = _column_roles(names, features)
    if bias and not intercept:
        if len(weights) == len(features):
            raise InputError(
                f"The column {quoted(names[bias[0]])} is a bias, but the SVM here has none. Add ",
                CONSTANT_FEATURE,
                " if the loop trained it like any weight, or else ",
                Option("intercept", True),
                ".",
            )
        weights += bias  # The bias is the weight of the constant feature, which comes last.
    if step is None and len(weights) == len(names):
        return _by_position(values[:, weights], len(features))
    _check_count(len(weights), len(features))

    t = None
    notes = []
    if step is not None:
        t = values[:, step]
        notes.append(f"Took {quoted(names[step])} as the step.")
    unused = [quoted(name) for j, name in enumerate(names) if j not in (*weights, step)]
    if unused:
        notes.append(f"Left out {listing(unused)}.")
    return Iterates(values[:, weights], t, tuple(notes))


def _column_roles(
    names: list[str], features: Sequence[str]
) -> tuple[list[int], list[int], int | None]:
    """The positions of the weights in the features' order, of any bias, and of the step."""
    position = {normalised(name): j for j, name in enumerate(names)}
    # There may be millions of features, and no more than the file's columns can match.
    wanted = [normalised(name) for name in features[: len(names) + 1]]
    weights = []
    names_are_distinct = len(position) == len(names)
    named_after_features = len(position.keys() & wanted) == len(features)
    if names_are_distinct and named_after_features:
        weights = [position.pop(name) for name in wanted]
    if "a" in position:  # In a, b, c, the b is a weight like the rest.
        position.pop("b", None)
    step = next((position[name] for name in STEP_NAMES if name in position), None)
    bias = [position[name] for name in BIAS_NAMES if name in position]
    logged = [j for name, j in position.items() if name in STEP_NAMES or LOG_NAME.fullmatch(name)]
    if not weights:
        others = [j for j in range(len(names)) if j not in logged + bias]
        weights = _in_order(others, names)
    return weights, bias, step


def _in_order(columns: list[int], names: list[str]) -> list[int]:
    """The columns sorted by number if they are named like w0, w1, w2, and otherwise unchanged."""
    patterns = {re.sub(r"[0-9]+", "0", names[j], count=1) for j in columns}
    if len(patterns) > 1:
        return columns

    def numbers_in_name(j: int) -> list[int]:
        return [int(digits) for digits in re.findall(r"[0-9]{1,9}", names[j])]

    return sorted(columns, key=numbers_in_name)


def _by_position(values: Array, d: int) -> Iterates:
    """Each column is a weight, except that an extra first one of rising integers is the step."""
    first = values[:, 0]
    if values.shape[1] == d + 1 and not (first % 1).any() and (np.diff(first) > 0).all():
        return Iterates(values[:, 1:], first, ("Took the first column as the step.",))
    _check_count(values.shape[1], d)
    return Iterates(values, None, ())


def _check_count(count: int, d: int) -> None:
    """Refuse iterates that do not have one weight for each feature."""
    if count == d:
        return
    cause = (
        f"Each row has {count:,} weights, but the data has {d:,} features. Give a row for each "
        "iterate, and name any other column: step, loss or b."
    )
    if count == d + 1:
        raise InputError(
            cause,
            " If the last is a bias that was trained like any weight, use ",
            CONSTANT_FEATURE,
            ".",
        )
    raise InputError(cause)
