"""Each manoeuvre as a small graph of phases.

A climb has the same phases as the start of a loop, so neither explains a pull-up better. What
tells them apart is the gates: phases of one slice that a figure must pass through.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

ONWARD = 0.02  # the chance, in one slice, of moving on to a following phase
SWITCH = 1e-5  # and of leaving for another manoeuvre
BRIEFLY = 0.4  # ONWARD for a pause, which must not pass for a whole climb or dive


@dataclass(frozen=True)
class Phase:
    family: str
    height_class: str
    then: Mapping[str, float] = field(default_factory=dict)  # for a gate, these are only odds
    start: float = 0.0  # the odds that a new manoeuvre begins here
    can_end: bool = False
    gate: bool = False
    speed: str | None = None  # by default, what the height class suggests


Manoeuvre = dict[str, Phase]


def _to(*names: str) -> dict[str, float]:
    return dict.fromkeys(names, ONWARD / len(names))


def _only(family: str, height_class: str, speed: str | None = None, start: float = 1) -> Manoeuvre:
    return {"steady": Phase(family, height_class, start=start, can_end=True, speed=speed)}


def _slope(steepen: str, steady: str, flatten: str) -> Manoeuvre:
    """A climb or a dive. Only after a straight vertical line may it come out the other way."""

    def phase(family: str, height_class: str, then: dict[str, float]) -> Phase:
        return Phase(family, height_class, then, start=0.3, can_end=True)

    return {
        "steepen": phase("pitching", steepen, _to("steady", "vertical", "flatten")),
        "steady": phase("straight", steady, _to("steepen", "vertical", "flatten")),
        "vertical": Phase(
            "vertical", steady, _to("steepen", "flatten") | {"back": 1e-5}, can_end=True
        ),
        "back": Phase("flipped", flatten, _to("flatten", "vertical", "steady")),
        "flatten": phase("pitching", flatten, _to("steady", "steepen")),
    }


def _turn(side: str) -> Manoeuvre:
    """Level, give or take some bobbing, or descending."""
    return {
        "level": Phase(
            f"curving_{side}", "drift", _to("up", "down", "push_over"), start=0.7, can_end=True
        ),
        "up": Phase(side, "drift_up", _to("level", "down")),
        "down": Phase(side, "drift_down", _to("level", "up")),
        "push_over": Phase(side, "push_over", _to("fall", "pull_out"), start=0.1, can_end=True),
        "fall": Phase(side, "fall", _to("push_over", "pull_out", "level"), start=0.1, can_end=True),
        "pull_out": Phase(side, "pull_out", _to("level", "fall"), start=0.1, can_end=True),
    }


def _half_loop(way: str, then: str) -> Manoeuvre:
    """From level flight through the vertical, `way` up or down, until nearly level again."""
    steepen, flatten = ("pull_up", "level_off") if way == "up" else ("push_over", "pull_out")
    return {
        f"steepen_{way}": Phase("pitching", steepen, _to(f"vertical_{way}")),
        f"vertical_{way}": Phase("any", f"straight_{way}", _to(f"back_{way}"), gate=True),
        f"back_{way}": Phase("flipped", flatten, _to(f"flatten_{way}")),
        f"flatten_{way}": Phase("pitching", flatten, _to(then)),
    }


def _figure(first: str, phases: Manoeuvre, start: float) -> Manoeuvre:
    """Phases that count as a figure only if they begin and end near level flight."""
    return {
        "entry": Phase("pitching", "near_level", _to(first), start=start, gate=True),
        **phases,
        "exit": Phase("pitching", "near_level", can_end=True, gate=True),
    }


def _barrel_roll(side: str, other: str) -> Manoeuvre:
    """Turns to one side while it rises, and to the other while it falls.

    If the heading swings a quarter of the figure early, it reverses on the steepest slopes instead.
    """
    return _prefixed(
        side,
        {
            "lead_in": Phase("pitching", "drift_up", _to("pull_up"), start=0.01),
            "pull_up": Phase(side, "pull_up", _to("up", "early_up", "early_level_off"), start=0.03),
            "up": Phase(side, "up", _to("level_off"), start=0.003),
            "level_off": Phase(side, "level_off", _to("reversal", "push_over")),
            "reversal": Phase("pitching", "drift_down", _to("push_over")),
            "push_over": Phase(other, "push_over", _to("down")),
            "down": Phase(other, "down", _to("pull_out")),
            "pull_out": Phase(other, "pull_out", _to("lead_out", "roll_on"), can_end=True),
            "lead_out": Phase("pitching", "drift_up", can_end=True),
            "roll_on": Phase(side, "pull_up", _to("up"), can_end=True),
            "early_up": Phase("any", "up", {"early_level_off": BRIEFLY}),
            "early_level_off": Phase(other, "level_off", _to("early_push_over")),
            "early_push_over": Phase(other, "push_over", _to("early_down", "early_pull_out")),
            "early_down": Phase("any", "down", {"early_pull_out": BRIEFLY}),
            "early_pull_out": Phase(side, "pull_out", can_end=True),
        },
    )


def _combat_turn(side: str) -> Manoeuvre:
    return _prefixed(
        side,
        {
            "entry": Phase(side, "pull_up", _to("high"), start=0.1),
            "high": Phase(side, "well_up", _to("pull_up", "rise", "crest"), start=0.1, gate=True),
            "pull_up": Phase(side, "pull_up", _to("rise", "crest"), can_end=True),
            "rise": Phase(side, "rise", _to("pull_up", "crest"), can_end=True),
            "crest": Phase(side, "level_off", _to("pull_up", "rise", "push_over"), can_end=True),
            "push_over": Phase(side, "push_over", _to("fall", "pull_out"), can_end=True),
            "fall": Phase(side, "fall", _to("pull_out"), can_end=True),
            "pull_out": Phase(side, "pull_out", can_end=True),
        },
    )


def _prefixed(prefix: str, phases: Manoeuvre) -> Manoeuvre:
    return {
        f"{prefix}_{name}": replace(
            phase, then={f"{prefix}_{following}": odds for following, odds in phase.then.items()}
        )
        for name, phase in phases.items()
    }


FLIGHT: dict[str, Manoeuvre] = {
    "level": _only("straight", "hold", start=2),
    "climb": _slope("pull_up", "rise", "level_off"),
    "dive": _slope("push_over", "fall", "pull_out"),
    "left_turn": _turn("left"),
    "right_turn": _turn("right"),
    "split_s": _figure("steepen_down", _half_loop("down", "exit"), start=1e-4),
    "barrel_roll": _barrel_roll("left", "right") | _barrel_roll("right", "left"),
    "loop": _figure(
        "steepen_up", _half_loop("up", "steepen_down") | _half_loop("down", "exit"), start=5e-6
    ),
    "immelmann": _figure("steepen_up", _half_loop("up", "exit"), start=1e-4),
    "combat_turn": _combat_turn("left") | _combat_turn("right"),
    "other": _only("straight", "hold", "still", start=0.2),
}

FLAT: dict[str, Manoeuvre] = {
    "straight": _only("straight", "hold", "holds"),
    "speeding_up": _only("straight", "hold", "rises"),
    "slowing_down": _only("straight", "hold", "falls"),
    "left_turn": _only("left", "hold", "varies"),
    "right_turn": _only("right", "hold", "varies"),
    "still": _only("straight", "hold", "still"),
}
