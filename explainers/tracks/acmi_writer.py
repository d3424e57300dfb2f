"""Writes tracks as a Tacview recording, with manoeuvre labels and bookmarks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import IO

from explainers.errors import ExplainError
from explainers.tracks.acmi_reader import FILE_TYPE_LINE
from explainers.tracks.projection import to_degrees
from explainers.tracks.track import Segment, Track

_COLOURS = ("Red", "Blue", "Green", "Orange", "Violet", "Cyan", "Yellow")  # all that Tacview has


def write_acmi(
    stream_or_path: IO[str] | str | Path,
    tracks: Sequence[Track],
    *,
    labels: Mapping[str, Sequence[Segment]] | None = None,
    bookmarks: Iterable[tuple[float, str, str]] = (),
    teams: Mapping[str, str] | None = None,
) -> None:
    """Writes ACMI 2.2 to a path or a text stream. A track that ends early leaves the scene.

    `labels` and `teams` go by track name, and a bookmark is (time_s, track name, text).
    """
    text = "".join(f"{line}\n" for line in _lines(tracks, labels or {}, bookmarks, teams or {}))
    if isinstance(stream_or_path, str | Path):
        Path(stream_or_path).write_text(text, encoding="utf-8", newline="\n")
    else:
        stream_or_path.write(text)


def _lines(
    tracks: Sequence[Track],
    labels: Mapping[str, Sequence[Segment]],
    bookmarks: Iterable[tuple[float, str, str]],
    teams: Mapping[str, str],
) -> Iterator[str]:
    ids = {track.name: f"{number:x}" for number, track in enumerate(tracks, start=1)}
    if len(ids) < len(tracks):
        raise ExplainError("Tracks in one recording need different names.")
    colours = _team_colours(teams.values())
    frames: defaultdict[float, list[str]] = defaultdict(list)
    for track in tracks:
        properties = defaultdict(str, {0: f",Type=Air+FixedWing,Name={_escape(track.name)}"})
        if (team := teams.get(track.name)) is not None:
            properties[0] += f",Coalition={_escape(team)},Color={colours[team]}"
        for segment in labels.get(track.name, ()):
            properties[segment.start] += f",Label={_escape(segment.manoeuvre)}"
        for sample, (time_s, place) in enumerate(zip(track.time_s, _places(track), strict=True)):
            frames[time_s].append(f"{ids[track.name]},T={place}{properties.get(sample, '')}")
    for time_s, name, text in bookmarks:
        if name not in ids:
            raise ExplainError(f"A bookmark names {name!r}, which is not among the tracks.")
        frames[time_s].append(f"0,Event=Bookmark|{ids[name]}|{_escape(text.replace('|', '/'))}")
    for track in tracks:
        if track.time_s[-1] < max(frames):
            frames[track.time_s[-1]].append(f"-{ids[track.name]}")

    yield from (FILE_TYPE_LINE, "FileVersion=2.2", "0,ReferenceTime=2000-01-01T12:00:00Z")
    for time_s in sorted(frames):
        yield f"#{time_s:.6f}".rstrip("0").rstrip(".")
        yield from frames[time_s]


def _places(track: Track) -> Iterator[str]:
    east_m, north_m, up_m = track.position_m.T
    for longitude_deg, latitude_deg, height_m in zip(
        *to_degrees(east_m, north_m), up_m, strict=True
    ):
        yield f"{longitude_deg:.9f}|{latitude_deg:.9f}|{height_m:.3f}"


def _team_colours(teams: Iterable[str]) -> dict[str, str]:
    """A team named after a colour gets it, and the others share out the rest."""
    distinct = list(dict.fromkeys(teams))
    named = {team: team.title() for team in distinct if team.title() in _COLOURS}
    spare = cycle([colour for colour in _COLOURS if colour not in named.values()] or _COLOURS)
    return {team: named.get(team) or next(spare) for team in distinct}


def _escape(text: str) -> str:
    """Keeps text inside its property. The format has no way to write a backslash."""
    return " ".join(text.replace("\\", "/").splitlines()).replace(",", "\\,")
