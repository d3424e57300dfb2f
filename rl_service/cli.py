"""The command line. Each command imports what it needs when it runs, so that help is instant."""

from __future__ import annotations

import sys

import typer

from envs.errors import EnvError
from explainers.errors import ExplainError
from policies.errors import LearningError
from rl_service.commands import (
    ablate,
    check_env,
    compare,
    demo,
    evaluate,
    explain,
    exploit,
    export,
    manoeuvres,
    presets,
    sync,
    tournament,
    train,
)
from rl_service.credentials import redact
from rl_service.errors import Interrupted, UserCodeError, UserError, WorkerError

app = typer.Typer(
    help="Train competing teams of agents, track them in MLflow, and explain their decisions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    presets.presets,
    train.train,
    evaluate.evaluate,
    tournament.tournament,
    exploit.exploit,
    compare.compare,
    explain.explain,
    manoeuvres.manoeuvres,
    ablate.ablate,
    export.export,
    check_env.check_env,
    sync.sync,
):
    app.command()(command)


def run() -> None:
    try:
        app(prog_name="rl-service")
    except (UserError, EnvError, LearningError, ExplainError) as error:
        _fail(error, 2)
    except (UserCodeError, WorkerError) as error:
        _fail(error, 1)
    except Interrupted as stop:
        print(stop, file=sys.stderr)
        sys.exit(128 + stop.signal_number)


def _fail(error: Exception, code: int) -> None:
    print(f"Error: {redact(str(error))}", file=sys.stderr)
    sys.exit(code)
