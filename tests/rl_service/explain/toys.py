"""Two tiny games, and policies for them whose reasons are known."""

import numpy as np

from envs.batch import BatchEnv
from envs.game import Game, Poses, Result, View
from envs.spec import (
    AgentSpec,
    BoxAction,
    Disc,
    DiscreteAction,
    Feature,
    GameSpec,
    ObservationSpec,
    Outcome,
    Part,
    Scene,
    TeamSpec,
    Unit,
)
from rl_service.baselines import Baseline
from rl_service.episodes import Recorder
from rl_service.storage import Folder

STEPS = 40


class Toy(Game):
    """One agent, whose episode lasts `STEPS` plus up to two more steps."""

    def __init__(self, worlds):
        self.worlds = worlds
        self.step, self.luck = np.zeros((2, worlds), np.int64)

    def restart(self, worlds, seeds, options=None):
        self.step[worlds], self.luck[worlds] = 0, seeds % 300

    def advance(self, actions):
        self.step += 1
        done = self.step >= STEPS + self.luck % 3
        outcome = np.where(done & bool(self.spec.outcomes), self.luck % 2, -1)
        return Result(np.ones((self.worlds, 1, 1), np.float32), done[:, None], done, outcome)


class Approach(Toy):
    """The gap to a gate starts at 10 km and closes by 200 m on every step."""

    def __init__(self, worlds, agent="runner", gap="the distance to the gate"):
        super().__init__(worlds)
        features = [
            Feature("gap", "m", 1000.0, 5000.0, "gate", gap),
            Feature("wind", "m/s", subject="weather", phrase="the wind"),
            Feature("rain", subject="weather"),
            Feature("last_turn", "rad/s", subject=agent, is_last_action=True),
        ]
        action = BoxAction(("turn", "brake"), (-0.2, -1.0), (0.2, 1.0), (0.0, 0.0))
        team = TeamSpec("home", (AgentSpec(agent, ObservationSpec.of(features), action),))
        scene = Scene((Unit(agent, "home", 500, 0.5),), (0, -500, 0), (4000, 2500, 0), 1.0, True)
        outcomes = (Outcome("through", "home"), Outcome("late"))
        self.spec = GameSpec("approach", (team,), outcomes=outcomes, scene=scene)
        self.position, (self.heading, self.turn) = np.zeros((worlds, 3)), np.zeros((2, worlds))

    def restart(self, worlds, seeds, options=None):
        super().restart(worlds, seeds)
        self.position[worlds] = self.heading[worlds] = self.turn[worlds] = 0

    def advance(self, actions):
        self.turn = actions["home"][:, 0, 0].astype(float)
        self.position[:, 0] += 100 * np.cos(self.heading)
        self.position[:, 1] += 100 * np.sin(self.heading)
        self.heading += self.turn
        return super().advance(actions)

    def observe(self, team, worlds):
        noise = self.step + self.luck
        seen = np.stack([5 - 0.2 * self.step, np.sin(noise), np.cos(noise), self.turn], axis=1)
        return View(seen[worlds, None].astype(np.float32), np.ones((len(worlds), 1), bool))

    def poses(self):
        heading = self.heading[:, None].copy()
        return Poses(self.position[:, None].copy(), heading, 0 * heading, heading == heading)

    def scenery(self, world):
        return [Disc("obstacle", 1000.0, 1000.0, 100.0 + self.luck[world])]


class Signals(Toy):
    """No scene. A lamp lights the top right of an image from step 10; `go` is barred from 25."""

    def __init__(self, worlds):
        super().__init__(worlds)
        parts = (Part((6, 6, 1), "image", (0,)), Part((1,), path=(1,)))
        observation = ObservationSpec(parts, (Feature("clock"),))
        agent = AgentSpec("driver", observation, DiscreteAction(("wait", "go", "park")))
        self.spec = GameSpec("signals", (TeamSpec("home", (agent,), masked=True),))

    def observe(self, team, worlds):
        step = self.step[worlds]
        seen = np.zeros((len(worlds), 1, 37), np.float32)
        seen[:, 0, 5], seen[:, 0, 36] = step >= 10, step / 100
        mask = np.ones((len(worlds), 1, 3), bool)
        mask[:, 0, 1] = step < 25
        return View(seen, np.ones((len(worlds), 1), bool), mask)


class Runner:
    """Turns left once the gap is under 6.1 km, and a little with the wind."""

    def agent_outputs(self, agent, rows):
        turn = 0.1 * (rows[:, 0] < 1.1) + 0.0002 * rows[:, 1]
        return np.stack([turn, 0 * turn], axis=1).astype(np.float32)


class Driver:
    """Scores `go` at 3 under the lamp, `wait` at 1 less the clock, and `park` at 0."""

    def agent_outputs(self, agent, rows):
        return np.stack([1 - rows[:, 36], 3 * rows[:, 5], 0 * rows[:, 5]], axis=1)


def policy_for(game):
    name = "Driver" if isinstance(game, Signals) else "Runner"
    return Baseline(f"{__file__}:{name}", {"home": game.spec.team("home")})


def record(folder, game, episodes, *, seed=0, policy=None, **source):
    policy = policy or policy_for(game)
    source = {"seed": seed, **source}
    with Recorder(
        Folder(folder), policy=policy, spec=game.spec, episodes=episodes, source=source
    ) as recorder:
        env = BatchEnv(game, seed=seed, watcher=recorder)
        while (env.episode < episodes).any():
            observations, _, mask = env.sight.views["home"]
            actions = policy.outputs("home", 0, observations[:, 0])
            if mask is not None:
                actions = np.where(mask[:, 0], actions, -np.inf).argmax(axis=1)[:, None]
            env.step({"home": actions[:, None].astype(np.float32)})
    return folder
