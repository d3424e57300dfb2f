"""One step of the game: move, measure, count the locks, take the losses, name the outcome.

Each pass is a short loop over the worlds, which the compiler turns into vector instructions.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.compiling import kernel, subkernel
from envs.fleet import Sightings, measure, move, place, read, read_loads, write
from envs.flight import STEADY, limit, manoeuvre
from envs.game import NO_OUTCOME, Flags, Indices, Seeds
from envs.geometry import dot, is_outside, line_of_sight
from envs.simd import Table
from envs.spec import Outcome
from envs.teaming.model import LEAD, Airframe, Rules, State, envelope_of

OUTCOMES = (
    Outcome("win", "red"),
    Outcome("loss", "blue"),
    Outcome("driven_out", "red", outright=False),
    Outcome("timeout"),
)
WIN, LOSS, DRIVEN_OUT, TIMEOUT = range(len(OUTCOMES))


class Events(NamedTuple):
    """What befell each aircraft in this step. Each is (aircraft, worlds)."""

    flew: Flags  # it was alive at the start
    left_airspace: Flags
    collided: Flags
    locked: Flags


@kernel
def begin(
    state: State, rules: Rules, worlds: Indices, seeds: Seeds, low: Table, high: Table
) -> None:
    """Start episodes. `low` and `high` bound each aircraft's state, as `place` takes them."""
    place(state.fleet, state.streams, worlds, seeds, low, high)
    for index, airframe in enumerate(rules.airframes):
        table, loads = state.fleet[index], state.loads[index]
        for world in worlds:
            write(loads, world, manoeuvre(read(table, world), envelope_of(airframe), STEADY))
            state.alive[index, world] = True
            state.held_steps[index, world] = 0
            state.steps[world] = 0


@subkernel
def take_loads(state: State, rules: Rules, first: int, actions: Table) -> None:
    """Clip and store one team's actions, (worlds, agents, 3), from aircraft `first` on."""
    for agent in range(actions.shape[1]):
        index, asked = first + agent, actions[:, agent].T
        loads, envelope = state.loads[index], envelope_of(rules.airframes[index])
        for world in range(len(actions)):
            if state.alive[index, world]:
                write(loads, world, limit(read_loads(asked, world), envelope))


@subkernel
def play(state: State, rules: Rules) -> tuple[Sightings, Events]:
    """Fly `state.loads` for one step in every world."""
    flew = state.alive.copy()
    blue = len(flew) - 1
    for index in range(blue + 1):
        envelope = envelope_of(rules.airframes[index])
        move(state.fleet[index], state.loads[index], flew[index], envelope, rules.step_s)
    sightings = measure(state.fleet)
    events = Events(
        flew,
        _leavers(state.fleet, flew, rules),
        _collisions(state.fleet, flew, rules.collision_range_m),
        _count_locks(state.held_steps, _holds(sightings, flew, rules), rules.lock_steps),
    )
    for index in range(blue + 1):
        for world in range(flew.shape[1]):
            lost = events.left_airspace[index, world] | events.collided[index, world]
            lost |= events.locked[index, world]
            state.alive[index, world] = flew[index, world] & (not lost)
    return sightings, events


@subkernel
def judge(state: State, events: Events, max_steps: int) -> tuple[Flags, Flags, Indices]:
    """Count the step. Returns `terminated`, `done` and `outcome`, as `Result` has them."""
    aircraft, worlds = state.alive.shape
    blue = aircraft - 1
    terminated = np.empty((worlds, aircraft), np.bool_)
    done = np.empty(worlds, np.bool_)
    outcomes = np.empty(worlds, np.int64)
    for world in range(worlds):
        state.steps[world] += 1
        if not state.alive[LEAD, world]:
            outcome = LOSS
        elif events.locked[blue, world]:
            outcome = WIN
        elif events.left_airspace[blue, world]:
            outcome = DRIVEN_OUT
        else:
            outcome = TIMEOUT if state.steps[world] >= max_steps else NO_OUTCOME
        outcomes[world] = outcome
        done[world] = outcome != NO_OUTCOME
        decided = done[world] and outcome != TIMEOUT
        for index in range(aircraft):
            terminated[world, index] = decided | (not state.alive[index, world])
    return terminated, done, outcomes


@subkernel
def _holds(seen: Sightings, flew: Flags, rules: Rules) -> Flags:
    """Who is held by the other side: (aircraft, worlds)."""
    reds, worlds = seen.distance_m.shape
    held = np.empty_like(flew)
    in_range, on_radar = np.zeros(worlds, np.bool_), np.zeros(worlds, np.bool_)
    blue: Airframe = rules.airframes[reds]
    blue_near_m, blue_far_m = (
        blue.missile_min_range_m,
        min(blue.radar_range_m, blue.missile_range_m),
    )
    blue_cone_rad = math.radians(blue.radar_half_angle_deg)
    for red in range(reds):
        own = rules.airframes[red]
        near_m, far_m, radar_m = own.missile_min_range_m, own.missile_range_m, own.radar_range_m
        cone_rad = math.radians(own.radar_half_angle_deg)
        for world in range(worlds):
            distance_m, living = seen.distance_m[red, world], flew[red, world]
            faced = math.pi - seen.aspect_rad[red, world] < blue_cone_rad
            faces = seen.off_nose_rad[red, world] < cone_rad
            reached = (blue_near_m <= distance_m) & (distance_m < blue_far_m)
            held[red, world] = living & faced & reached
            in_range[world] |= living & (near_m <= distance_m) & (distance_m < far_m)
            on_radar[world] |= living & faces & (distance_m < radar_m)
    for world in range(worlds):
        held[reds, world] = in_range[world] & on_radar[world]
    return held


@subkernel
def _count_locks(held_steps: Indices, held: Flags, lock_steps: int) -> Flags:
    locked = np.empty_like(held)
    for index in range(len(held)):
        for world in range(held.shape[1]):
            held_steps[index, world] = (held_steps[index, world] + 1) * held[index, world]
            locked[index, world] = held_steps[index, world] >= lock_steps
    return locked


@subkernel
def _leavers(fleet: Table, flew: Flags, rules: Rules) -> Flags:
    left = np.empty_like(flew)
    for index in range(len(fleet)):
        table = fleet[index]
        for world in range(flew.shape[1]):
            left[index, world] = flew[index, world] & is_outside(read(table, world), rules.airspace)
    return left


@subkernel
def _collisions(fleet: Table, flew: Flags, range_m: float) -> Flags:
    collided = np.zeros_like(flew)
    for first in range(len(fleet) - 1):
        for second in range(first):
            firsts, seconds = fleet[first], fleet[second]
            for world in range(flew.shape[1]):
                line = line_of_sight(read(firsts, world), read(seconds, world))
                hit = flew[first, world] & flew[second, world] & (dot(line, line) <= range_m**2)
                collided[first, world] |= hit
                collided[second, world] |= hit
    return collided
