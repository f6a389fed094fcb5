"""LIBSVM's text format, read into a sparse matrix: `label index:value index:value ...`.

The text is cut at spaces and colons into pieces. A piece with a colon after it is an index, one
with a colon before it is a value, and one with neither is a label.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array
from svmscratch.data.names import quoted
from svmscratch.data.reading import cells
from svmscratch.data.reading.points import MAX_FEATURES, Points
from svmscratch.data.reading.table import Column
from svmscratch.errors import InputError, TooLargeError

BLOCK_BYTES = 2**18  # whole lines are parsed about this much at a time, to bound the scratch space
COLON, NEWLINE = ord(":"), ord("\n")
IN_PIECE = np.array([byte not in b": \t\n\r\v\f" for byte in range(256)])
UNUSUAL = {"\xa0": " ", "\u202f": " ", "\u200b": "", "\ufeff": "", "\u2212": "-"}
NO_LABEL = 0


class Block(NamedTuple):
    lines: Array  # for each row: its line,
    labels: Array  # its label's code,
    counts: Array  # and how many entries it has
    indices: Array
    values: Array


def parse(text: bytes, zero_based: bool | Literal["auto"], skip: int = 0) -> Points:
    codes = {b"": NO_LABEL}
    blocks = [_block(block, line, codes) for block, line in _blocks(text, skip)]
    if not any(len(block.lines) for block in blocks):
        raise InputError("The file has no data. Give it a line for each point.")
    lines, labels, counts, indices, values = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)

    def line_of(entry: int | np.integer) -> int:
        return int(lines[np.searchsorted(starts, entry, side="right") - 1])

    has_zero = bool(len(indices)) and bool(indices.min() == 0)
    if has_zero and not zero_based:
        raise InputError(
            f"Line {line_of(indices.argmin())} has index 0, but the indices were to start at 1. "
            "If this file's first feature is index 0, say so with --zero-based."
        )
    base = 0 if has_zero or zero_based is True else 1
    indices -= base
    width = int(indices.max(initial=0)) + 1
    X = sparse.csr_array((values, indices, starts), shape=(len(lines), width))
    X.sort_indices()
    again = np.flatnonzero(X.indices[1:] == X.indices[:-1]) + 1
    if len(again := again[starts[np.searchsorted(starts, again)] != again]):
        raise InputError(
            f"Line {line_of(again[0])} has index {X.indices[again[0]] + base} twice. "
            "Keep one of its values, or add them up."
        )
    label = None
    if len(codes) > 1:
        label = Column.of_text("label", True, [code.decode() for code in codes], labels, ".")
    note = f"Read LIBSVM's format and kept it sparse; the first feature, x0, is index {base}."
    return Points(X, label, lines, "Line", (note,), zero_based=base == 0)


def _blocks(text: bytes, skip: int) -> Iterator[tuple[bytes, int]]:
    """Runs of lines without their comments and query ids, each with its first line's number."""
    start, line = 0, 1
    while line <= skip and start < len(text):
        start, line = text.find(b"\n", start) + 1 or len(text), line + 1
    while start < len(text):
        end = text.find(b"\n", start + BLOCK_BYTES) + 1 or len(text)
        block = text[start:end]
        if not block.isascii():
            for odd, plain in UNUSUAL.items():
                block = block.replace(odd.encode(), plain.encode())
        if b"#" in block:
            block = re.sub(rb"#[^\n]*", b"", block)
        if b"qid:" in block:
            block = re.sub(rb"(?<!\S)qid:[^\s:]+(?!\S)", b"", block)
        yield b" " + block + b"\n", line
        start, line = end, line + block.count(b"\n")


def _block(text: bytes, first_line: int, codes: dict[bytes, int]) -> Block:
    raw = np.frombuffer(text, np.uint8)
    inside = IN_PIECE[raw]
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + 1
    starts, ends = edges[0::2], edges[1::2]
    is_index, is_value = raw[ends] == COLON, raw[starts - 1] == COLON
    is_label = ~(is_index | is_value)
    newlines = np.flatnonzero(raw == NEWLINE)
    line = np.searchsorted(newlines, starts)
    opens_row = np.diff(line, prepend=-1) > 0

    def fault(at: int, complaint: str, kind: type[InputError] = InputError) -> InputError:
        item = text[max(0, at - 40) : at + 1].split()[-1] + text[at : at + 40].split()[0][1:]
        number = first_line + np.searchsorted(newlines, at)
        return kind(f"Line {number}: {quoted(item.decode(errors='replace'))} {complaint}.")

    colons = np.flatnonzero(raw == COLON)
    loose = colons[~(inside[colons - 1] & inside[colons + 1])]
    misplaced = starts[(is_index & is_value) | (is_label & ~opens_row)]
    if len(wrong := np.concatenate([loose, misplaced])):
        raise fault(wrong.min(), "is not index:value. Write lines like '+1 3:0.5 7:2'")

    pieces = np.array(text.replace(b":", b" ").split(), dtype=object)
    numbers, bad = _numbers(pieces[~is_label], careful=b"_" in text)
    if bad is not None:
        raise fault(starts[~is_label][bad], "is not two numbers. Write it like 3:0.5")
    indices, places = numbers[0::2], starts[is_index]
    if len(wrong := places[~(indices >= 0) | (indices != np.rint(indices))]):
        raise fault(wrong[0], "has an index that is negative or not whole. Number them 1, 2, 3")
    if len(wrong := places[indices >= MAX_FEATURES]):
        limit = f"has too large an index. Renumber the features to lie below {MAX_FEATURES:,}"
        raise fault(wrong[0], limit, TooLargeError)

    row, n = np.cumsum(opens_row) - 1, int(opens_row.sum())
    words, labels = pieces[is_label].tolist(), np.full(n, NO_LABEL, dtype=np.int32)
    for word in dict.fromkeys(words):
        if b"," in word:
            at = starts[is_label][words.index(word)]
            raise fault(at, "is not a single label. Give one, without a comma")
        codes.setdefault(word, len(codes))
    labels[row[is_label]] = list(map(codes.__getitem__, words))
    counts = np.bincount(row[is_index], minlength=n)
    lines = line[opens_row] + first_line
    return Block(lines, labels, counts, indices.astype(np.int32), numbers[1::2].copy())


def _numbers(pieces: Array, careful: bool) -> tuple[Array, int | None]:
    """The nearest float64s, NaN for a missing value, and where the first word is if any."""
    if not careful:  # float() takes 1_0 for 10
        try:
            return pieces.astype(np.float64), None
        except ValueError:
            pass
    numbers = np.full(len(pieces), np.nan)
    for i, piece in enumerate(pieces):
        try:
            numbers[i] = float(piece.replace(b"_", b"?"))
        except ValueError:
            if not cells.is_missing(piece.decode()):
                return numbers, i
    return numbers, None
