"""`rl-service explain`."""

import json
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from rl_service.commands.options import Json, TrustCode, clean_output


class Baseline(StrEnum):
    manoeuvre = "manoeuvre"
    step = "step"
    background = "background"


class GroupBy(StrEnum):
    feature = "feature"
    subject = "subject"


def explain(
    episodes: Annotated[str, typer.Argument(help="A folder or URI from `evaluate --record`.")],
    out: Annotated[
        str | None, typer.Option(help="Where the results go.", show_default="EPISODES/explanation")
    ] = None,
    baseline: Annotated[
        Baseline,
        typer.Option(
            help="Compare with the previous manoeuvre's start, the previous step, or observations "
            "from all over the episode."
        ),
    ] = Baseline.manoeuvre,
    hold: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN",
            help="Keep features fixed: a name, a wildcard, or last_action. Repeatable.",
        ),
    ] = None,
    group_by: Annotated[
        GroupBy, typer.Option(help="With subject, all that concerns one unit counts as one.")
    ] = GroupBy.feature,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PATTERN,...", help="A group of your own. Repeatable."),
    ] = None,
    evaluations: Annotated[
        int,
        typer.Option(help="Of the network, for each decision; at least about 10 for each feature."),
    ] = 4096,
    max_decisions: Annotated[int, typer.Option(help="The most to explain in an episode.")] = 100,
    ranking_steps: Annotated[
        int, typer.Option(help="Steps sampled from each episode for the global ranking.")
    ] = 16,
    seed: Annotated[int, typer.Option(help="Of the sampling.")] = 0,
    show: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="An episode that the report must replay. Repeatable."),
    ] = None,
    acmi: Annotated[bool, typer.Option("--acmi", help="Also write Tacview files.")] = False,
    workers: Annotated[
        int | None,
        typer.Option(help="The most Ray tasks at once; 0 uses no Ray.", show_default="every CPU"),
    ] = None,
    track: Annotated[bool, typer.Option(help="Log new results to MLflow.")] = True,
    trust_code: TrustCode = False,
    as_json: Json = False,
) -> None:
    """Explain the key decisions in recorded episodes, and write an HTML report."""
    from rl_service.explain import explain as explain_episodes

    groups: dict[str, list[str]] = {}
    for each in group or []:
        name, _, patterns = each.partition("=")
        if not name or not patterns:
            raise typer.BadParameter(f"{each!r} is not NAME=PATTERN,...", param_hint="--group")
        groups.setdefault(name, []).extend(pattern.strip() for pattern in patterns.split(","))
    with clean_output():
        summary = explain_episodes(
            episodes,
            out,
            show=show or (),
            acmi=acmi,
            workers=workers,
            track=track,
            trust_code=trust_code,
            baseline=baseline.value,
            hold=hold or (),
            group_by=group_by.value,
            groups=groups,
            evaluations=evaluations,
            max_decisions=max_decisions,
            ranking_steps=ranking_steps,
            seed=seed,
        )
    typer.echo(json.dumps(asdict(summary)) if as_json else summary)
    for problem in summary.problems:
        typer.echo(f"Not explained: {problem}", err=True)
    if summary.problems:
        raise typer.Exit(2)
