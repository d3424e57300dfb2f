"""The reward parts of `penetration`: two that guide, and two that describe the result."""

from envs.compiling import inlined
from envs.game import Floats
from envs.penetration.rules import INTERCEPTED, PENETRATED
from envs.penetration.state import ATTACKER, ESCORT, INTERCEPTOR, Rules, World
from envs.plane import length

# At these weights, 1,000 undecided steps cost no more than one loss.
WEIGHTS = {"progress": 50.0, "mate_progress": 50.0, "outcome": 100.0, "undecided": 0.1}
PROGRESS, MATE_PROGRESS, OUTCOME, UNDECIDED = range(len(WEIGHTS))


@inlined
def goal_distances(world: World) -> tuple[float, float, float]:
    """From each agent to what it goes after."""
    position = world.position_m
    return (
        length(world.base_m - position[ATTACKER]),
        length(position[INTERCEPTOR] - position[ESCORT]),
        length(position[ATTACKER] - position[INTERCEPTOR]),
    )


@inlined
def pay(
    parts: Floats,
    world: World,
    before_m: tuple[float, float, float],
    all_played: bool,
    outcome: int,
    rules: Rules,
) -> None:
    """Fill `parts` (agents, parts). Without `all_played`, only the attacker was still in."""
    after_m = goal_distances(world)
    for agent in range(len(parts) if all_played else 1):
        parts[agent, PROGRESS] = (before_m[agent] - after_m[agent]) / rules.field_m
        # An agent gets its result when its own game ends: the escort's ends with the interceptor.
        if outcome == INTERCEPTED:
            parts[agent, OUTCOME] = 1.0 if agent == INTERCEPTOR else -1.0
        elif outcome == PENETRATED or not world.alive[agent]:
            parts[agent, OUTCOME] = -1.0 if agent == INTERCEPTOR else 1.0
        else:
            parts[agent, UNDECIDED] = -1.0
    if all_played:
        parts[ATTACKER, MATE_PROGRESS] = parts[ESCORT, PROGRESS]
        parts[ESCORT, MATE_PROGRESS] = parts[ATTACKER, PROGRESS]
