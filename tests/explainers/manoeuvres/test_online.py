import numpy as np
import pytest

from explainers.errors import ExplainError
from explainers.manoeuvres import OnlineRecogniser, recognise_online
from explainers.manoeuvres.generator import Ranges, generate_track
from explainers.tracks import Track

TWO_HERTZ = Ranges(rate_hz=(2, 2))


def replay(programme, **options):
    labelled = generate_track(0, programme, TWO_HERTZ)
    return labelled, recognise_online(labelled.track, OnlineRecogniser(**options))


def test_reports_follow_each_switch_within_seconds():
    programme = ["level", "left_turn", "level", "climb", "level", "right_turn"]
    labelled, recognition = replay(programme)
    assert [each.manoeuvre for each in recognition.segments] == ["undecided", *programme]
    switches_s = labelled.track.time_s[np.r_[True, labelled.labels[1:] != labelled.labels[:-1]]]
    lags_s = [each.start_s for each in recognition.segments[1:]] - switches_s
    assert lags_s.min() > 0 and lags_s.max() < 8


@pytest.mark.parametrize("figure", ["loop", "immelmann", "split_s", "barrel_roll"])
def test_a_figure_outlives_the_reports_of_its_parts(figure):
    _, recognition = replay(["level", figure, "level"])
    reports = [each.manoeuvre for each in recognition.segments]
    assert reports[-2:] == [figure, "level"]
    assert reports.index(figure) > reports.index("level") + 1


def test_a_higher_threshold_reports_later():
    def reported_s(threshold):
        segments = replay(["level", "left_turn"], threshold=threshold)[1].segments
        return next(each.start_s for each in segments if each.manoeuvre == "left_turn")

    assert reported_s(0.5) < reported_s(0.9999)


def test_a_report_needs_the_threshold_and_resets_the_belief():
    track = generate_track(0, ["level"], TWO_HERTZ).track
    recogniser = OnlineRecogniser(threshold=0.9999)
    certainty = []
    for time_s, position_m in zip(track.time_s, track.position_m, strict=True):
        certainty.append((recogniser.update(time_s, position_m), recogniser.probabilities.max()))
    first = next(step for step, (report, _) in enumerate(certainty) if report)
    assert certainty[first - 1][1] < 0.9999 <= certainty[first][1]
    # Having started again from the prior, it is less sure, but the report stands.
    assert certainty[first + 1][1] < 0.9999
    assert {report for report, _ in certainty[first:]} == {"level"}


def test_only_the_past_counts_and_reset_forgets_it():
    track = generate_track(0, ["level", "dive"], TWO_HERTZ).track
    recogniser = OnlineRecogniser()
    whole = recognise_online(track, recogniser)
    start = recognise_online(Track("t", track.time_s[:45], track.position_m[:45]), recogniser)
    assert np.array_equal(start.posteriors, whole.posteriors[:45])


def test_flat_tracks_get_turn_and_speed_classes():
    speeds = np.interp(np.arange(60), [20, 40], [1, 3])
    track = Track("t", np.arange(60.0), np.outer(np.cumsum(speeds), [1, 0, 0]))
    segments = recognise_online(track, OnlineRecogniser(flat=True)).segments
    assert [each.manoeuvre for each in segments[1:]] == ["straight", "speeding_up", "straight"]


@pytest.mark.parametrize(
    ("time_s", "position_m", "message"),
    [(0, [1, 0, 0], "Times must increase"), (1, [1, 0], "east"), (1, [np.nan, 0, 0], "finite")],
)
def test_a_bad_sample_is_refused(time_s, position_m, message):
    recogniser = OnlineRecogniser()
    recogniser.update(0, [0, 0, 0])
    with pytest.raises(ExplainError, match=message):
        recogniser.update(time_s, position_m)


def test_a_threshold_must_be_a_probability():
    with pytest.raises(ExplainError, match="between 0 and 1"):
        OnlineRecogniser(threshold=90)
