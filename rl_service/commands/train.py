from typing import Annotated

import typer

from rl_service.commands.options import Out, Seed, Settings, TrustCode, with_seed


def train(
    source: Annotated[str, typer.Argument(metavar="PRESET|FILE.yaml")],
    out: Out = None,
    seed: Seed = None,
    settings: Settings = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in --out, if there is one.")
    ] = False,
    trust_code: TrustCode = False,
) -> None:
    """Train a policy from a preset or a config file."""
    import rl_service

    config = rl_service.load_config(source, with_seed(settings, seed))
    rl_service.train(config, out, resume=resume, trust_code=trust_code)
