"""The reward parts of `defence`: five that guide, and two sparse ones that replace them."""

import math

from envs.compiling import inlined
from envs.defence.rules import BREACHED, COLLISION, DEFENDED, goal, limits, mates, velocity
from envs.defence.state import AGENTS, AHEAD, ATTACKER, DEFENDERS, RAYS, Records, Rules
from envs.game import Floats
from envs.plane import length

# Progress sums to the ground gained, and the other guiding parts lie in -1..0. At these weights,
# 300 steps of their worst cost less than a loss or a collision.
WEIGHTS = {
    "progress": 20.0,
    "clearance": 0.1,
    "speed": 0.02,
    "heading": 0.05,
    "crowding": 0.05,
    "outcome": 100.0,
    "collision": 100.0,
}
PROGRESS, CLEARANCE, SPEED, HEADING, CROWDING, OUTCOME, CRASH = range(len(WEIGHTS))


@inlined
def pay_guiding(parts: Floats, craft: Records, rules: Rules) -> None:
    """Fill `parts` (agents, parts) after a step that decided nothing."""
    for agent in range(len(AGENTS)):
        own, most = craft[agent], limits(agent, rules)
        line_m = goal(craft, agent, rules)
        moved_m = velocity(own) - (0j if agent == ATTACKER else velocity(craft[ATTACKER]))
        parts[agent, PROGRESS] = (length(line_m + moved_m) - length(line_m)) / rules.corner_m.real
        free_m = 0.0
        for ray in range(RAYS):
            free_m += own.rays_m[ray]
        parts[agent, CLEARANCE] = free_m / (RAYS * most.lidar_m) - 1.0
        parts[agent, SPEED] = own.speed_m_s / most.speed_m_s - 1.0
        parts[agent, HEADING] = -abs(own.best_ray - AHEAD) / AHEAD
    for agent in range(DEFENDERS):
        nearest_m = math.inf
        for mate in mates(agent):
            nearest_m = min(nearest_m, length(craft[mate].position_m - craft[agent].position_m))
        parts[agent, CROWDING] = min(nearest_m / rules.crowding_m - 1.0, 0.0)


@inlined
def pay_sparse(parts: Floats, craft: Records, outcome: int) -> None:
    """A collision costs the whole side, or a team would crash one aircraft to avoid a loss."""
    if outcome == COLLISION:
        for agent in range(DEFENDERS):
            if not craft[agent].alive:
                parts[:DEFENDERS, CRASH] = -1.0
        parts[ATTACKER, CRASH] = 0.0 if craft[ATTACKER].alive else -1.0
    else:
        parts[:DEFENDERS, OUTCOME] = 1.0 if outcome == DEFENDED else -1.0
        parts[ATTACKER, OUTCOME] = 1.0 if outcome == BREACHED else -1.0
