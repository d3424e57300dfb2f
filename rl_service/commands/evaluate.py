from typing import Annotated

import typer

from rl_service.commands import options


def evaluate(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN",
            help="A run. With --set env=NAME: a script, file.py:factory or RLlib checkpoint.",
        ),
    ],
    opponent: Annotated[
        str | None, typer.Option(metavar="NAME|RUN", help="Default: the strongest script.")
    ] = None,
    team: Annotated[str | None, typer.Option(help="The side to judge. Default: its first.")] = None,
    episodes: options.Episodes = None,
    seed: options.Seed = 0,
    record: Annotated[
        str | None, typer.Option(metavar="EPISODES", help="Keep the episodes here, as Parquet.")
    ] = None,
    as_json: options.Json = False,
    settings: options.Settings = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Judge a policy on fresh episodes."""
    import rl_service

    with options.clean_output():
        result = rl_service.evaluate(
            run,
            opponent=opponent,
            team=team,
            episodes=episodes,
            seed=seed or 0,
            record=record,
            overrides=settings or [],
            trust_code=trust_code,
        )
    options.print_result(result, as_json)
