"""A queue of events for MLflow, and the thread that delivers them in order."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from rl_service.credentials import redact
from rl_service.errors import UserError
from rl_service.storage import Folder
from rl_service.tracking.places import Destination, destination_for

log = logging.getLogger(__name__)

BACKLOG = "mlflow-backlog.json"
_RETRY_SECONDS = 2.0
_PATIENCE_SECONDS = 10.0  # at the end, for a store that keeps failing


class Tracker:
    """What is unsent when the `with` block ends waits in the folder, for the next tracker."""

    def __init__(self, destination: Destination, folder: Folder) -> None:
        from rl_service.tracking.delivery import Courier  # MLflow is slow to import

        self.destination, self.folder = destination, folder
        self._courier = Courier(destination, folder)
        self._queue: deque[dict[str, Any]] = deque()
        self._changed = threading.Condition()
        self._closing = self._abandoned = False
        self._failing_since: float | None = None
        self._has_backlog = folder.exists(BACKLOG)
        if self._has_backlog:
            self._queue.extend(folder.read_json(BACKLOG)["events"])
        self._thread = threading.Thread(target=self._deliver, name="mlflow", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        began = time.monotonic()
        try:
            while self._thread.is_alive():
                self._thread.join(0.05)
                if self._failing_since and time.monotonic() - began > _PATIENCE_SECONDS:
                    break
        finally:
            self._abandoned = True
            self.save_backlog()
        if self._queue:
            log.warning("MLflow is still out of reach. Later, run: rl-service sync %s", self.folder)

    @property
    def undelivered(self) -> int:
        return len(self._queue)

    def start(
        self, key: str, name: str, *, parent: str | None = None, params: Mapping[str, Any]
    ) -> None:
        self._post("start", key, name=name, parent=parent, params=_texts(params), time_ms=_now())

    def tags(self, key: str, values: Mapping[str, Any]) -> None:
        self._post("tags", key, values=_texts(values))

    def metrics(self, key: str, values: Mapping[str, float], step: int) -> None:
        numbers = {name: float(value) for name, value in values.items()}
        self._post("metrics", key, values=numbers, step=step, time_ms=_now())

    def artifacts(self, key: str, names: Iterable[str], into: str | None = None) -> None:
        """`names` are files in the tracker's folder."""
        self._post("artifacts", key, names=list(names), into=into)

    def end(self, key: str, status: str = "FINISHED") -> None:
        self._post("end", key, status=status, time_ms=_now())

    def save_backlog(self) -> None:
        """So that a killed process loses nothing that was reported before this call."""
        with self._changed:
            events = list(self._queue)
        if events:
            where = {"uri": redact(self.destination.uri), "experiment": self.destination.experiment}
            self.folder.write_json(BACKLOG, {**where, "events": events})
        elif self._has_backlog:
            self.folder.delete(BACKLOG)
        self._has_backlog = bool(events)

    def _post(self, kind: str, key: str, **fields: Any) -> None:
        with self._changed:
            self._queue.append({"kind": kind, "key": key, **fields})
            self._changed.notify()

    def _deliver(self) -> None:
        while not self._abandoned:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closing)
                if not self._queue:
                    return
            try:
                self._courier.deliver(self._queue[0])
            except Exception as error:  # whatever is wrong with the store, training goes on
                if self._failing_since is None:
                    self._failing_since = time.monotonic()
                    cause = redact(str(error)).splitlines()[0][:300] if str(error) else repr(error)
                    log.warning(
                        "MLflow is out of reach, so its records are kept for later: %s", cause
                    )
                time.sleep(_RETRY_SECONDS)
                continue
            self._failing_since = None
            with self._changed:
                self._queue.popleft()


def deliver_backlog(folder: Folder) -> int:
    """Send what an outage held back. Returns how many events that was."""
    if not folder.exists(BACKLOG):
        return 0
    backlog = folder.read_json(BACKLOG)
    if not backlog["uri"].startswith("sqlite") and "MLFLOW_TRACKING_URI" not in os.environ:
        raise UserError(f"these records are for {backlog['uri']}; set MLFLOW_TRACKING_URI to it")
    with Tracker(destination_for(folder, backlog["experiment"], backlog["uri"]), folder) as tracker:
        pass
    if tracker.undelivered:
        raise UserError(f"MLflow did not take the records; they are still in {folder / BACKLOG}")
    return len(backlog["events"])


def log_explanation(
    link: Mapping[str, Any] | None,
    folder: Folder,
    *,
    key: str,
    params: Mapping[str, Any],
    metrics: Mapping[str, float],
    files: Sequence[str],
) -> None:
    """One MLflow run, nested in the training run of `link`, with these files of `folder`."""
    link = link or {}
    destination = destination_for(folder, link.get("experiment", "explanations"), link.get("uri"))
    with Tracker(destination, folder) as tracker:
        tracker.start(key, "explanation", parent=link.get("key"), params=params)
        tracker.metrics(key, metrics, 0)
        tracker.artifacts(key, files)
        tracker.end(key)


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: redact(str(value)) for name, value in values.items()}


def _now() -> int:
    return int(time.time() * 1000)
