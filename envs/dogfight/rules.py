"""One step of the game: both fly a manoeuvre, and then a side may be beaten or outside."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.compiling import inlined, subkernel
from envs.dogfight.model import BLUE, RED, Rules, State
from envs.fleet import AXES, FIELDS, Sightings, move, read, write
from envs.flight import manoeuvre
from envs.game import NO_OUTCOME, Flags, Indices
from envs.geometry import is_outside
from envs.simd import Table
from envs.spec import Outcome

OUTCOMES = (
    Outcome("win", "red"),
    Outcome("loss", "blue"),
    Outcome("driven_out", "red", outright=False),
    Outcome("flew_out", "blue", outright=False),
    Outcome("draw"),
    Outcome("timeout"),
)
WIN, LOSS, DRIVEN_OUT, FLEW_OUT, DRAW, TIMEOUT = range(len(OUTCOMES))


class Events(NamedTuple):
    """What befell each side in this step. Each is (2, worlds)."""

    beaten: Flags
    left_airspace: Flags


@subkernel
def fly_choices(state: State, rules: Rules, side: int, choices: Table) -> None:
    """`choices` is (worlds,): indices into MANOEUVRES."""
    table, loads = state.fleet[side], np.empty((AXES, len(choices)))
    for world in range(len(choices)):
        write(loads, world, manoeuvre(read(table, world), rules.envelope, int(choices[world])))
    move(table, loads, state.alive[side], rules.envelope, rules.step_s)


@subkernel
def show_blue(state: State, delay_every: int, stale: bool) -> None:
    """Copy blue to `blue_seen`, in the worlds whose view at `state.steps` is stale, or is not."""
    for world in range(len(state.steps)):
        if (state.steps[world] % delay_every == 0) == stale:
            for field in range(FIELDS):
                state.blue_seen[field, world] = state.fleet[BLUE, field, world]


@subkernel
def judge(state: State, seen: Sightings, rules: Rules) -> tuple[Events, Indices]:
    """Take the losses, and name each world's outcome."""
    worlds = len(state.steps)
    events = Events(np.empty((2, worlds), np.bool_), np.empty((2, worlds), np.bool_))
    outcomes = np.empty(worlds, np.int64)
    reds, blues = state.fleet[RED], state.fleet[BLUE]
    for world in range(worlds):
        near = seen.distance_m[RED, world] < rules.win_range_m
        deviation_rad, aspect_rad = seen.off_nose_rad[RED, world], seen.aspect_rad[RED, world]
        won = near & _is_on_the_tail(deviation_rad, aspect_rad, rules)
        lost = near & _is_on_the_tail(math.pi - aspect_rad, math.pi - deviation_rad, rules)
        red_out = is_outside(read(reds, world), rules.airspace)
        blue_out = is_outside(read(blues, world), rules.airspace)
        events.beaten[RED, world], events.beaten[BLUE, world] = lost, won
        events.left_airspace[RED, world], events.left_airspace[BLUE, world] = red_out, blue_out
        red_down, blue_down = lost | red_out, won | blue_out
        state.alive[RED, world], state.alive[BLUE, world] = not red_down, not blue_down
        if red_down & blue_down:
            outcomes[world] = DRAW
        elif blue_down:
            outcomes[world] = WIN if won else DRIVEN_OUT
        elif red_down:
            outcomes[world] = LOSS if lost else FLEW_OUT
        else:
            outcomes[world] = TIMEOUT if state.steps[world] >= rules.max_steps else NO_OUTCOME
    return events, outcomes


@inlined
def _is_on_the_tail(deviation_rad: float, aspect_rad: float, rules: Rules) -> bool:
    return (deviation_rad < rules.win_deviation_rad) & (aspect_rad < rules.win_aspect_rad)
