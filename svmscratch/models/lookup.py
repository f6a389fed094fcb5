"""Finding which of a model's classes or categories each cell of new data is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.data.dataset import REST
from svmscratch.data.names import normalised, spaced
from svmscratch.data.reading import cells
from svmscratch.data.reading.table import Column
from svmscratch.data.schema import GAP
from svmscratch.models.model import Model

# These stand in place of the index of a class or a category.
UNKNOWN = -1  # for a value that was not met in training
MISSING = -2  # for no value


def class_indices(model: Model, column: Column) -> Array:
    """The index of each cell's class, found by the class's name or else by its label."""
    by_name = look_up(column, [*model.names, *model.pooled])
    if model.pooled:
        by_name[by_name >= len(model.names)] = model.names.index(REST)
    return np.where(by_name >= 0, by_name, look_up(column, model.labels))


def look_up(column: Column, known: Sequence[Any]) -> Array:
    """Which of `known` each cell is. Spacing and how a number is written do not matter.

    Nor does case, unless it tells some of `known` apart.
    """
    found = np.full(len(column.numbers), UNKNOWN)
    for k, value in enumerate(known):
        found[column.numbers == cells.to_number(str(value), ".")] = k
    found[column.missing] = known.index(GAP) if GAP in known else MISSING
    if column.codes is None:
        return found
    words = {value: k for k, value in enumerate(known) if isinstance(value, str)}
    key = normalised if len(set(map(normalised, words))) == len(words) else spaced
    index_of = {key(word): k for word, k in words.items()}
    by_text = np.array([index_of.get(key(text), UNKNOWN) for text in column.texts])[column.codes]
    return np.where(by_text >= 0, by_text, found)
