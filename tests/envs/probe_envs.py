"""A small ParallelEnv whose every value is known, with a hook for planting faults."""

from types import SimpleNamespace

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from envs.parallel_game import ParallelGame
from envs.players import blank_actions


class Counter(ParallelEnv):
    """The agent at index i sees [step, i] and earns 10 * i + step, until it is truncated.

    `edit(env, out)` may change the dictionaries in `out`, after a reset or a step.
    """

    def __init__(
        self, agents=("red_0", "red_1"), length=4, edit=None, sees=None, does=None, metadata=None
    ):
        self.possible_agents = list(agents)
        self.length, self.edit, self.metadata = length, edit, metadata or {}
        self.sees, self.does = sees or {}, does or {}
        self.seeds, self.actions, self.closed = [], None, False

    def observation_space(self, agent):
        return self.sees.get(agent, spaces.Box(-100, 1e6, (2,)))

    def action_space(self, agent):
        return self.does.get(agent, spaces.Discrete(3))

    def reset(self, seed=None, options=None):
        self.seeds.append(seed)
        self.options, self.steps, self.agents = options, 0, list(self.possible_agents)
        out = self._output()
        return out.observations, out.infos

    def step(self, actions):
        self.actions = actions
        self.steps += 1
        return tuple(vars(self._output()).values())

    def close(self):
        self.closed = True

    def _output(self):
        index = {agent: self.possible_agents.index(agent) for agent in self.agents}
        out = SimpleNamespace(
            observations={a: np.array([self.steps, i], np.float32) for a, i in index.items()},
            rewards={agent: 10.0 * i + self.steps for agent, i in index.items()},
            terminations=dict.fromkeys(index, False),
            truncations=dict.fromkeys(index, self.steps >= self.length),
            infos={agent: {} for agent in index},
        )
        if self.edit:
            self.edit(self, out)
        self.agents = [
            agent
            for agent in self.agents
            if not (out.terminations.get(agent) or out.truncations.get(agent))
        ]
        return out


def put(step, field, agent, value):
    """An edit that sets one entry at one step."""

    def edit(env, out):
        if env.steps == step:
            getattr(out, field)[agent] = value

    return edit


def drop(step, field, agent):
    return lambda env, out: env.steps == step and getattr(out, field).pop(agent)


def joins(step, agent):
    def edit(env, out):
        if env.steps == 0:
            env.agents.remove(agent)
            del out.observations[agent], out.infos[agent]
        if env.steps == step:
            env.agents.append(agent)
            out.observations[agent] = np.array([step, 7], np.float32)

    return edit


def each(*edits):
    return lambda env, out: [edit(env, out) for edit in edits]


def started(env_class=Counter, worlds=1, teams=None, **arguments):
    game = ParallelGame(lambda: env_class(**arguments), worlds, name="probe", teams=teams)
    game.restart(np.arange(worlds), np.arange(worlds, dtype=np.uint64))
    return game


def advance(game, steps=1):
    for _ in range(steps):
        result = game.advance({t.name: blank_actions(t, game.worlds) for t in game.spec.teams})
    return result


def look(game, team="red"):
    return game.observe(team, np.arange(game.worlds))
