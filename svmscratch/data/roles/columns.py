"""Giving each column of a Table its role: the label, a feature, or none."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from svmscratch._utils.wording import listing
from svmscratch.data.names import Key, find_column, find_columns
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.roles import ids
from svmscratch.data.roles.label import guess_label, guess_unused_label
from svmscratch.data.roles.target import guess_target
from svmscratch.errors import InputError

GUESSERS = {"classify": guess_label, "regress": guess_target, "outliers": guess_unused_label}


@dataclass(frozen=True)
class Roles:
    label: Column | None
    features: list[Column]
    notes: list[str]
    warnings: list[str] = field(default_factory=list)


def assign(
    table: Table,
    *,
    label: Key | None,
    columns: Iterable[Key] | None,
    ignore: Iterable[Key] | None,
    labelled: bool,
    task: str,
) -> Roles:
    names = [column.name for column in table.columns]

    def pick(keys: Iterable[Key] | None) -> list[Column]:
        return [] if keys is None else [table.columns[j] for j in find_columns(keys, names)]

    chosen, ignored, notes, warnings = pick(columns), pick(ignore), list[str](), list[str]()
    target = None if label is None else table.columns[find_column(label, names)]
    if target in chosen:
        raise InputError(f"The label, {target}, cannot be a feature. Take it out of --columns.")
    taken = {target, *chosen, *ignored}
    free = [c for c in table.columns if c not in taken and (c.named or not c.empty.all())]
    if len(free) > 1:
        for column in [c for c in free if ids.is_id(c, c is free[0], table.has_header)]:
            free.remove(column)
            notes += [ids.left_out(column)] * (not chosen)
    position = {column: j for j, column in enumerate(table.columns)}
    doubts = {column: ids.doubts(column, position[column], column is free[0]) for column in free}
    if labelled and target is None:
        # Without a header an id is seldom left out, and would hide that the label comes first.
        ends = free[1:] if len(free) > 2 and doubts[free[0]] and not table.has_header else free
        guess = GUESSERS[task](ends, names, table.label_is_last)
        target, notes, warnings = guess.label, notes + guess.notes, guess.warnings
    features = [column for column in chosen or free if column not in (target, *ignored)]
    if not features:
        raise InputError(
            f"No column is left to be a feature (found: {listing(names)}). Check --columns and "
            "--ignore; or, if the columns were not told apart, give --delimiter."
        )
    warnings += [doubt for column in features for doubt in doubts.get(column, [])]
    return Roles(target, features, notes, warnings)
