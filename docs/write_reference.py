"""Rewrites the tables of docs/config.md and docs/commands.md from the code that they describe."""

import json
from collections.abc import Iterator
from pathlib import Path

import typer
from pydantic import BaseModel

from policies.settings import ALGORITHMS, Imitation, LearnerSettings
from rl_service.cli import app
from rl_service.config import schema

MARK = "<!-- docs/write_reference.py writes everything below. -->\n"
SECTIONS = {
    "Top level": schema.Config,
    "`algorithm`": schema.Algorithm,
    "`algorithm.imitation`": Imitation,
    "`replay`": schema.Replay,
    "`collection`": schema.Collection,
    "`budget`": schema.Budget,
    "`stages`": schema.Stage,
    "A stage's `promote`": schema.Promotion,
    "A stage's `self_play`": schema.SelfPlay,
    "`validation`": schema.Validation,
    "`checkpoints`": schema.Checkpoints,
    "`resources`": schema.Resources,
    "`tracking`": schema.Tracking,
}


def config_lines() -> Iterator[str]:
    by_name = {key for settings in ALGORITHMS.values() for key in settings}
    for title, model in SECTIONS.items():
        yield f"\n## {title}\n\n| Key | Default | Meaning |\n|---|---|---|"
        for name, field in model.model_fields.items():
            if field.is_required():
                default = "required"
            elif issubclass(model, LearnerSettings) and name in by_name:
                default = "[by name](algorithms.md)"
            elif field.default in (None, {}, []) or isinstance(field.default, BaseModel):
                default = ""
            else:
                default = f"`{json.dumps(field.default).replace(chr(34), '')}`"
            if field.description:
                yield f"| `{name}` | {default} | {field.description} |"


def command_lines() -> Iterator[str]:
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        usage = " ".join([name, *(each.metavar or each.name.upper() for each in arguments)])
        yield f"\n## `{usage}`\n\n{command.help}"
        rows = [
            f"| `{(each.metavar if each in arguments else each.opts[0]) or each.name.upper()}` "
            f"| {each.help or ''} |".replace("|RUN", r"\|RUN")
            for each in command.params
            if each.help or each not in arguments
        ]
        if rows:
            yield "\n".join(["", "| | |", "|---|---|", *rows])


def pages() -> dict[Path, str]:
    found = {}
    for name, lines in (("config.md", config_lines()), ("commands.md", command_lines())):
        path = Path(__file__).with_name(name)
        found[path] = path.read_text().partition(MARK)[0] + MARK + "\n".join(lines) + "\n"
    return found


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
