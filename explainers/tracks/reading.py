"""Reads a track file of either format."""

from pathlib import Path

from explainers.tracks.acmi_reader import read_acmi
from explainers.tracks.csv_reader import CsvFormat, read_csv
from explainers.tracks.track import Track

_ACMI_ENDINGS = (".acmi", ".acmi.zip", ".acmi.txt")


def read_tracks(path: str | Path, csv_format: CsvFormat | None = None) -> list[Track]:
    """The aircraft in a Tacview file (*.acmi) or a CSV file (any other name), plain or zipped."""
    path = Path(path)
    if path.name.lower().endswith(_ACMI_ENDINGS):
        return read_acmi(path)
    return read_csv(path, csv_format or CsvFormat())
