"""`rl-service manoeuvres`: cut a user's own tracks into manoeuvres."""

import json as json_module
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from explainers.tracks import Segment

_CSV = "CSV files"


def manoeuvres(
    track: Annotated[
        Path, typer.Argument(help="A CSV file or a Tacview .acmi file, plain or zipped.")
    ],
    json: Annotated[bool, typer.Option("--json", help="Print one JSON value.")] = False,
    online: Annotated[
        bool, typer.Option("--online", help="Use only the past at each sample, as in live use.")
    ] = False,
    flat: Annotated[
        bool, typer.Option("--flat", help="Ignore height, and give turn and speed classes.")
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE.bif", help="Tables to use instead of the shipped ones."),
    ] = None,
    time_column: Annotated[str, typer.Option(help="Seconds.", rich_help_panel=_CSV)] = "time_s",
    east_column: Annotated[str, typer.Option(help="Metres.", rich_help_panel=_CSV)] = "east_m",
    north_column: Annotated[str, typer.Option(help="Metres.", rich_help_panel=_CSV)] = "north_m",
    up_column: Annotated[
        str, typer.Option(help="Metres. Not needed with --flat.", rich_help_panel=_CSV)
    ] = "up_m",
    name_column: Annotated[
        str | None,
        typer.Option(
            help="Tells several aircraft apart.",
            show_default="aircraft, agent, callsign or name",
            rich_help_panel=_CSV,
        ),
    ] = None,
    decimal_mark: Annotated[
        str | None,
        typer.Option(help="'.' or ',', where the file leaves it in doubt.", rich_help_panel=_CSV),
    ] = None,
) -> None:
    """Cut each track in a file into manoeuvres."""
    from explainers.manoeuvres import OnlineRecogniser, recognise, recognise_online
    from explainers.tracks import CsvFormat, read_tracks

    csv_format = CsvFormat(
        time=time_column,
        east=east_column,
        north=north_column,
        up=None if flat else up_column,
        name=name_column,
        decimal_mark=decimal_mark,
    )
    tracks = read_tracks(track, csv_format)
    tables = None
    if model is not None:
        from explainers.manoeuvres.network import load_model  # pgmpy takes seconds to import

        tables = load_model(model)

    segments = {}
    for each in tracks:
        if online:
            recognition = recognise_online(each, OnlineRecogniser(flat=flat, model=tables))
        else:
            recognition = recognise(each, flat=flat, model=tables)
        segments[each.name] = recognition.segments
    (_print_json if json else _print_table)(segments)


def _print_json(segments: "dict[str, list[Segment]]") -> None:
    tracks = [
        {"name": name, "segments": [asdict(segment) for segment in its_segments]}
        for name, its_segments in segments.items()
    ]
    print(json_module.dumps({"tracks": tracks}))


def _print_table(segments: "dict[str, list[Segment]]") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console()
    numbers = (Column(header, justify="right") for header in ("from s", "to s", "confidence"))
    table = Table(Column("track", overflow="fold"), "manoeuvre", *numbers)
    for name, its_segments in segments.items():
        # A terminal would obey control characters in a name.
        printable = "".join(letter if letter.isprintable() else " " for letter in name)
        printable = printable.encode(console.encoding, "replace").decode(console.encoding)
        for segment in its_segments:
            table.add_row(
                Text(printable if segment.start == 0 else ""),
                Text(segment.manoeuvre),
                f"{segment.start_s:.1f}",
                f"{segment.end_s:.1f}",
                f"{segment.confidence:.0%}",
            )
        table.add_section()
    console.print(table)
