"""Telling a file's format: by its content, and by its name where the content leaves doubt."""

import io
import re
from itertools import islice
from pathlib import Path

from svmscratch.data.names import quoted
from svmscratch.data.reading import packing
from svmscratch.errors import InputError

# Each format's name in a message, and the options that mean something for it.
FORMATS = {
    "csv": ("delimited text", {"header", "skip_rows", "delimiter", "decimal", "encoding"}),
    "xlsx": ("a workbook", {"header", "skip_rows", "decimal", "sheet"}),
    "npz": ("an npz archive", {"sheet"}),
    "libsvm": ("in LIBSVM's format", {"skip_rows", "encoding"}),
}
ALIASES = {"tsv": "csv", "svmlight": "libsvm"}
LIBSVM_SUFFIXES = {".libsvm", ".svmlight", ".svm"}
SAMPLE_LINES, SAMPLE_ITEMS = 1000, 8
_ENTRIES = re.compile(rb"(([^ ,;:|]+|\d+(,\d+)+) )?((qid|-?\d+):[^ :,;|]+ )+")


def checked(format: object) -> str:
    name = str(format).lower()
    if (name := ALIASES.get(name, name)) not in FORMATS:
        raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {quoted(format)}.")
    return name


def of_archive(data: bytes) -> str:
    names = packing.open_zip(data, "xlsx or npz file").namelist()
    if any(name.startswith("xl/") for name in names):
        return "xlsx"
    if any(name.endswith(".npy") for name in names):
        return "npz"
    raise InputError("The file is a zip archive, but not xlsx or npz. Unpack it, or save as CSV.")


def of_text(text: bytes, file: Path) -> str:
    """LIBSVM's, if half the lines with more than a label start with index:value entries."""
    lines = [line[:1000].partition(b"#")[0] for line in islice(io.BytesIO(text), SAMPLE_LINES)]
    named = bool(LIBSVM_SUFFIXES.intersection(map(str.lower, file.suffixes[-2:])))
    starts = [b" ".join([*line.split()[:SAMPLE_ITEMS], b""]) for line in lines]
    telling = [start for start in starts if re.search(rb"[,;:|]| .", start)]
    if not telling:  # labels alone, so far
        return "libsvm" if named or re.search(rb"\s\d+:\d", text) else "csv"
    if 2 * sum(bool(_ENTRIES.fullmatch(start)) for start in telling) >= len(telling):
        return "libsvm"
    return "libsvm" if named and any(b":" in start for start in telling) else "csv"


def refuse_unused(format: str, options: dict[str, object]) -> None:
    what, allowed = FORMATS[format]
    for name, value in options.items():
        if value is not None and name not in allowed:
            raise InputError(
                f"--{name.replace('_', '-')} does not apply, since the file is {what}. "
                "Leave it out; or, if the format was misjudged, give --format."
            )
