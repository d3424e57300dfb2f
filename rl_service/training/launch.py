"""`train`: checks all that it can, starts what the run needs, and hands over to the loop."""

from __future__ import annotations

import contextlib
import logging
import os
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import torch

from rl_service import cluster
from rl_service.config import Config, load_config
from rl_service.config.loading import Overrides
from rl_service.config.plan import plan_stages
from rl_service.config.schema import Resources
from rl_service.errors import Interrupted, UserError
from rl_service.jobs import refuse_temporary
from rl_service.policy import load_policy
from rl_service.storage import Folder
from rl_service.tracking import Tracker
from rl_service.training.casting import Cast, cast_stage
from rl_service.training.league import League
from rl_service.training.loop import Loop
from rl_service.training.progress import Display, score_text
from rl_service.training.record import Summary
from rl_service.training.reporter import Reporter, ValidationHook
from rl_service.training.roster import Roster
from rl_service.training.run_folder import RunFolder, short_name
from rl_service.training.sequence import check_sequence
from rl_service.training.validation import Validator


def train(
    config: str | os.PathLike[str] | Mapping[str, Any] | Config,
    out: str | os.PathLike[str] | Folder | None = None,
    *,
    overrides: Overrides = (),
    resume: bool = False,
    trust_code: bool = False,
    quiet: bool = False,
    on_validation: ValidationHook | None = None,
) -> Summary:
    """`config` is a preset's name, a YAML file, a dict or a `Config`.

    With `resume`, a run in `out` goes on, and an empty `out` starts one. `trust_code` is for the
    other runs that the config names. Ctrl-C and SIGTERM save the run and raise `Interrupted`.
    """
    config = load_config(config, overrides)
    if resume and out is None:
        raise UserError("--resume needs --out, to know which run to continue")
    run = RunFolder(Folder(out or new_run_path(short_name(config.env))))
    refuse_temporary(run.folder, "the run")
    run.check_free(config, resume=resume)
    destination = run.destination(config)

    casts, validator, league = prepare(config, trust_code=trust_code)

    with contextlib.ExitStack() as stack:
        stack.enter_context(_quiet_libraries())
        roster = Roster(config, stack.enter_context(_ray_for(config.resources)), league)
        stack.callback(roster.close)
        stack.enter_context(run.locked())
        checkpoint = run.load_checkpoint()
        if not checkpoint:
            roster.enter(casts[0])  # so that a mistake in the settings leaves no half-made run
        identity = run.record(config, destination)
        display = stack.enter_context(Display(quiet=quiet))
        display.say(f"Run: {run.folder}\nMLflow UI: {destination.how_to_open()}")
        tracker = stack.enter_context(Tracker(destination, run.folder))
        reporter = Reporter(config, identity, tracker, display, on_validation)
        loop = Loop(config, casts, run, roster, validator, reporter)
        try:
            with _deferred_signals() as received:
                summary = loop.train(checkpoint, lambda: bool(received))
        except BaseException:
            reporter.run_ended(None, "FAILED")
            raise
        reporter.run_ended(summary, "KILLED" if received else "FINISHED")
    if received:
        raise Interrupted(received[0], f"Saved {run.folder}. Continue it with --resume.")
    kept = "last policy"
    if summary.validation:
        kept = f"policy with validation {score_text(summary.validation)}"
    display.say(
        f"Trained for {summary.env_steps:,} steps in {summary.train_seconds:.0f} s. "
        f"Kept the {kept}."
    )
    return summary


def prepare(config: Config, *, trust_code: bool) -> tuple[list[Cast], Validator, League]:
    """Writes nothing and starts nothing, so it also serves to check a config."""
    casts = [cast_stage(config, each, trust_code=trust_code) for each in plan_stages(config)]
    validator = Validator(
        config, [team for cast in casts for team in cast.learners], trust_code=trust_code
    )
    league = League(config.seed)
    if config.warm_start:
        _warm_start(league, config.warm_start, casts[0], trust_code)
    check_sequence(casts, league, validator.facts)
    return casts, validator, league


def new_run_path(name: str) -> str:
    return f"runs/{name}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid() % 1000:03}"


def _warm_start(league: League, source: str, first: Cast, trust_code: bool) -> None:
    policy = load_policy(source, trust_code=trust_code)
    if not set(policy.teams) & set(first.learners):
        policy = policy.recast(first.facts.spec.team(first.learners[0]), first.planned.env)
    league.add("warm start", policy)


@contextlib.contextmanager
def _ray_for(wanted: Resources) -> Iterator[Resources]:
    """Starts or joins Ray if anything is to run in it. Gives the resources as RLlib takes them."""
    clustered = cluster.on_cluster()
    if wanted.gpus > torch.cuda.device_count() and not clustered:
        raise UserError(
            f"resources.gpus: the run needs {wanted.gpus} GPUs, and torch finds "
            f"{torch.cuda.device_count()} on this machine"
        )
    if wanted.gpus > 1 or (wanted.gpus and clustered):
        wanted = wanted.with_gpu_learners()
    cpus = wanted.env_runners + wanted.learners * wanted.threads
    if not (cpus or wanted.gpus):
        with cluster.without_network():
            yield wanted
        return
    with cluster.ray_session():
        cluster.require_resources(wanted)
        yield wanted


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """The first Ctrl-C or SIGTERM is only noted, and a second Ctrl-C stops at once."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, note) or signal.SIG_DFL)
        yield received


@contextlib.contextmanager
def _quiet_libraries() -> Iterator[None]:
    ray_log = logging.getLogger("ray")
    threads, disabled = (
        torch.get_num_threads(),
        [(each, each.level) for each in (ray_log, ray_log.getChild("rllib"))],
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"(ray|mlflow|sqlalchemy|gymnasium)\.")
        for each, _ in disabled:
            each.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            for each, level in disabled:
                each.setLevel(level)
