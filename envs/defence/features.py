"""What the aircraft of `defence` see. Each `_write` function follows the order of its names."""

import math

import numpy as np

from envs.compiling import inlined, kernel
from envs.defence.layout import ATTACKER_HEADING_RAD, DEFENDER_HEADING_RAD
from envs.defence.lidar import best_turn_rad, sighted
from envs.defence.rules import limits, mates, velocity
from envs.defence.state import AGENTS, ATTACKER, DEFENDERS, RAYS, Craft, Records, Rules
from envs.game import Floats, Indices
from envs.plane import angle, direction, length, seen_from, write, write_line, write_vector
from envs.spec import Feature

RANGE_SCALE = 0.5  # of the field, for distances between units


def named_features(agent: int, relative: bool, rules: Rules) -> list[Feature]:
    name, most = AGENTS[agent], limits(agent, rules)
    half_m, range_m = rules.corner_m.real / 2, rules.corner_m.real * RANGE_SCALE
    rays_deg = [round(math.degrees(angle(ray))) for ray in most.rays]
    features = [
        Feature("east", "m", half_m, half_m, name, f"the east position of {name}"),
        Feature("north", "m", half_m, half_m, name, f"the north position of {name}"),
        Feature(
            "heading", "rad", math.pi, _usual_rad(agent), name, f"the heading of {name}", wraps=True
        ),
        Feature("speed", "m/s", most.speed_m_s, 0.0, name, f"the speed of {name}"),
        *(
            Feature(f"ray_{ray}", "m", most.lidar_m, 0.0, "obstacles", _ray_phrase(name, degrees))
            for ray, degrees in enumerate(rays_deg, start=1)
        ),
    ]

    def distance(other: str) -> Feature:
        phrase = f"the distance from {name} to {other}"
        return Feature(f"{other}_range", "m", range_m, 0.0, other, phrase)

    def line(other: str) -> list[Feature]:
        ahead, left = f"how squarely {other} lies ahead of", f"how squarely {other} lies left of"
        return [
            Feature(f"{other}_ahead", subject=other, phrase=f"{ahead} {name}"),
            Feature(f"{other}_left", subject=other, phrase=f"{left} {name}"),
            distance(other),
        ]

    def motion(other: str, top_m_s: float) -> list[Feature]:
        return [
            Feature(
                f"{other}_speed_{axis}", "m/s", top_m_s, 0.0, other, f"the speed of {other} {way}"
            )
            for axis, way in (
                ("ahead", f"along the heading of {name}"),
                ("left", f"to the left of {name}"),
            )
        ]

    team_mates = [] if agent == ATTACKER else [AGENTS[mate] for mate in mates(agent)]
    if not relative:
        return [*features, *map(distance, team_mates)]
    phrase = f"the turn to the best heading of {name}"
    features += [Feature("best_turn", "rad", 1.0, 0.0, "obstacles", phrase), *line("base")]
    if agent == ATTACKER:
        for other in AGENTS[:DEFENDERS]:
            features += [*line(other), *motion(other, rules.defender.speed_m_s)]
        return features
    features += [*line("attacker"), *motion("attacker", rules.attacker.speed_m_s)]
    return features + [feature for mate in team_mates for feature in line(mate)]


def _ray_phrase(name: str, degrees: int) -> str:
    way = f"{abs(degrees)}° to the {'left' if degrees > 0 else 'right'}" if degrees else "ahead"
    return f"the free distance {way} of {name}"


@inlined
def _usual_rad(agent: int) -> float:
    """Headings are measured from here, which puts their wrap-around behind the aircraft."""
    return ATTACKER_HEADING_RAD if agent == ATTACKER else DEFENDER_HEADING_RAD


@kernel
def observe(
    craft: Records,
    chosen: Indices,
    first: int,
    agents: int,
    size: int,
    relative: bool,
    rules: Rules,
) -> Floats:
    """(len(chosen), agents, size), for the agents from number `first` on."""
    seen = np.empty((len(chosen), agents, size), np.float32)
    usual = direction(_usual_rad(first))
    for row, world in enumerate(chosen):
        for view in range(agents):
            out, agent = seen[row, view], first + view
            column = _write_own(out, craft[world, agent], agent, usual, rules)
            if relative:
                _write_relative(out, column, craft[world], agent, rules)
            else:
                _write_paper(out, column, craft[world], agent, rules)
    return seen


@inlined
def _write_own(out: Floats, own: Craft, agent: int, usual: complex, rules: Rules) -> int:
    most = limits(agent, rules)
    column = write_vector(out, 0, own.position_m * (2.0 / rules.corner_m.real) - (1 + 1j))
    column = write(out, column, angle(seen_from(usual, own.facing)) / math.pi)
    column = write(out, column, own.speed_m_s / most.speed_m_s)
    for ray in range(RAYS):
        column = write(out, column, own.rays_m[ray] / most.lidar_m)
    return column


@inlined
def _write_paper(out: Floats, column: int, craft: Records, agent: int, rules: Rules) -> None:
    out[column - RAYS + craft[agent].best_ray] *= -1.0  # the mark of the best heading
    if agent != ATTACKER:
        for mate in mates(agent):
            range_m = length(craft[mate].position_m - craft[agent].position_m)
            column = write(out, column, range_m / (RANGE_SCALE * rules.corner_m.real))


@inlined
def _write_relative(out: Floats, column: int, craft: Records, agent: int, rules: Rules) -> None:
    own = craft[agent]
    column = write(out, column, best_turn_rad(own, limits(agent, rules)))
    column = _write_line(out, column, own, rules.base_m, rules)
    if agent == ATTACKER:
        for defender in range(DEFENDERS):
            other, first_column = craft[defender], column
            column = _write_line(out, column, own, other.position_m, rules)
            column = _write_motion(out, column, own, other, rules.defender.speed_m_s)
            if not sighted(own, other, rules):
                out[first_column:column] = 0.0
    else:
        column = _write_line(out, column, own, craft[ATTACKER].position_m, rules)
        column = _write_motion(out, column, own, craft[ATTACKER], rules.attacker.speed_m_s)
        for mate in mates(agent):
            column = _write_line(out, column, own, craft[mate].position_m, rules)


@inlined
def _write_line(out: Floats, column: int, own: Craft, end_m: complex, rules: Rules) -> int:
    line_m = seen_from(own.facing, end_m - own.position_m)
    return write_line(out, column, line_m, RANGE_SCALE * rules.corner_m.real)


@inlined
def _write_motion(out: Floats, column: int, own: Craft, other: Craft, top_m_s: float) -> int:
    return write_vector(out, column, seen_from(own.facing, velocity(other)) * (1.0 / top_m_s))
