"""Which columns of a table became features, so that another table can be read the same way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Input:
    """One column. It makes one feature, or a 0/1 feature for each of its categories."""

    name: str
    position: int
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    inputs: tuple[Input, ...]  # in the order of the features
    named: bool  # whether the names are the table's own
    width: int  # how many columns the table had, used or not
    label_position: int | None

    @property
    def features(self) -> int:
        return sum(len(column.categories) or 1 for column in self.inputs)

    @classmethod
    def plain(cls, names: tuple[str, ...], named: bool) -> "Schema":
        """Numeric features, and then the label."""
        inputs = tuple(Input(name, j) for j, name in enumerate(names))
        return cls(inputs, named, len(names) + 1, len(names))
