"""Finding a model's columns in new data: by name, or by position if either side has no names."""

from collections.abc import Iterable

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import LABEL_NAMES, Key, did_you_mean, find_column, find_columns, fold
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.roles.columns import Roles
from svmscratch.data.roles.target import TARGET_NAMES
from svmscratch.data.schema import Schema
from svmscratch.errors import InputError
from svmscratch.models.model import Model


def match(
    model: Model, table: Table, label: Key | None, ignore: Iterable[Key] | None
) -> tuple[Roles, bool]:
    """A column for each of the model's inputs, and whether only its place marks the label."""
    names = [column.name for column in table.columns]
    target = None if label is None else table.columns[find_column(label, names)]
    ignored = set() if ignore is None else {table.columns[j] for j in find_columns(ignore, names)}
    free = [c for c in table.columns if c is not target and c not in ignored]
    schema = model.schema
    if schema is None:
        if model.fitted.features > len(free):
            raise _wrong_width(len(free), model.fitted.features)
        schema = Schema.plain(tuple(f"x{j}" for j in range(model.fitted.features)), False)

    found = _by_name([column.name for column in schema.inputs], free)
    features = [column for column in found if column is not None]
    by_name = table.has_header and (schema.named or len(features) == len(found))
    if by_name and (len(features) < len(found) or len(set(features)) < len(features)):
        missing = [c.name for c, there in zip(schema.inputs, found, strict=True) if there is None]
        spare = [column.name for column in free if column not in features]
        missing = missing or [c.name for c in schema.inputs if c.name not in names]
        raise InputError(
            f"The model needs {listing([quoted(name) for name in missing])}, but there is no such "
            f"column.{did_you_mean(missing[0], spare)} Add or rename it. Found: {listing(names)}."
        )
    taken = set(features) if by_name else set()
    rest = [column for column in free if column not in taken]
    if target is None and table.has_header:
        known = LABEL_NAMES & TARGET_NAMES if model.task == "regress" else LABEL_NAMES
        usual = [column for column in rest if fold(column.name) in known]
        target = _by_name([model.label_name], rest)[0] or (usual[0] if len(usual) == 1 else None)
    rest = [column for column in rest if column is not target]

    notes, guessed = [], False
    if not by_name:
        usable = [c for c in rest if (c.named if table.has_header else not c.empty.all())]
        usable = (
            rest if len(rest) in (len(found), schema.width) and not table.has_header else usable
        )
        features, placed = _by_position(schema, usable, has_label=target is not None)
        target, guessed = target or placed, placed is not None
        taken = {*features, *filter(None, [target])}
        rest = [column for column in rest if column not in taken]
        side = "the model's columns have" if table.has_header else "the data has"
        pairs = [f"{c.name} as {i.name}" for c, i in zip(features, schema.inputs, strict=True)]
        notes.append(f"Matched by position, since {side} no names: {listing(pairs, 6)}.")
    if rest:
        notes.append(f"Ignored what the model does not use: {listing([c.name for c in rest])}.")
    if target is not None:
        notes.append(f"Took {target} as the true label.")
    return Roles(target, features, notes), guessed


def _by_name(wanted: list[str], columns: list[Column]) -> list[Column | None]:
    """An exact name wins. Case and spacing are overlooked where that leaves only one column."""
    exact = {column.name: column for column in columns}
    folded: dict[str, Column | None] = {}
    for column in columns:
        folded[fold(column.name)] = None if fold(column.name) in folded else column
    return [exact.get(name) or folded.get(fold(name)) for name in wanted]


def _by_position(
    schema: Schema, columns: list[Column], has_label: bool
) -> tuple[list[Column], Column | None]:
    """The training table's order, with or without its label and its unused columns."""
    used, label = sorted(column.position for column in schema.inputs), schema.label_position
    layouts = [used] if has_label or label is None else [used, sorted([*used, label])]
    if len(columns) in (schema.width, schema.width - 1):
        whole = list(range(schema.width))
        layouts += [[j for j in whole if j != label]] + ([] if has_label else [whole])
    for layout in layouts:
        if len(layout) == len(columns):
            at = dict(zip(layout, columns, strict=True))
            features = [at[column.position] for column in schema.inputs]
            return features, None if label is None else at.get(label)
    raise _wrong_width(len(columns), len(used))


def _wrong_width(found: int, wanted: int) -> InputError:
    return InputError(
        f"Without names, columns are matched by position, but there are {found:,} and the model "
        f"takes {wanted:,}. Give the columns that it was trained on, or use --ignore and --label."
    )
