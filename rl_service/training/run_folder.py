"""The files of a run. docs/formats.md describes them."""

from __future__ import annotations

import contextlib
import logging
import platform
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from filelock import FileLock, Timeout

from rl_service.config import Config
from rl_service.config.documents import dump_yaml, flattened, parse_yaml
from rl_service.config.problems import validated
from rl_service.credentials import redact
from rl_service.errors import UserError
from rl_service.storage import Folder, check_format
from rl_service.tracking import Destination, destination_for
from rl_service.trees import load_tree, save_tree

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_LOCK = ".lock"
_LIBRARIES = ("rl-service", "ray", "torch", "numpy", "numba", "gymnasium", "pettingzoo", "mlflow")
_FREE_ON_RESUME = ("budget", "resources", "checkpoints", "tracking")


class RunFolder:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._checkpoints = folder / "checkpoints"

    @property
    def exists(self) -> bool:
        return self.folder.exists("run.json")

    def identity(self) -> dict[str, Any]:
        if not self.exists:
            raise UserError(f"there is no run at {self.folder}")
        document = self.folder.read_json("run.json")
        check_format(document, "run", FORMAT_VERSION, self.folder)
        return document

    def config(self) -> Config:
        self.identity()
        text = self.folder.read_bytes("config.yaml")
        return validated(Config, parse_yaml(text, str(self.folder / "config.yaml")))

    def check_free(self, config: Config, *, resume: bool) -> None:
        """Before anything is written: this run may train here."""
        if self.exists and not resume:
            raise UserError(
                f"{self.folder} already holds a run. Continue it with --resume, or choose another "
                "--out."
            )
        if self.exists:
            self._check_same(config)
        elif clashes := {"config.yaml", "policy", "checkpoints", "snapshots", "summary.json"} & set(
            self.folder.names()
        ) - ({"config.yaml"} if self.folder.exists(_LOCK) else set()):
            raise UserError(
                f"{self.folder} is not a run, and training there would overwrite its "
                f"{', '.join(sorted(clashes))}. Choose another --out."
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Object stores have no locks, so this guards local folders only."""
        path = self.folder.local_path
        if path is None:
            yield
            return
        try:
            path.mkdir(parents=True, exist_ok=True)
            held = FileLock(path / _LOCK).acquire(blocking=False)
        except Timeout:
            raise UserError(f"another process is training in {self.folder}") from None
        except OSError as error:
            raise UserError(f"cannot write to {self.folder}: {error.strerror}") from None
        with held:
            self._checkpoints.delete_partial_files()
            yield

    def destination(self, config: Config) -> Destination:
        earlier = self.identity()["mlflow"] if self.exists else {}
        name = earlier.get("experiment") or config.tracking.experiment or short_name(config.env)
        return destination_for(self.folder, name, earlier.get("uri"))

    def record(self, config: Config, destination: Destination) -> dict[str, Any]:
        """Write the config and, for a new run, its identity, which is returned."""
        self.folder.write_bytes("config.yaml", redact(dump_yaml(config.document())).encode())
        if not self.exists:
            link = {
                "uri": redact(destination.uri),
                "experiment": destination.experiment,
                "key": uuid.uuid4().hex,
            }
            self.folder.write_json(
                "run.json",
                {
                    "format_version": FORMAT_VERSION,
                    "created": datetime.now(UTC).isoformat(timespec="seconds"),
                    "versions": _versions(),
                    "mlflow": link,
                },
            )
        return self.identity()

    def save_checkpoint(self, state: dict[str, Any], keep: int) -> None:
        earlier = self._checkpoint_names()
        number = int(earlier[-1].partition(".")[0]) + 1 if earlier else 1
        with self._checkpoints.writing(f"{number:08}.safetensors") as path:
            save_tree({"format_version": FORMAT_VERSION, **state}, path)
        for name in earlier[: max(len(earlier) - keep + 1, 0)]:
            self._checkpoints.delete(name)

    def load_checkpoint(self) -> dict[str, Any] | None:
        """The newest that is whole, or None if none was written."""
        faults = []
        for name in reversed(self._checkpoint_names()):
            try:
                with self._checkpoints.reading(name) as path:
                    state = load_tree(path)
            except UserError:
                raise
            except ValueError as error:
                faults.append(
                    (name, f"the checkpoint {self._checkpoints / name} is damaged: {error}")
                )
                continue
            check_format(state, "checkpoint", FORMAT_VERSION, self._checkpoints / name)
            for damaged, message in faults:
                log.warning("Going on from an earlier one, because %s", message)
                self._checkpoints.delete(damaged)  # or it would count as one of those kept
            return state
        if faults:
            raise UserError("\n".join(message for _, message in faults))
        return None

    def _checkpoint_names(self) -> list[str]:
        names = self._checkpoints.names()
        return [name for name in names if name.removesuffix(".safetensors").isdecimal()]

    def changes(self, config: Config, ignored: tuple[str, ...]) -> list[str]:
        """How `config` differs from the run's own, outside the `ignored` sections."""
        before, now = (
            {key: redact(str(value)) for key, value in flattened(each.model_dump(mode="json"))}
            for each in (self.config(), config)
        )
        return [
            f"{key} was {before.get(key, 'not set')} and is now {now.get(key, 'not set')}"
            for key in {**before, **now}
            if before.get(key) != now.get(key) and not key.startswith(ignored)
        ]

    def _check_same(self, config: Config) -> None:
        if changes := self.changes(config, _FREE_ON_RESUME):
            raise UserError(
                f"--resume needs the run's own settings, but {'; '.join(changes[:5])}. Only "
                f"{', '.join(_FREE_ON_RESUME)} may change. Repeat the first command with --resume, "
                "or start a new run from this one with --set warm_start=RUN."
            )


def short_name(env: str) -> str:
    """`mpe2.simple_tag_v4:parallel_env` is simple_tag_v4, and `games/chase.py:make` is chase."""
    return env.partition(":")[0].removesuffix(".py").replace("/", ".").rpartition(".")[2]


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        # Uninstalled when it runs from a job's copy of the source.
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
