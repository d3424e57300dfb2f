"""The scales that both feature sets use.

They do not follow the settings, so a number means the same to a policy in every stage of a run.
"""

from __future__ import annotations

from envs.readings import scaled_motion
from envs.spec import Feature

MAP_SCALE_M = 50_000.0


def coordinate(name: str, subject: str, phrase: str) -> Feature:
    return Feature(name, "m", MAP_SCALE_M, 0.0, subject, phrase)


def distance(name: str, subject: str, phrase: str) -> Feature:
    """Centred on the radar ranges, where a few kilometres decide the game."""
    return Feature(name, "m", 25_000.0, 50_000.0, subject, phrase)


def motion(prefix: str, subject: str) -> list[Feature]:
    return scaled_motion(prefix, subject, height_m=(8_000.0, 5_000.0), speed_m_s=(300.0, 100.0))


def last_loads(prefix: str, subject: str) -> list[Feature]:
    return [
        Feature(
            f"{prefix}_{axis}",
            "g",
            scale,
            offset,
            subject,
            f"the last {meaning} load factor of {subject}",
            is_last_action=True,
        )
        for axis, meaning, scale, offset in (
            ("nx", "forward", 3.0, 0.0),
            ("ny", "upward", 2.0, 1.0),
            ("nz", "leftward", 3.0, 0.0),
        )
    ]


def lost_flag(prefix: str, subject: str) -> Feature:
    return Feature(f"{prefix}_lost", subject=subject, phrase=f"whether {subject} is lost")
