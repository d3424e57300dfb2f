import subprocess
import sys
import zipfile

import pytest

from explainers.errors import ExplainError
from explainers.tracks import acmi_reader, read_tracks, text_files
from explainers.tracks.track import MAX_TRACK_SAMPLES

ACMI = b"FileType=text/acmi/tacview\nFileVersion=2.2\n"
CSV = b"time_s,east_m,north_m,up_m\n"

# The system stops this reader if it takes 6 s of CPU, or 150 MiB beyond its imports.
CAPPED_READER = """
import resource, sys, psutil
from explainers.errors import ExplainError
from explainers.tracks import read_tracks

resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 150 * 2**20, -1))
resource.setrlimit(resource.RLIMIT_CPU, (6, -1))
for path in sys.argv[1:]:
    try:
        read_tracks(path)
    except ExplainError as error:
        print(error)
"""


def test_files_over_the_limits_are_refused_quickly_in_little_memory(tmp_path):
    too_many = MAX_TRACK_SAMPLES + 1
    (tmp_path / "long.csv").write_bytes(CSV + b"0,0,0,0\n" * too_many)
    (tmp_path / "long.acmi").write_bytes(ACMI + b"1,T=0|0|0\n" * too_many)
    (tmp_path / "lines.csv").write_bytes(CSV + b"\n" * text_files.MAX_LINES)
    (tmp_path / "wide.csv").write_bytes(CSV + b"0" * text_files.MAX_LINE_BYTES)
    (tmp_path / "continued.acmi").write_bytes(ACMI + (b"x" * 999 + b"\\\n") * 2000)
    with (tmp_path / "large.csv").open("wb") as stream:
        stream.truncate(text_files.MAX_FILE_BYTES + 1)
    with zipfile.ZipFile(tmp_path / "large.zip.acmi", "w") as archive:
        archive.writestr("flight.txt.acmi", ACMI)
        archive.filelist[0].file_size = 2**31 - 1  # as the index of a huge zip would say
    limits = {
        "long.csv": "1,000,000 samples",
        "long.acmi": "1,000,000 samples",
        "lines.csv": "10,000,000 lines",
        "wide.csv": "1,048,576 bytes",
        "continued.acmi": "1,048,576 bytes",
        "large.csv": "512 MiB",
        "large.zip.acmi": "512 MiB",
    }
    command = [sys.executable, "-c", CAPPED_READER, *(tmp_path / name for name in limits)]
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for message, limit in zip(messages.splitlines(), limits.values(), strict=True):
        assert f"over the limit of {limit}" in message


def test_a_zip_that_understates_its_size_is_not_read_on(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.acmi", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt.acmi", ACMI + b"1,T=0|0|0,Type=Air\n" * 1000)
        archive.filelist[0].file_size = 100
    with pytest.raises(ExplainError, match="Cannot unzip"):
        read_tracks(tmp_path / "a.acmi")


def test_too_many_tracks(tmp_path):
    rows = b"".join(b"%d,0,0,0,0\n" % name for name in range(text_files.MAX_TRACKS + 1))
    (tmp_path / "a.csv").write_bytes(b"name," + CSV + rows)
    with pytest.raises(ExplainError, match="limit of 10,000 tracks"):
        read_tracks(tmp_path / "a.csv")


def test_too_many_objects(tmp_path, monkeypatch):
    monkeypatch.setattr(acmi_reader, "MAX_OBJECTS", 2)
    (tmp_path / "a.acmi").write_bytes(ACMI + b"1,Type=Sea\n2,Type=Sea\n3,Type=Sea\n")
    with pytest.raises(ExplainError, match=r"line 5: .* limit of 2 objects"):
        read_tracks(tmp_path / "a.acmi")


def test_a_workbook_a_folder_and_a_missing_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/styles.xml", "")
    for name, message in [("a.xlsx", "save it as CSV"), ("", "regular file"), ("b.csv", "No such")]:
        with pytest.raises(ExplainError, match=message):
            read_tracks(tmp_path / name)
