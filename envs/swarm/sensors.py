"""Radars, jamming and passive detection. A side shares what its radars find."""

import math

from envs.compiling import inlined
from envs.game import Floats
from envs.plane import length, unit
from envs.swarm.craft import airframe, covers
from envs.swarm.rewards import DETECT, DETECTOR_DETECT
from envs.swarm.state import BARRAGE, NOBODY, OFF, TARGETS, Beam, Craft, Records, Rules


@inlined
def sense(friends: Records, enemies: Records, parts: Floats, rules: Rules) -> None:
    """Work out what one side knows, and pay it in `parts` (units, parts) for first finds."""
    for enemy in enemies:
        enemy.spotted = False
    for index, own in enumerate(friends):
        if own.alive:
            own.radar_left = _radar_left(own, enemies, rules)
            finds = _sweep(own, airframe(index, rules).radar, enemies) if own.radar != OFF else 0
            parts[index, DETECT if index < rules.fighters else DETECTOR_DETECT] = finds
    for enemy in enemies:
        enemy.found |= enemy.spotted
    for index, own in enumerate(friends):
        if own.alive:
            _rank_enemies(own, enemies)
            own.heard = _listen(own, enemies, rules) if index < rules.fighters else NOBODY


@inlined
def _radar_left(own: Craft, enemies: Records, rules: Rules) -> float:
    """Jammers do not add up: the strongest counts."""
    left = 1.0
    for enemy in enemies:
        on_channel = (enemy.jammer == own.radar) & (own.radar != OFF)
        if enemy.alive & (on_channel | (enemy.jammer == BARRAGE)):
            leaves = rules.spot_leaves if on_channel else rules.barrage_leaves
            covered = covers(rules.jammer, enemy.facing, own.position_m - enemy.position_m)
            left = min(left, leaves if covered else 1.0)
    return left


@inlined
def _sweep(own: Craft, radar: Beam, enemies: Records) -> int:
    """Mark the enemies in the beam, and count those that had never been found."""
    beam, finds = Beam(radar.range_m * own.radar_left, radar.cos_half_angle), 0
    for enemy in enemies:
        seen = enemy.alive & covers(beam, own.facing, enemy.position_m - own.position_m)
        enemy.spotted |= seen
        finds += seen & (not enemy.found)
    return finds


@inlined
def _rank_enemies(own: Craft, enemies: Records) -> None:
    for rank in range(TARGETS):
        own.contacts[rank] = NOBODY
    own.nearest_enemy, own.nearest_enemy_m = NOBODY, math.inf
    for index, enemy in enumerate(enemies):
        distance_m = length(enemy.position_m - own.position_m)
        if enemy.alive & (distance_m < own.nearest_enemy_m):
            own.nearest_enemy, own.nearest_enemy_m = index, distance_m
        if enemy.spotted:
            _insert_contact(own, index, distance_m)


@inlined
def _insert_contact(own: Craft, enemy: int, distance_m: float) -> None:
    """One step of an insertion sort: each farther contact moves down a rank."""
    for rank in range(TARGETS):
        if own.contacts[rank] == NOBODY or distance_m < own.contact_ranges_m[rank]:
            own.contacts[rank], enemy = enemy, own.contacts[rank]
            own.contact_ranges_m[rank], distance_m = distance_m, own.contact_ranges_m[rank]
            if enemy == NOBODY:
                return


@inlined
def _listen(own: Craft, enemies: Records, rules: Rules) -> int:
    """A radar is heard from farther than it sees, but only inside its beam."""
    heard, nearest_m = NOBODY, rules.hearing_range_m
    for index, enemy in enumerate(enemies):
        line_m = own.position_m - enemy.position_m
        beam = Beam(nearest_m, airframe(index, rules).radar.cos_half_angle)
        if enemy.alive & (enemy.radar != OFF) & covers(beam, enemy.facing, line_m):
            heard, nearest_m = index, length(line_m)
    return heard


@inlined
def quarry(own: Craft, enemies: Records) -> complex:
    """The direction of the nearest contact, or else of what it hears, or else zero."""
    enemy = own.contacts[0] if own.contacts[0] != NOBODY else own.heard
    return unit(enemies[enemy].position_m - own.position_m) if enemy != NOBODY else 0j
