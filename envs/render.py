"""A picture of one world of any game that has a scene, seen from above with north up."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from envs.errors import EnvError
from envs.game import Game
from envs.spec import Scene, Unit

Colour = tuple[int, int, int]
Point = tuple[float, float]

_LONG_SIDE_PX = 560
_MARGIN_PX = 20
_MARKER_PX = 8
_LINE_PX = 12
_RADAR_ALPHA, _FAINT_ALPHA = 28, 10
_MOST_LABELS = 8  # more names than this would hide the units
_PAPER, _FIELD, _INK, _OUT = (255, 255, 255), (244, 246, 248), (60, 66, 74), (150, 155, 162)
_SCENERY = {"obstacle": (176, 182, 190), "base": (240, 200, 90)}
_TEAM_COLOURS = {"red": (205, 50, 45), "blue": (35, 100, 205)}  # and in turn for other names


def render(
    game: Game, world: int = 0, trails: NDArray[np.float64] | None = None
) -> NDArray[np.uint8]:
    """(height, width, 3). `trails` holds earlier positions to draw: (steps, units, 3)."""
    scene = game.spec.scene
    if scene is None:
        raise EnvError(f"{game.spec.name} has no scene to draw")
    canvas = _Canvas(scene)
    for disc in game.scenery(world):
        centre = canvas.point(disc.east_m, disc.north_m)
        canvas.draw.circle(centre, max(disc.radius_m * canvas.px_per_m, 2), _SCENERY[disc.kind])

    poses, colours = game.poses(), _team_colours(scene)
    crowded = len(scene.units) > _MOST_LABELS
    centres = [canvas.point(east_m, north_m) for east_m, north_m, _ in poses.position_m[world]]
    for index in np.flatnonzero(poses.alive[world]).tolist():  # first, or they hide the units
        unit = scene.units[index]
        fill = (*colours[unit.team], _FAINT_ALPHA if crowded else _RADAR_ALPHA)
        canvas.radar(unit, centres[index], poses.heading_rad[world, index], fill)
    for index, (unit, centre) in enumerate(zip(scene.units, centres, strict=True)):
        colour, height_km = colours[unit.team], poses.position_m[world, index, 2] / 1e3
        if trails is not None:
            canvas.draw.line([canvas.point(*past[:2]) for past in trails[:, index]], colour)
        if poses.alive[world, index]:
            canvas.arrow(centre, poses.heading_rad[world, index], colour)
        else:
            canvas.cross(centre)
        if not crowded:
            canvas.label(centre, unit.name if scene.flat else f"{unit.name} at {height_km:.1f} km")
    return np.array(canvas.image)


def _team_colours(scene: Scene) -> dict[str, Colour]:
    palette = list(_TEAM_COLOURS.values())
    teams = dict.fromkeys(unit.team for unit in scene.units)
    return {
        team: _TEAM_COLOURS.get(team, palette[index % len(palette)])
        for index, team in enumerate(teams)
    }


class _Canvas:
    def __init__(self, scene: Scene) -> None:
        (self._west_m, south_m, _), (east_m, self._north_m, _) = scene.low_m, scene.high_m
        self.px_per_m = _LONG_SIDE_PX / max(east_m - self._west_m, self._north_m - south_m)
        right, bottom = self.point(east_m, south_m)
        size = (round(right) + _MARGIN_PX, round(bottom) + _MARGIN_PX)
        self.image = Image.new("RGB", size, _PAPER)
        self.draw = ImageDraw.Draw(self.image, "RGBA")
        self.draw.rectangle((_MARGIN_PX, _MARGIN_PX, right, bottom), _FIELD, _INK)
        self._labelled: list[tuple[float, float, float]] = []  # left, right and top

    def point(self, east_m: float, north_m: float) -> Point:
        return (
            _MARGIN_PX + float(east_m - self._west_m) * self.px_per_m,
            _MARGIN_PX + float(self._north_m - north_m) * self.px_per_m,
        )

    def radar(self, unit: Unit, centre: Point, heading_rad: float, fill: tuple[int, ...]) -> None:
        if not unit.radar_range_m:
            return
        (x, y), radius = centre, unit.radar_range_m * self.px_per_m
        # Pillow's angles run clockwise.
        middle, half = -math.degrees(heading_rad), math.degrees(unit.radar_half_angle_rad)
        box = (x - radius, y - radius, x + radius, y + radius)
        self.draw.pieslice(box, middle - half, middle + half, fill)

    def arrow(self, centre: Point, heading_rad: float, colour: Colour) -> None:
        corners = [
            (
                centre[0] + _MARKER_PX * reach * math.cos(heading_rad + turn_rad),
                centre[1] - _MARKER_PX * reach * math.sin(heading_rad + turn_rad),
            )
            for turn_rad, reach in ((0.0, 1.0), (2.5, 0.9), (math.pi, 0.35), (-2.5, 0.9))
        ]
        self.draw.polygon(corners, colour)

    def cross(self, centre: Point) -> None:
        (x, y), arm = centre, _MARKER_PX / 2
        self.draw.line((x - arm, y - arm, x + arm, y + arm), _OUT, 2)
        self.draw.line((x - arm, y + arm, x + arm, y - arm), _OUT, 2)

    def label(self, centre: Point, text: str) -> None:
        width = self.draw.textlength(text)
        left = min(max(centre[0] - width / 2, 2), self.image.width - width - 2)
        top = centre[1] + _MARKER_PX
        for other_left, other_right, other_top in sorted(self._labelled, key=lambda box: box[2]):
            if other_left - width < left < other_right and abs(top - other_top) < _LINE_PX:
                top = other_top + _LINE_PX
        self._labelled.append((left, left + width, top))
        self.draw.text((left, top), text, _INK)
