"""Options that several commands share, and the rule for `--json`."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

Run = Annotated[str, typer.Argument(metavar="RUN", help="A run's folder or URI.")]
Out = Annotated[str | None, typer.Option(metavar="FOLDER", help="Where to write: a path or a URI.")]
Seed = Annotated[int | None, typer.Option(min=0, help="The random seed.")]
Episodes = Annotated[
    int | None, typer.Option(min=1, help="Default: 1,000, or 100 in a Python env.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a config key. May be repeated."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
TrustCode = Annotated[
    bool, typer.Option("--trust-code", help="Import the code that stored runs name.")
]


def with_seed(settings: list[str] | None, seed: int | None) -> list[str]:
    return [*(settings or []), *([] if seed is None else [f"seed={seed}"])]


@contextlib.contextmanager
def clean_output() -> Iterator[None]:
    """Whatever a user's env or a library prints goes to standard error."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_result(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.as_dict())
    else:
        print(result)
