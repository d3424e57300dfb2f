"""The tag of own_parallel_env.py as a batch game: every world in one NumPy operation.

rl-service check-env examples/own_batch_game.py:make_game
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from envs.game import NO_OUTCOME, ArrayGame, Floats, Indices, Result, Seeds, View
from envs.spec import AgentSpec, BoxAction, Feature, GameSpec, ObservationSpec, Outcome, TeamSpec

AGENTS = ("chaser_0", "chaser_1", "runner_0")
OTHERS = np.array([[1, 2], [0, 2], [0, 1]])  # whom each agent sees
SPEEDS = np.array([[0.06], [0.06], [0.08]])
REACH = 0.15
CAUGHT, ESCAPED = 0, 1


def agent_spec(index: int) -> AgentSpec:
    subjects = [AGENTS[each] for each in (index, *OTHERS[index])]
    features = [Feature(f"{who}.{axis}", subject=who) for who in subjects for axis in "xy"]
    action = BoxAction(("x", "y"), low=(-1.0, -1.0), high=(1.0, 1.0), neutral=(0.0, 0.0))
    return AgentSpec(AGENTS[index], ObservationSpec.of(features), action)


class Arrays(NamedTuple):
    """The whole state. `ArrayGame` saves it, so a resumed run goes on in mid-episode."""

    positions: np.ndarray  # (worlds, agents, 2)
    steps: np.ndarray  # (worlds,)


class BatchTag(ArrayGame):
    spec = GameSpec(
        "tag",
        teams=(
            TeamSpec("chasers", (agent_spec(0), agent_spec(1)), normalised=True),
            TeamSpec("runner", (agent_spec(2),), normalised=True),
        ),
        reward_weights={"catch": 1.0, "distance": 0.05},
        outcomes=(Outcome("caught", winner="chasers"), Outcome("escaped", winner="runner")),
    )

    def __init__(self, worlds: int, max_steps: int) -> None:
        self.worlds = worlds
        self.max_steps = max_steps
        self.arrays = Arrays(np.zeros((worlds, len(AGENTS), 2)), np.zeros(worlds, np.int64))

    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        for world, seed in zip(worlds, seeds, strict=True):
            self.arrays.positions[world] = np.random.default_rng(seed).uniform(-1.0, 1.0, (3, 2))
        self.arrays.steps[worlds] = 0

    def advance(self, actions: Mapping[str, Floats]) -> Result:
        positions, steps = self.arrays
        velocities = SPEEDS * np.concatenate([actions["chasers"], actions["runner"]], axis=1)
        np.clip(positions + velocities, -1.0, 1.0, out=positions)
        steps += 1
        gaps = np.linalg.norm(positions[:, :2] - positions[:, 2:], axis=2)
        caught = gaps.min(1) < REACH
        done = caught | (steps >= self.max_steps)
        catch = caught[:, None] * [1, 1, -1]
        distance = np.column_stack([-gaps, gaps.min(1)])
        return Result(
            reward_parts=np.stack([catch, distance], axis=2).astype(np.float32),
            terminated=np.repeat(caught[:, None], len(AGENTS), axis=1),
            done=done,
            outcome=np.select([caught, done], [CAUGHT, ESCAPED], NO_OUTCOME),
        )

    def observe(self, team: str, worlds: Indices) -> View:
        members, positions = self.spec.columns(team), self.arrays.positions[worlds]
        own = positions[:, members, None]  # (worlds, members, 1, 2)
        seen = np.concatenate([own, positions[:, OTHERS[members]] - own], axis=2)
        observations = seen.reshape(*own.shape[:2], 6).astype(np.float32)
        return View(observations, alive=np.ones(own.shape[:2], np.bool_))


def make_game(worlds: int, max_steps: int = 50) -> BatchTag:
    return BatchTag(worlds, max_steps)
