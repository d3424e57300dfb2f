import zipfile

import numpy as np
import pytest

from explainers.errors import ExplainError
from explainers.tracks import CsvFormat, read_labelled_tracks, read_tracks

HEADER = "time_s,east_m,north_m,up_m\n"
ROWS = ["0,1200.5,-3,100\n", "0.25,1250,-4.75,101\n", "2,1600.25,0,102\n"]
CLEAN = HEADER + "".join(ROWS)
TABLE = [[0, 1200.5, -3, 100], [0.25, 1250, -4.75, 101], [2, 1600.25, 0, 102]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

AS_SAVED = {
    "clean": CLEAN,
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "points that group thousands": EUROPEAN.replace(";1200", ";1.200").replace(";1250", ";1.250"),
    "commas that group thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("1250", '"1,250"'),
    "quoted decimal commas": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in EUROPEAN.splitlines()
    ),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.upper(),
    "units in brackets": "Time (s),East (m),North (m),Up (m)\n" + "".join(ROWS),
    "a row of units": HEADER + "s,m,m,m\n" + "".join(ROWS),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "title line": "Flight 7, morning\n\n" + CLEAN,
    "comment and sums": CLEAN + "# landed\nTotal,4050.75,-7.75,303\n",
    "no fix": HEADER + "-1,,,\n" + "".join(ROWS),
    "repeated row": CLEAN + ROWS[-1],
    "newest first": HEADER + "".join(reversed(ROWS)),
    "other numerals": CLEAN.replace("-", "−").replace("1250", "1.25E+03").replace("102", "１０２"),
    "an index column": "," + HEADER + "".join(f"{index},{row}" for index, row in enumerate(ROWS)),
    "everything": "\ufeffFlug 7;;;\r\n;;;\r\n" + EUROPEAN.title().replace("\n", "\r\n;;;\r\n"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **columns):
        (tmp_path / "flight.csv").write_bytes(text.encode(encoding))
        tracks = read_tracks(tmp_path / "flight.csv", CsvFormat(**columns))
        return {each.name: np.c_[each.time_s, each.position_m].tolist() for each in tracks}

    return read


@pytest.mark.parametrize("form", AS_SAVED)
def test_files_as_people_save_them_read_the_same(read, form):
    assert read(AS_SAVED[form]) == {"flight": TABLE}


def test_a_zipped_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "flight.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("flight.csv", CLEAN)
        archive.writestr("__MACOSX/._flight.csv", "")
    (track,) = read_tracks(tmp_path / "flight.zip")
    assert np.c_[track.time_s, track.position_m].tolist() == TABLE


def test_other_column_names_in_another_order(read):
    text = "高度,y,x,t,tail\n5,4,3,2,A\n"
    assert read(text, time="t", east="x", north="y", up="高度", name="tail") == {
        "A": [[2, 3, 4, 5]]
    }


def test_a_flat_track_needs_no_height(read):
    assert read("time_s,east_m,north_m\n1,2,3\n", up=None) == {"flight": [[1, 2, 3, 0]]}


def test_several_aircraft_interleaved(read):
    text = "Callsign," + HEADER + "".join(f'"Red, 1",{row}长机 ,{row}' for row in ROWS)
    assert read(text) == {"Red, 1": TABLE, "长机": TABLE}


def test_names_in_a_windows_code_page_stay_apart(read):
    text = "name," + HEADER + "".join(f"Bär,{row}Bör,{row}" for row in ROWS)
    assert list(read(text, "cp1252").values()) == [TABLE, TABLE]


def test_a_doubtful_mark_is_asked_about_and_not_guessed(read):
    text = "time_s;east_m;north_m;up_m\n0;1.200;0;0\n"
    with pytest.raises(ExplainError, match=r"line 2: 1\.200 .*--decimal-mark"):
        read(text)
    assert read(text, decimal_mark=".")["flight"] == [[0, 1.2, 0, 0]]
    assert read(text, decimal_mark=",")["flight"] == [[0, 1200, 0, 0]]


def test_labels_stay_with_their_samples(tmp_path):
    (tmp_path / "a.csv").write_text(f"label,{HEADER}dive,{ROWS[2]},{ROWS[1]}level,{ROWS[0]}")
    (labelled,) = read_labelled_tracks(tmp_path / "a.csv")
    assert labelled.labels.tolist() == ["level", "", "dive"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (CLEAN.replace("up_m", "alt"), "no column up_m.*alt"),
        (CLEAN.replace("up_m", "up_m,Up_M"), "two columns are named up_m"),
        (CLEAN.replace("1250", "NaN"), "line 3: east_m is 'NaN'"),
        (CLEAN.replace("1250", ""), "line 3: east_m is ''"),
        (CLEAN.replace("1250", "1e300"), "not a finite number below"),
        (CLEAN.replace("1250", "1250,5"), "line 3: 5 cells under 4"),
        (CLEAN.replace("1250", '"1250'), "Check the quotes"),
        (EUROPEAN.replace("4,75", "4.75"), "line 3: north_m is '-4.75'"),
        (CLEAN + ROWS[0], "line 5: time 0.0 does not come after 2.0.*--name-column"),
        (f"name,{HEADER}A,{ROWS[0]},{ROWS[1]}", "line 3: the column name names no aircraft"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, message):
    with pytest.raises(ExplainError, match=message):
        read(text)


@pytest.mark.parametrize("text", [CLEAN, "aircraft," + CLEAN])
def test_utf_16_is_refused_with_the_remedy(read, text):
    with pytest.raises(ExplainError, match="Save it as CSV UTF-8"):
        read(text, "utf-16")
