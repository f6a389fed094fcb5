"""What the user chose about a file's columns and values. `read_dataset` describes each choice."""

from collections.abc import Sequence
from dataclasses import dataclass

from svmscratch.data.names import Key


@dataclass(frozen=True)
class Choices:
    label: Key | None = None
    columns: Sequence[Key] | None = None
    ignore: Sequence[Key] | None = None
    group: Key | None = None
    labelled: bool = True
    task: str = "classify"
    markers: tuple[str, ...] = ()
    drop_missing: bool = False
    impute: bool = False
    one_hot: bool = False
    case_sensitive: bool | None = None
    day_first: bool | None = None

    @property
    def gaps_are_categories(self) -> bool:
        """Whether a gap among words is a category. It is, unless the user only drops such rows."""
        return self.impute or (self.one_hot and not self.drop_missing)
