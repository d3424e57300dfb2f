"""Missiles home on their target, and fall when they have flown their range."""

from envs.compiling import inlined
from envs.game import Floats, Seeds
from envs.plane import length, shortened
from envs.streams import uniform
from envs.swarm.craft import airframe, covers
from envs.swarm.rewards import HIT, INVALID_SHOT, VALID_SHOT
from envs.swarm.state import LONG, NOBODY, SHORT, Beam, Craft, Records, Rules


@inlined
def can_launch(
    own: Craft, facing: complex, kind: int, rank: int, enemies: Records, rules: Rules
) -> bool:
    """At the side's contact of that rank, which must be in range and in the radar's sector."""
    if own.reload_steps > 0 or own.missiles[kind] == 0 or own.contacts[rank] == NOBODY:
        return False
    reach = Beam(rules.missiles[kind].range_m, rules.fighter.radar.cos_half_angle)
    return covers(reach, facing, enemies[own.contacts[rank]].position_m - own.position_m)


@inlined
def launch(
    own: Craft, index: int, order: int, enemies: Records, rack: Records, parts: Floats, rules: Rules
) -> None:
    """`order` is +n for a long missile at the nth nearest contact, and -n for a short one."""
    kind, rank = (LONG if order > 0 else SHORT), abs(order) - 1
    if not can_launch(own, own.facing, kind, rank, enemies, rules):
        parts[index, INVALID_SHOT] = -1.0
        return
    carried = len(rack) // rules.fighters
    missile = rack[index * carried + own.missiles[LONG] + own.missiles[SHORT] - 1]
    missile.position_m, missile.reach_m = own.position_m, rules.missiles[kind].range_m
    missile.kind, missile.shooter, missile.target = kind, index, own.contacts[rank]
    own.missiles[kind] -= 1
    own.reload_steps = rules.reload_steps
    parts[index, VALID_SHOT] = 1.0


@inlined
def fly(
    rack: Records, enemies: Records, parts: Floats, streams: Seeds, world: int, rules: Rules
) -> int:
    """Move one side's missiles, pay their shooters for hits, and count those still flying."""
    for enemy in enemies:
        enemy.inbound, enemy.threat_m, enemy.escape_m = 0, 0j, 0.0
    flying = 0
    for missile in rack:
        if missile.reach_m == 0.0:
            continue
        target, kind = enemies[missile.target], rules.missiles[missile.kind]
        line_m, step_m = (
            target.position_m - missile.position_m,
            min(kind.speed_m_s, missile.reach_m),
        )
        arrives = length(line_m) <= step_m
        missile.position_m += shortened(line_m, step_m)
        missile.reach_m = 0.0 if arrives or not target.alive else missile.reach_m - step_m
        if arrives and target.alive and uniform(streams, world, 0.0, 1.0) < kind.hit_probability:
            target.alive = False
            parts[missile.shooter, HIT] += 1.0
        elif missile.reach_m > 0.0:
            flying += 1
            closing = 1.0 - airframe(missile.target, rules).speed_m_s / kind.speed_m_s
            _warn(target, missile.position_m - target.position_m, missile.reach_m * closing)
    return flying


@inlined
def _warn(target: Craft, to_missile_m: complex, gain_m: float) -> None:
    """`gain_m` is the ground that the missile can still make up on a running target."""
    if target.inbound == 0 or length(to_missile_m) < length(target.threat_m):
        target.threat_m, target.escape_m = to_missile_m, length(to_missile_m) - gain_m
    target.inbound += 1
