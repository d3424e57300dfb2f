"""Draws the pictures of docs/scenarios: one episode of each scenario, part of the way through.

python benchmarks/scenario_pictures.py
"""

from pathlib import Path

import numpy as np
from PIL import Image

from envs.batch import BatchEnv
from envs.players import named_player
from envs.registry import scenario
from envs.render import render

FOLDER = Path(__file__).parent.parent / "docs" / "images"
# Scenario, settings, who plays against the default opponent, and for how many steps at most.
CASES = (
    ("teaming", {}, "idle", 20),
    ("dogfight", {"airspace": {"half_width_m": 5000}}, "minmax", 60),
    ("defence", {}, "blocker", 42),
    ("penetration", {}, "screen", 30),
    ("swarm", {}, "skirmisher", 175),
)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name, settings, player, steps in CASES:
        env = BatchEnv(scenario(name, **settings))
        (team,) = env.teams
        play, trails = named_player(team, player).play, []
        for _ in range(steps):
            trails.append(env.game.poses().position_m[0])
            picture = render(env.game, trails=np.array(trails))
            if env.step({team.name: play(env.game, team.name, env.all_worlds)}).finished:
                break
        Image.fromarray(picture).save(FOLDER / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
