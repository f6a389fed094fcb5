"""A record of which columns of a table became features, to read another table the same way."""

from dataclasses import dataclass

import numpy as np

from svmscratch._utils.arrays import Array

DATE_ORDERS = ("year first", "day first", "month first")
GAP = ""  # the category of the rows in which a column of words has no value


@dataclass(frozen=True)
class Input:
    """A column of the table that is used. It makes one feature, or a 0/1 feature per category."""

    name: str
    position: int  # among the table's columns, from 0
    categories: tuple[str, ...] = ()
    unit: str = ""  # what was written with each of its numbers, such as $ or kg
    dates: str = ""  # one of DATE_ORDERS, if it held dates


@dataclass(frozen=True)
class Schema:
    """The columns of a table that became features, and the place of its label."""

    inputs: tuple[Input, ...]  # in the order of the features
    named: bool  # whether the names are the table's own
    width: int  # how many columns the table had, used or not
    label_position: int | None
    # These two are empty unless the table was delimited text that showed them.
    delimiter: str = ""
    decimal: str = ""

    @property
    def features(self) -> int:
        """How many features the inputs make."""
        return sum(len(column.categories) or 1 for column in self.inputs)

    @property
    def feature_names(self) -> list[str]:
        """A numeric column's own name, and one such as colour=red for each category."""
        names = []
        for column in self.inputs:
            if column.categories:
                names += [f"{column.name}={word or '(missing)'}" for word in column.categories]
            else:
                names.append(column.name)
        return names

    @property
    def is_indicator(self) -> Array:
        """For each feature, whether it is the 0/1 feature of a category."""
        counts = np.array([len(column.categories) for column in self.inputs])
        return np.repeat(counts > 0, np.maximum(counts, 1))

    @property
    def is_whole(self) -> bool:
        """Whether the inputs are all of the table's columns but the label, in their order."""
        positions = [column.position for column in self.inputs]
        return positions == [j for j in range(self.width) if j != self.label_position]

    @property
    def is_numbered(self) -> bool:
        """Whether the inputs were picked from features that only had numbers: x0, x1, and so on."""
        if self.named:
            return False
        return all(column.name == f"x{column.position}" for column in self.inputs)

    @classmethod
    def plain(cls, names: tuple[str, ...], named: bool) -> "Schema":
        """The schema of a table that has those numeric features, and then the label."""
        inputs = tuple(Input(name, j) for j, name in enumerate(names))
        return cls(inputs, named, len(names) + 1, len(names))
