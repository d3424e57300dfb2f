from typing import Annotated

import typer

from rl_service.commands import options


def tournament(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="Runs or snapshots.")],
    episodes: options.Episodes = None,
    seed: options.Seed = 0,
    scripts: Annotated[bool, typer.Option(help="The env's scripts take part.")] = True,
    snapshots: Annotated[
        bool, typer.Option("--snapshots", help="So does the snapshot of each stage of each run.")
    ] = False,
    as_json: options.Json = False,
    settings: options.Settings = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Play policies against one another, and rate them."""
    import rl_service

    with options.clean_output():
        result = rl_service.tournament(
            runs,
            episodes=episodes,
            seed=seed or 0,
            scripts=scripts,
            snapshots=snapshots,
            overrides=settings or [],
            trust_code=trust_code,
        )
    options.print_result(result, as_json)
