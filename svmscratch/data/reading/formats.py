"""Detecting a file's format from its content, or from its name where the content leaves doubt."""

import re
from itertools import islice
from pathlib import Path

from svmscratch._utils.wording import quoted
from svmscratch.data.reading.source import zip_names
from svmscratch.errors import InputError, Option

# Each format's name in a message, and the options that mean something for it.
FORMATS = {
    "csv": ("delimited text", {"header", "skip_rows", "delimiter", "decimal", "encoding"}),
    "xlsx": ("a workbook", {"header", "skip_rows", "decimal", "sheet"}),
    "arff": ("in Weka's ARFF format", {"encoding"}),
    "npz": ("an npz archive", {"sheet"}),
    "mat": ("in MATLAB's format", {"sheet"}),
    "libsvm": ("in LIBSVM's format", {"skip_rows", "encoding"}),
}
BINARY = ("xlsx", "npz", "mat")
ALIASES = {"tsv": "csv", "svmlight": "libsvm"}
R_FILE = "one of R's own. Load it in R, and save its table with write.csv"
R_SUFFIXES = (".rda", ".rdata", ".rds")  # R may compress these in a way that hides their start.
# Patterns for the first bytes of formats that cannot be read, and what to tell the user.
NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    b"\x1f\x8b|BZh.1AY|\xfd7zXZ": "compressed with bzip2, xz or two rounds of gzip. Unpack it",
    b"\x93NUMPY": "a single NumPy array. Save it with numpy.savez(path, X=X, y=y)",
    b"MATLAB 7.3 MAT-file": "in MATLAB's format 7.3, which is HDF5. Save it again with -v7",
    b"(?s)# Created by Octave(.*?\n# name:){2}": "Octave's own text. Save it again with -v7",
    b"RD[ABX][23]\n|[AB]\n[23]\n\\d{6}\n|X\n\0\0\0": R_FILE,
    b"(?s)PAR1.*\0|ARROW1\0": "in Parquet or Feather. Read it in pandas, and use to_csv",
    b"\x89HDF": "in HDF5. Save its arrays with numpy.savez(path, X=X, y=y)",
    b"\x80[\2-\5]": "a Python pickle, which could run code. Save its table with to_csv",
    b"\\$FL[23]@": "in SPSS's format. Export it as CSV",
    b"<stata_dta>|[n-s][\1\2]\1": "in Stata's format. Save it with export delimited",
    b"\0{12}\xc2\xea\x81|HEADER RECORD\\*": "in SAS's format. Export it as CSV",
    b"SQLite format 3": "an SQLite database. Export a table as CSV",
    b"%PDF-|\x89PNG|\xff\xd8\xff": "a PDF or a picture. Give a table, such as a CSV file",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Get the raw table, or save it as CSV",
    rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:': "JSON. Read it with pandas.read_json, and use to_csv",
}
# A line in LIBSVM's format: perhaps a label, and then index:value entries, each with a space after.
LIBSVM_LINE = re.compile(r"(([^ ,;:|]+|\d+(,\d+)+) )?((qid|-?\d+):[^ :,;|]+ )+")
LIBSVM_SUFFIXES = (".libsvm", ".svmlight", ".svm")


def checked(format: object) -> str:
    """The name in FORMATS of the format that the user gave."""
    name = str(format).lower()
    name = ALIASES.get(name, name)
    if name not in FORMATS:
        raise InputError(
            Option("format"), f" must be one of {', '.join(FORMATS)}, not {quoted(format)}."
        )
    return name


def refuse_unused(format: str, **options: object) -> None:
    """Refuse an option that was given but means nothing for this format."""
    description, allowed = FORMATS[format]
    for name, value in options.items():
        if value is not None and name not in allowed:
            raise InputError(
                Option(name),
                f" does not apply, since the file is {description}. Leave it out; or, if the "
                "format was misjudged, give ",
                Option("format"),
                ".",
            )


def of_bytes(content: bytes, file: Path) -> str | None:
    """The binary format that the file is in, or None if it is text."""
    if file.suffix.lower() in R_SUFFIXES:
        raise InputError(f"The file is {R_FILE}.")
    for signature, description in NOT_READ.items():
        if re.match(signature, content):
            raise InputError(f"The file is {description}.")
    if content.startswith(b"MATLAB 5.0 MAT-file"):
        return "mat"
    # MATLAB's version 4 has no title. But its header has zero bytes, which UTF-8 text does not.
    if file.suffix == ".mat" and b"\0" in content[:132]:
        return "mat"
    is_zip = content.startswith((b"PK\x03\x04", b"PK\x05\x06"))
    if not is_zip:
        return None
    for name in zip_names(content, "xlsx or npz file"):
        if name.endswith(".npy"):
            return "npz"
        if name.startswith("xl/"):
            return "xlsx"
    raise InputError("The file is a zip archive, but not xlsx or npz. Unpack it, or save as CSV.")


def of_text(text: str, file: Path) -> str:
    """The format that the text is in: "arff", "libsvm" or "csv"."""
    if re.search(r"(?im)^[ \t]*@attribute\s", text[:1_000_000]):
        return "arff"
    return "libsvm" if _is_libsvm(text, file) else "csv"


def _is_libsvm(text: str, file: Path) -> bool:
    """Whether half of the lines that have more than a label start with index:value entries.

    Less evidence will do if the file has one of LIBSVM's suffixes.
    """
    has_suffix = any(suffix.lower() in LIBSVM_SUFFIXES for suffix in file.suffixes[-2:])
    starts = [_start_of_line(match[0]) for match in islice(re.finditer(".+", text), 1000)]
    starts = [start for start in starts if re.search(r"[,;:|]| .", start)]
    if not starts:  # The first lines hold only labels, so look for an entry further on.
        return has_suffix or bool(re.search(r"\s\d+:\d", text))
    with_entries = [start for start in starts if LIBSVM_LINE.fullmatch(start)]
    if 2 * len(with_entries) >= len(starts):
        return True
    return has_suffix and any(":" in start for start in starts)


def _start_of_line(line: str) -> str:
    """The first few words before any comment, each followed by one space."""
    uncommented = line.partition("#")[0]
    words = uncommented[:1000].split()[:8]
    return "".join(f"{word} " for word in words)
