"""Tracks, and the CSV and Tacview files that hold them."""

from explainers.tracks.acmi_writer import write_acmi
from explainers.tracks.csv_reader import CsvFormat, read_labelled_tracks
from explainers.tracks.reading import read_tracks
from explainers.tracks.track import LabelledTrack, Segment, Track

__all__ = [
    "CsvFormat",
    "LabelledTrack",
    "Segment",
    "Track",
    "read_labelled_tracks",
    "read_tracks",
    "write_acmi",
]
