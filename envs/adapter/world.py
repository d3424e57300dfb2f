"""One copy of a ParallelEnv, whose dictionaries are checked and written into arrays."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.adapter.observations import all_finite, as_numbers, not_finite
from envs.errors import EnvError
from envs.findings import Faults, Finding, Severity
from envs.game import Flags, Floats
from envs.spaces import action_mask_of, flatten_observation, to_env_action
from envs.spec import AgentSpec, DiscreteAction

RESET_RETURNS = ("observations", "infos")
STEP_RETURNS = ("observations", "rewards", "terminations", "truncations", "infos")
LARGEST_REWARD = float(np.finfo(np.float32).max)


@dataclass(slots=True)
class Seat:
    """One agent in one world. Its arrays are views of the game's, without the padding."""

    key: Any  # the env's own id for it
    spec: AgentSpec
    observation: Floats
    mask: Flags | None  # None where its team has no masks
    alive: bool = False
    just_left: bool = False  # its last step was the latest one
    terminated: bool = False
    reward: float = 0.0
    raw: Any = None  # the observation as the env gave it, good until the env's next step
    info: Mapping[str, Any] | None = None


class World:
    """Faults go to `report`. If that returns, the agent keeps the values that it had."""

    def __init__(self, env: Any, seats: Sequence[Seat], report: Callable[[Finding], None]) -> None:
        self.env = env
        self.seats = seats
        self.seat_of = {seat.key: seat for seat in seats}
        self.report = report
        self.listed: set[Any] = set()  # env.agents, which some envs leave finished agents in
        self.steps = 0
        self.done = True
        self.anyone_left = False

    def reset(self, seed: int, options: Mapping[str, Any] | None = None) -> None:
        self.steps = 0
        self.listed = set()
        for seat in self.seats:
            seat.alive = seat.terminated = False
            self._clear(seat)
        returned = self.env.reset(seed=seed, **({"options": dict(options)} if options else {}))
        observations, infos = self._unpack(returned, "reset", RESET_RETURNS)
        self._read(observations, None, {}, {}, infos)
        if self.done:
            raise self._fatal("env.agents is empty after reset()")

    def step(self, actions: Sequence[Any]) -> None:
        """Take one action for each seat, in the env's own format."""
        chosen = {
            seat.key: action if seat.alive else _neutral(seat.spec)
            for seat, action in zip(self.seats, actions, strict=True)
            if seat.key in self.listed
        }
        self.steps += 1
        self._read(*self._unpack(self.env.step(chosen), "step", STEP_RETURNS))

    def state(self, size: int | None = None) -> Floats:
        state = as_numbers(self.env.state(), "state()").ravel()
        if size is not None:
            if len(state) != size:
                raise EnvError(f"state() has {len(state)} numbers, but had {size} at first")
            if not all_finite(state):
                raise not_finite(state, "state()")
        return state

    def close(self) -> None:
        if hasattr(self.env, "close"):  # an env need not inherit from ParallelEnv
            self.env.close()

    def fault(self, topic: str, message: str, agent: Any, severity: Severity = "error") -> None:
        name = None if agent is None else str(agent)
        self.report(Finding(severity, message, name, self.steps, topic))

    def _fatal(self, message: str) -> Faults:
        return Faults(Finding("error", message, step=self.steps))

    def _unpack(self, returned: Any, method: str, names: tuple[str, ...]) -> Any:
        if not isinstance(returned, tuple | list) or len(returned) != len(names):
            got = f"{len(returned)} values" if type(returned) is tuple else type(returned).__name__
            raise self._fatal(f"{method}() must return ({', '.join(names)}), but returned {got}")
        for name, value in zip(names, returned, strict=True):
            if not isinstance(value, (dict, Mapping)):  # dict alone is quicker to test
                raise self._fatal(
                    f"the {name} from {method}() must be a dict by agent, but are "
                    f"{reprlib.repr(value)}"
                )
        return returned

    def _read(
        self,
        observations: Mapping[Any, Any],
        rewards: Mapping[Any, Any] | None,
        terminations: Mapping[Any, Any],
        truncations: Mapping[Any, Any],
        infos: Mapping[Any, Any],
    ) -> None:
        listed_before, listed = self.listed, self._listed_agents(rewards or {})
        self.listed, self.done, self.anyone_left = listed, True, False
        for seat in self.seats:
            key, acted = seat.key, seat.alive
            if seat.just_left:
                self._clear(seat)
            try:
                terminated, truncated = bool(terminations.get(key)), bool(truncations.get(key))
            except ValueError:
                raise self._fatal(f"{key}'s termination and truncation must be bools") from None
            seat.alive = key in listed and not (terminated or truncated)
            if seat.alive and not acted and key in listed_before:
                seat.alive = key in terminations and key in observations  # back, or just lingering
            if seat.alive:
                seat.terminated = self.done = False
            elif acted:
                seat.terminated = terminated or not truncated
                seat.just_left = self.anyone_left = True
            info = infos.get(key)
            seat.info = info if isinstance(info, (dict, Mapping)) else None
            if seat.alive or acted:
                self._read_observation(seat, observations.get(key))
            seat.reward = 0.0 if rewards is None else self._reward(seat, rewards.get(key), acted)

    def _listed_agents(self, rewards: Mapping[Any, Any]) -> set[Any]:
        agents = getattr(self.env, "agents", None)
        if agents is None:
            raise self._fatal("the env must list its living agents in env.agents")
        listed, known = set(agents), self.seat_of.keys()
        if not (listed <= known and rewards.keys() <= known):
            for key in sorted(listed - known, key=str):
                self.fault("agents", "it is in env.agents, but not in possible_agents", key)
            for key in sorted(rewards.keys() - known - listed, key=str):
                message = "it is not in possible_agents, so its reward is lost"
                self.fault("agents", message, key, "warning")
        return listed

    def _read_observation(self, seat: Seat, raw: Any) -> None:
        seat.raw = raw
        if raw is None:
            if seat.alive:
                self.fault("no observation", "it is alive, but has no observation", seat.key)
            elif not seat.terminated:
                message = "it was truncated without an observation, so the one before is used"
                self.fault("no observation", message, seat.key, "warning")
            return
        # Nothing is learned from the observation that comes with a termination.
        severity: Severity = "warning" if seat.terminated else "error"
        try:
            seat.observation[:] = flatten_observation(seat.spec.observation, raw)
        except EnvError as error:
            self.fault("observation", str(error), seat.key, severity)
        if isinstance(seat.spec.action, DiscreteAction):
            try:
                self._read_mask(seat)
            except EnvError as error:
                self.fault("mask", str(error), seat.key, severity)

    def _read_mask(self, seat: Seat) -> None:
        mask = action_mask_of(seat.spec, seat.raw, seat.info)
        if seat.mask is None:
            if mask is not None:
                raise EnvError("its first action mask comes too late; give one from reset() on")
        elif mask is not None and np.count_nonzero(mask):
            seat.mask[:] = mask
        else:
            seat.mask[:] = True
            if mask is not None and seat.alive:
                raise EnvError("it is alive, but its action mask allows no action")

    def _reward(self, seat: Seat, raw: Any, acted: bool) -> float:
        if raw is None:
            if acted and seat.alive:
                self.fault("no reward", "it is alive, but has no reward", seat.key)
            elif acted:
                self.fault("no reward", "it has no reward for its last step", seat.key, "warning")
            return 0.0
        try:
            reward = float(raw.item() if isinstance(raw, np.ndarray) else raw)
        except (TypeError, ValueError):
            problem = f"should be one number, but is {reprlib.repr(raw)}"
        else:
            if abs(reward) <= LARGEST_REWARD:
                return reward
            problem = "is NaN" if math.isnan(reward) else f"is infinite in float32 ({reward})"
        self.fault("reward", f"the reward {problem}", seat.key)
        return 0.0

    @staticmethod
    def _clear(seat: Seat) -> None:
        seat.just_left = False
        seat.observation[:] = 0.0
        if seat.mask is not None:
            seat.mask[:] = True


def _neutral(agent: AgentSpec) -> Any:
    return to_env_action(agent.action, agent.action.neutral)
