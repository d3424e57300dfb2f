"""Keeps remote runners collecting while the learner trains, within bounds on lag and memory.

RLlib's own asynchronous calls neither keep a runner's answers in order nor wait for the first of
several, so this speaks to the runners' handles itself.
"""

from __future__ import annotations

import contextlib
import logging
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayActorError, RayError, RuntimeEnvSetupError

from rl_service.errors import WorkerError
from rl_service.rllib.messages import Assignment, Behaviour, Delivery, Failure

log = logging.getLogger(__name__)

IN_FLIGHT = 2  # for each runner: one being collected, and one waiting to be fetched
_TURN_SECONDS = 0.5  # the longest wait before the loop may look at its budget and at signals
_STRAGGLER_SECONDS = 15.0  # runners that start later than this after the first join under way
_CLOSE_SECONDS = 5.0
_REMINDER_SECONDS = 60.0
_MOST_FRUITLESS_DEATHS = 3


class _Phase(Enum):
    ABSENT = auto()  # Ray has yet to start or restart its process
    PREPARING = auto()
    COLLECTING = auto()


class _Request(NamedTuple):
    answer: ray.ObjectRef
    updates: int = 0  # of the weights that went with it


@dataclass
class _Runner:
    number: int
    handle: Any
    phase: _Phase = _Phase.ABSENT
    requests: deque[_Request] = field(default_factory=deque)
    pinged: float = float("-inf")
    next_index: int = 0
    fruitless_deaths: int = 0  # since its last delivery


class RemoteSupply:
    """A runner holds at most IN_FLIGHT fragments, and stands still until the learner takes one."""

    def __init__(self, handles: Mapping[int, Any]) -> None:
        self.launches = 0  # makes the seeds of a restarted runner, or a resumed run, new ones
        self.restarts = 0
        self.dropped = 0  # gaps in the numbering of a runner's fragments
        self._runners = [_Runner(*each) for each in handles.items()]
        self._heard = time.monotonic()

    @property
    def healthy(self) -> int:
        return len(self._collecting)

    @property
    def in_flight(self) -> int:
        return sum(len(runner.requests) for runner in self._collecting)

    @property
    def oldest_updates(self) -> int | None:
        """The update count of the oldest weights that a runner is still to deliver from."""
        return min(
            (each.requests[0].updates for each in self._collecting if each.requests), default=None
        )

    def assign(self, assignment: Assignment) -> None:
        self._seed, self._assignment = assignment.seed, ray.put(assignment)
        self.relaunch()

    def relaunch(self) -> None:
        """Start the runners on new seeds, and wait until they are ready. None may be collecting."""
        for runner in self._runners:
            if runner.phase is not _Phase.ABSENT:
                self._prepare(runner)
        while not self.healthy:
            self.take()
        deadline = time.monotonic() + _STRAGGLER_SECONDS
        while self.healthy < len(self._runners) and time.monotonic() < deadline:
            self.take()

    def ask(self, behaviour: Behaviour) -> None:
        shared = None
        for runner in self._collecting:
            while len(runner.requests) < IN_FLIGHT:
                shared = shared or ray.put(behaviour)
                answer = runner.handle.collect_remotely.remote(shared)
                runner.requests.append(_Request(answer, behaviour.updates))

    def take(self) -> list[Delivery]:
        """All that has arrived, after a short wait if nothing has."""
        self._call_the_absent()
        self._ready(1, _TURN_SECONDS)
        deliveries = []
        while ready := self._ready(len(self._runners), 0):
            deliveries += [found for runner in ready if (found := self._hear(runner))]
        if time.monotonic() - self._heard > _REMINDER_SECONDS:
            self._heard = time.monotonic()
            states = (f"{each.number} ({each.phase.name.lower()})" for each in self._runners)
            log.warning("Still waiting for the env runners: %s", ", ".join(states))
        return deliveries

    def close(self) -> None:
        """RLlib's own farewell waits for ever on a runner whose node is gone."""
        if stops := [runner.handle.stop.remote() for runner in self._collecting]:
            with contextlib.suppress(RayError):
                ray.get(stops, timeout=_CLOSE_SECONDS)

    @property
    def _collecting(self) -> list[_Runner]:
        return [runner for runner in self._runners if runner.phase is _Phase.COLLECTING]

    def _call_the_absent(self) -> None:
        now = time.monotonic()
        for runner in self._runners:
            idle = runner.phase is _Phase.ABSENT and not runner.requests
            if idle and now - runner.pinged >= _TURN_SECONDS:
                runner.pinged = now
                runner.requests.append(_Request(runner.handle.ping.remote()))

    def _ready(self, wanted: int, seconds: float) -> list[_Runner]:
        """Those whose oldest request is answered."""
        oldest = {each.requests[0].answer: each for each in self._runners if each.requests}
        if not oldest:
            time.sleep(seconds)
            return []
        count = min(wanted, len(oldest))
        ready, _ = ray.wait(list(oldest), num_returns=count, timeout=seconds, fetch_local=False)
        return [oldest[answer] for answer in ready]

    def _hear(self, runner: _Runner) -> Delivery | None:
        try:
            answer = ray.get(runner.requests.popleft().answer)
        except RayError as error:
            self._lose(runner, error)
            return None
        self._heard = time.monotonic()
        if isinstance(answer, Failure):
            raise answer.error
        if runner.phase is _Phase.ABSENT:
            self._prepare(runner)
        elif runner.phase is _Phase.PREPARING:
            runner.phase = _Phase.COLLECTING
        elif answer is None:
            self._lose(runner, "its process was restarted")
        else:
            self.dropped += answer.fragment.index - runner.next_index
            runner.next_index, runner.fruitless_deaths = answer.fragment.index + 1, 0
            return answer
        return None

    def _prepare(self, runner: _Runner) -> None:
        self.launches += 1
        stream = (*self._seed, runner.number, self.launches)
        runner.phase, runner.next_index = _Phase.PREPARING, 0
        runner.requests = deque([_Request(runner.handle.prepare.remote(self._assignment, stream))])

    def _lose(self, runner: _Runner, cause: RayError | str) -> None:
        if isinstance(cause, RuntimeEnvSetupError) or (
            isinstance(cause, RayActorError) and cause.actor_init_failed
        ):
            raise WorkerError(f"env runner {runner.number} could not start: {cause}")
        if runner.phase is _Phase.ABSENT:
            return
        runner.phase = _Phase.ABSENT
        runner.requests.clear()
        runner.fruitless_deaths += 1
        if runner.fruitless_deaths >= _MOST_FRUITLESS_DEATHS:
            raise WorkerError(
                f"env runner {runner.number} died {runner.fruitless_deaths} times without "
                f"delivering a step. Does the env crash its process, or fill the memory? {cause}"
            )
        self.restarts += 1
        log.warning("Env runner %d was lost. The run goes on, and Ray restarts it.", runner.number)
