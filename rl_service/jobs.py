"""What differs when the program runs as a Ray job. Imports no Ray."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rl_service.errors import UserError

if TYPE_CHECKING:
    from rl_service.storage import Folder

QUEUED_TASKS = 256  # enough for an autoscaler to see the demand
_UNPACKED = ("runtime_resources", "working_dir_files")


def job_working_folder(path: Path | None = None) -> Path | None:
    """The temporary copy of a job's working folder that holds `path`, if any."""
    path = (path or Path.cwd()).resolve()
    return next((each for each in (path, *path.parents) if each.parts[-3:-1] == _UNPACKED), None)


@contextlib.contextmanager
def own_working_folder() -> Iterator[None]:
    """For a driver. Where nodes share a disk, each deletes the job's folder to unpack it anew."""
    shared = job_working_folder()
    if shared is None:
        yield
        return
    with tempfile.TemporaryDirectory(dir=shared.parent) as own:
        shutil.copytree(shared, own, copy_function=os.link, dirs_exist_ok=True)
        with contextlib.chdir(own / Path.cwd().relative_to(shared)):
            yield


def reenter_working_folder() -> None:
    """For a worker, whose folder may have been unpacked anew since it started."""
    folder = Path(os.environ.get("PYTHONPATH", "").partition(os.pathsep)[0])  # Ray puts it there
    try:
        Path.cwd()
    except FileNotFoundError:
        os.chdir(folder)


def refuse_temporary(folder: Folder, what: str) -> None:
    if folder.local_path and job_working_folder(folder.local_path):
        raise UserError(
            f"{what} would be written to {folder}, in the job's temporary working folder, which "
            "Ray deletes. Give an absolute path on lasting storage, or a URI such as s3://."
        )
