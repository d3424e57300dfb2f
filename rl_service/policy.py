"""A trained policy: its actors, and what it knows of its env. Stored as JSON and safetensors."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from envs.errors import EnvError
from envs.game import Flags, Floats, Game, Indices
from envs.spaces import action_mask_of, flatten_observation, to_env_action
from envs.spec import TeamSpec
from envs.stacking import History, stacked_spec
from policies.actor import Actor
from policies.settings import LearnerSettings
from policies.shapes import TeamShape
from policies.transfer import transfer
from rl_service import user_code
from rl_service.config import EnvChoice
from rl_service.errors import UserError
from rl_service.fitting import feature_slots
from rl_service.games import team_shape
from rl_service.storage import Folder, check_format

FORMAT_VERSION = 1
MANIFEST = "policy.json"
_ACTOR_SETTINGS = {
    "name", "hidden", "share_weights", "normalise", "without_features", "network", "dueling",
}  # fmt: skip

Weights = dict[str, NDArray[Any]]  # "<team>/<tensor>"


class TeamEntry(BaseModel):
    spec: TeamSpec  # as the env shows it, without frame stacking
    settings: dict[str, Any]  # those that shape the actor

    @classmethod
    def of(cls, spec: TeamSpec, settings: LearnerSettings) -> TeamEntry:
        return cls(spec=spec, settings=settings.model_dump(include=_ACTOR_SETTINGS))


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    env: EnvChoice
    teams: list[TeamEntry]


def make_actor(shape: TeamShape, settings: LearnerSettings) -> Actor:
    return Actor(shape, settings, user_code.load(settings.network) if settings.network else None)


class Policy:
    """Acts greedily. It never changes: training makes new ones."""

    def __init__(self, manifest: Manifest, weights: Weights) -> None:
        self.manifest, self.weights, self.env = manifest, weights, manifest.env
        self.teams = {
            entry.spec.name: stacked_spec(entry.spec, self.env.frames) for entry in manifest.teams
        }
        self._slots: dict[str, tuple[TeamSpec, Indices | None]] = {}
        self.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.manifest, self.weights)

    @cached_property
    def actors(self) -> dict[str, Actor]:
        actors = {}
        for entry, (name, team) in zip(self.manifest.teams, self.teams.items(), strict=True):
            with torch.random.fork_rng(devices=[]):  # loading must not move the caller's stream
                actor = make_actor(team_shape(team), LearnerSettings(**entry.settings))
            actor.load_state_dict(
                {
                    key.removeprefix(f"{name}/"): torch.tensor(values)
                    for key, values in self._weights_of([name]).items()
                }
            )
            actors[name] = actor.requires_grad_(False).eval()
        return actors

    @cached_property
    def digest(self) -> str:
        """Equal for policies that act alike."""
        settings = [entry.settings for entry in self.manifest.teams]
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
        digest.update(safetensors.numpy.save(self.weights))
        return digest.hexdigest()

    def act(
        self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None = None
    ) -> dict[Any, Any]:
        """Actions, in the env's units, for its own agents among `observations`.

        Pass `infos` if they hold the action masks. With frame stacking, call it once for each step,
        and call `reset` between episodes.
        """
        keys = {str(key): key for key in observations}
        actions: dict[Any, Any] = {}
        for entry in self.manifest.teams:
            present = {
                index: keys[name]
                for index, name in enumerate(entry.spec.agent_names)
                if name in keys
            }
            actions |= self._act_for(entry.spec, present, observations, infos or {})
        if observations and not actions:
            own = ", ".join(name for team in self.teams.values() for name in team.agent_names)
            raise UserError(f"the policy plays {own}, and the observations are of {list(keys)}")
        return actions

    def reset(self) -> None:
        self._histories = {
            entry.spec.name: History(
                (len(entry.spec.agents), entry.spec.observation_size), self.env.frames
            )
            for entry in self.manifest.teams
        }

    def play(self, game: Game, team: str, worlds: Indices) -> Floats:
        """As a `Player`. A policy of one team also plays any other team that it fits."""
        own, offered = self.team_for(team), game.spec.team(team)
        if team not in self._slots or self._slots[team][0] is not offered:
            self._slots[team] = offered, feature_slots(self.teams[own], offered)
        observations, _, mask = game.observe(team, worlds)
        if (slots := self._slots[team][1]) is not None:
            observations = np.take_along_axis(observations, slots[None], 2)
        return self._greedy(own, observations, mask)

    def team_for(self, team: str) -> str:
        return team if team in self.teams else next(iter(self.teams))

    def outputs(self, team: str, agent_index: int, observations: NDArray[Any]) -> Floats:
        """For one agent's (n, size) flat observations: Box actions, or each choice's score."""
        actor, action = self.actors[team], self.teams[team].agents[agent_index].action
        padded = np.zeros((len(observations), actor.team.observation.size), np.float32)
        padded[:, : observations.shape[1]] = observations
        with torch.inference_mode():
            outputs = actor.agent_outputs(agent_index, torch.from_numpy(padded))
        return outputs[:, : len(action.names)].numpy()

    def only(self, teams: Collection[str]) -> Policy:
        entries = [entry for entry in self.manifest.teams if entry.spec.name in teams]
        return Policy(Manifest(env=self.env, teams=entries), self._weights_of(teams))

    def recast(self, team: TeamSpec, env: EnvChoice) -> Policy:
        """A copy for another team, or another game, with the weights carried over by name."""
        own = self.team_for(team.name)
        settings = self.actors[own].settings
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            actor = make_actor(team_shape(stacked_spec(team, env.frames)), settings)
        transfer(self.actors[own], actor)
        weights = {f"{team.name}/{key}": each.numpy() for key, each in actor.state_dict().items()}
        return Policy(Manifest(env=env, teams=[TeamEntry.of(team, settings)]), weights)

    @staticmethod
    def joined(policies: Sequence[Policy], env: EnvChoice) -> Policy:
        entries = [entry for policy in policies for entry in policy.manifest.teams]
        weights = {key: values for policy in policies for key, values in policy.weights.items()}
        return Policy(Manifest(env=env, teams=entries), weights)

    def state(self) -> dict[str, Any]:
        return {"manifest": self.manifest.model_dump(mode="json"), "weights": self.weights}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Policy:
        return cls(Manifest.model_validate(state["manifest"]), state["weights"])

    def save(self, folder: Folder) -> None:
        """Weights are named by their digest, so that writing the manifest switches over whole."""
        name = f"weights-{self.digest[:16]}.safetensors"
        folder.write_bytes(name, safetensors.numpy.save(self.weights))
        folder.write_json(MANIFEST, {"weights": name, **self.manifest.model_dump(mode="json")})
        for other in folder.names():
            if other.startswith("weights-") and other != name:
                folder.delete(other)

    def _weights_of(self, teams: Collection[str]) -> Weights:
        return {key: each for key, each in self.weights.items() if key.rpartition("/")[0] in teams}

    def _greedy(self, team: str, observations: Floats, mask: Flags | None) -> Floats:
        with torch.inference_mode():
            allowed = None if mask is None else torch.from_numpy(mask)
            return self.actors[team](torch.from_numpy(observations), allowed).contiguous().numpy()

    def _act_for(
        self,
        team: TeamSpec,
        present: Mapping[int, Any],
        observations: Mapping[Any, Any],
        infos: Mapping[Any, Any],
    ) -> dict[Any, Any]:
        # Agents that share a view need not be given the same one, so each gets a row of its own.
        flat = np.zeros((len(team.agents), team.observation_size), np.float32)
        mask = np.ones((len(team.agents), team.action_width), bool)
        for index, key in present.items():
            agent = team.agents[index]
            try:
                values = flatten_observation(agent.observation, observations[key])
                allowed = action_mask_of(agent, observations[key], infos.get(key))
            except EnvError as error:
                raise UserError(f"{agent.name}: {error}") from None
            flat[index, : len(values)] = values
            if allowed is not None:
                mask[index, : len(allowed)] = allowed
        history = self._histories[team.name]
        history.push(flat, np.isin(np.arange(len(flat)), list(present)))
        rows = self._greedy(team.name, history.stacked()[None], mask[None])[0]
        return {key: to_env_action(team.agents[i].action, rows[i]) for i, key in present.items()}


def policy_folder(run: str | os.PathLike[str] | Folder) -> Folder:
    """A run, a folder of episodes, or a policy's own folder."""
    folder = Folder(run)
    for candidate in (folder / "policy", folder):
        if candidate.exists(MANIFEST):
            return candidate
    if folder.exists("run.json"):
        raise UserError(f"{folder} has no policy yet: it stopped early. Continue it with --resume.")
    raise UserError(f"there is no run at {folder}")


def load_policy(run: str | os.PathLike[str] | Folder, *, trust_code: bool = False) -> Policy:
    """Starts no Ray and unpickles nothing. A network of the user's own needs `trust_code`."""
    folder = policy_folder(run)
    document = folder.read_json(MANIFEST)
    check_format(document, "policy", FORMAT_VERSION, folder)
    try:
        manifest = Manifest.model_validate(document)
        for entry in manifest.teams:
            user_code.require_trust(entry.settings.get("network"), trust_code, folder)
        name = str(document.get("weights")).rpartition("/")[2]
        policy = Policy(manifest, safetensors.numpy.load(folder.read_bytes(name)))
        policy.actors  # noqa: B018 - weights that do not fit fail here, and not in mid-use
    except (ValidationError, OSError, safetensors.SafetensorError, RuntimeError) as error:
        raise UserError(f"the policy in {folder} is damaged: {error}") from None
    return policy
