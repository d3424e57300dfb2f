"""Rule-based players of `defence`. They use only what the `relative` features hold.

Each side has three: one flies straight at its goal, one follows the lidar's best heading, and the
expert weighs seven courses against obstacles and, as the attacker, against the defenders it sees.
"""

import math
from typing import NamedTuple

import numpy as np

from envs.compiling import inlined, kernel
from envs.defence.lidar import best_turn_rad, sighted
from envs.defence.rules import goal, limits, velocity
from envs.defence.state import AHEAD, ATTACKER, DEFENDERS, RAYS, Craft, Limits, Records, Rules
from envs.game import Floats, Indices
from envs.plane import (
    angle,
    collision_course,
    dot,
    length,
    meeting_time,
    seen_from,
    time_to_disc,
    unit,
)
from envs.simd import clip

CHASER, FOLLOWER, EXPERT = range(3)  # the order of each side's scripts


class Caution(NamedTuple):
    """Costs are set against missing the wanted course, which costs about 1 for each radian."""

    margin_m: float  # an echo this near to either side of a course blocks it
    look_ahead_m: float
    blocked_cost: float
    turn_cost: float
    sweep_cost: float  # for turning through a ray that is shorter than SWEEP_M
    braking_m: float  # with less than this free ahead, it slows down


DEFENDER_CAUTION = Caution(12.0, 80.0, 4.0, 0.2, 0.0, 60.0)
ATTACKER_CAUTION = Caution(25.0, 200.0, 16.0, 0.5, 20.0, 90.0)  # it is faster, with sparser rays
SWEEP_M = 60.0

THREAT_S, THREAT_COST = 10.0, 4.0  # for a course that a defender can meet within this time
THREAT_MARGIN_M = 15.0

LINE_SPACING_M = 180.0
CLOSING_IN_M = 350.0  # from this range on, the line folds in on the attacker
TRUST_IN_HEADING = 0.7  # the rest of a defender's guess is that the attacker makes for the base


@kernel
def actions(
    craft: Records, chosen: Indices, first: int, agents: int, script: int, rules: Rules
) -> Floats:
    """(len(chosen), agents, 2), for the agents from number `first` on."""
    controls = np.empty((len(chosen), agents, 2), np.float32)
    most = limits(first, rules)
    for row, world in enumerate(chosen):
        for agent in range(first, first + agents):
            own, speed_m_s = craft[world, agent], most.speed_m_s
            if script == CHASER:
                turn_rad = angle(seen_from(own.facing, goal(craft[world], agent, rules)))
            elif script == FOLLOWER:
                turn_rad = best_turn_rad(own, most)
            else:
                turn_rad, speed_m_s = _expert(craft[world], agent, most, rules)
            gain_m_s = speed_m_s - own.speed_m_s
            controls[row, agent - first] = (
                clip(gain_m_s, -most.acceleration_m_s2, most.acceleration_m_s2),
                clip(turn_rad, -most.turn_rate_rad_s, most.turn_rate_rad_s),
            )
    return controls


@inlined
def _expert(craft: Records, agent: int, most: Limits, rules: Rules) -> tuple[float, float]:
    """The turn and the speed that it wants. Courses are in the aircraft's own frame."""
    own = craft[agent]
    if agent == ATTACKER:
        caution, wanted = ATTACKER_CAUTION, unit(goal(craft, agent, rules))
    else:
        caution, wanted = DEFENDER_CAUTION, _blocking_course(craft, agent, rules)
    wanted = seen_from(own.facing, wanted)
    same_ray = math.cos(most.ray_step_rad / 2)

    best, least = wanted, math.inf
    for ray in range(RAYS):
        course = wanted if dot(most.rays[ray], wanted) > same_ray else most.rays[ray]
        cost = length(course - wanted) + _obstacle_cost(own, ray, course, caution, most)
        if agent == ATTACKER and cost < least:
            cost += _threat_cost(craft, course * own.facing * most.speed_m_s, rules)
        if cost < least:
            best, least = course, cost
    room = _free_m(own, 1 + 0j, caution.margin_m, most) / caution.braking_m
    return angle(best), most.speed_m_s * min(room, 1.0)


@inlined
def _blocking_course(craft: Records, defender: int, rules: Rules) -> complex:
    """The defenders advance abreast across the attacker's way to the base, then close in."""
    attacker, line_m = craft[ATTACKER], goal(craft, defender, rules)
    inbound = unit(goal(craft, ATTACKER, rules))
    spacing_m = LINE_SPACING_M * min(length(line_m) / CLOSING_IN_M, 1.0)
    to_post_m = line_m + inbound * 1j * (defender - 1) * spacing_m
    expected = TRUST_IN_HEADING * velocity(attacker)
    expected += (1.0 - TRUST_IN_HEADING) * attacker.speed_m_s * inbound
    return collision_course(to_post_m, expected, rules.defender.speed_m_s)


@inlined
def _obstacle_cost(own: Craft, ray: int, course: complex, caution: Caution, most: Limits) -> float:
    blocked = max(1.0 - _free_m(own, course, caution.margin_m, most) / caution.look_ahead_m, 0.0)
    cost = caution.blocked_cost * blocked**2 + caution.turn_cost * abs(course.imag)
    for swept in range(min(ray, AHEAD) + 1, max(ray, AHEAD)):
        cost += caution.sweep_cost * max(1.0 - own.rays_m[swept] / SWEEP_M, 0.0)
    return cost


@inlined
def _free_m(own: Craft, course: complex, margin_m: float, most: Limits) -> float:
    """How far a corridor along `course` runs before the first echo in it."""
    free_m = most.lidar_m
    for ray in range(RAYS):
        if own.rays_m[ray] < most.lidar_m:
            echo_m = seen_from(course, most.rays[ray] * own.rays_m[ray])
            if echo_m.real > 0.0 and abs(echo_m.imag) < margin_m:
                free_m = min(free_m, echo_m.real)
    return free_m


@inlined
def _threat_cost(craft: Records, velocity_m_s: complex, rules: Rules) -> float:
    attacker, cost = craft[ATTACKER], 0.0
    arrival_s = time_to_disc(goal(craft, ATTACKER, rules), rules.base_radius_m, velocity_m_s)
    reach_m = rules.firing_range_m + THREAT_MARGIN_M
    for defender in range(DEFENDERS):
        if sighted(attacker, craft[defender], rules):
            offset_m = craft[defender].position_m - attacker.position_m
            meeting_s = meeting_time(offset_m, reach_m, rules.defender.speed_m_s, velocity_m_s)
            if meeting_s < min(arrival_s, THREAT_S):
                cost += THREAT_COST * (1.0 - meeting_s / THREAT_S)
    return cost
