import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers.errors import ExplainError
from explainers.tracks import Segment, Track, read_tracks, write_acmi

HEADER = "FileType=text/acmi/tacview\nFileVersion=2.2\n"
RECORDING = (
    HEADER
    + """0,ReferenceLongitude=10,ReferenceLatitude=60
0,Briefing=Two lines\\, the second like an object:\\
c3,T=5|5|5,Type=Air
// a comment
#0
a1,T=0|0|1000,Type=Air+FixedWing,Name=Trainer,Pilot=Red\\, 1
b2,T=0|0|0,Type=Sea+Watercraft+AircraftCarrier
#1.5
a1,T=0.002|||1|2|3
A2,T=0|0|500|7|8,Type=Air+Rotorcraft,Name=Rescue
#4
a1,T=|0.001|1100|1|2|3|4|5|6
-a2
"""
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("acmi") / "flight.ACMI"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return {each.name: np.c_[each.time_s, each.position_m] for each in read_tracks(path)}

    return read


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("flüge.txt.acmi", text)
    return content.getvalue()


def written(tracks, **options):
    write_acmi(stream := io.StringIO(), tracks, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    "saved",
    [str, zipped, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.rstrip()],
    ids=["plain", "zipped", "windows", "no last line end"],
)
def test_aircraft_come_out_in_metres(read, saved):
    tracks = read(saved(RECORDING))
    assert list(tracks) == ["Red, 1", "Rescue"]
    # A thousandth of a degree is 111.2 m to the north, and at 60 degrees half of that to the east.
    expected = [[0, 0, 0, 1000], [1.5, 111.2, 0, 1000], [4, 111.2, 111.2, 1100]]
    np.testing.assert_allclose(tracks["Red, 1"], expected, atol=0.05)
    np.testing.assert_allclose(tracks["Rescue"], [[1.5, 0, 0, 500]], atol=0.05)


def test_an_id_used_again_is_a_new_aircraft(read):
    tracks = read(RECORDING + "#5\na2,T=0|0|7,Type=Air,Name=Rescue\n")
    assert [tracks[f"Rescue #{number}"][:, 3].tolist() for number in (1, 2)] == [[500], [7]]


def test_frames_may_come_out_of_order_and_the_last_update_holds(read):
    tracks = read(HEADER + "#2\n1,T=0|0|2,Type=Air\n#1\n1,T=0|0|9\n1,T=0|0|1\n")
    assert tracks["1"].tolist() == [[1, 0, 0, 1], [2, 0, 0, 2]]


def test_the_date_line_is_no_jump(read):
    tracks = read(HEADER + "#0\n1,T=179.9995|0|0,Type=Air\n#1\n1,T=-179.9995||\n")
    assert np.diff(tracks["1"][:, 1]) == pytest.approx(111.2, abs=0.05)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("time_s,east_m\n", "must begin with FileType"),
        (RECORDING.replace("2.2", "3.0"), "FileVersion=2.1 or 2.2"),
        (HEADER + "1,T=0|0|0,Type=Sea\n", "no object .* Air"),
        (HEADER + "#soon\n", "line 3: 'soon' is not a finite number"),
        (HEADER + "1,T=nan|0|0\n", "line 3: 'nan' is not a finite number"),
        (HEADER + "1,T=0|0\n", "line 3: T has 2 parts"),
        (HEADER + "1,T=1|2|3,5|0|0\n", "line 3: a comma splits the position"),
        (HEADER + "jet,T=0|0|0\n", "line 3: 'jet' is not a hexadecimal"),
        (HEADER + "1,T=0|91|0,Type=Air\n", "beyond a pole"),
        (zipped(RECORDING)[:-30], "Cannot unzip"),
        (zipped(RECORDING).replace("ü".encode(), b"\xff\xff"), "Cannot unzip"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "zip",
)
def test_a_bad_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ExplainError, match=message):
        read(content)


def test_labels_bookmarks_and_teams_are_written():
    lead = Track("lead", [0, 1, 2], np.zeros((3, 3)))
    lines = written(
        [lead, Track("rival", [0, 1], np.zeros((2, 3)))],
        labels={"lead": [Segment(0, 2, 0, 2, "level", 1), Segment(2, 3, 2, 2, "dive", 1)]},
        bookmarks=[(2, "lead", "dives, as\n-1|x")],
        teams={"lead": "hunters", "rival": "red"},
    ).splitlines()
    place = "T=0.000000000|0.000000000|0.000"
    assert lines[3:] == [
        "#0",
        f"1,{place},Type=Air+FixedWing,Name=lead,Coalition=hunters,Color=Blue,Label=level",
        f"2,{place},Type=Air+FixedWing,Name=rival,Coalition=red,Color=Red",
        "#1",
        f"1,{place}",
        f"2,{place}",
        "-2",
        "#2",
        f"1,{place},Label=dive",
        "0,Event=Bookmark|1|dives\\, as -1/x",
    ]


names = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="\\"), min_size=1)
metres = st.floats(-2e4, 2e4)
samples = st.lists(st.tuples(st.floats(0.001, 60), metres, metres, metres), min_size=1, max_size=5)


@seeded
@given(st.dictionaries(names, samples, min_size=1, max_size=3), st.sampled_from([str, zipped]))
def test_what_is_written_reads_back(read, flights, saved):
    tables = {name: np.array(rows) for name, rows in flights.items()}
    for table in tables.values():
        table[:, 0] = np.cumsum(table[:, 0])
    text = written([Track(name, table[:, 0], table[:, 1:]) for name, table in tables.items()])
    found = read(saved(text))
    assert list(found) == list(tables)
    for name, table in tables.items():
        np.testing.assert_allclose(found[name], table, rtol=1e-5, atol=1e-3)


tokens = st.sampled_from(
    [*"#-,|\\=\n0.", "T=", "//", "a1", "Type=Air", "1e308", "nan", "\n#1e-12\n"]
)
edits = st.lists(
    st.tuples(
        st.integers(0, 400), st.integers(0, 8), tokens.map(str.encode) | st.binary(max_size=4)
    ),
    min_size=1,
    max_size=4,
)


@pytest.mark.filterwarnings("error")
@settings(seeded, max_examples=300)
@given(st.sampled_from([RECORDING.encode(), zipped(RECORDING)]), edits)
def test_a_damaged_file_gives_sound_tracks_or_a_message(read, content, edits):
    for start, length, replacement in edits:
        content = content[:start] + replacement + content[start + length :]
    try:
        tracks = read(content)
    except ExplainError as error:
        assert "flight.ACMI" in str(error) or "rack '" in str(error)
    else:
        assert tracks
        for table in tracks.values():
            assert np.isfinite(table).all() and (np.diff(table[:, 0]) > 0).all()
