"""From a preset's name or a YAML file, with overrides, to a checked config."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from rl_service import user_code
from rl_service.config.documents import MAX_BYTES, assigned, flattened, parse_assignment, parse_yaml
from rl_service.config.plan import plan_stages
from rl_service.config.problems import suggestion, validated
from rl_service.config.schema import Config
from rl_service.errors import UserError
from rl_service.jobs import job_working_folder

Overrides = Mapping[str, Any] | Sequence[str]
"""Dotted keys with values, or the KEY=VALUE texts of `--set`."""

_CODE_KEYS = ("env", "network", "learner", "expert")


def preset_names(kind: str = "presets") -> list[str]:
    files = (resources.files("rl_service") / kind).iterdir()
    return sorted(file.name.removesuffix(".yaml") for file in files if file.name.endswith(".yaml"))


def preset_text(name: str, kind: str = "presets") -> str:
    if name not in preset_names(kind):
        raise UserError(f"{name!r} is not among the {kind}. {suggestion(name, preset_names(kind))}")
    return (resources.files("rl_service") / kind / f"{name}.yaml").read_text(encoding="utf-8")


def read_document(source: str | os.PathLike[str], kind: str = "presets") -> dict[str, Any]:
    """A shipped document by its name, or a YAML file by its path."""
    path = Path(source).expanduser()
    if str(source) in preset_names(kind) or not (path.suffix or path.is_file()):
        text: str | bytes = preset_text(str(source), kind)
    else:
        try:
            with path.open("rb") as file:
                text = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise UserError(f"cannot read {source}: {error.strerror}") from None
    document = parse_yaml(text, str(source))
    if not isinstance(document, dict):
        raise UserError(f"{source} should hold keys and values, such as `env: teaming`")
    # A heading with nothing under it means the defaults.
    return {key: value for key, value in document.items() if value is not None}


def as_assignments(overrides: Overrides) -> dict[str, Any]:
    return dict(overrides if isinstance(overrides, Mapping) else map(parse_assignment, overrides))


def load_config(
    source: str | os.PathLike[str] | Mapping[str, Any] | Config, overrides: Overrides = ()
) -> Config:
    """`source` is a preset's name, a YAML file, a dict or a config."""
    folder = Path.cwd()
    if isinstance(source, Config):
        document = source.document()
    elif isinstance(source, Mapping):
        document = dict(source)
    else:
        document, folder = read_document(source), Path(source).expanduser().absolute().parent
    document = assigned(document, as_assignments(overrides))
    config = validated(Config, assigned(document, anchored_code(document, folder)))
    plan_stages(config)
    return config


def anchored_code(document: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Assignments that tie each named file of code to `folder`, where it lies there."""
    # A job's folder is a copy that differs each time, so paths in it must stay relative.
    job = job_working_folder()

    def anchored(value: Any) -> Any:
        if isinstance(value, dict):
            return {anchored(name): weight for name, weight in value.items()}
        if isinstance(value, list):
            return [anchored(each) for each in value]
        if not isinstance(value, str):
            return value
        return user_code.anchored(value, folder).removeprefix(f"{job}{os.sep}" if job else "")

    stages = document.get("stages")
    sections = {"": document, "validation.": document.get("validation")}
    sections |= {
        f"stages.{n}.": s for n, s in enumerate(stages if isinstance(stages, list) else [])
    }
    return {
        key: anchored(value)
        for key, value in flattened(dict(document))
        if isinstance(value, str) and key.rpartition(".")[2] in _CODE_KEYS and "env_args" not in key
    } | {
        f"{place}opponents": anchored(section["opponents"])
        for place, section in sections.items()
        if isinstance(section, Mapping) and "opponents" in section
    }
