"""The numbers that a unit of `swarm` sees, in its side's frame: east is towards the enemy's end.

Each set is the start of the next: 4 beside the grid, 16 in `compact`, and all of them in `full`.
"""

from envs.compiling import inlined, kernel
from envs.game import Floats, Indices
from envs.plane import dot, unit, write, write_vector
from envs.spec import Feature
from envs.swarm.craft import airframe, band_start, centre_m, forward, survivors
from envs.swarm.sensors import quarry
from envs.swarm.state import LONG, NOBODY, SHORT, TARGETS, Craft, Records, Rules

OWN_SIZE, COMPACT_SIZE = 4, 16
ESCAPE_SCALE = 0.2  # of the range of a long missile


def named_features(name: str, index: int, rules: Rules) -> list[Feature]:
    """The `full` set, in the order in which `observe` writes it."""
    half_m, reach_m = rules.corner_m / 2, rules.missiles[LONG].range_m

    def number(key: str, subject: str, phrase: str, scale: float = 1.0, unit: str = "") -> Feature:
        return Feature(key, unit, scale, 0.0, subject, phrase)

    def vector(
        key: str, subject: str, phrase: str, scale: float = 1.0, unit: str = ""
    ) -> list[Feature]:
        return [
            number(f"{key}_{axis}", subject, f"the {axis} part of {phrase}", scale, unit)
            for axis in ("east", "north")
        ]

    def contact(key: str, what: str) -> list[Feature]:
        distance = f"the distance from {name} to {what}"
        return [
            *vector(key, "enemies", f"the direction from {name} to {what}"),
            Feature(f"{key}_range", "m", reach_m, reach_m, "enemies", distance),
        ]

    carried = [max(kind.carried, 1) for kind in rules.missiles]
    escape = f"the margin by which {name} can outrun a missile"
    ranks = range(1, TARGETS + 1)
    return [
        *vector("course", name, f"the course of {name}"),
        number("long_missiles", name, f"the long missiles that {name} has left", carried[LONG]),
        number("short_missiles", name, f"the short missiles that {name} has left", carried[SHORT]),
        Feature("east", "m", half_m.real, half_m.real, name, f"the east position of {name}"),
        Feature("north", "m", half_m.imag, half_m.imag, name, f"the north position of {name}"),
        number("radar", name, f"the radar channel of {name}", airframe(index, rules).channels),
        *contact("contact_1", "the nearest known enemy"),
        number("contact_1_aspect", "enemies", f"how squarely the nearest contact faces {name}"),
        *vector(
            "missile", "missiles", f"the direction from {name} to the nearest missile after it"
        ),
        number("escape", "missiles", escape, ESCAPE_SCALE * reach_m, "m"),
        *vector("friends", "friends", f"the line from {name} to its side's centre", reach_m, "m"),
        number("detector", name, f"whether {name} is a detector"),
        number("reload", name, f"the time until {name} can fire", rules.reload_steps, "s"),
        number("radar_left", name, f"the share of radar range that jamming leaves {name}"),
        number("friends_left", "friends", "the number of friends left", rules.units),
        number("enemies_left", "enemies", "the number of enemies left", rules.units),
        *vector("heard", "enemies", f"the direction of the radar that {name} hears"),
        number("heard_channel", "enemies", f"the channel that {name} hears", rules.jammer_channels),
        number("heard_held", "enemies", f"whether the radar that {name} hears keeps its channel"),
        *(each for n in ranks[1:] for each in contact(f"contact_{n}", f"contact {n}")),
        *(
            number(f"contact_{n}_engaged", "missiles", f"whether a missile is after contact {n}")
            for n in ranks
        ),
    ]


@kernel
def observe(
    seen: Floats, first: int, units: Records, chosen: Indices, side: int, rules: Rules
) -> None:
    """Fill `seen` (len(chosen), units, size) from column `first` on. Lost units stay zero."""
    size = seen.shape[2] - first
    for row, world in enumerate(chosen):
        friends, enemies = units[world, side], units[world, 1 - side]
        friends_m = centre_m(friends)
        for index, own in enumerate(friends):
            if not own.alive:
                continue
            out = seen[row, index]
            column = _write_own(out, first, own, forward(side), rules)
            if size > OWN_SIZE:
                column = _write_place(out, column, own, index, forward(side), rules)
                column = _write_fight(out, column, own, enemies, friends_m, forward(side), rules)
            if size > COMPACT_SIZE:
                column = _write_status(out, column, index, friends, enemies, rules)
                _write_enemies(out, column, own, enemies, forward(side), rules)


@inlined
def _write_own(out: Floats, column: int, own: Craft, turn: float, rules: Rules) -> int:
    column = write_vector(out, column, turn * own.facing)
    for kind in (LONG, SHORT):
        column = write(out, column, own.missiles[kind] / max(rules.missiles[kind].carried, 1))
    return column


@inlined
def _write_place(
    out: Floats, column: int, own: Craft, index: int, turn: float, rules: Rules
) -> int:
    column = write(out, column, turn * (2.0 * own.position_m.real / rules.corner_m.real - 1.0))
    column = write(out, column, turn * (2.0 * own.position_m.imag / rules.corner_m.imag - 1.0))
    channel = max(own.radar - band_start(index, rules), 0)
    return write(out, column, channel / airframe(index, rules).channels)


@inlined
def _write_fight(
    out: Floats,
    column: int,
    own: Craft,
    enemies: Records,
    friends_m: complex,
    turn: float,
    rules: Rules,
) -> int:
    reach_m, way, nearest = rules.missiles[LONG].range_m, quarry(own, enemies), own.contacts[0]
    column = write_vector(out, column, turn * way)
    column = write(out, column, _contact_range(own, 0, rules))
    column = write(out, column, 0.0 if nearest == NOBODY else -dot(enemies[nearest].facing, way))
    column = write_vector(out, column, turn * unit(own.threat_m))
    column = write(out, column, own.escape_m / (ESCAPE_SCALE * reach_m))
    return write_vector(out, column, (turn / reach_m) * (friends_m - own.position_m))


@inlined
def _write_status(
    out: Floats, column: int, index: int, friends: Records, enemies: Records, rules: Rules
) -> int:
    column = write(out, column, index >= rules.fighters)
    column = write(out, column, friends[index].reload_steps / rules.reload_steps)
    column = write(out, column, friends[index].radar_left)
    column = write(out, column, survivors(friends) / rules.units)
    return write(out, column, survivors(enemies) / rules.units)


@inlined
def _write_enemies(
    out: Floats, column: int, own: Craft, enemies: Records, turn: float, rules: Rules
) -> None:
    hears, heard = own.heard != NOBODY, enemies[own.heard]
    column = write_vector(out, column, turn * hears * unit(heard.position_m - own.position_m))
    column = write(out, column, hears * heard.radar / rules.jammer_channels)
    column = write(out, column, hears and heard.radar_held)
    for rank in range(1, TARGETS):
        known, line_m = (
            own.contacts[rank] != NOBODY,
            enemies[own.contacts[rank]].position_m - own.position_m,
        )
        column = write_vector(out, column, turn * known * unit(line_m))
        column = write(out, column, _contact_range(own, rank, rules))
    for rank in range(TARGETS):
        contact = own.contacts[rank]
        column = write(out, column, contact != NOBODY and enemies[contact].inbound > 0)


@inlined
def _contact_range(own: Craft, rank: int, rules: Rules) -> float:
    """No contact, or one beyond hearing, reads as the hearing range."""
    range_m = rules.hearing_range_m
    if own.contacts[rank] != NOBODY:
        range_m = min(range_m, own.contact_ranges_m[rank])
    return range_m / rules.missiles[LONG].range_m - 1.0
