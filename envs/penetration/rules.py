"""How `penetration` starts, moves and ends."""

from typing import Any

from numpy.typing import NDArray

from envs.compiling import inlined, kernel
from envs.game import NO_OUTCOME, Indices, Seeds
from envs.penetration.state import AGENTS, ATTACKER, ESCORT, INTERCEPTOR, Rules, World
from envs.plane import NEVER, kept_inside, shortened, time_to_disc
from envs.simd import clip
from envs.spec import Outcome
from envs.streams import uniform

OUTCOMES = (Outcome("penetrated", "blue"), Outcome("intercepted", "red"), Outcome("timeout"))
PENETRATED, INTERCEPTED, TIMEOUT = range(len(OUTCOMES))

# Where each starts, as fractions of the field: (west, east), (south, north).
BLUE_START = (0.05, 0.2), (0.2, 0.8)
INTERCEPTOR_START = (0.7, 0.9), (0.2, 0.8)
BASE_START = (0.8, 0.9), (0.2, 0.8)


@kernel
def start(worlds: NDArray[Any], streams: Seeds, chosen: Indices, rules: Rules) -> None:
    for index in chosen:
        world = worlds[index]
        world.base_m = rules.field_m * _draw_point(streams, index, BASE_START)
        for agent in range(len(AGENTS)):
            area = INTERCEPTOR_START if agent == INTERCEPTOR else BLUE_START
            world.position_m[agent] = rules.field_m * _draw_point(streams, index, area)
            world.velocity_m_s[agent] = 0j
            world.alive[agent] = True
        world.steps = 0


@inlined
def _draw_point(streams: Seeds, index: int, area: tuple[tuple[float, float], ...]) -> complex:
    (west, east), (south, north) = area
    return complex(uniform(streams, index, west, east), uniform(streams, index, south, north))


@inlined
def command(world: World, agent: int, east_m_s: float, north_m_s: float, rules: Rules) -> None:
    """Set an agent's velocity, within its top speed and the field."""
    top = rules.speed_m_s[agent]
    wanted = shortened(complex(clip(east_m_s, -top, top), clip(north_m_s, -top, top)), top)
    here = world.position_m[agent]
    there = kept_inside(here + wanted, complex(rules.field_m, rules.field_m))
    world.velocity_m_s[agent] = there - here if world.alive[agent] else 0j


@inlined
def play(world: World, rules: Rules) -> int:
    """Fly one step and return the outcome. Contacts count in the order that they happen."""
    caught = _contact_time(world, INTERCEPTOR, ATTACKER, rules)
    stopped = _contact_time(world, ESCORT, INTERCEPTOR, rules)
    to_base = world.base_m - world.position_m[ATTACKER]
    arrived = time_to_disc(to_base, rules.contact_m, world.velocity_m_s[ATTACKER])
    for agent in range(len(AGENTS)):
        there = world.position_m[agent] + world.velocity_m_s[agent]
        world.position_m[agent] = kept_inside(there, complex(rules.field_m, rules.field_m))
    world.steps += 1

    if caught <= min(1.0, stopped, arrived):
        world.alive[ATTACKER] = False
        return INTERCEPTED
    if stopped <= min(1.0, arrived):
        world.alive[ESCORT] = world.alive[INTERCEPTOR] = False
    if arrived <= 1.0:
        return PENETRATED
    return TIMEOUT if world.steps >= rules.max_steps else NO_OUTCOME


@inlined
def _contact_time(world: World, chaser: int, target: int, rules: Rules) -> float:
    if not world.alive[chaser]:
        return NEVER
    offset = world.position_m[target] - world.position_m[chaser]
    closing = world.velocity_m_s[chaser] - world.velocity_m_s[target]
    return time_to_disc(offset, rules.contact_m, closing)
