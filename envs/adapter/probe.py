"""What only play can tell about an env: who is given masks, and whether `state()` is of use."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from envs.adapter.observations import MASK_KEY
from envs.adapter.world import Seat, World
from envs.findings import Finding, Severity
from envs.spaces import to_env_action
from envs.spec import AgentSpec, BoxAction, DiscreteAction

PROBE_STEPS = 48
MAX_STATE_SIZE = 2048


class Probe:
    """Plays a spare copy at random and closes it. Every runner comes to the same findings."""

    def __init__(self, env: Any, agents: Mapping[Any, AgentSpec]) -> None:
        self.state_size = 0
        self.state_finding: Finding | None = None  # why a state() that exists is left out
        self._has_state = getattr(type(env), "state", ParallelEnv.state) is not ParallelEnv.state
        self._is_concatenation: list[bool] = []
        seats = [
            Seat(
                key,
                agent,
                np.zeros(agent.observation.size, np.float32),
                np.ones(len(agent.action.names), np.bool_),
            )
            for key, agent in agents.items()
        ]
        masked: set[str] = set()
        unmasked: set[str] = set()
        world = World(env, seats, lambda finding: None)
        for _ in _random_play(world):
            for seat in seats:
                if seat.alive:
                    has_mask = seat.spec.observation.mask_key or MASK_KEY in (seat.info or {})
                    (masked if has_mask else unmasked).add(seat.spec.name)
            if self._has_state and not world.done:
                self._read_state(world)
        world.close()
        if self.state_size and self._is_concatenation and all(self._is_concatenation):
            self._leave_state_out("note", "it only joins the observations, which critics see")
        # An agent that has not joined yet may bring a mask when it does.
        self.masked = {
            agent.name
            for agent in agents.values()
            if isinstance(agent.action, DiscreteAction) and agent.name not in unmasked - masked
        }

    def _read_state(self, world: World) -> None:
        try:
            state = world.state() if callable(world.env.state) else None
        except NotImplementedError:
            state = None
        except Exception as error:
            return self._leave_state_out("warning", f"{type(error).__name__}: {error}")
        if state is None:
            self._has_state, self.state_size = False, 0
        elif len(state) > MAX_STATE_SIZE:
            reason = f"it has {len(state):,} numbers, and the limit is {MAX_STATE_SIZE:,}"
            self._leave_state_out("note", reason)
        elif self.state_size not in (0, len(state)):
            reason = f"its size changed from {self.state_size} to {len(state)}"
            self._leave_state_out("warning", reason)
        else:
            self.state_size = len(state)
            if all(seat.alive for seat in world.seats):
                joined = np.concatenate([seat.observation for seat in world.seats])
                self._is_concatenation.append(np.array_equal(state, joined))

    def _leave_state_out(self, severity: Severity, reason: str) -> None:
        self._has_state, self.state_size = False, 0
        self.state_finding = Finding(severity, f"state() is not used: {reason}")


def _random_play(world: World) -> Iterator[None]:
    generator = np.random.default_rng(0)
    # A fault ends the probe quietly. Real play meets it again, where a check can list it among
    # the others.
    with suppress(Exception):
        for step in range(PROBE_STEPS):
            if world.done:
                world.reset(seed=step)
            else:
                world.step([_random_action(seat, generator) for seat in world.seats])
            yield


def _random_action(seat: Seat, generator: np.random.Generator) -> Any:
    action = seat.spec.action
    if isinstance(action, BoxAction):
        return to_env_action(action, generator.uniform(action.low, action.high))
    assert seat.mask is not None
    return to_env_action(action, generator.choice(np.flatnonzero(seat.mask)))
