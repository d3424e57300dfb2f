"""The reward, in parts: the situation term, and the three discrete ones."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.compiling import subkernel
from envs.dogfight.model import ADVANTAGE, BLUE, DISADVANTAGE, RED, SITUATIONS, State
from envs.dogfight.rules import Events
from envs.dogfight.settings import Settings, TermWeights
from envs.dogfight.situation import read_belief, updated
from envs.fleet import Sightings, read, write
from envs.game import Floats
from envs.simd import Table, clip, worlds_first

# With a discount of 0.99, the best situation held for ever is worth 1,000: no more than a win.
WEIGHTS = {"situation": 10.0, "win": 1_000.0, "loss": -1_000.0, "left_airspace": -1_000.0}
PARTS = len(WEIGHTS)
SITUATION, WIN, LOSS, LEFT_AIRSPACE = range(PARTS)
ANGLE, DISTANCE, SPEED, HEIGHT = range(len(TermWeights.model_fields))


class Shaping(NamedTuple):
    weights: Table  # (sides, SITUATIONS as red sees them, terms)
    near_m: float
    speed_scale_m_s: float
    best_height_above_m: float
    forgetting: float


def shaping_of(settings: Settings) -> Shaping:
    given = settings.situation
    names = SITUATIONS if settings.weights == "situation" else ("fixed",) * len(SITUATIONS)
    red = np.array([list(getattr(given, name).model_dump().values()) for name in names])
    blue = red.copy()
    blue[[ADVANTAGE, DISADVANTAGE]] = red[[DISADVANTAGE, ADVANTAGE]]
    return Shaping(
        np.stack([red, blue]),
        given.near_m,
        given.speed_scale_m_s,
        given.best_height_above_m,
        given.forgetting,
    )


@subkernel
def update_belief(belief: Table, seen: Sightings, shaping: Shaping) -> None:
    before = belief.copy()
    for world in range(belief.shape[1]):
        nearness = shaping.near_m / (shaping.near_m + seen.distance_m[RED, world])
        deviation_rad, aspect_rad = seen.off_nose_rad[RED, world], seen.aspect_rad[RED, world]
        prior = read_belief(before, world)
        write(
            belief, world, updated(prior, deviation_rad, aspect_rad, nearness, shaping.forgetting)
        )


@subkernel
def reward_parts(state: State, seen: Sightings, events: Events, shaping: Shaping) -> Floats:
    """(worlds, 2, PARTS), for the step that has just been played."""
    worlds = len(state.steps)
    parts = np.empty((2, PARTS, worlds), np.float32)
    for side in (RED, BLUE):
        _situation(parts[side, SITUATION], state, seen, side, shaping)
        for part, flags in (
            (WIN, events.beaten[BLUE - side]),
            (LOSS, events.beaten[side]),
            (LEFT_AIRSPACE, events.left_airspace[side]),
        ):
            for world in range(worlds):
                parts[side, part, world] = flags[world]
    return worlds_first(parts)


@subkernel
def _situation(rewards: Floats, state: State, seen: Sightings, side: int, shaping: Shaping) -> None:
    """Four terms from -1 to 1, under the weights that the belief expects."""
    owns, others, weights = state.fleet[side], state.fleet[BLUE - side], shaping.weights[side]
    sign = 1.0 if side == RED else -1.0
    for world in range(len(rewards)):
        own, other = read(owns, world), read(others, world)
        angles_rad = seen.off_nose_rad[RED, world] + seen.aspect_rad[RED, world]
        angle = sign * (1.0 - angles_rad * (1 / math.pi))
        distance = max(1.0 - seen.distance_m[RED, world] / shaping.near_m, -1.0)
        speed = clip((own.speed_m_s - other.speed_m_s) / shaping.speed_scale_m_s, -1.0, 1.0)
        above = (own.height_m - other.height_m) / shaping.best_height_above_m
        height = max(1.0 - abs(above - 1.0), -1.0)
        total = 0.0
        for situation in range(len(SITUATIONS)):
            total += state.belief[situation, world] * (
                weights[situation, ANGLE] * angle
                + weights[situation, DISTANCE] * distance
                + weights[situation, SPEED] * speed
                + weights[situation, HEIGHT] * height
            )
        rewards[world] = total
