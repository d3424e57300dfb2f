"""An episode as the compact JSON that the page replays."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from envs.spec import Scene
from rl_service.episodes import Episode

MOST_FRAMES = 400  # a longer episode is thinned, and the page interpolates


def rounded(numbers: ArrayLike, digits: int = 4) -> list[Any]:
    """Nested lists, with `digits` significant digits in the largest number."""
    array = np.asarray(numbers, np.float64)
    largest = abs(array).max(initial=0.0) or 1.0
    return array.round(digits - 1 - int(np.floor(np.log10(largest)))).tolist()


def replay(episode: Episode) -> dict[str, Any]:
    spec, header = episode.recording.spec, episode.header
    frames = np.linspace(0, header.length, min(header.length + 1, MOST_FRAMES)).round().astype(int)
    common = {"id": header.id, "steps": header.length}
    if spec.scene is None:
        return {**common, "scene": None, "agents": _actions(episode, frames)}
    return {**common, "scene": _scene(episode, spec.scene, frames)}


def _scene(episode: Episode, scene: Scene, frames: np.ndarray) -> dict[str, Any]:
    poses = episode.poses
    return {
        **asdict(scene),
        "frames": frames.tolist(),
        "scenery": [asdict(disc) for disc in episode.header.scenery],
        "units": [
            {
                **asdict(unit),
                "last_step": last_step,
                "position_m": rounded(poses.position_m[frames, index], digits=5),
                "heading_rad": np.unwrap(poses.heading_rad[:, index])[frames].round(2).tolist(),
                "climb_rad": poses.climb_rad[frames, index].round(2).tolist(),
            }
            for index, (unit, last_step) in enumerate(
                zip(scene.units, episode.last_steps, strict=True)
            )
        ],
    }


def _actions(episode: Episode, frames: np.ndarray) -> list[dict[str, Any]]:
    """A game with no scene is replayed as what its agents did."""
    agents = []
    for team in episode.recording.teams:
        for index, agent in enumerate(episode.recording.spec.team(team).agents):
            steps = np.intersect1d(frames, episode.acting_steps(team, index))
            agents.append(
                {
                    "name": agent.name,
                    "discrete": agent.action.kind == "discrete",
                    "outputs": agent.action.names,
                    "steps": steps.tolist(),
                    "actions": [rounded(each) for each in episode.actions(team, index)[steps].T],
                }
            )
    return agents
