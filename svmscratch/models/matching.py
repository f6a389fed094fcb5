"""Finding a model's columns in new data: by name, or by position if either side has no names."""

from collections.abc import Iterable, Iterator

from svmscratch._utils.wording import listing, quoted
from svmscratch.data.names import LABEL_NAMES, Key, did_you_mean, normalised
from svmscratch.data.reading.cells import comparable
from svmscratch.data.reading.layout import Expected
from svmscratch.data.reading.table import Column, Table
from svmscratch.data.roles import ids
from svmscratch.data.roles.columns import Roles, column_at, columns_at
from svmscratch.data.roles.target import TARGET_NAMES
from svmscratch.data.schema import Schema
from svmscratch.errors import InputError, Option
from svmscratch.models.lookup import class_indices
from svmscratch.models.model import Model


def expected_by(model: Model, id_name: str | None = None) -> Expected:
    """What the model knows of a table for it, which settles doubts about how to read it."""

    def is_id(name: str) -> bool:
        return ids.may_be_id_name(name) or normalised(name) == normalised(id_name)

    schema = model.schema
    if schema is None:
        return Expected(columns=model.fitted.features, is_id=is_id)
    names = {comparable(column.name) for column in schema.inputs if schema.named}
    values = [*model.names, *(word for column in schema.inputs for word in column.categories)]
    return Expected(
        names=frozenset(names),
        words=frozenset(comparable(str(value)) for value in values) - names,
        has_amounts=any(column.unit or column.dates for column in schema.inputs),
        columns=len(schema.inputs),
        delimiter=schema.delimiter,
        decimal=schema.decimal,
        is_id=is_id,
    )


def id_column(
    table: Table, roles: Roles, key: Key | None, ignore: Iterable[Key] | None
) -> Column | None:
    """The column that was asked for, or else the first that the model does not use and is an id."""
    if key is not None:
        return column_at(table, key)
    unused = _without(table.columns, [*roles.features, roles.label, *columns_at(table, ignore)])
    return next(filter(ids.names_the_rows, unused), None)


def match(
    model: Model, table: Table, label: Key | None, ignore: Iterable[Key] | None
) -> tuple[Roles, bool]:
    """The table's column for each of the model's inputs, and its column of labels if it has one.

    The second result says whether the label was found only by its position, and so may be wrong.
    """
    names = [column.name for column in table.columns]
    label_column = column_at(table, label)
    unused = _without(table.columns, [label_column, *columns_at(table, ignore)])
    schema = model.schema or _numbered_schema(model.fitted.features, len(unused))

    features = _features_by_name(schema, unused, names) if table.has_header else None
    if features is not None:
        unused = _without(unused, features)
    if label_column is None and table.has_header:
        label_column = _label_by_name(model, unused)
        unused = _without(unused, [label_column])

    notes = []
    label_by_position = None
    if features is None:
        counted = _counted_columns(schema, unused, table.has_header)
        features, label_by_position = _by_position(model, schema, counted, label_column is not None)
        label_column = label_column or label_by_position
        unused = _without(unused, [*features, label_column])
        notes.append(_position_note(schema, features, table.has_header))
    if unused:
        unused_names = [column.name for column in unused]
        notes.append(f"Ignored what the model does not use: {listing(unused_names)}.")
    if label_column is not None:
        notes.append(f"Took {label_column} as the true label.")
    return Roles(label_column, features, notes), label_by_position is not None


def _without(columns: Iterable[Column], others: Iterable[Column | None]) -> list[Column]:
    left_out = set(others)
    return [column for column in columns if column not in left_out]


def _numbered_schema(features: int, columns: int) -> Schema:
    """The schema x0, x1, and so on, for a model that stored none."""
    if features > columns:  # Refuse first, since there could be millions of names to make.
        raise _wrong_width(columns, features)
    return Schema.plain(tuple(f"x{j}" for j in range(features)), named=False)


def _features_by_name(
    schema: Schema, columns: list[Column], all_names: list[str]
) -> list[Column] | None:
    """A column for each input, or None if the model's names were made up and are not all there."""
    wanted = [column.name for column in schema.inputs]
    found = _by_name(wanted, columns)
    features = [column for column in found if column is not None]
    if len(features) < len(wanted) and not schema.named:
        return None
    if len(set(features)) == len(wanted):
        return features
    missing = [name for name, column in zip(wanted, found, strict=True) if column is None]
    if not missing:  # Two inputs whose names differ only in case have matched the same column.
        missing = [name for name in wanted if name not in all_names]
    spare = [column.name for column in _without(columns, features)]
    raise InputError(
        f"The model needs {listing([quoted(name) for name in missing])}, but there is no such "
        f"column.{did_you_mean(missing[0], spare)} Add or rename it. Found: {listing(all_names)}."
    )


def _label_by_name(model: Model, columns: list[Column]) -> Column | None:
    """The column named as the training label was, or else the only one with a label's name."""
    (as_in_training,) = _by_name([model.label_name], columns)
    if as_in_training is not None:
        return as_in_training
    usual_names = LABEL_NAMES
    if model.task == "regress":  # This leaves out "class", and also "y", which may be a coordinate.
        usual_names = LABEL_NAMES & TARGET_NAMES
    usual = [column for column in columns if normalised(column.name) in usual_names]
    return usual[0] if len(usual) == 1 else None


def _by_name(wanted: list[str], columns: list[Column]) -> list[Column | None]:
    """The column of each name. Case and spacing are overlooked if that leaves only one column."""
    exact = {column.name: column for column in columns}
    folded: dict[str | float, Column | None] = {}
    for column in columns:
        name = comparable(column.name)
        folded[name] = None if name in folded else column
    return [exact.get(name) or folded.get(comparable(name)) for name in wanted]


def _counted_columns(schema: Schema, columns: list[Column], has_header: bool) -> list[Column]:
    """The columns that count in matching by position.

    Under a header, those with no name do not. Without one, the empty columns do not, unless the
    table has the right width with them.
    """
    if has_header:
        return [column for column in columns if column.named]
    if len(columns) in (len(schema.inputs), schema.width):
        return columns
    return [column for column in columns if not column.empty.all()]


def _by_position(
    model: Model, schema: Schema, columns: list[Column], label_is_known: bool
) -> tuple[list[Column], Column | None]:
    """The features, and any label, in the possible layout that has this width."""
    readings = []
    for layout in _possible_layouts(schema, len(columns), label_is_known):
        if len(layout) == len(columns):
            placed = dict(zip(layout, columns, strict=True))
            features = [placed[column.position] for column in schema.inputs]
            label = None if schema.label_position is None else placed.get(schema.label_position)
            readings.append((features, label))
    if not readings:
        raise _wrong_width(len(columns), len(schema.inputs))

    # If training left out one column, such as an id, the spare one here may be that or the label.
    _, label = readings[0]
    other_features, other_label = readings[-1]
    if label is None or other_label is not None:
        return readings[0]
    if model.classifier is not None:
        holds_classes = (class_indices(model, label) >= 0).mean() > 1 / 2
        if not holds_classes:
            return readings[-1]
        if label.is_text:  # Numbers such as 0 and 1 could be anything.
            return readings[0]
    (spare,) = _without(columns, other_features)
    raise InputError(
        f"Without names, either {label} is the label, or {spare} is one that training left out. "
        "Say which with ",
        Option("label", label.name),
        " or ",
        Option("ignore", spare.name),
        ".",
        remedy={"ignore": [spare.name]},
    )


def _possible_layouts(schema: Schema, width: int, label_is_known: bool) -> Iterator[list[int]]:
    """The training table's positions, with or without its label and its unused columns."""
    used = sorted(column.position for column in schema.inputs)
    label = schema.label_position
    yield used
    if label is not None and not label_is_known:
        yield sorted([*used, label])
    if width in (schema.width, schema.width - 1):  # A stored width may be too large to list.
        yield [j for j in range(schema.width) if j != label]
        if not label_is_known:
            yield list(range(schema.width))


def _position_note(schema: Schema, features: list[Column], has_header: bool) -> str:
    side = "the model's columns have" if has_header else "the data has"
    pairs = [
        f"{column.name} as {wanted.name}"
        for column, wanted in zip(features, schema.inputs, strict=True)
    ]
    return f"Matched by position, since {side} no names: {listing(pairs, 6)}."


def _wrong_width(found: int, wanted: int) -> InputError:
    return InputError(
        f"Without names, columns are matched by position, but there are {found:,} and the model "
        f"takes {wanted:,}. Give the columns that it was trained on, or use ",
        Option("ignore"),
        " and ",
        Option("label"),
        ".",
    )
