from typing import Annotated

import typer

from rl_service.commands import options
from rl_service.commands.compare import Workers, refuse_failures


def ablate(
    run: options.Run,
    out: options.Out = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each of the six variants.")] = 3,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Env steps of each. Default: as many as RUN took.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Report the steps to this score. Default: 0.9 of wins.")
    ] = None,
    ranking: Annotated[
        str | None,
        typer.Option(metavar="FOLDER", help="From `explain`. Default: explain 100 episodes."),
    ] = None,
    teacher: Annotated[bool, typer.Option(help="RUN's policy flies some early episodes.")] = True,
    team: Annotated[str | None, typer.Option(help="Whose features. Default: its first.")] = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="NAME|RUN", help="Default: the strongest script.")
    ] = None,
    workers: Workers = None,
    as_json: options.Json = False,
    settings: options.Settings = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Retrain without the most and the least important features. Repeat it to resume."""
    import rl_service

    with options.clean_output():
        result = rl_service.ablate(
            run,
            out,
            team=team,
            opponent=opponent,
            seeds=seeds,
            env_steps=steps,
            threshold=threshold,
            ranking=ranking,
            teacher=teacher,
            workers=workers,
            overrides=settings or [],
            trust_code=trust_code,
        )
    options.print_result(result, as_json)
    refuse_failures(result.comparison.failures)
