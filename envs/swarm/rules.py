"""How `swarm` starts, what a step does, and how it ends."""

import numpy as np

from envs.compiling import inlined, kernel
from envs.game import NO_OUTCOME, Floats, Indices, Result
from envs.plane import kept_inside
from envs.simd import Table, clip
from envs.spec import Outcome
from envs.streams import uniform
from envs.swarm import missiles, rewards
from envs.swarm.craft import airframe, band_start, facing_on, forward, is_armed, survivors
from envs.swarm.sensors import sense
from envs.swarm.state import (
    BARRAGE,
    COURSE,
    JAMMER,
    LAUNCH,
    LONG,
    OFF,
    RADAR,
    SHORT,
    TARGETS,
    TEAMS,
    Arrays,
    Craft,
    Records,
    Rules,
)

OUTCOMES = (
    Outcome("total_win", "red"),
    Outcome("win", "red"),
    Outcome("draw"),
    Outcome("loss", "blue"),
    Outcome("total_loss", "blue"),
)
TOTAL_WIN, WIN, DRAW, LOSS, TOTAL_LOSS = range(len(OUTCOMES))
RED_RESULTS = (rewards.TOTAL, 1.0, 0.0, -1.0, -rewards.TOTAL)
SIDES = len(TEAMS)

# As fractions of the map, from a side's own end: (nearest, farthest).
FIGHTER_DEPTH = 0.1, 0.15
DETECTOR_DEPTH = 0.03, 0.08
FRONT = 0.9  # the share of the map's height over which a side lines up


@kernel
def start(arrays: Arrays, chosen: Indices, rules: Rules) -> None:
    unpaid = np.zeros((rules.units, len(rewards.PARTS)), np.float32)
    for world in chosen:
        units = arrays.units[world]
        for side in range(SIDES):
            for index, craft in enumerate(units[side]):
                _place(craft, side, index, arrays, world, rules)
            for missile in arrays.missiles[world, side]:
                missile.reach_m = 0.0
        for side in range(SIDES):
            sense(units[side], units[1 - side], unpaid, rules)
        arrays.steps[world] = 0


@inlined
def _place(craft: Craft, side: int, index: int, arrays: Arrays, world: int, rules: Rules) -> None:
    """Each kind lines up across the map, every unit somewhere in a lane of its own."""
    streams, is_fighter = arrays.streams, index < rules.fighters
    if is_fighter:
        (near, far), lane, lanes = FIGHTER_DEPTH, index, rules.fighters
    else:
        (near, far), lane, lanes = (
            DETECTOR_DEPTH,
            index - rules.fighters,
            rules.units - rules.fighters,
        )
    east_m = rules.corner_m.real * (uniform(streams, world, near, far) - 0.5)
    north_m = rules.corner_m.imag * FRONT * (uniform(streams, world, lane, lane + 1) / lanes - 0.5)
    craft.position_m = rules.corner_m * 0.5 + forward(side) * complex(east_m, north_m)
    craft.facing = complex(forward(side), 0.0)
    channel = 1 + int(uniform(streams, world, 0.0, airframe(index, rules).channels))
    craft.radar, craft.radar_held, craft.jammer = band_start(index, rules) + channel, False, OFF
    for kind in (LONG, SHORT):
        craft.missiles[kind] = rules.missiles[kind].carried if is_fighter else 0
    craft.alive, craft.found, craft.reload_steps = True, False, 0
    craft.inbound, craft.threat_m, craft.escape_m = 0, 0j, 0.0


@kernel
def advance(arrays: Arrays, orders: Table, rules: Rules, result: Result) -> None:
    """`orders` is (worlds, sides, units, ORDERS), and `result` starts as zeros."""
    shape = (len(orders), SIDES, rules.units)
    all_parts = result.reward_parts.reshape((*shape, len(rewards.PARTS)))
    terminated = result.terminated.reshape(shape)
    played = np.empty((SIDES, rules.units), np.bool_)
    for world in range(len(orders)):
        units, parts = arrays.units[world], all_parts[world]
        for side, index in np.ndindex(played.shape):
            played[side, index] = units[side, index].alive
        flying = _play(arrays, world, orders[world], parts, rules)

        decided = _is_decided(units, flying)
        result.done[world] = decided or arrays.steps[world] >= rules.max_steps
        outcome = _standing(units) if result.done[world] else NO_OUTCOME
        result.outcome[world] = outcome
        for side, index in np.ndindex(played.shape):
            alive = units[side, index].alive
            terminated[world, side, index] = decided or not alive
            if not played[side, index]:
                parts[side, index, rewards.HIT] = 0.0  # its missile struck after it was lost
            elif not alive:
                rewards.pay_loss(parts[side, index])
            elif outcome != NO_OUTCOME:
                parts[side, index, rewards.RESULT] = forward(side) * RED_RESULTS[outcome]


@inlined
def _play(arrays: Arrays, world: int, orders: Table, parts: Floats, rules: Rules) -> int:
    """One world's step, each phase for both sides in turn. Counts the missiles left flying."""
    units, racks = arrays.units[world], arrays.missiles[world]
    for side, index in np.ndindex(units.shape):
        own = units[side, index]
        if not own.alive:
            continue
        _obey(own, side, index, orders[side, index], rules)
        order = _whole(orders[side, index, LAUNCH], -TARGETS, TARGETS)
        if index < rules.fighters and order != 0:
            missiles.launch(own, index, order, units[1 - side], racks[side], parts[side], rules)
    for side, index in np.ndindex(units.shape):
        if units[side, index].alive:
            _move(units[side, index], airframe(index, rules).speed_m_s, rules)
    for side, index in np.ndindex(units.shape):
        own = units[side, index]
        if own.alive:
            enemy_m = units[1 - side, own.nearest_enemy].position_m
            rewards.pay_position(parts[side, index], own, enemy_m, own.nearest_enemy_m, rules)
    flying = 0
    for side in range(SIDES):
        flying += missiles.fly(
            racks[side], units[1 - side], parts[side], arrays.streams, world, rules
        )
    for side in range(SIDES):
        sense(units[side], units[1 - side], parts[side], rules)
    arrays.steps[world] += 1
    return flying


@inlined
def _obey(own: Craft, side: int, index: int, orders: Table, rules: Rules) -> None:
    """Tune the radar and the jammer, and turn at once."""
    channel = _whole(orders[RADAR], OFF, airframe(index, rules).channels)
    radar = OFF if channel == OFF else band_start(index, rules) + channel
    own.radar, own.radar_held = radar, radar == own.radar
    if index < rules.fighters:
        own.jammer = _whole(orders[JAMMER], BARRAGE, rules.jammer_channels)
    own.facing = facing_on(orders[COURSE], side)


@inlined
def _move(own: Craft, speed_m_s: float, rules: Rules) -> None:
    """The boundary holds a unit in."""
    own.position_m = kept_inside(own.position_m + own.facing * speed_m_s, rules.corner_m)
    own.reload_steps = max(own.reload_steps - 1, 0)


@inlined
def _whole(value: float, low: int, high: int) -> int:
    return int(np.rint(clip(value, low, high)))


@inlined
def _is_decided(units: Records, flying: int) -> bool:
    """A side is destroyed, or no missile is left anywhere."""
    armed = flying > 0
    for craft in units.flat:
        armed |= craft.alive and is_armed(craft)
    return not armed or survivors(units[0]) == 0 or survivors(units[1]) == 0


@inlined
def _standing(units: Records) -> int:
    red, blue = survivors(units[0]), survivors(units[1])
    if red == blue:
        return DRAW
    if red > blue:
        return WIN if blue else TOTAL_WIN
    return LOSS if red else TOTAL_LOSS
