"""Which MLflow store a run reports to, and how to open it."""

from __future__ import annotations

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from rl_service.credentials import redact
from rl_service.errors import UserError
from rl_service.jobs import job_working_folder
from rl_service.storage import Folder

_SQLITE = "sqlite:///"
# No calls out for telemetry or a model catalogue, and no job workers, which are slow to start.
_UI_VARIABLES = (
    "MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI= "
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false"
)


@dataclass(frozen=True)
class Destination:
    uri: str
    experiment: str

    @property
    def database(self) -> Path | None:
        """The file of an embedded store."""
        return (
            Path(unquote(self.uri.removeprefix(_SQLITE))) if self.uri.startswith(_SQLITE) else None
        )

    def how_to_open(self) -> str:
        if self.uri.startswith("http"):
            return redact(self.uri)
        store = shlex.quote(self.uri) if redact(self.uri) == self.uri else '"$MLFLOW_TRACKING_URI"'
        program = f"{shlex.quote(sys.executable)} -m mlflow ui --workers 1"
        return f"{_UI_VARIABLES} {program} --backend-store-uri {store}"


def destination_for(folder: Folder, experiment: str, earlier_uri: str | None = None) -> Destination:
    """MLFLOW_TRACKING_URI, or else SQLite beside the folder, so that neighbours can be compared.

    An `earlier_uri` comes from a stored file, so it is followed only to a database on this disk.
    """
    uri = os.environ.get("MLFLOW_TRACKING_URI")
    database = Destination(uri or earlier_uri or "", experiment).database
    if not uri and not (database and database.is_file()):
        path = folder.local_path
        beside = Path.cwd() if path is None else path.parent
        if path and beside.exists() and not os.access(beside, os.W_OK):
            beside = path
        database = beside / "mlflow.db"
    if database is None:
        return Destination(str(uri), experiment)
    if job_working_folder(database):
        raise UserError(
            "MLflow would write to the job's temporary working folder, which Ray deletes. "
            "Set MLFLOW_TRACKING_URI to a server."
        )
    escaped = "".join(quote(each) if each in "%?#" else each for each in str(database.absolute()))
    return Destination(_SQLITE + escaped, experiment)


def tracking_link(run: Folder) -> dict[str, Any] | None:
    """What ties later work to a training run: its `uri`, `experiment` and `key`."""
    return run.read_json("run.json").get("mlflow") if run.exists("run.json") else None
