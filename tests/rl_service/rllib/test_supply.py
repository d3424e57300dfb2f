"""Runners that die. These stand-ins import no torch, so Ray restarts them in a moment."""

import os
import signal
import time
from types import SimpleNamespace

import pytest
import ray

from rl_service.errors import WorkerError
from rl_service.rllib.supply import RemoteSupply

BEHAVIOUR = SimpleNamespace(updates=0)


def supplied(*, crashing=False, broken=False):
    @ray.remote(max_restarts=-1)
    class Runner:
        def __init__(self):
            if broken:
                raise FileNotFoundError("network.py")
            self.stream, self.index = None, -1

        def ping(self):
            return os.getpid()

        def prepare(self, assignment, stream):
            self.stream = stream

        def collect_remotely(self, behaviour):
            if crashing:
                os._exit(1)
            if self.stream is None:
                return None
            self.index += 1
            return SimpleNamespace(fragment=SimpleNamespace(index=self.index, source=self.stream))

    handle = Runner.remote()
    supply = RemoteSupply({1: handle})
    supply.assign(SimpleNamespace(seed=(7,)))
    return supply, handle


def fragments(supply):
    found = []
    while not found or supply.in_flight:
        if not found:
            supply.ask(BEHAVIOUR)
        found += supply.take()
    return [(each.fragment.source, each.fragment.index) for each in found]


def test_a_runner_restarted_unnoticed_gets_new_seeds(user_folder):
    supply, handle = supplied()
    assert fragments(supply)[:2] == [((7, 1, 1), 0), ((7, 1, 1), 1)]

    killed = ray.get(handle.ping.remote())
    os.kill(killed, signal.SIGKILL)
    time.sleep(0.1)
    assert ray.get(handle.ping.options(max_task_retries=-1).remote()) != killed

    assert fragments(supply)[0] == ((7, 1, 2), 0)
    assert (supply.restarts, supply.dropped) == (1, 0)


def test_an_env_that_always_crashes_its_process_ends_the_run(user_folder):
    supply, _ = supplied(crashing=True)
    with pytest.raises(WorkerError, match="died 3 times without delivering"):
        fragments(supply)


def test_a_runner_that_cannot_be_built_says_why(user_folder):
    with pytest.raises(WorkerError, match=r"(?s)could not start.*network\.py"):
        supplied(broken=True)
