"""Code that a config names: `package.module:name` or `path/to/file.py:name`."""

from __future__ import annotations

import functools
import hashlib
import re
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from rl_service import packages
from rl_service.errors import UserError

_REFERENCE = re.compile(r"(?P<place>.+\.py|[\w.]+):(?P<name>[A-Za-z_][\w.]*)")
_SHIPPED = re.compile(r"mpe2\.simple\w*_v\d+:parallel_env")


def is_code(reference: str) -> bool:
    return bool(_REFERENCE.fullmatch(reference))


def require_trust(reference: str | None, trusted: bool, where: object) -> None:
    """Stored files may come from a stranger, so the code that they name needs consent."""
    if reference and ":" in reference and not trusted and not _SHIPPED.fullmatch(reference):
        raise UserError(
            f"{where} names the code {reference!r}, which would run on this machine. "
            "If you trust it, add --trust-code (in Python, trust_code=True)."
        )


def anchored(reference: str, folder: Path) -> str:
    """With a file's path made absolute: beside the config if it is there, else from here."""
    match = _REFERENCE.fullmatch(reference)
    if not match or not match["place"].endswith(".py"):
        return reference
    path = Path(match["place"]).expanduser()
    path = (folder / path if (folder / path).exists() else path).absolute()
    return f"{path}:{match['name']}"


def load(reference: str) -> Any:
    match = _REFERENCE.fullmatch(reference)
    if not match:
        raise UserError(f"{reference!r} is neither package.module:name nor path/to/file.py:name")
    module = _module(match["place"], Path.cwd())
    try:
        return functools.reduce(getattr, match["name"].split("."), module)
    except AttributeError:
        raise UserError(f"{match['place']} has nothing named {match['name']!r}") from None


@functools.cache
def _module(place: str, here: Path) -> ModuleType:
    folders = [here, Path(place).absolute().parent] if place.endswith(".py") else [here]
    # At the end of the path, so that a stray file cannot stand in for an installed library.
    sys.path += [str(folder) for folder in folders if str(folder) not in sys.path]
    with packages.users_view(folders):
        return _run_file(Path(place).absolute()) if place.endswith(".py") else _import(place)


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise UserError(f"there is no file {path}")
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name and f"{name}.".startswith(f"{error.name}."):
            raise UserError(f"there is no module {name!r}; is it installed?") from None
        raise
