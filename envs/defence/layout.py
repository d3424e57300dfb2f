"""Where everything stands when an episode of `defence` starts."""

import math

from envs.compiling import inlined, kernel
from envs.defence.lidar import scan
from envs.defence.rules import limits
from envs.defence.state import AGENTS, ATTACKER, Arrays, Records, Rules
from envs.game import Indices
from envs.plane import direction, length
from envs.streams import uniform

ATTACKER_HEADING_RAD = -math.pi / 4
DEFENDER_HEADING_RAD = 3 * math.pi / 4
FAN_RAD = math.radians(30.0)  # between neighbouring defenders as they leave the base
SCATTER_RAD = math.radians(10.0)
# As fractions of the field.
ATTACKER_START = 0.1 + 0.9j
ATTACKER_SCATTER = 0.04
DEFENDER_RING = 0.05
CLEAR_OF_STARTS = 0.15

PLACING_TRIES = 1000


@kernel
def start(arrays: Arrays, chosen: Indices, rules: Rules) -> bool:
    """Whether every obstacle found room."""
    field_m = rules.corner_m.real
    for world in chosen:
        if not _place_obstacles(arrays, world, rules):
            return False
        for agent in range(len(AGENTS)):
            craft = arrays.craft[world, agent]
            if agent == ATTACKER:
                heading_rad = ATTACKER_HEADING_RAD
                scatter = ATTACKER_SCATTER * _draw_point(arrays, world, -1.0, 1.0)
                craft.position_m = field_m * (ATTACKER_START + scatter)
            else:
                heading_rad = DEFENDER_HEADING_RAD + (1 - agent) * FAN_RAD
                craft.position_m = rules.base_m + field_m * DEFENDER_RING * direction(heading_rad)
            heading_rad += uniform(arrays.streams, world, -SCATTER_RAD, SCATTER_RAD)
            craft.facing = direction(heading_rad)
            most = limits(agent, rules)
            craft.speed_m_s = (most.min_speed_m_s + most.speed_m_s) / 2
            craft.alive = True
        arrays.steps[world] = 0
        scan(arrays.craft[world], arrays.obstacles[world], rules)
    return True


@kernel
def _place_obstacles(arrays: Arrays, world: int, rules: Rules) -> bool:
    obstacles = arrays.obstacles[world]
    for index, obstacle in enumerate(obstacles):
        inset_m = obstacle.radius_m + rules.obstacle_gap_m
        for _ in range(PLACING_TRIES):
            obstacle.centre_m = _draw_point(arrays, world, inset_m, rules.corner_m.real - inset_m)
            if 2 * inset_m <= rules.corner_m.real and _has_room(obstacles, index, rules):
                break
        else:
            return False
    return True


@inlined
def _has_room(obstacles: Records, index: int, rules: Rules) -> bool:
    """Whether an obstacle is clear of both starts and of the obstacles placed before it."""
    centre_m, radius_m = obstacles[index].centre_m, obstacles[index].radius_m
    field_m = rules.corner_m.real
    for start_m in (rules.base_m, field_m * ATTACKER_START):
        if length(centre_m - start_m) - radius_m < CLEAR_OF_STARTS * field_m:
            return False
    for earlier in range(index):
        other = obstacles[earlier]
        if length(centre_m - other.centre_m) - radius_m - other.radius_m < rules.obstacle_gap_m:
            return False
    return True


@inlined
def _draw_point(arrays: Arrays, world: int, low: float, high: float) -> complex:
    streams = arrays.streams
    return complex(uniform(streams, world, low, high), uniform(streams, world, low, high))
