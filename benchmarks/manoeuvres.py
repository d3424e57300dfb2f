"""Prints the figures in docs/manoeuvres.md.

    python -m benchmarks.manoeuvres [FOLDER]

FOLDER holds the recorded flights that the page lists. Without it, only generated tracks are used.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import manoeuvre_tracks
from explainers.manoeuvres import OnlineRecogniser, recognise, recognise_online
from explainers.manoeuvres.fitting import fit_model
from explainers.manoeuvres.generator import generate_track
from explainers.tracks import read_labelled_tracks, read_tracks

SEEDS = range(1000, 1200)  # the tables were tuned on seeds below 150
ONLINE_TRACKS = 30
LINES = ("level", "climb", "dive")
FIGURES = ("split_s", "barrel_roll", "loop", "immelmann", "combat_turn")
P23_LOOP_S, P23_IMMELMANN_S = (341.6, 361.3), 118.0


def compare(tracks, recogniser):
    """Counts of (true, found) frames, and the ratio of segments found to segments flown."""
    counts, found, flown = Counter(), 0, 0
    for labelled in tracks:
        recognition = recogniser(labelled.track)
        counts.update(zip(labelled.labels, recognition.frame_labels.tolist(), strict=True))
        found += len(recognition.segments)
        flown += 1 + (labelled.labels[1:] != labelled.labels[:-1]).sum()
    return counts, found / flown


def share_right(counts):
    return sum(count for (true, found), count in counts.items() if true == found) / counts.total()


def print_confusion(counts):
    labels = [*LINES, "left_turn", "right_turn", *FIGURES]
    print(f"\n| true \\ found | {' | '.join(labels)} |\n{'|---' * (len(labels) + 1)}|")
    for true in labels:
        total = sum(count for (label, _), count in counts.items() if label == true)
        shares = (100 * counts[true, found] / total for found in labels)
        print(
            f"| {true} | {' | '.join(f'{share:.0f}' if share >= 0.5 else '' for share in shares)} |"
        )


def generated():
    fitted = fit_model([generate_track(seed) for seed in range(100)])
    print("| tracks | offline | segments per true one | fitted tables | online |")
    print("|---" * 5 + "|")
    confusions = {}
    for name in ("held_out", "geometric", "flown", "wobbling", "flat"):
        tracks, flat = [getattr(manoeuvre_tracks, name)(seed) for seed in SEEDS], name == "flat"
        confusions[name], ratio = compare(tracks, lambda t, flat=flat: recognise(t, flat=flat))
        refit = (
            ""
            if flat
            else f"{share_right(compare(tracks, lambda t: recognise(t, model=fitted))[0]):.1%}"
        )
        online, _ = compare(
            tracks[:ONLINE_TRACKS],
            lambda t, flat=flat: recognise_online(t, OnlineRecogniser(flat=flat)),
        )
        right = share_right(confusions[name])
        print(f"| {name} | {right:.1%} | {ratio:.2f} | {refit} | {share_right(online):.1%} |")
    print_confusion(confusions["held_out"])


def speed():
    track = manoeuvre_tracks.wobbling(SEEDS[0], steps=100).track
    for name, run, count in (
        ("a 100-step track, offline", lambda: recognise(track), 1),
        ("one online update", lambda: recognise_online(track, OnlineRecogniser()), 100),
    ):
        run()  # loads the compiled code
        started = time.process_time()
        for _ in range(20):
            run()
        print(f"{name}: {(time.process_time() - started) / 20 / count * 1e3:.1f} ms of CPU")


def aerobatics(path):
    (flight,) = read_labelled_tracks(path)
    time_s, labels = flight.track.time_s, flight.labels
    recognition = recognise(flight.track)
    lines = np.isin(labels, LINES)
    right = (recognition.frame_labels == labels)[lines].mean()
    print(f"P23 level, climb and dive frames: {right:.1%}")
    east, north, up = np.gradient(flight.track.position_m, time_s, axis=0).T
    slope_deg = np.degrees(np.arctan2(up, np.hypot(east, north)))
    for limit_deg in (5, 20):
        by_slope = np.select([slope_deg > limit_deg, slope_deg < -limit_deg], LINES[1:], "level")
        right = (by_slope == labels)[lines].mean()
        print(f"  a bare slope threshold of {limit_deg} degrees: {right:.1%}")
    print("  figures found:")
    start_s, end_s = P23_LOOP_S
    for segment in (each for each in recognition.segments if each.manoeuvre in FIGURES):
        overlap_s = min(segment.end_s, end_s) - max(segment.start_s, start_s)
        if segment.manoeuvre == "loop" and overlap_s > 0:
            verdict = f"covers {overlap_s / (end_s - start_s):.0%} of the loop"
        elif segment.manoeuvre == "immelmann" and abs(segment.start_s - P23_IMMELMANN_S) < 2:
            verdict = "the Immelmann"
        else:
            verdict = f"false, over {dict(Counter(labels[segment.start : segment.end]))}"
        print(f"    {segment.manoeuvre} {segment.start_s:.1f}-{segment.end_s:.1f} s: {verdict}")


def glider(path):
    """Circling is at least 240 degrees of net heading change in the 30 s around a sample."""
    (track,) = read_tracks(path)
    east, north, _ = np.diff(track.position_m, axis=0).T
    middles_s = (track.time_s[1:] + track.time_s[:-1]) / 2
    heading_deg = np.degrees(np.unwrap(np.arctan2(north, east)))
    before, after = (np.interp(track.time_s + lag_s, middles_s, heading_deg) for lag_s in (-15, 15))
    circling = abs(after - before) >= 240
    recognition = recognise(track)
    found = recognition.frame_labels[circling]
    turns = found == np.where(after > before, "left_turn", "right_turn")[circling]
    figures = Counter(each.manoeuvre for each in recognition.segments if each.manoeuvre in FIGURES)
    print(
        f"glider: of {circling.sum()} circling samples, {turns.mean():.1%} are turns to the right "
        f"side and {(found == 'combat_turn').mean():.1%} combat turns; figures: {dict(figures)}"
    )


def tacview(folder):
    plain, zipped = (
        read_tracks(folder / f"dcs_free_flight.{kind}.acmi") for kind in ("txt", "zip")
    )
    same = all(
        one.name == other.name
        and np.array_equal(one.time_s, other.time_s)
        and np.array_equal(one.position_m, other.position_m)
        for one, other in zip(plain, zipped, strict=True)
    )
    print(f"Tacview: {len(plain)} aircraft; plain and zipped files give the same tracks: {same}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    generated()
    speed()
    if folder:
        aerobatics(folder / "f3a_p23_elements.csv")
        glider(folder / "glider_new_zealand.csv")
        tacview(folder)


if __name__ == "__main__":
    main()
