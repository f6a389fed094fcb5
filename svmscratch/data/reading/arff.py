"""Reading Weka's ARFF, which has an @attribute line for each column, then @data and the rows.

SciPy's reader of ARFF cannot take a string attribute, a word that is not ASCII, or a space beside a
comma. So each row is written again as plain CSV, and then read like that of any table.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from svmscratch._utils.wording import quoted
from svmscratch.data.reading import cells, delimited
from svmscratch.data.reading.layout import Layout
from svmscratch.data.reading.table import MAX_CELLS, Column, Table
from svmscratch.errors import InputError, TooLargeError

# Each value may be in either kind of quote, and a backslash escapes the character after it.
QUOTED = r"""'(?:\\.|[^\\'\n])*+'|"(?:\\.|[^\\"\n])*+\""""
ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute[ \t]+({QUOTED}|[^\s{{]+)\s*(\{{|\w*)")
# A list of values in braces, which may take several lines.
IN_BRACES = re.compile(rf"\{{((?:{QUOTED}|[^{{}}])*+)\}}")
# A value ends at a comma, a tab or a space. Some programs leave a value's own spaces unquoted.
VALUE = re.compile(rf"{QUOTED}|%.*|[{{}}]|[^\s,%{{}}]+")
VALUE_WITH_SPACES = re.compile(rf"{QUOTED}|%.*|[{{}}]|[^\s,%{{}}][^\t\n,%{{}}]*")
NOT_PLAIN_CSV = re.compile(r"""[\s'"%{]""")
DATE_CODES = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}


@dataclass(frozen=True)
class Attribute:
    name: str
    values: tuple[str, ...]  # those that it declares, if it is nominal
    is_string: bool
    date_format: str  # as strptime takes it, if it declares one


def parse(text: str) -> Table:
    # Comments are blanked and not deleted, so that the rows keep their numbers.
    text = re.sub(r"(?m)^[ \t]*%.*", "", text)
    data_line = re.search(r"(?im)^[ \t]*@data\b.*\n\s*(?=\S)", text)
    attributes = _attributes(text[: data_line.start()]) if data_line else []
    if data_line is None or not attributes:
        raise InputError("ARFF needs @attribute lines, and rows below @data. Add what is missing.")
    start = data_line.end()
    skipped = text.count("\n", 0, start)
    lines = text[start:].split("\n")
    if len(lines) * len(attributes) > MAX_CELLS:
        raise TooLargeError(
            f"The table is over the limit of {MAX_CELLS:,} cells. Use a sample, or save it from "
            "Weka in LIBSVM's format."
        )
    rows = (_as_csv(line.strip(), attributes, n) for n, line in enumerate(lines, skipped + 1))
    plain = "\n" * skipped + "\n".join(rows)

    sample = delimited.split(delimited.first_lines(plain, skipped), ",")
    if not sample:
        raise InputError("There is no data below @data. Add a row for each point.")
    layout = Layout([attribute.name for attribute in attributes], skipped, sample)
    table = delimited.read(plain, layout, ",", ".")
    columns = tuple(map(_declared, table.columns, attributes))
    return replace(table, columns=columns, label_is_last=True, sparse=text.startswith("{", start))


def _attributes(header: str) -> list[Attribute]:
    attributes = []
    for found in ATTRIBUTE.finditer(header):
        name = _unquoted(found[1])
        kind = found[2].lower()
        if kind == "relational":
            raise InputError(
                f"The attribute {quoted(name)} is relational: each row holds a table of its own. "
                "Flatten it, as Weka's filter MultiInstanceToPropositional does."
            )
        listed = IN_BRACES.match(header, found.start(2))
        values = _values(listed[1], VALUE_WITH_SPACES) if listed else []
        date_format = _date_format(header, found.end()) if kind == "date" else ""
        values = list(map(_unquoted, values))
        attributes.append(Attribute(name, tuple(values), kind == "string", date_format))
    return attributes


def _date_format(header: str, start: int) -> str:
    """The format that is declared there, with Java's codes changed to Python's."""
    declared = _values(header[start:].partition("\n")[0], VALUE_WITH_SPACES)
    java = _unquoted(declared[0]).replace("'", "") if declared else ""
    return re.sub("|".join(DATE_CODES), lambda code: DATE_CODES[code[0]], java)


def _as_csv(line: str, attributes: list[Attribute], number: int) -> str:
    """One row, with a comma between its values and double quotes round its words."""
    if not line or (line.count(",") == len(attributes) - 1 and not NOT_PLAIN_CSV.search(line)):
        return line
    values = _values(line, VALUE)
    if values[-3:-2] == ["{"] and values[-1] == "}":
        raise InputError(
            f"Row {number} ends with an instance weight, {{{values[-2]}}}, which cannot be used. "
            "Remove the weights, or repeat the rows that should count more."
        )
    if values[:1] == ["{"]:
        values = _of_sparse_row(values, attributes, number)
    if len(values) > len(attributes):
        values = _values(line, VALUE_WITH_SPACES)
    if values and len(values) != len(attributes):
        raise InputError(
            f"Row {number} has {len(values):,} values for {len(attributes):,} attributes. Write ? "
            "for a missing value, and put quotes round one that holds a comma."
        )
    return ",".join(map(_as_cell, values))


def _of_sparse_row(items: list[str], attributes: list[Attribute], number: int) -> list[str]:
    """The values of a row such as {0 2, 3 p}. One that is left out is 0, or the first declared."""
    indices = items[1:-1:2]
    given = items[2:-1:2]
    are_indices = all(index.isdecimal() and int(index) < len(attributes) for index in indices)
    if items[-1] != "}" or len(indices) != len(given) or not are_indices:
        raise InputError(
            f"Row {number} is not a sparse row such as {{0 2.5, 3 yes}}, with indices from 0 to "
            f"{len(attributes) - 1}. Correct it."
        )
    values = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    for index, value in zip(indices, given, strict=True):
        values[int(index)] = value
    return values


def _values(text: str, pattern: re.Pattern[str]) -> list[str]:
    """The values in the text, without any comment. Each brace counts as one."""
    return [value.strip() for value in pattern.findall(text) if not value.startswith("%")]


def _unquoted(value: str) -> str:
    is_quoted = value[:1] in ("'", '"') and re.fullmatch(QUOTED, value)
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if is_quoted else value


def _as_cell(value: str) -> str:
    text = _unquoted(value)
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


def _declared(column: Column, attribute: Attribute) -> Column:
    """The column with the words that are its values. In ARFF, NA and null can be among those."""
    if attribute.date_format:
        column = column.with_texts()
        dates = [_iso_date(text, attribute.date_format) for text in column.texts]
        numbers = np.full(len(column.numbers), np.nan)
        return replace(column, texts=tuple(dates), numbers=numbers)
    values = column.texts if attribute.is_string else attribute.values
    return replace(column, declared=frozenset(filter(_is_word, values)))


def _iso_date(text: str, date_format: str) -> str:
    """The date with its year first. A text that does not fit the format is left as it is."""
    try:
        return datetime.strptime(text, date_format).isoformat()
    except (ValueError, re.error):
        return text


def _is_word(value: str) -> bool:
    return value not in ("", "?") and not cells.is_number(value)
