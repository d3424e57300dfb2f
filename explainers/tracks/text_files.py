"""Opens a plain or zipped track file as lines of text, within limits."""

import io
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from explainers.errors import ExplainError
from explainers.tracks.track import check_length

MAX_FILE_BYTES = 512 * 2**20
MAX_LINES = 10_000_000
MAX_LINE_BYTES = 2**20
MAX_TRACKS = 10_000
MAX_OBJECTS = 200_000  # in a Tacview file, aircraft or not

_BATCH_ROWS = 100_000

# zipfile reports a password or an unknown compression method as a RuntimeError.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)


def check_limits(path: Path) -> None:
    """Refuses a file that is too large before any of it is parsed."""
    line_feeds = returns = line_bytes = 0
    with _open_bytes(path) as stream:
        while chunk := stream.read(MAX_LINE_BYTES):
            line_feeds += chunk.count(b"\n")
            returns += chunk.count(b"\r")
            if max(line_feeds, returns) > MAX_LINES:
                raise ExplainError(f"{path} is over the limit of {MAX_LINES:,} lines. Split it.")
            unbroken = chunk.replace(b"\r", b"\n")
            if line_bytes + len(unbroken.partition(b"\n")[0]) >= MAX_LINE_BYTES:
                raise ExplainError(f"{path} has a line over the limit of {MAX_LINE_BYTES:,} bytes.")
            line_bytes = len(unbroken.rpartition(b"\n")[2])


def check_lengths(owners: Iterator[str]) -> None:
    """Refuses a track that is too long, given whose each row is. Parsing takes ten times longer."""
    rows: Counter[str] = Counter()
    # With more owners than that, a reader soon refuses the file for their number.
    while len(rows) <= MAX_OBJECTS and (batch := list(islice(owners, _BATCH_ROWS))):
        rows.update(batch)
        check_length(*rows.most_common(1)[0])


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with _open_bytes(path) as stream:
        # Escapes keep names in another encoding apart, and leave the numbers readable.
        yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="backslashreplace")


def check_track_count(path: Path, tracks: int) -> None:
    if tracks > MAX_TRACKS:
        raise ExplainError(f"{path} is over the limit of {MAX_TRACKS:,} tracks. Split it.")


@contextmanager
def _open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():
            raise ExplainError(f"{path} is not a regular file.")
        with path.open("rb") as stream:
            if stream.peek(4).startswith(b"PK\x03\x04"):
                with zipfile.ZipFile(stream) as archive:
                    yield archive.open(_only_member(path, archive))
            else:
                _check_size(path, path.stat().st_size)
                yield stream
    except OSError as error:
        raise ExplainError(f"Cannot read {path}: {error.strerror or error}.") from error
    except _ZIP_ERRORS as error:
        raise ExplainError(f"Cannot unzip {path}: {error}.") from error


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.startswith("__MACOSX/")
    ]
    if len(members) != 1:
        raise ExplainError(
            f"{path} is a zip of {len(members)} files, but a zipped track holds one. "
            "If it is a workbook, save it as CSV."
        )
    # zipfile stops at the declared size, so a header that understates it gains nothing.
    _check_size(path, members[0].file_size)
    return members[0]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ExplainError(
            f"{path} holds {size / 2**20:,.0f} MiB of text, over the limit of "
            f"{MAX_FILE_BYTES // 2**20} MiB. Split it."
        )
