"""Reading the weights that a training loop recorded: a row for each iterate."""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from svmscratch._utils.arrays import Array, as_matrix, dense
from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import fold
from svmscratch.data.reader import naming, read_dataset
from svmscratch.data.reading import source
from svmscratch.errors import InputError

# What loops log beside the weights. Of several counters, the earliest here is taken as the step.
STEP_NAMES = ("step", "steps", "global_step", "t", "iteration", "iter", "epoch")
LOG_NAME = re.compile(r"(.*[ _])?(loss|acc|accuracy|norm|rate|time)|lr|seconds")
BIAS_NAMES = ("b", "bias", "intercept")


@dataclass(frozen=True)
class Iterates:
    W: Array
    t: Array | None
    notes: tuple[str, ...]


def read_iterates(path: str, features: Sequence[str], intercept: bool) -> Iterates:
    """From a .npy file, or any table that `read_dataset` takes, for data with those features."""
    file = Path(path)
    with naming(file):
        data = source.read_bytes(file)
        if data.startswith(np.lib.format.MAGIC_PREFIX):
            return _without_names(_array(data, len(features)), len(features))
    try:
        table = read_dataset(file, labelled=False)
    except InputError as error:
        advice = " Flags describe DATA, so for iterates, mend the file or save it as .npy."
        raise type(error)(f"{error}{advice * ('--' in str(error))}") from None
    with naming(file):
        return _by_name(dense(table.X), list(table.feature_names), features, intercept)


def _array(data: bytes, d: int) -> Array:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError(
            "The file is damaged, or holds Python objects. Save an array of floats with np.save."
        ) from None
    if array.size and array.ndim != 2:  # one iterate alone, or weights of the shape (1, d)
        array = array.reshape(-1, math.prod(array.shape[1:]) if array.shape != (d,) else d)
    return dense(as_matrix(array, "The array"))


def _by_name(values: Array, names: list[str], features: Sequence[str], intercept: bool) -> Iterates:
    if all(name in (f"x{j}", f"column {j}") for j, name in enumerate(names)):  # made-up names
        return _without_names(values, len(features))
    columns = {fold(name): j for j, name in enumerate(names)}
    wanted = [fold(name) for name in features[: len(names) + 1]]
    named = len(columns) == len(names) and len(columns.keys() & wanted) == len(features)
    weights = [columns.pop(name) for name in wanted] if named else []
    if "a" in columns:  # In a, b, c, the b is a weight like the rest.
        columns.pop("b", None)
    step = next((columns[name] for name in STEP_NAMES if name in columns), None)
    bias = [columns[name] for name in BIAS_NAMES if name in columns]
    logged = [j for name, j in columns.items() if name in STEP_NAMES or LOG_NAME.fullmatch(name)]
    weights = weights or _in_order([j for j in range(len(names)) if j not in logged + bias], names)
    if bias and not intercept:
        if len(weights) == len(features):
            raise InputError(
                f"The column {quoted(names[bias[0]])} is a bias, but the SVM here has none. Add "
                "--constant-feature if the loop trained it like any weight, or else --intercept."
            )
        weights += bias  # The constant feature comes last.
    if step is None and len(weights) == len(names):
        return _without_names(values[:, weights], len(features))
    _check_count(len(weights), len(features))
    left = [quoted(name) for j, name in enumerate(names) if j not in (*weights, step)]
    notes = [] if step is None else [f"Took {quoted(names[step])} as the step."]
    notes += [f"Left out {listing(left)}."] * bool(left)
    return Iterates(values[:, weights], None if step is None else values[:, step], tuple(notes))


def _in_order(columns: list[int], names: list[str]) -> list[int]:
    """By number if they are named like w0, w1, w2, and otherwise as they stand."""
    if len({re.sub(r"[0-9]+", "0", names[j], count=1) for j in columns}) > 1:
        return columns
    return sorted(columns, key=lambda j: [int(k) for k in re.findall(r"[0-9]{1,9}", names[j])])


def _without_names(values: Array, d: int) -> Iterates:
    first = values[:, 0]
    if values.shape[1] == d + 1 and not (first % 1).any() and (np.diff(first) > 0).all():
        return Iterates(values[:, 1:], first, ("Took the first column as the step.",))
    _check_count(values.shape[1], d)
    return Iterates(values, None, ())


def _check_count(count: int, d: int) -> None:
    if count == d:
        return
    advice = "Give a row for each iterate, and name any other column: step, loss or b."
    if count == d + 1:
        advice += " If the last is a bias that was trained like any weight, use --constant-feature."
    raise InputError(f"Each row has {count:,} weights, but the data has {d:,} features. {advice}")
