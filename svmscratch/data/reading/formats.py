"""Telling a file's format: by its content, and by its name where the content leaves doubt."""

import re
from itertools import islice
from pathlib import Path

from svmscratch._utils.wording import quoted
from svmscratch.data.reading.source import zip_names
from svmscratch.errors import InputError

# Each format's name in a message, and the options that mean something for it.
FORMATS = {
    "csv": ("delimited text", {"header", "skip_rows", "delimiter", "decimal", "encoding"}),
    "xlsx": ("a workbook", {"header", "skip_rows", "decimal", "sheet"}),
    "arff": ("in Weka's ARFF format", {"encoding"}),
    "npz": ("an npz archive", {"sheet"}),
    "mat": ("in MATLAB's format", {"sheet"}),
    "libsvm": ("in LIBSVM's format", {"skip_rows", "encoding"}),
}
ALIASES = {"tsv": "csv", "svmlight": "libsvm"}
NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    b"\x1f\x8b|BZh.1AY|\xfd7zXZ": "compressed with bzip2, xz or two rounds of gzip. Unpack it",
    b"\x93NUMPY": "a single NumPy array. Save it with numpy.savez(path, X=X, y=y)",
    b"MATLAB 7.3 MAT-file": "in MATLAB's format 7.3, which is HDF5. Save it again with -v7",
    b"(?s)# Created by Octave(.*?\n# name:){2}": "Octave's own text. Save it again with -v7",
}
ENTRIES = re.compile(r"(([^ ,;:|]+|\d+(,\d+)+) )?((qid|-?\d+):[^ :,;|]+ )+")


def checked(format: object) -> str:
    name = str(format).lower()
    if (name := ALIASES.get(name, name)) not in FORMATS:
        raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {quoted(format)}.")
    return name


def refuse_unused(format: str, options: dict[str, object]) -> None:
    what, allowed = FORMATS[format]
    if unused := [
        key for key, value in options.items() if value is not None and key not in allowed
    ]:
        raise InputError(
            f"--{unused[0].replace('_', '-')} does not apply, since the file is {what}. "
            "Leave it out; or, if the format was misjudged, give --format."
        )


def of_bytes(data: bytes, file: Path) -> str | None:
    """The format, or None for text."""
    for signature, what in NOT_READ.items():
        if re.match(signature, data):
            raise InputError(f"The file is {what}.")
    if data.startswith(b"MATLAB 5.0 MAT-file") or (file.suffix == ".mat" and 0 in data[:132]):
        return "mat"
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    for name in zip_names(data, "xlsx or npz file"):
        if name.startswith("xl/") or name.endswith(".npy"):
            return "npz" if name.endswith(".npy") else "xlsx"
    raise InputError("The file is a zip archive, but not xlsx or npz. Unpack it, or save as CSV.")


def of_text(text: str, file: Path) -> str:
    """It is LIBSVM's if half the lines with more than a label start with index:value entries."""
    if re.search(r"(?im)^[ \t]*@attribute\s", text[:1_000_000]):
        return "arff"
    lines = [line[0].partition("#")[0] for line in islice(re.finditer(".+", text), 1000)]
    named = any(s.lower() in (".libsvm", ".svmlight", ".svm") for s in file.suffixes[-2:])
    starts = [" ".join([*line[:1000].split()[:8], ""]) for line in lines]
    if not (telling := [start for start in starts if re.search(r"[,;:|]| .", start)]):
        return "libsvm" if named or re.search(r"\s\d+:\d", text) else "csv"  # Labels alone, so far.
    if 2 * sum(bool(ENTRIES.fullmatch(start)) for start in telling) >= len(telling):
        return "libsvm"
    return "libsvm" if named and any(":" in start for start in telling) else "csv"
