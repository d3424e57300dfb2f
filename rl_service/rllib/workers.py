"""Starts learners and runners, where RLlib's own way could hang or would reach beyond loopback."""

from __future__ import annotations

import contextlib
import tempfile
import uuid
from collections.abc import Iterator
from typing import Any
from unittest import mock

import ray
from ray.rllib.env.env_runner_group import EnvRunnerGroup
from ray.train.torch.config import _TorchBackend
from torch import distributed

from policies.errors import LearningError
from rl_service.errors import UserError, WorkerError


class Unlogged:
    """For an Algorithm. Nothing is logged to its folder, which by default is in the user's home."""

    def _setup_logdir(self) -> None:
        self._logdir = tempfile.gettempdir()


def own_module(agent: str, *_: Any, **__: Any) -> str:
    return agent


@contextlib.contextmanager
def building_learners_only(config: Any) -> Iterator[None]:
    """Learners go first, or runners could fill the only nodes that have room for them."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(EnvRunnerGroup, "add_workers"))
        if not ray.is_initialized():
            # With nothing remote, RLlib's one use of Ray is to store a config that nobody fetches.
            # Skipping that spares a laptop run the start of a cluster.
            stack.enter_context(mock.patch.object(ray, "put", lambda value: value))
        elif config.num_learners == 1 or _on_loopback():
            # Its meeting point for learners listens on every interface, and asks a name server.
            stack.enter_context(mock.patch.object(_TorchBackend, "on_start"))
        yield


def introduce_local_learners(group: Any, config: Any) -> None:
    """Learners on one machine find one another through a file."""
    if config.num_learners < 2 or not _on_loopback():
        return
    session = ray._private.worker.global_worker.node.get_session_dir_path()
    options = {
        "backend": "nccl" if config.num_gpus_per_learner else "gloo",
        "init_method": f"file://{session}/learners-{uuid.uuid4().hex}",
        "world_size": config.num_learners,
    }
    group._get_results(
        group.foreach_learner(
            lambda learner: distributed.init_process_group(rank=learner._learner_index, **options)
        )
    )


def start_runners(group: EnvRunnerGroup, config: Any) -> dict[int, Any]:
    """Returns their handles by number, without waiting for them."""
    group._remote_config_obj_ref = config  # given a reference, Ray prints a false alarm
    group.add_workers(config.num_env_runners)
    return group._worker_manager.actors()


@contextlib.contextmanager
def learner_faults() -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, LearningError | UserError):
            raise cause from None
        # When one of several dies, the others fail too, in their exchange of gradients.
        raise WorkerError(
            f"{error}\nA learner failed. Continue from the last checkpoint with --resume."
        ) from None


def _on_loopback() -> bool:
    return ray.util.get_node_ip_address() in ("127.0.0.1", "::1")
