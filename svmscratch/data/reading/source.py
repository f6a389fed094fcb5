"""From a path to bytes and text, without letting a small file fill the memory."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import charset_normalizer

from svmscratch.errors import InputError, TooLargeError

MAX_BYTES = 2**31  # Reading takes a few times the file's size in memory.
MAX_GUNZIPPED_BYTES = 2**30  # gzip's size is known only by unpacking, and a refusal must be quick.
# Given a free choice, the library garbles ordinary French and Spanish headers.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
MOST_MESS = 0.5  # The library's own 0.2 is for prose, and refuses a header with many units in it.


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzipped."""
    try:
        _refuse_over(MAX_BYTES, size := path.stat().st_size, "The file")
        piece = max(size, 2**20)  # A pipe does not tell its size, so it is read in pieces.
        with path.open("rb") as file:
            data = b"".join(islice(iter(lambda: file.read(piece), b""), MAX_BYTES // piece + 1))
    except OSError as error:
        raise InputError(f"{error.strerror}. Give the path of a readable file.") from None
    _refuse_over(MAX_BYTES, len(data), "The file")
    if not data.startswith(b"\x1f\x8b"):
        return data
    with damage_named("gzip file"), gzip.open(io.BytesIO(data)) as stream:
        _refuse_over(MAX_GUNZIPPED_BYTES, stream.seek(MAX_GUNZIPPED_BYTES + 1), "Unpacked, it")
        return gzip.decompress(data)


def zip_names(data: bytes, what: str) -> list[str]:
    """An archive's members. A deflated one yields no more than it declares, which bounds it."""
    with damage_named(what), zipfile.ZipFile(io.BytesIO(data)) as archive:
        _refuse_over(MAX_BYTES, sum(m.file_size for m in archive.infolist()), "Unpacked, it")
        if any(m.compress_type > zipfile.ZIP_DEFLATED for m in archive.infolist()):
            raise InputError(f"The {what} has an unusual kind of compression. Save it again.")
        return archive.namelist()


def to_text(data: bytes, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text, with a line feed at the end of each line, and any note on its encoding."""
    if encoding is None:
        readings = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=MOST_MESS)
        # Its best may be Windows-1252 for a short table, but bytes are not valid UTF-8 by chance.
        best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
        text, western = ("\0", False) if best is None else (str(best), best.encoding == "cp1252")
    else:
        try:
            text, western = data.decode(encoding), False
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"--encoding {encoding} does not fit ({error}). Try another."
            ) from None
    if "\0" in text:
        raise InputError(
            "The file is not Unicode or Windows-1252 text. Save it as CSV in UTF-8, or give its "
            "--encoding, such as cp1251."
        )
    note = "Read the text as Windows-1252; if names look wrong, give --encoding."
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return text.strip("\ufeff\x1a"), (note,) * western  # DOS ends a file with \x1a.


@contextmanager
def damage_named(what: str) -> Iterator[None]:
    """Around a library's parser, which may raise almost anything on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(
            f"It cannot be read as a whole {what} ({reason}). Copy or save it again."
        ) from None


def _refuse_over(limit: int, size: int, what: str) -> None:
    if size > limit:
        raise TooLargeError(f"{what} is over the limit of {limit:,} bytes. Use a sample.")
