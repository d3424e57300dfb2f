"""Seven rays ahead of each aircraft, and the best heading among them."""

from envs.compiling import inlined
from envs.defence.rules import goal, limits
from envs.defence.state import (
    AGENTS,
    AHEAD,
    ATTACKER,
    DEFENDERS,
    RAYS,
    Craft,
    Limits,
    Records,
    Rules,
)
from envs.plane import dot, edge_distance, length, seen_from, time_to_disc, time_to_edge, within


@inlined
def scan(craft: Records, obstacles: Records, rules: Rules) -> None:
    """Update the rays of one world. To the attacker, a defender is a disc of its firing range."""
    for agent in range(len(AGENTS)):
        own, most = craft[agent], limits(agent, rules)
        for ray in range(RAYS):
            own.rays_m[ray] = most.lidar_m
        if edge_distance(own.position_m, rules.corner_m) < most.lidar_m:
            for ray in range(RAYS):
                along = own.facing * most.rays[ray]
                own.rays_m[ray] = min(
                    most.lidar_m, time_to_edge(own.position_m, along, rules.corner_m)
                )
        for obstacle in obstacles:
            _echo(own, obstacle.centre_m, obstacle.radius_m, most)
        if agent == ATTACKER:
            for defender in range(DEFENDERS):
                _echo(own, craft[defender].position_m, rules.firing_range_m, most)
        own.best_ray = _best_ray(own, seen_from(own.facing, goal(craft, agent, rules)), most)


@inlined
def _echo(own: Craft, centre_m: complex, radius_m: float, most: Limits) -> None:
    offset = seen_from(own.facing, centre_m - own.position_m)
    rearmost_m = most.lidar_m * min(most.rays[0].real, 0.0)
    if within(offset, most.lidar_m + radius_m) & (offset.real + radius_m >= rearmost_m):
        for ray in range(RAYS):
            own.rays_m[ray] = min(own.rays_m[ray], time_to_disc(offset, radius_m, most.rays[ray]))


@inlined
def _best_ray(own: Craft, to_goal: complex, most: Limits) -> int:
    """Among the longest rays, the one nearest the line to the goal."""
    best = 0
    for ray in range(1, RAYS):
        nearer = dot(most.rays[ray], to_goal) > dot(most.rays[best], to_goal)
        if own.rays_m[ray] > own.rays_m[best] or (own.rays_m[ray] == own.rays_m[best] and nearer):
            best = ray
    return best


@inlined
def best_turn_rad(own: Craft, most: Limits) -> float:
    """From the present heading to the best one; positive to the left."""
    return (own.best_ray - AHEAD) * most.ray_step_rad


@inlined
def sighted(attacker: Craft, defender: Craft, rules: Rules) -> bool:
    """Whether a defender's disc reaches the attacker's lidar, with its centre in the sector."""
    offset = seen_from(attacker.facing, defender.position_m - attacker.position_m)
    distance_m = length(offset)
    in_sector = offset.real >= distance_m * rules.attacker.rays[0].real
    return in_sector and distance_m - rules.firing_range_m < rules.attacker.lidar_m
