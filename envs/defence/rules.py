"""How the aircraft of `defence` fly, and how an episode ends."""

from envs.compiling import inlined
from envs.defence.state import ATTACKER, DEFENDERS, Craft, Limits, Records, Rules
from envs.game import NO_OUTCOME
from envs.plane import direction, edge_distance, time_to_disc, unit, within
from envs.simd import clip
from envs.spec import Outcome

OUTCOMES = (
    Outcome("defended", "red"),
    Outcome("breached", "blue"),
    Outcome("collision"),
    Outcome("timeout"),
)
DEFENDED, BREACHED, COLLISION, TIMEOUT = range(len(OUTCOMES))


@inlined
def limits(agent: int, rules: Rules) -> Limits:
    return rules.attacker if agent == ATTACKER else rules.defender


@inlined
def goal(craft: Records, agent: int, rules: Rules) -> complex:
    """The line from an aircraft to what it goes after."""
    end_m = rules.base_m if agent == ATTACKER else craft[ATTACKER].position_m
    return end_m - craft[agent].position_m


@inlined
def velocity(craft: Craft) -> complex:
    return craft.facing * craft.speed_m_s


@inlined
def steer(craft: Craft, acceleration_m_s2: float, turn_rate_rad_s: float, most: Limits) -> None:
    gain_m_s = clip(acceleration_m_s2, -most.acceleration_m_s2, most.acceleration_m_s2)
    turn_rad = clip(turn_rate_rad_s, -most.turn_rate_rad_s, most.turn_rate_rad_s)
    craft.speed_m_s = clip(craft.speed_m_s + gain_m_s, most.min_speed_m_s, most.speed_m_s)
    craft.facing = unit(craft.facing * direction(turn_rad))


@inlined
def play(craft: Records, obstacles: Records, steps: int, rules: Rules) -> int:
    """Fly one world's step, which is number `steps`, and return the outcome.

    Contact anywhere along the step counts, so nothing jumps over anything.
    """
    attacker = craft[ATTACKER]
    to_base = rules.base_m - attacker.position_m
    arrived = time_to_disc(to_base, rules.base_radius_m, velocity(attacker))
    shot = False
    for agent in range(DEFENDERS):
        closing = velocity(craft[agent]) - velocity(attacker)
        offset = attacker.position_m - craft[agent].position_m
        shot |= time_to_disc(offset, rules.firing_range_m, closing) <= min(arrived, 1.0)

    crashed = False
    for each in craft:
        for obstacle in obstacles:
            offset = obstacle.centre_m - each.position_m
            if within(offset, obstacle.radius_m + each.speed_m_s):
                each.alive &= time_to_disc(offset, obstacle.radius_m, velocity(each)) > 1.0
        each.position_m += velocity(each)
        each.alive &= edge_distance(each.position_m, rules.corner_m) >= 0.0
        crashed |= not each.alive

    if crashed:
        return COLLISION
    if shot:
        attacker.alive = False
        return DEFENDED
    if arrived <= 1.0:
        return BREACHED
    return TIMEOUT if steps >= rules.max_steps else NO_OUTCOME


@inlined
def mates(defender: int) -> tuple[int, int]:
    """The other two defenders, in order."""
    return (1 if defender == 0 else 0), (1 if defender == 2 else 2)
