"""Opening gzip files and zip archives, without letting a small file fill the memory."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from svmscratch.errors import InputError, TooLargeError

GZIP, ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
MAX_UNZIPPED_BYTES = 2**31
MAX_GUNZIPPED_BYTES = 2**30  # gzip's size is known only by unpacking, and a refusal should be quick
KEPT_ON_TRUST = 2**27  # past this, the rest is measured before any more of it is kept


def gunzip(data: bytes) -> bytes:
    with damage_named("gzip file", (OSError, EOFError, zlib.error)):
        stream, kept = gzip.GzipFile(fileobj=io.BytesIO(data)), io.BytesIO()
        while piece := stream.read(2**20):
            _refuse_too_large(stream.tell(), MAX_GUNZIPPED_BYTES, "Unpack it yourself, or use")
            if stream.tell() <= KEPT_ON_TRUST:
                kept.write(piece)
        stream.seek(kept.tell())
        while piece := stream.read(2**20):
            kept.write(piece)
        return kept.getvalue()


def open_zip(data: bytes, what: str) -> zipfile.ZipFile:
    """The archive. No member yields more than it declares, so the declared sizes bound them."""
    with damage_named(what):
        archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    _refuse_too_large(sum(member.file_size for member in members), MAX_UNZIPPED_BYTES, "Use")
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise InputError(f"The {what} has an unusual kind of compression. Save it again.")
    return archive


@contextmanager
def damage_named(what: str, kinds: tuple[type[Exception], ...] = (Exception,)) -> Iterator[None]:
    """Around a library's parser, which may raise almost anything on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except kinds as error:
        reason = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(
            f"It cannot be read as a whole {what} ({reason}). Copy or save it again."
        ) from None


def _refuse_too_large(size: int, limit: int, way_out: str) -> None:
    if size > limit:
        raise TooLargeError(
            f"Unpacked, the file is over the limit of {limit:,} bytes. {way_out} a sample."
        )
