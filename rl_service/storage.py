"""A folder on a local disk or behind a pyarrow URI, whose files appear whole or not at all."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import fs

from rl_service.credentials import redact
from rl_service.errors import UserError

_PARTIAL = ".partial"
_ENDPOINT_VARIABLES = {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"}


class Folder:
    """`str(folder)` is safe to show. `location` may hold credentials, and opens it again."""

    def __init__(self, location: str | os.PathLike[str] | Folder) -> None:
        self.location: str = location.location if isinstance(location, Folder) else str(location)
        if "://" not in self.location:
            self.location = str(Path(self.location).expanduser().absolute())
            self.filesystem, self.path = fs.LocalFileSystem(), self.location
            return
        # Without a region, the S3 client asks the cloud's metadata address for one.
        if "endpoint_override" in self.location or _ENDPOINT_VARIABLES & os.environ.keys():
            os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        try:
            self.filesystem, self.path = fs.FileSystem.from_uri(self.location)
        except (pa.ArrowException, OSError) as error:
            raise UserError(redact(f"cannot open {self.location}: {error}")) from None

    def __str__(self) -> str:
        return redact(self.location)

    def __truediv__(self, name: str) -> Folder:
        return self._moved(lambda path: f"{path}/{name}")

    @property
    def parent(self) -> Folder:
        return self._moved(lambda path: path.rpartition("/")[0] or "/")

    @property
    def name(self) -> str:
        return self.path.rstrip("/").rpartition("/")[2]

    @property
    def local_path(self) -> Path | None:
        return Path(self.path) if isinstance(self.filesystem, fs.LocalFileSystem) else None

    def file(self, name: str) -> str:
        """A file's path on `filesystem`, as pyarrow's readers take it."""
        return f"{self.path.rstrip('/')}/{name}"

    def exists(self, name: str) -> bool:
        with self._faults("read from"):
            return self.filesystem.get_file_info(self.file(name)).type != fs.FileType.NotFound

    def names(self) -> list[str]:
        """What lies directly in it, sorted, without files that are still being written."""
        return [name for name in self._entries() if not name.endswith(_PARTIAL)]

    def read_bytes(self, name: str) -> bytes:
        """Raises FileNotFoundError, for the caller to say what the file was."""
        with (
            self._faults("read from", passing=FileNotFoundError),
            self.filesystem.open_input_stream(self.file(name), compression=None) as stream,
        ):
            return stream.read()

    def read_json(self, name: str) -> Any:
        try:
            return json.loads(self.read_bytes(name))
        except FileNotFoundError:
            raise UserError(f"{self / name} is missing") from None
        except ValueError as error:
            raise UserError(f"{self / name} is damaged: {error}") from None

    def write_bytes(self, name: str, data: bytes) -> None:
        with self.writing(name) as path:
            path.write_bytes(data)

    def write_json(self, name: str, value: Any) -> None:
        self.write_bytes(name, (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode())

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A local path to write to. It becomes `name` when the block ends without an error."""
        if self.local_path is None:
            with tempfile.TemporaryDirectory() as scratch:
                yield Path(scratch, "file")
                self._copy(str(Path(scratch, "file")), self.file(name), upload=True)
            return
        final = self.local_path / name
        partial = final.with_name(f".{final.name}.{uuid.uuid4().hex[:8]}{_PARTIAL}")
        try:
            final.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            with partial.open("rb") as written:
                os.fsync(written.fileno())
            partial.replace(final)
        except OSError as error:
            raise UserError(f"cannot write {final}: {error.strerror or error}") from None
        finally:
            with contextlib.suppress(OSError):
                partial.unlink()

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        """A local path that holds the file while the block lasts."""
        if self.local_path is not None:
            yield self.local_path / name
            return
        with tempfile.TemporaryDirectory() as scratch:
            self._copy(self.file(name), str(Path(scratch, "file")), upload=False)
            yield Path(scratch, "file")

    def delete(self, name: str) -> None:
        with self._faults("delete from"), contextlib.suppress(FileNotFoundError):
            self.filesystem.delete_file(self.file(name))

    def delete_partial_files(self) -> None:
        """What a killed writer left. Only for a folder that nobody else is writing to."""
        for name in self._entries():
            if name.endswith(_PARTIAL) or name.startswith(".tmp"):  # as safetensors names its own
                self.delete(name)

    def _moved(self, change: Callable[[str], str]) -> Folder:
        """Another path on the same filesystem. A URI keeps its options."""
        other = object.__new__(Folder)
        base, mark, options = (
            self.location.partition("?") if "://" in self.location else (self.location, "", "")
        )
        other.location = f"{change(base.rstrip('/'))}{mark}{options}"
        other.filesystem, other.path = self.filesystem, change(self.path.rstrip("/"))
        return other

    def _entries(self) -> list[str]:
        selector = fs.FileSelector(self.path, allow_not_found=True)
        with self._faults("list"):
            return sorted(info.base_name for info in self.filesystem.get_file_info(selector))

    def _copy(self, source: str, destination: str, *, upload: bool) -> None:
        ends = [fs.LocalFileSystem(), self.filesystem]
        origin, target = ends if upload else reversed(ends)
        with self._faults("write to" if upload else "read from"):
            fs.copy_files(
                source, destination, source_filesystem=origin, destination_filesystem=target
            )

    @contextlib.contextmanager
    def _faults(self, verb: str, passing: type[OSError] | tuple[()] = ()) -> Iterator[None]:
        try:
            yield
        except passing:
            raise
        except OSError as error:
            raise UserError(redact(f"cannot {verb} {self}: {error}")) from None


def check_format(document: Any, kind: str, supported: int, where: object) -> None:
    """Refuse a stored document of another kind, or of a later version than this code reads."""
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{where} is not a {kind}: it has no format_version")
    if version > supported:
        raise UserError(
            f"{where} is a {kind} of format version {version}, and this rl-service reads up to "
            f"{supported}; upgrade rl-service"
        )
