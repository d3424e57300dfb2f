"""Keeps remote runners collecting while the learner trains, within bounds on lag and memory."""

from __future__ import annotations

import logging
import time
from collections import defaultdict, deque
from typing import Any

import ray

from rl_service.errors import UserError
from rl_service.rllib.messages import Assignment, Behaviour, Delivery, Failure

log = logging.getLogger(__name__)

IN_FLIGHT = 2  # for each runner: one being collected, and one waiting to be fetched
_TAG = "collect"
_POLL_SECONDS = 0.005
_PROBE_SECONDS = 2.0
_GIVE_UP_SECONDS = 600.0  # without any healthy runner


class RemoteSupply:
    """A runner holds at most IN_FLIGHT fragments, and stands still until the learner takes one."""

    def __init__(self, group: Any) -> None:
        self.group = group
        self.launches = 0  # makes the seeds of a restarted runner, or a resumed run, new ones
        self.restarts = 0
        self.dropped = 0  # fragments that a runner delivered and the learner never got
        self._next_index: dict[str, int] = {}
        self._asked: defaultdict[int, deque[int]] = defaultdict(
            deque
        )  # each request's update count
        self._streams: dict[int, tuple[int, ...]] = {}
        self._probed = 0.0

    def assign(self, assignment: Assignment) -> None:
        self._seed, self._assignment = assignment.seed, ray.put(assignment)
        self._streams.clear()

    @property
    def in_flight(self) -> int:
        return sum(map(len, self._asked.values()))

    @property
    def oldest_updates(self) -> int | None:
        """The update count of the oldest weights that a runner is still to deliver from."""
        return min((asked[0] for asked in self._asked.values() if asked), default=None)

    def ask(self, behaviour: Behaviour) -> None:
        self._bring_back_runners()
        shared = None
        for runner in self.group.healthy_worker_ids():
            if runner not in self._streams:
                self.launches += 1
                self._streams[runner] = (*self._seed, runner, self.launches)
            while len(self._asked[runner]) < IN_FLIGHT:
                shared = shared or ray.put(behaviour)
                arguments = {
                    "assignment": [self._assignment],
                    "stream": self._streams[runner],
                    "behaviour": shared,
                }
                if not self.group.foreach_env_runner_async(
                    "collect_remotely", _TAG, kwargs=arguments, remote_worker_ids=[runner]
                ):
                    break
                self._asked[runner].append(behaviour.updates)

    def take(self, behaviour: Behaviour | None) -> list[Delivery]:
        """Wait for at least one delivery. With no behaviour, ask for no more than is under way."""
        alone_since = time.monotonic()
        while True:
            if behaviour:
                self.ask(behaviour)
            deliveries = self._fetch()
            if deliveries or not (behaviour or self.in_flight):
                return deliveries
            if self.in_flight:
                alone_since = time.monotonic()
            elif time.monotonic() - alone_since > _GIVE_UP_SECONDS:
                raise UserError(f"no env runner has been alive for {_GIVE_UP_SECONDS:g} s")
            time.sleep(_POLL_SECONDS)

    def _fetch(self) -> list[Delivery]:
        deliveries = []
        for runner, answer in self.group.fetch_ready_async_reqs(tags=_TAG, timeout_seconds=0):
            if isinstance(answer, Failure):
                raise answer.error
            if self._asked[runner]:
                self._asked[runner].popleft()
            source, index = answer.fragment.source, answer.fragment.index
            self.dropped += index - self._next_index.get(source, 0)
            self._next_index[source] = index + 1
            deliveries.append(answer)
        for runner in set(self._streams) - set(self.group.healthy_worker_ids()):
            log.warning("Env runner %d was lost. The run goes on, and Ray will restart it.", runner)
            self._asked[runner].clear()
            del self._streams[runner]
        return deliveries

    def _bring_back_runners(self) -> None:
        lost = self.group.num_healthy_remote_workers() < self.group.num_remote_env_runners()
        if lost and time.monotonic() - self._probed > _PROBE_SECONDS:
            self.restarts += len(self.group.probe_unhealthy_env_runners(timeout_seconds=0.05))
            self._probed = time.monotonic()
