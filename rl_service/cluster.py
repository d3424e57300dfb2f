"""Joins the Ray cluster that a job runs on, or starts a private one that stays on loopback."""

from __future__ import annotations

import contextlib
import logging
import os
import secrets
import shlex
import shutil
import site
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import ray
from ray._private import ray_constants
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from ray.experimental.internal_kv import internal_kv_get_gcs_client

from rl_service.config.schema import Resources
from rl_service.errors import UserError
from rl_service.jobs import own_working_folder
from rl_service.packages import PIN_VARIABLE

log = logging.getLogger(__name__)

AUTOSCALING_VARIABLE = "RL_SERVICE_AUTOSCALING"
_REMINDER_SECONDS = 60
_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
_LOOPBACK_ONLY = {
    # Otherwise Ray finds its own address by routing to a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    # For the learners' exchange of gradients.
    "GLOO_SOCKET_IFNAME": _LOOPBACK,
    "NCCL_SOCKET_IFNAME": _LOOPBACK,
}
_QUIET = {"RAY_DISABLE_IMPORT_WARNING": "1", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}
_OBJECT_STORE_BYTES = 1 << 30
_token = secrets.token_hex(32)  # Ray reads it once for each process, so it must not change


def on_cluster() -> bool:
    """Whether there is a cluster to use: `ray job submit` sets RAY_ADDRESS."""
    return ray.is_initialized() or os.environ.get("RAY_ADDRESS", "") not in ("", "local")


@contextlib.contextmanager
def ray_session(*, cpus: int | None = None) -> Iterator[None]:
    """Ray is up inside the block. A private one offers `cpus`, by default this machine's."""
    if ray.is_initialized():
        yield
        return
    worker_variables = {PIN_VARIABLE: "1"}
    with contextlib.ExitStack() as stack:
        if on_cluster():
            stack.enter_context(own_working_folder())
            _join(os.environ["RAY_ADDRESS"], worker_variables)
        else:
            scratch = tempfile.mkdtemp(prefix="ray-", dir=_short_temporary_folder())
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            stack.enter_context(without_network())
            _start_private(Path(scratch), worker_variables, cpus)
        stack.callback(ray.shutdown)
        yield


@contextlib.contextmanager
def without_network() -> Iterator[None]:
    """Ray takes loopback for this machine's address, whether or not it is started."""
    with mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
        yield


def require_resources(resources: Resources) -> None:
    """RLlib would wait for ever, and in silence, for what a cluster does not have."""
    if ray.util.get_current_placement_group():  # a Tune trial, which has reserved its own
        return
    learner = {"CPU": resources.threads, "GPU": min(resources.gpus, 1)}
    bundles = [learner] * resources.learners + [{"CPU": 1}] * resources.env_runners
    wanted = {"CPU": sum(each["CPU"] for each in bundles), "GPU": resources.gpus}
    have, free = ray.cluster_resources(), ray.available_resources()
    short = [
        f"{count} {kind}{'s' * (count > 1)}, and the cluster has {have.get(kind, 0):g}"
        for kind, count in wanted.items()
        if count > have.get(kind, 0)
    ]
    if not short and (room := _room_for(learner)) < resources.learners:
        short = [
            f"{resources.learners} × {resources.threads} CPUs{' and a GPU' * learner['GPU']}, each "
            f"set on one node, and the cluster's nodes have room for {room}"
        ]
    if short:
        _wait_for_growth(bundles, f"the run needs {'; and '.join(short)}")
    elif busy := [kind for kind, count in wanted.items() if count > free.get(kind, 0)]:
        needs = " and ".join(f"{wanted[kind]} {kind}s" for kind in busy)
        log.warning("The run needs %s. It will wait for those that other work holds.", needs)


def _room_for(bundle: dict[str, int]) -> int:
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    return sum(
        min(int(node.get(kind, 0) // count) for kind, count in bundle.items() if count)
        for node in nodes
    )


def _wait_for_growth(bundles: list[dict[str, int]], need: str) -> None:
    if not _autoscales():
        raise UserError(f"resources: {need}")
    demand = ray.util.placement_group(bundles)  # which has the autoscaler add all nodes at once
    try:
        while True:
            log.warning("Waiting for the autoscaler: %s", need)
            if demand.wait(_REMINDER_SECONDS):
                return
    finally:
        ray.util.remove_placement_group(demand)


def _autoscales() -> bool:
    """Ray does not tell, but nodes that `ray up` or KubeRay launched have a node type."""
    if stated := os.environ.get(AUTOSCALING_VARIABLE):
        return stated.lower() not in ("0", "false")
    state = get_cluster_resource_state(internal_kv_get_gcs_client())
    return any(node.ray_node_type_name for node in state.node_states)


def _join(address: str, worker_variables: dict[str, str]) -> None:
    if "://" in address:
        raise UserError(
            f"RAY_ADDRESS is {address}, where jobs are submitted. Run this command through "
            "`ray job submit`, or unset RAY_ADDRESS to run it on this machine."
        )
    try:
        _connect(address, {"env_vars": worker_variables})
    except (ConnectionError, ray.exceptions.AuthenticationError) as error:
        raise UserError(f"cannot join the Ray cluster at RAY_ADDRESS={address}: {error}") from None


def _connect(address: str, runtime_env: dict[str, object], **options: object) -> None:
    with mock.patch.dict(os.environ, _QUIET):
        ray.init(
            address,
            runtime_env=runtime_env,
            logging_level=logging.ERROR,
            log_to_driver=False,
            **options,
        )


def _start_private(scratch: Path, worker_variables: dict[str, str], cpus: int | None) -> None:
    # Without this file in their home, Ray's services ask cloud metadata addresses where they are.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}\n")
    private = {
        **_LOOPBACK_ONLY,
        "HOME": str(scratch),
        "PYTHONUSERBASE": site.getuserbase(),
        # Workers started in advance would lack our variables, and so never be used.
        "RAY_enable_worker_prestart": "0",
        "RAY_prestart_worker_first_driver": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _token),
    }
    # Workers run the user's code, which may look for its own files and credentials at home.
    worker_variables = {**worker_variables, "HOME": str(Path.home())}
    with mock.patch.dict(os.environ, private):
        _connect(
            "local",
            # Ray hands this to a shell as it is, so a space in the path would stop every worker.
            {"env_vars": worker_variables, "py_executable": shlex.quote(sys.executable)},
            num_cpus=cpus,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            _temp_dir=str(scratch),
        )


def _short_temporary_folder() -> str:
    """Ray's socket paths lie in it, and may hold 107 bytes at most."""
    usual = tempfile.gettempdir()
    return usual if len(os.fsencode(usual)) <= 20 else "/tmp"
