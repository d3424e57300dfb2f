"""Reads tracks from CSV files as people and spreadsheets save them."""

import csv
import re
import sys
import unicodedata
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from explainers.errors import ExplainError
from explainers.tracks.decimals import decimal_mark_shown, first_ambiguous, parse_number
from explainers.tracks.text_files import check_lengths, check_limits, check_track_count, open_text
from explainers.tracks.track import MAX_TRACK_SAMPLES, LabelledTrack, Track

_HEADER_SEARCH_LINES = 100
_SEPARATORS = ",;\t|"
_NAME_COLUMNS = ("aircraft", "agent", "callsign", "name")
_MARK = re.compile("[.,]")
_NOT_DATA = re.compile(r"# |totals?:?\s*$", re.IGNORECASE)  # a comment, or a spreadsheet's sums


@dataclass(frozen=True)
class CsvFormat:
    """Column names, matched without regard to case, spaces or punctuation.

    `name` tells several aircraft apart; by default it is the first of aircraft, agent, callsign
    and name that the file has. `decimal_mark` is needed only where the file leaves it in doubt.
    """

    time: str = "time_s"
    east: str = "east_m"
    north: str = "north_m"
    up: str | None = "up_m"  # None for a track on a plane
    name: str | None = None
    decimal_mark: str | None = None

    def __post_init__(self) -> None:
        if self.decimal_mark not in (None, ".", ","):
            raise ExplainError(f"The decimal mark is '.' or ',', not {self.decimal_mark!r}.")
        if len({_key(column) for column in self.numeric}) < len(self.numeric):
            raise ExplainError(f"The columns {', '.join(self.numeric)} must all differ.")

    @property
    def numeric(self) -> list[str]:
        return [name for name in (self.time, self.east, self.north, self.up) if name is not None]


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    keys: list[str]


@dataclass
class _Samples:
    lines: array = field(default_factory=lambda: array("l"))
    numbers: array = field(default_factory=lambda: array("d"))
    labels: list[str] = field(default_factory=list)


def read_csv(path: Path, csv_format: CsvFormat) -> list[Track]:
    return [labelled.track for labelled in read_labelled_tracks(path, csv_format, label=None)]


def read_labelled_tracks(
    path: str | Path, csv_format: CsvFormat | None = None, *, label: str | None = "label"
) -> list[LabelledTrack]:
    """The tracks of a CSV file, with each sample's manoeuvre from the column `label`."""
    path, csv_format = Path(path), csv_format or CsvFormat()
    check_limits(path)
    named = [column for column in (csv_format.name, label) if column]
    header = _find_header(path, csv_format.numeric + named)
    name = csv_format.name or next((key for key in _NAME_COLUMNS if key in header.keys), None)
    check_lengths(_owners(path, header, name))
    mark = csv_format.decimal_mark or _find_decimal_mark(path, header, csv_format.numeric)

    tracks: dict[str, _Samples] = {}
    for line, cells in _rows(path, header, [*csv_format.numeric, name, label]):
        *numbers, track_name, manoeuvre = cells
        if not any(numbers[1:]):  # a logger's row without a position fix
            continue
        if not tracks and all(_key(cell) in ("s", "m") for cell in numbers):  # a row of units
            continue
        if name and not track_name and tracks.keys() - {path.stem}:
            raise ExplainError(f"{path}, line {line}: the column {name} names no aircraft.")
        track_name = _tidy(track_name) or path.stem
        if track_name not in tracks:
            tracks[track_name] = _Samples()
            check_track_count(path, len(tracks))
        samples = tracks[track_name]
        samples.lines.append(line)
        samples.labels.append(manoeuvre)
        for column, cell in zip(csv_format.numeric, numbers, strict=True):
            try:
                samples.numbers.append(parse_number(cell, mark))
            except ValueError:
                raise ExplainError(
                    f"{path}, line {line}: {column} is {cell[:40]!r}, which is not a finite "
                    f"number with {mark!r} as its decimal mark. Correct or delete the row."
                ) from None
    if not tracks:
        raise ExplainError(f"{path} has a header but no rows with a position.")
    return [_to_track(path, name, samples) for name, samples in tracks.items()]


@lru_cache(maxsize=1024)
def _tidy(name: str) -> str:
    """Names that look the same are one aircraft, whichever kind of space or accent they use."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\0", "").split())


def _key(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold())


def _find_header(path: Path, columns: list[str]) -> _Header:
    """The first line that names every column, under whichever separator makes it do so."""
    closest: list[str] = []
    missing = columns
    with open_text(path) as stream:
        for line, text in enumerate(islice(stream, _HEADER_SEARCH_LINES), start=1):
            if "\0" in text:
                raise ExplainError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.")
            for separator in _SEPARATORS:
                cells = next(_reader(iter([text[: csv.field_size_limit()]]), separator))
                keys = [_key(cell) for cell in cells]
                absent = [column for column in columns if _key(column) not in keys]
                if not absent:
                    return _Header(line, separator, keys)
                if (len(absent), -len(cells)) < (len(missing), -len(closest)):
                    closest, missing = cells, absent
    if not closest:
        raise ExplainError(f"{path} is empty.")
    raise ExplainError(
        f"{path} has no column {', '.join(missing)}. Its header seems to be "
        f"{', '.join(closest)[:200]!r}. Rename the columns, or give their names as options."
    )


def _reader(lines: Iterator[str], separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


@contextmanager
def _open_rows(path: Path, header: _Header) -> Iterator[Any]:
    """A `csv.reader` of the lines below the header."""
    with open_text(path) as stream:
        reader = _reader(islice(stream, header.line, None), header.separator, strict=True)
        try:
            yield reader
        except csv.Error as error:
            raise ExplainError(
                f"{path}, line {header.line + reader.line_num}: {error}. Check the quotes."
            ) from error


def _owners(path: Path, header: _Header, name: str | None) -> Iterator[str]:
    """The track of each row that is not empty."""
    place = header.keys.index(_key(name)) if name else sys.maxsize
    with _open_rows(path, header) as reader:
        for cells in filter(any, reader):
            yield cells[place] if place < len(cells) else path.stem


def _rows(
    path: Path, header: _Header, columns: list[str] | list[str | None]
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells in these columns; "" for a column that is None."""
    for column in filter(None, columns):
        if header.keys.count(_key(column)) > 1:
            raise ExplainError(f"{path}, line {header.line}: two columns are named {column}.")
    places = [header.keys.index(_key(column)) if column else None for column in columns]
    width = max(place for place, key in enumerate(header.keys) if key) + 1
    with _open_rows(path, header) as reader:
        for cells in reader:
            line = header.line + reader.line_num
            if not "".join(cells).strip() or _NOT_DATA.match(cells[0]):
                continue
            if "".join(cells[len(header.keys) :]).strip():
                raise ExplainError(
                    f"{path}, line {line}: {len(cells)} cells under {width} column names. "
                    f"A cell that holds {header.separator!r} needs quotes."
                )
            cells += [""] * (width - len(cells))
            yield line, ["" if place is None else cells[place].strip() for place in places]


def _find_decimal_mark(path: Path, header: _Header, columns: list[str]) -> str:
    # Files with semicolons come from the countries where a point may group thousands.
    doubtful_marks = ",." if header.separator == ";" else ","
    doubt = None
    for line, cells in islice(_rows(path, header, columns), MAX_TRACK_SAMPLES):
        if not _MARK.search("".join(cells)):
            continue
        if mark := next(filter(None, map(decimal_mark_shown, cells)), None):
            return mark
        if not doubt and (cell := first_ambiguous(cells, doubtful_marks)):
            doubt = f"{path}, line {line}: {cell} may have a decimal mark or a thousands mark."
    if doubt:
        raise ExplainError(f"{doubt} Say which decimal mark the file uses (--decimal-mark).")
    return "."


def _to_track(path: Path, name: str, samples: _Samples) -> LabelledTrack:
    lines = np.array(samples.lines)
    table = np.array(samples.numbers).reshape(len(lines), -1)
    table = np.pad(table, ((0, 0), (0, 4 - table.shape[1])))
    time_s, position_m = table[:, 0], table[:, 1:]
    rows = np.flatnonzero(np.r_[True, np.diff(table, axis=0).any(axis=1)])  # without repeats
    if (np.diff(time_s[rows]) < 0).all():  # newest first
        rows = rows[::-1]
    stalls = np.flatnonzero(np.diff(time_s[rows]) <= 0)
    if len(stalls):
        before, after = rows[stalls[0] : stalls[0] + 2]
        raise ExplainError(
            f"{path}, line {lines[after]}: time {time_s[after]} does not come after "
            f"{time_s[before]}. Sort the rows by time or, if the file holds several aircraft, "
            "give the column that names them (--name-column)."
        )
    labels = np.array(samples.labels, dtype=object)
    return LabelledTrack(Track(name, time_s[rows], position_m[rows]), labels[rows])
