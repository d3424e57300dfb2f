"""Reads the aircraft of a Tacview recording (ACMI 2.1 and 2.2)."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from explainers.errors import ExplainError
from explainers.tracks.projection import to_metres
from explainers.tracks.text_files import (
    MAX_LINE_BYTES,
    MAX_OBJECTS,
    check_lengths,
    check_limits,
    check_track_count,
    open_text,
)
from explainers.tracks.track import Track

FILE_TYPE_LINE = "FileType=text/acmi/tacview"

_GLOBAL_ID = 0
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")
_NAME_KEYS = ("CallSign", "Pilot", "Name")
_TRANSFORM_LENGTHS = (3, 5, 6, 9)


@dataclass(slots=True)
class _Object:
    id: int
    is_aircraft: bool | None = None  # unknown until its Type is given
    names: dict[str, str] = field(default_factory=dict)
    place: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])  # longitude, latitude, up
    samples: array = field(default_factory=lambda: array("d"))  # rows of time and place

    @property
    def name(self) -> str:
        return next(filter(None, map(self.names.get, _NAME_KEYS)), f"{self.id:x}")


class _Recording:
    """The state of a file as its lines are applied. A bad line raises ValueError."""

    def __init__(self) -> None:
        self.time_s = 0.0
        self.reference_deg = {"ReferenceLongitude": 0.0, "ReferenceLatitude": 0.0}
        self.present: dict[int, _Object] = {}
        self.removed_aircraft: list[_Object] = []

    def apply(self, line: str) -> None:
        if line.startswith("#"):
            self.time_s = _number(line[1:])
        elif line.startswith("-"):
            removed = self.present.pop(_object_id(line[1:]), None)
            if removed and removed.is_aircraft:
                self.removed_aircraft.append(removed)
        else:
            identifier, *properties = _UNESCAPED_COMMA.split(line)
            object_id = _object_id(identifier)
            for key, value in dict(entry.partition("=")[::2] for entry in properties).items():
                if object_id == _GLOBAL_ID:
                    if key in self.reference_deg:
                        self.reference_deg[key] = _number(value)
                elif not value and "|" in key:
                    raise ValueError("a comma splits the position; decimals take a point")
                else:
                    self._set(object_id, key.strip(), value.strip())

    def _set(self, object_id: int, key: str, value: str) -> None:
        if object_id not in self.present:
            self.present[object_id] = _Object(object_id)
            if len(self.present) + len(self.removed_aircraft) > MAX_OBJECTS:
                raise ValueError(f"the file is over the limit of {MAX_OBJECTS:,} objects")
        target = self.present[object_id]
        if key == "T" and target.is_aircraft is not False:
            self._move(target, value.split("|"))
        elif key == "Type":
            target.is_aircraft = "Air" in value.split("+")
        elif key in _NAME_KEYS:
            target.names[key] = value.replace("\\,", ",")

    def _move(self, target: _Object, parts: list[str]) -> None:
        if len(parts) not in _TRANSFORM_LENGTHS:
            raise ValueError(f"T has {len(parts)} parts, where 3, 5, 6 or 9 are due")
        for axis, part in enumerate(parts[:3]):
            if part:
                target.place[axis] = _number(part)
        target.samples.extend((self.time_s, *target.place))


def read_acmi(path: Path) -> list[Track]:
    """One track for each aircraft, in metres from the file's reference point."""
    check_limits(path)
    with open_text(path) as stream:
        check_lengths(line.partition(",")[0][:16] for line in stream if ",T=" in line)
    recording = _Recording()
    with open_text(path) as stream:
        lines = _logical_lines(path, stream)
        _check_header(path, lines)
        for number, line in lines:
            try:
                recording.apply(line)
            except ValueError as error:
                raise ExplainError(f"{path}, line {number}: {str(error).rstrip('.')}.") from None
    objects = [*recording.removed_aircraft, *recording.present.values()]
    aircraft = [each for each in objects if each.is_aircraft and each.samples]
    if not aircraft:
        raise ExplainError(f"{path} has no object with a position and with Air in its Type.")
    check_track_count(path, len(aircraft))
    aircraft.sort(key=lambda each: each.id)
    longitude_deg, latitude_deg = recording.reference_deg.values()
    return _to_tracks(path, aircraft, (longitude_deg, latitude_deg))


def _logical_lines(path: Path, stream: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines, with continued ones joined, and without blanks and comments."""
    pending = ""
    for number, text in enumerate(stream, start=1):
        line = text.strip()
        if not pending and line.startswith("//"):
            continue
        if line.endswith("\\"):
            pending += line[:-1] + " "
            if len(pending) > MAX_LINE_BYTES:
                raise ExplainError(
                    f"{path}, line {number}: over the limit of {MAX_LINE_BYTES:,} bytes a line."
                )
        elif joined := (pending + line).strip():
            pending = ""
            yield number, joined


def _check_header(path: Path, lines: Iterator[tuple[int, str]]) -> None:
    (_, file_type), (_, version) = next(lines, (0, "")), next(lines, (0, ""))
    if not file_type:
        raise ExplainError(f"{path} is empty.")
    if file_type != FILE_TYPE_LINE:
        raise ExplainError(
            f"{path} is not a Tacview recording in UTF-8: it must begin with {FILE_TYPE_LINE}, "
            f"not {file_type[:40]!r}."
        )
    if not version.startswith("FileVersion=2."):
        raise ExplainError(f"{path} has {version[:40]!r} where FileVersion=2.1 or 2.2 is due.")


def _number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise ValueError(f"{text[:40]!r} is not a finite number")


def _object_id(text: str) -> int:
    try:
        return int(text, 16)
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a hexadecimal object id") from None


def _to_tracks(
    path: Path, aircraft: list[_Object], reference_deg: tuple[float, float]
) -> list[Track]:
    tables = [(_in_time_order(each.samples) + np.r_[0, reference_deg, 0]).T for each in aircraft]
    latitudes_deg = np.concatenate([latitude_deg for _, _, latitude_deg, _ in tables])
    if abs(latitudes_deg).max() > 90:
        raise ExplainError(f"{path} has a latitude beyond a pole. Check its ReferenceLatitude.")
    middle_deg = float(latitudes_deg.min() + latitudes_deg.max()) / 2
    tracks = []
    for name, table in zip(_unique_names(aircraft), tables, strict=True):
        time_s, longitude_deg, latitude_deg, up_m = table
        east_m, north_m = to_metres(longitude_deg, latitude_deg, reference_deg, middle_deg)
        tracks.append(Track(name, time_s, np.column_stack([east_m, north_m, up_m])))
    return tracks


def _in_time_order(samples: array) -> np.ndarray:
    """Rows of time and place. Of several updates at one time, the last holds."""
    newest_first = np.array(samples).reshape(-1, 4)[::-1]
    _, rows = np.unique(newest_first[:, 0], return_index=True)
    return newest_first[rows]


def _unique_names(aircraft: list[_Object]) -> Iterator[str]:
    uses = Counter(each.name for each in aircraft)
    seen: Counter[str] = Counter()
    for each in aircraft:
        seen[each.name] += 1
        yield each.name if uses[each.name] == 1 else f"{each.name} #{seen[each.name]}"
