from itertools import pairwise

import numpy as np
import pytest

from benchmarks import manoeuvre_tracks
from explainers.errors import ExplainError
from explainers.manoeuvres import recognise
from explainers.manoeuvres.generator import generate_track
from explainers.tracks import Track


def names(track, **options):
    return [segment.manoeuvre for segment in recognise(track, **options).segments]


def flown(pitch_deg, heading_deg, step_s=0.2):
    pitch, heading = np.radians(pitch_deg), np.radians(heading_deg)
    direction = np.c_[
        np.cos(pitch) * np.cos(heading), np.cos(pitch) * np.sin(heading), np.sin(pitch)
    ]
    return Track("t", np.arange(len(pitch)) * step_s, np.cumsum(200 * step_s * direction, axis=0))


@pytest.mark.parametrize(
    ("source", "least"),
    [("held_out", 0.95), ("geometric", 0.95), ("flown", 0.95), ("wobbling", 0.85), ("flat", 0.95)],
)
def test_frames_are_right_on_tracks_unlike_the_generators_defaults(source, least):
    tracks = map(getattr(manoeuvre_tracks, source), range(500, 520))
    right = [
        recognise(each.track, flat=source == "flat").frame_labels == each.labels for each in tracks
    ]
    assert np.concatenate(right).mean() >= least


@pytest.mark.parametrize("manoeuvre", manoeuvre_tracks.FIGURES)
def test_each_manoeuvre_is_one_segment_alone_and_in_level_flight(manoeuvre):
    for programme in ([manoeuvre], ["level", manoeuvre, "level"]):
        assert names(generate_track(1, programme).track) == programme


def test_left_is_as_the_pilot_sees_it():
    east_to_north = np.linspace(0, 90, 60)
    assert names(flown(0 * east_to_north, east_to_north)) == ["left_turn"]
    assert names(flown(0 * east_to_north, -east_to_north)) == ["right_turn"]


@pytest.mark.parametrize(
    ("swing_deg", "heading"),
    [(12, lambda roll: 1 - np.cos(roll)), (50, lambda roll: np.cos(roll) - 1), (30, np.sin)],
    ids=["shallow", "steep", "swinging early"],
)
def test_barrel_rolls_of_other_shapes(swing_deg, heading):
    roll = np.pad(np.linspace(0, 2 * np.pi, 70), 50, "edge")
    track = flown(swing_deg * np.sin(roll), swing_deg * heading(roll))
    assert names(track) == ["level", "barrel_roll", "level"]


def test_a_vertical_climb_is_a_climb_though_its_heading_is_noise():
    pitch_deg = np.interp(np.arange(200), [40, 60, 140, 160], [0, 90, 90, 0])
    track = flown(pitch_deg, 0 * pitch_deg)
    noise_m = np.random.default_rng(0).normal(0, 2, track.position_m.shape)
    assert names(Track("t", track.time_s, track.position_m + noise_m)) == [
        "level",
        "climb",
        "level",
    ]


def test_size_place_bearing_and_clock_do_not_matter():
    track = generate_track(2).track
    east, north, up = track.position_m.T
    moved = Track("t", track.time_s + 1.7e9, np.c_[-north, east, up] / 50 + 4e6)
    assert (recognise(moved).frames == recognise(track).frames).mean() > 0.995


def test_segments_tile_the_track_and_agree_with_the_posteriors():
    track = generate_track(3).track
    recognition = recognise(track)
    segments = recognition.segments
    np.testing.assert_allclose(recognition.posteriors.sum(axis=1), 1)
    assert (segments[0].start_s, segments[-1].end_s) == (track.time_s[0], track.time_s[-1])
    assert (segments[0].start, segments[-1].end) == (0, len(track.time_s))
    for one, following in pairwise(segments):
        assert (one.end, one.end_s) == (following.start, following.start_s)
        assert one.manoeuvre != following.manoeuvre
        assert one.confidence == pytest.approx(
            recognition.posteriors[one.start : one.end].max(axis=1).mean()
        )


@pytest.mark.parametrize("samples", [1, 2, 3, 100])
def test_standing_still_and_tracks_of_very_few_samples(samples):
    time_s = np.arange(samples, dtype=float)
    parked = Track("t", time_s, np.ones((samples, 3)))
    assert (names(parked), names(parked, flat=True)) == (["other"], ["still"])
    if samples > 1:
        assert names(Track("t", time_s, np.outer(time_s, [100, 0, 0]))) == ["level"]


def test_a_gap_of_years_in_the_samples_costs_nothing():
    time_s = np.r_[np.arange(30.0), 1e8 + np.arange(30.0)]
    assert names(Track("t", time_s, np.outer(time_s, [100, 0, 0]))) == ["level"]


def test_a_track_of_too_many_slices_is_refused(monkeypatch):
    monkeypatch.setattr("explainers.manoeuvres.evidence.MAX_SLICES", 100)
    with pytest.raises(ExplainError, match="limit of 100 slices"):
        recognise(generate_track(0).track)


def test_the_generator_is_seeded_and_checks_names():
    one, again, other = (generate_track(seed).track.position_m for seed in (0, 0, 1))
    assert np.array_equal(one, again) and not np.array_equal(one, other)
    with pytest.raises(ExplainError, match="barrel_roll"):
        generate_track(0, ["cobra"])
