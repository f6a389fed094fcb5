"""From a path to UTF-8 text, whichever program saved the file."""

import codecs
import os
import re
from pathlib import Path

from svmscratch.errors import InputError, TooLargeError

MAX_BYTES = 2**31  # reading takes a few times the file's size in memory

BYTE_ORDER_MARKS = (  # UTF-32's begins with UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive, not plain text. Leave out --format",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip twice. Unpack it",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x93NUMPY": "a single NumPy array. Save it with numpy.savez(path, X=X, y=y)",
}


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe, which is read in pieces
            pieces, total = [], 0
            while max(size, total) <= MAX_BYTES and (piece := file.read(max(size, 2**20))):
                pieces.append(piece)
                total += len(piece)
    except OSError as error:
        raise InputError(f"{error.strerror}. Give the path of a readable file.") from None
    if max(size, total) > MAX_BYTES:
        raise TooLargeError(f"The file is over the limit of {MAX_BYTES:,} bytes. Use a sample.")
    return b"".join(pieces)


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text with no byte-order mark and every line ending in a line feed, and notes on it."""
    for signature, what in OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"The file is {what}.")
    notes = []
    if encoding := encoding or _evident_encoding(data):
        data = _recode(data, encoding)
    elif not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            data = _recode(data, "cp1252")
            notes.append("Read the text as Windows-1252; if names look wrong, give --encoding.")
    if b"\0" in data:
        raise InputError("The file is not text. Save it as CSV, or give its --encoding.")
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = re.sub(rb"\r+\n|\r", b"\n", data)
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a"), notes  # DOS's end of file


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if abs(even - odd) > len(head) / 4:  # in UTF-16 every digit has a zero byte, on one side
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _recode(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try --encoding cp1252.") from None
    except UnicodeError as error:
        row = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Row {row} is not {encoding} text. Save the file as UTF-8, or give its --encoding."
        ) from None
