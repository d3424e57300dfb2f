"""Joins the Ray cluster that a job runs on, or starts a private one that stays on loopback."""

from __future__ import annotations

import contextlib
import logging
import os
import secrets
import shutil
import site
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import ray
from ray._private import ray_constants

from rl_service.errors import UserError
from rl_service.packages import PIN_VARIABLE

log = logging.getLogger(__name__)

_LOOPBACK_ONLY = {
    # Otherwise Ray finds its own address by routing to a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
}
_QUIET = {"RAY_DISABLE_IMPORT_WARNING": "1", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}
_OBJECT_STORE_BYTES = 1 << 30
_token = secrets.token_hex(32)  # Ray reads it once for each process, so it must not change


def on_cluster() -> bool:
    """Whether there is a cluster to use: `ray job submit` sets RAY_ADDRESS."""
    return ray.is_initialized() or os.environ.get("RAY_ADDRESS", "local") != "local"


@contextlib.contextmanager
def ray_session() -> Iterator[None]:
    """Ray is up inside the block."""
    if ray.is_initialized():
        yield
        return
    worker_variables = {PIN_VARIABLE: "1"}
    with contextlib.ExitStack() as stack:
        if on_cluster():
            _connect(os.environ["RAY_ADDRESS"], worker_variables)
        else:
            scratch = tempfile.mkdtemp(prefix="ray-", dir=_short_temporary_folder())
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            stack.enter_context(without_network())
            _start_private(Path(scratch), worker_variables)
        stack.callback(ray.shutdown)
        yield


@contextlib.contextmanager
def without_network() -> Iterator[None]:
    """Ray takes loopback for this machine's address, whether or not it is started."""
    with mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
        yield


def require_resources(*, cpus: int, gpus: int) -> None:
    """RLlib would wait for ever, and in silence, for what a cluster does not have."""
    have = ray.cluster_resources()
    short = [
        f"{wanted} {kind}s, and the cluster has {have.get(kind, 0):g}"
        for kind, wanted in (("CPU", cpus), ("GPU", gpus))
        if wanted > have.get(kind, 0)
    ]
    if short and not _autoscales():
        raise UserError(f"resources: the run needs {'; and '.join(short)}")
    if short:
        log.warning("Waiting for the autoscaler: the run needs %s", "; and ".join(short))
        return
    free = ray.available_resources()
    if cpus > free.get("CPU", 0) or gpus > free.get("GPU", 0):
        log.warning("Waiting for other work to free %d CPUs and %d GPUs", cpus, gpus)


def _autoscales() -> bool:
    from ray._private.state import state

    config = state.get_cluster_config()
    groups = config.node_group_configs if config else []
    return any(group.max_count != group.min_count for group in groups)


def _connect(address: str, variables: dict[str, str], **options: object) -> None:
    with mock.patch.dict(os.environ, _QUIET):
        ray.init(
            address,
            runtime_env={"env_vars": variables},
            logging_level=logging.ERROR,
            log_to_driver=False,
            **options,
        )


def _start_private(scratch: Path, worker_variables: dict[str, str]) -> None:
    # Without this file in their home, Ray's services ask cloud metadata addresses where they are.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}\n")
    private = {
        **_LOOPBACK_ONLY,
        "HOME": str(scratch),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _token),
    }
    # Workers run the user's code, which may look for its own files and credentials at home.
    worker_variables = {**worker_variables, "HOME": str(Path.home())}
    with mock.patch.dict(os.environ, private):
        _connect(
            "local",
            worker_variables,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            _temp_dir=str(scratch),
        )


def _short_temporary_folder() -> str:
    """Ray's socket paths lie in it, and may hold 107 bytes at most."""
    usual = tempfile.gettempdir()
    return usual if len(os.fsencode(usual)) <= 20 else "/tmp"
