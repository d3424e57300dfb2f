"""Keeps a user's own `envs/` or `policies.py` from being mistaken for ours, and ours for theirs."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rl_service.jobs import reenter_working_folder

OURS = ("envs", "policies", "explainers")
PIN_VARIABLE = "RL_SERVICE_PIN_PACKAGES"  # set for Ray's workers
_ROOT = Path(__file__).resolve().parent.parent


class _Pin:
    """Finds our packages beside `rl_service`, whatever comes first on `sys.path`."""

    def __init__(self) -> None:
        self.elsewhere: dict[str, str] = {}

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name not in OURS:
            return None
        return PathFinder.find_spec(name, [self.elsewhere.get(name, str(_ROOT))])


_pin = _Pin()
_users_modules: dict[str, Any] = {}


def pin() -> None:
    if _pin not in sys.meta_path:
        sys.meta_path.insert(0, _pin)


def put_working_folder_last() -> None:
    """`python -m` and Ray put it first, where a user's `yaml.py` would hide the library."""
    here = Path.cwd()
    sys.path.sort(key=lambda entry: Path(entry).resolve() == here)


def pin_if_asked() -> None:
    if os.environ.get(PIN_VARIABLE):
        reenter_working_folder()
        put_working_folder_last()
        pin()


def refuse_clashes() -> None:
    """A program's own imports are not ours to redirect, so from Python a clash is an error."""
    for name in OURS:
        spec = find_spec(name)
        if spec and (not spec.origin or Path(spec.origin).resolve().parent.parent != _ROOT):
            place = spec.origin or next(iter(spec.submodule_search_locations or []))
            raise ImportError(
                f"{place} hides rl-service's own package {name!r}. Rename it, or use the "
                "rl-service command, which keeps the two apart."
            )


@contextlib.contextmanager
def users_view(folders: list[Path]) -> Iterator[None]:
    """While user code is imported, a name that is both theirs and ours means theirs."""
    theirs = {
        name: str(folder)
        for folder in reversed(folders)
        for name in OURS
        if folder.resolve() != _ROOT and PathFinder.find_spec(name, [str(folder)])
    }
    if not theirs:
        yield
        return

    def take_out() -> dict[str, Any]:
        names = [name for name in sys.modules if name.partition(".")[0] in theirs]
        return {name: sys.modules.pop(name) for name in names}

    pin()
    ours, _pin.elsewhere = take_out(), theirs
    sys.modules.update(_users_modules)
    try:
        yield
    finally:
        _users_modules.update(take_out())
        _pin.elsewhere = {}
        sys.modules.update(ours)
