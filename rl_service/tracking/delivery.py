"""Carries out events against an MLflow store. Doing one twice does no harm."""

from __future__ import annotations

import logging
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from rl_service.credentials import redact
from rl_service.storage import Folder
from rl_service.tracking.places import Destination

# These are read at import. The tracker does its own retrying, off the training thread.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

log = logging.getLogger(__name__)
logging.getLogger("alembic").setLevel(logging.ERROR)

KEY_TAG = "rl_service.key"
_LONGEST_VALUE = 6000
_UPLOAD_TRIES = 3
_HOPELESS = ("INVALID_PARAMETER_VALUE", "BAD_REQUEST")

Event = dict[str, Any]


class Courier:
    """Runs are known by our own keys, so they can be named before the store is reachable."""

    def __init__(self, destination: Destination, folder: Folder) -> None:
        self.destination, self.folder = destination, folder
        self._run_ids: dict[str, str] = {}
        self._client: Any = None
        self._failed_uploads = 0  # in a row

    def deliver(self, event: Event) -> None:
        """Raises if it is worth trying again."""
        if self._client is None:
            self._connect()
        try:
            getattr(self, f"_{event['kind']}")(**{k: v for k, v in event.items() if k != "kind"})
        except MlflowException as error:
            if error.error_code not in _HOPELESS:
                raise
            log.warning("MLflow refused some %s: %s", event["kind"], redact(error.message))

    def _connect(self) -> None:
        database = self.destination.database
        if database is None:
            self._client = self._open(artifacts=None)
            return
        database.parent.mkdir(parents=True, exist_ok=True)
        # Two runs that create the tables at once would corrupt them.
        with FileLock(f"{database}.lock"):
            self._client = self._open(artifacts=(database.parent / "mlartifacts").as_uri())

    def _open(self, artifacts: str | None) -> Any:
        client, name = MlflowClient(self.destination.uri), self.destination.experiment
        found = client.get_experiment_by_name(name)
        if found and found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        self._experiment = (
            found.experiment_id if found else client.create_experiment(name, artifacts)
        )
        return client

    def _find(self, key: str) -> str | None:
        if key not in self._run_ids and re.fullmatch(r"[\w/-]+", key):
            for run in self._client.search_runs([self._experiment], f"tags.`{KEY_TAG}` = '{key}'"):
                self._run_ids[key] = run.info.run_id
        return self._run_ids.get(key)

    def _id(self, key: str, name: str | None = None, time_ms: int | None = None) -> str:
        if not self._find(key):
            run = self._client.create_run(self._experiment, time_ms, {KEY_TAG: key}, name)
            self._run_ids[key] = run.info.run_id
        return self._run_ids[key]

    def _start(
        self, key: str, name: str, parent: str | None, params: dict[str, str], time_ms: int
    ) -> None:
        run_id = self._id(key, name, time_ms)
        self._client.update_run(run_id, "RUNNING")
        if parent and (parent_id := self._find(parent)):
            self._client.set_tag(run_id, "mlflow.parentRunId", parent_id)
        # A parameter cannot change, so what a resumed run changes becomes a tag.
        logged = self._client.get_run(run_id).data.params
        params = {_safe(name): value[:_LONGEST_VALUE] for name, value in params.items()}
        fresh = [Param(name, value) for name, value in params.items() if name not in logged]
        for chunk in _chunks(fresh, 100):
            self._client.log_batch(run_id, params=chunk)
        self._tags(key, {f"resumed.{k}": v for k, v in params.items() if logged.get(k, v) != v})

    def _tags(self, key: str, values: dict[str, str]) -> None:
        tags = [RunTag(_safe(name), value[:_LONGEST_VALUE]) for name, value in values.items()]
        for chunk in _chunks(tags, 100):
            self._client.log_batch(self._id(key), tags=chunk)

    def _metrics(self, key: str, values: dict[str, float], step: int, time_ms: int) -> None:
        metrics = [Metric(_safe(name), value, time_ms, step) for name, value in values.items()]
        for chunk in _chunks(metrics, 1000):
            self._client.log_batch(self._id(key), metrics=chunk)

    def _artifacts(self, key: str, names: list[str], into: str | None) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            for name in filter(self.folder.exists, names):
                Path(scratch, Path(name).name).write_bytes(self.folder.read_bytes(name))
            try:
                self._client.log_artifacts(self._id(key), scratch, into)
            except Exception as error:
                self._client.get_run(self._id(key))  # raises if the whole store is out of reach
                self._failed_uploads += 1
                if self._failed_uploads < _UPLOAD_TRIES:
                    raise
                # Otherwise a full or forbidden artifact store would hold back every metric.
                cause = redact(str(error))[:300]
                log.warning("MLflow takes no files, so they are only in %s: %s", self.folder, cause)
            else:
                self._failed_uploads = 0

    def _end(self, key: str, status: str, time_ms: int) -> None:
        self._client.set_terminated(self._id(key), status, time_ms)


def _safe(name: str) -> str:
    return re.sub(r"[^\w./ -]|\.\.", "_", name)[:250]


def _chunks(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))
