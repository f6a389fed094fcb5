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

    @property
    def feature_names(self) -> list[str]:
        return [
            name
            for column in self.inputs
            for name in [f"{column.name}={word}" for word in column.categories] or [column.name]
        ]

    @property
    def is_whole(self) -> bool:
        """Whether the inputs are all of the table's columns but the label, in their order."""
        positions = [column.position for column in self.inputs]
        return positions == [j for j in range(self.width) if j != self.label_position]

    @property
    def is_numbered(self) -> bool:
        """Whether the inputs were picked from features that only had numbers: x0, x1, and so on."""
        return not self.named and all(c.name == f"x{c.position}" for c in self.inputs)

    @classmethod
    def plain(cls, names: tuple[str, ...], named: bool) -> "Schema":
        """Numeric features, and then the label."""
        inputs = tuple(Input(name, j) for j, name in enumerate(names))
        return cls(inputs, named, len(names) + 1, len(names))
