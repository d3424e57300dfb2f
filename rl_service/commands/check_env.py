from typing import Annotated

import typer

from rl_service.commands.options import Settings, clean_output
from rl_service.errors import UserError


def check_env(
    env: Annotated[
        str,
        typer.Argument(
            metavar="ENV",
            help="A scenario, package.module:factory, file.py:factory, a Gymnasium id or a config.",
        ),
    ],
    settings: Settings = None,
) -> None:
    """Play an env at random, and say what is wrong with it and where."""
    from rl_service.config import load_config

    config = load_config(env if env.endswith((".yaml", ".yml")) else {"env": env}, settings or [])

    from envs.check import check_game, describe_game
    from rl_service.games import game_facts, unstacked_game

    with clean_output():
        findings = check_game(lambda worlds: unstacked_game(config, worlds))
        errors = sum(finding.severity == "error" for finding in findings)
        description = "" if errors else describe_game(game_facts(config).spec)
    for finding in findings:
        print(f"{finding.severity}: {finding}")
    if errors:
        raise UserError(f"{env} cannot be trained on: see the {errors} errors above")
    print(f"{description}\n{env} is ready to train on.")
