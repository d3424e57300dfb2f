"""Plays one assignment with exploring actors, and writes down the steps as columns."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from envs.batch import BatchEnv, Finished, Sight
from envs.game import Floats
from envs.players import Random
from policies.actor import Actor
from policies.exploration import Explorer
from policies.replay.fragment import Columns, Fragment
from rl_service.games import make_game
from rl_service.rllib.messages import Assignment, Behaviour, Blueprint, Delivery
from rl_service.scores import Tally
from rl_service.seating import player, pools
from rl_service.seeds import one_number
from rl_service.trees import as_arrays, as_tensors

Tape = defaultdict[str, list[Any]]


class Collector:
    """`stream` tells this collector from every other of the run, in its seeds and its fragments."""

    def __init__(
        self,
        blueprint: Blueprint,
        assignment: Assignment,
        actors: Mapping[str, Actor],
        stream: tuple[int, ...],
    ) -> None:
        self.blueprint, self.actors, self.stream = blueprint, actors, stream
        # Some envs ignore the seed that reset() gives them, and draw from the global streams.
        random.seed(one_number(stream))
        np.random.seed(one_number(stream) % 2**32)
        game = make_game(assignment.env, blueprint.worlds)
        self.env = BatchEnv(
            game,
            seed=stream,
            opponents=pools(game.spec, assignment.opponents, stream),
            reward_weights=assignment.env.rewards,
        )
        self.experts = {
            team: player(game.spec.team(team), who, stream)
            for team, who in assignment.experts.items()
        }
        self.explorers = {
            team: Explorer(actor, game.worlds, one_number((*stream, index + 1)))
            for index, (team, actor) in enumerate(actors.items())
        }
        self.fragments = 0
        agents = np.arange(len(game.spec.agents))
        self._learners = np.concatenate([agents[game.spec.columns(team)] for team in actors])

    @torch.no_grad()
    def collect(self, behaviour: Behaviour) -> Delivery:
        env, remix = self.env, self.blueprint.replay.remix_rewards
        sights, ended = [env.sight], list[Finished]()
        taken: Tape = defaultdict(list)
        results: Tape = defaultdict(list)
        for _ in range(self.blueprint.fragment_steps):
            step = env.step({team: self._act(team, behaviour, taken) for team in self.actors})
            sights.append(env.sight)
            rewards = step.result.reward_parts if remix else step.rewards[..., None]
            results["rewards"].append(rewards[:, self._learners])
            results["terminated"].append(step.result.terminated[:, self._learners])
            results["done"].append(step.result.done.copy())
            if step.finished:
                ended.append(step.finished)
                for explorer in self.explorers.values():
                    explorer.restart(torch.from_numpy(step.finished.worlds))
        fragment = Fragment(
            source="-".join(map(str, self.stream)),
            index=self.fragments,
            seen=_gathered([_columns(sight) for sight in sights], np.stack),
            final=_gathered([_columns(each.sight) for each in ended], np.concatenate),
            taken={name: np.stack(steps) for name, steps in taken.items()},
            alive=np.stack([np.hstack([v.alive for v in each.views.values()]) for each in sights]),
            **{name: np.stack(steps) for name, steps in results.items()},
        )
        self.fragments += 1
        return Delivery(fragment, Tally.of(ended), behaviour.updates)

    def state(self) -> dict[str, Any]:
        return {
            "env": self.env.snapshot(),
            "fragments": self.fragments,
            "explorers": {
                team: as_arrays(each.state_dict()) for team, each in self.explorers.items()
            },
            "chance": [each.generator.bit_generator.state for each in self._random_players()],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        whole = self.env.restore(state["env"])
        # A gap in the numbering tells the replay not to link new episodes to the lost ones.
        self.fragments = state["fragments"] + (not whole)
        if whole:
            for team, explorer in self.explorers.items():
                explorer.load_state_dict(as_tensors(state["explorers"][team]))
        else:
            for index, explorer in enumerate(self.explorers.values()):
                explorer.generator.manual_seed(
                    one_number((*self.stream, index + 1, self.fragments))
                )
        for each, saved in zip(self._random_players(), state["chance"], strict=True):
            each.generator.bit_generator.state = saved

    def _act(self, team: str, behaviour: Behaviour, taken: Tape) -> Floats:
        actor, explorer, view = self.actors[team], self.explorers[team], self.env.sight.views[team]
        mask = None if view.action_mask is None else _agents_first(view.action_mask)
        outputs = actor.outputs(actor.prepare(torch.from_numpy(view.observations)))
        actions = actor.space.greedy(outputs, mask)
        if team in self.experts:
            advice = self.experts[team].play(self.env.game, team, self.env.all_worlds)
            encoded = actor.space.from_env(_agents_first(advice.astype(np.float32)))
            actions = explorer.led_by_expert(actions, encoded, behaviour.expert_shares[team])
            taken[f"{team}/advice"].append(encoded.transpose(0, 1).numpy())
        actions = explorer.perturb(actions, mask, at_random=team in behaviour.at_random)
        taken[f"{team}/actions"].append(actions.transpose(0, 1).numpy() * view.alive[..., None])
        return actor.space.to_env(actions).transpose(0, 1).contiguous().numpy()

    def _random_players(self) -> list[Random]:
        seated = [each for pool in self.env.opponents.values() for each in pool.players.values()]
        return [each for each in (*seated, *self.experts.values()) if isinstance(each, Random)]


def _agents_first(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).transpose(0, 1)


def _columns(sight: Sight) -> Columns:
    columns: Columns = {} if sight.state is None else {"state": sight.state}
    for team, view in sight.views.items():
        columns[f"{team}/observations"] = view.observations
        if view.action_mask is not None:
            columns[f"{team}/mask"] = view.action_mask
    return columns


def _gathered(pieces: list[Columns], join: Any) -> Columns:
    return {name: join([piece[name] for piece in pieces]) for name in (pieces[0] if pieces else ())}
