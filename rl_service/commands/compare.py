from typing import Annotated

import typer

from rl_service.commands import options
from rl_service.errors import UserError

Workers = Annotated[
    int | None,
    typer.Option(min=0, help="The most runs at once; 0 uses no Ray. Default: as many as fit."),
]


def compare(
    study: Annotated[str, typer.Argument(metavar="STUDY|FILE.yaml")],
    out: options.Out = None,
    scale: Annotated[float, typer.Option(help="Multiply every budget and schedule.")] = 1.0,
    seeds: Annotated[int | None, typer.Option(min=1, help="Default: the study's.")] = None,
    workers: Workers = None,
    as_json: options.Json = False,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a key of the study, or with set.KEY one of every config.",
        ),
    ] = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Train variants with several seeds each, and compare them. Repeat it to resume."""
    import rl_service

    with options.clean_output():
        result = rl_service.compare(
            study,
            out,
            scale=scale,
            workers=workers,
            overrides=[*(settings or []), *([f"seeds={seeds}"] if seeds else [])],
            trust_code=trust_code,
        )
    options.print_result(result, as_json)
    refuse_failures(result.failures)


def refuse_failures(failures: list[str]) -> None:
    if failures:
        raise UserError("\n".join(["these runs failed; repeat the command to retry:", *failures]))
