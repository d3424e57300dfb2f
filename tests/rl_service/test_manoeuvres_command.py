import json
import os

import numpy as np
import pytest

from explainers.manoeuvres import Model, expert_model
from explainers.manoeuvres.generator import Ranges, generate_track
from explainers.tracks import Track, write_acmi

PROGRAMME = ["level", "loop", "level", "left_turn"]
TRACK = generate_track(0, PROGRAMME, Ranges(rate_hz=(2, 2))).track


def save_csv(path, header="time_s,east_m,north_m,up_m"):
    table = np.c_[TRACK.time_s, TRACK.position_m][:, : header.count(",") + 1]
    np.savetxt(path, table, delimiter=",", header=header, comments="")
    return path


def found(done):
    return {
        track["name"]: [segment["manoeuvre"] for segment in track["segments"]]
        for track in json.loads(done.stdout)["tracks"]
    }


def test_json_gives_segments_with_their_times(quick_cli, tmp_path):
    done = quick_cli("manoeuvres", save_csv(tmp_path / "flight.csv"), "--json")
    assert found(done) == {"flight": PROGRAMME}
    segments = json.loads(done.stdout)["tracks"][0]["segments"]
    assert (segments[0]["start_s"], segments[-1]["end_s"]) == tuple(TRACK.time_s[[0, -1]])


def test_each_aircraft_of_a_tacview_file(quick_cli, tmp_path):
    mirrored = Track("mirrored", TRACK.time_s, TRACK.position_m * [1, -1, 1])
    write_acmi(tmp_path / "pair.acmi", [TRACK, mirrored])
    assert found(quick_cli("manoeuvres", tmp_path / "pair.acmi", "--json")) == {
        TRACK.name: PROGRAMME,
        "mirrored": [*PROGRAMME[:-1], "right_turn"],
    }


def test_the_table_shows_names_as_text_even_in_an_ascii_terminal(cli, tmp_path):
    write_acmi(tmp_path / "a.acmi", [Track("[red]Bär\x1b[2J", TRACK.time_s, TRACK.position_m)])
    done = cli("manoeuvres", tmp_path / "a.acmi", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "[red]B?r [2J" in done.stdout
    assert [word for word in done.stdout.split() if word in PROGRAMME] == PROGRAMME


def test_other_column_names(quick_cli, tmp_path):
    path = save_csv(tmp_path / "a.csv", "t,x,y,z")
    options = "--time-column t --east-column x --north-column y --up-column z --json"
    assert found(quick_cli("manoeuvres", path, *options.split())) == {"a": PROGRAMME}


def test_online(quick_cli, tmp_path):
    reports = found(quick_cli("manoeuvres", save_csv(tmp_path / "a.csv"), "--online", "--json"))[
        "a"
    ]
    assert reports[0] == "undecided" and reports[-3:] == PROGRAMME[1:]


def test_flat_with_a_model_of_ones_own(quick_cli, tmp_path):
    from explainers.manoeuvres.network import save_model

    expert = expert_model(flat=True)
    phases = tuple(name.replace("left_turn", "to_port") for name in expert.states["phase"])
    model = Model({**expert.states, "phase": phases}, expert.tables, expert.transition)
    save_model(model, tmp_path / "boats.bif")
    path = save_csv(tmp_path / "a.csv", "time_s,east_m,north_m")
    done = quick_cli("manoeuvres", path, "--flat", "--model", tmp_path / "boats.bif", "--json")
    reports = found(done)["a"]
    assert (reports[0], reports[-1]) == ("straight", "to_port")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.csv", "Cannot read missing.csv"),
        ("a.csv --up-column alt", "has no column alt"),
        ("a.csv --name-column tail", "has no column tail"),
        ("a.csv --east-column north_m", "must all differ"),
        ("a.csv --decimal-mark x", "decimal mark is '.' or ','"),
        ("a.csv --model missing.bif", "no model file missing.bif"),
    ],
)
def test_a_mistake_exits_with_2_and_names_the_cause(
    quick_cli, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(save_csv(tmp_path / "a.csv").parent)
    done = quick_cli("manoeuvres", *arguments.split(), "--json", code=2)
    assert message in done.stderr and not done.stdout
