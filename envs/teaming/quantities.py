"""The scales that both feature sets use.

They do not follow the settings, so a number means the same to a policy in every stage of a run.
"""

from __future__ import annotations

from envs.readings import slope
from envs.spec import Feature


def coordinate(name: str, subject: str, phrase: str) -> Feature:
    return Feature(name, "m", 50_000.0, 0.0, subject, phrase)


def distance(name: str, subject: str, phrase: str) -> Feature:
    """Centred on the radar ranges, where a few kilometres decide the game."""
    return Feature(name, "m", 25_000.0, 50_000.0, subject, phrase)


def motion(prefix: str, subject: str) -> list[Feature]:
    """Height, speed and climb angle."""
    return [
        Feature(f"{prefix}_height", "m", 5_000.0, 8_000.0, subject, f"the height of {subject}"),
        Feature(f"{prefix}_speed", "m/s", 100.0, 300.0, subject, f"the speed of {subject}"),
        slope(f"{prefix}_climb", subject, f"the climb angle of {subject}"),
    ]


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
