"""Trains and scores a study's runs, as Ray tasks or in this process. What is done stays done."""

from __future__ import annotations

import contextlib
import logging
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import ray

from envs.errors import EnvError
from policies.errors import LearningError
from rl_service.cluster import ray_session, require_resources
from rl_service.comparison.judging import SCORE_FILE, check_judging, score, summary_of
from rl_service.comparison.stock_ppo import is_stock_ppo, ppo_config, train_ppo
from rl_service.comparison.study import Trial
from rl_service.config.schema import Resources
from rl_service.credentials import redact
from rl_service.errors import UserError
from rl_service.jobs import QUEUED_TASKS
from rl_service.storage import Folder
from rl_service.training.launch import prepare, train
from rl_service.training.run_folder import RunFolder

log = logging.getLogger(__name__)

_FREE_TO_CHANGE = ("resources", "checkpoints", "tracking")
_SAVING_SECONDS = 60


@dataclass(frozen=True)
class Worker:
    """Carries out trials. It travels to Ray's tasks."""

    trust_code: bool
    keep_checkpoints: bool

    def check(self, trial: Trial) -> None:
        """All that can be known before the runs that it needs exist."""
        learners: list[str] = []
        if is_stock_ppo(trial.config):
            ppo_config(trial.config)
        elif not trial.needs:
            casts, validator, _ = prepare(trial.config, trust_code=self.trust_code)
            learners = [validator.team, *(name for cast in casts for name in cast.learners)]
        check_judging(trial, learners, trust_code=self.trust_code)

    def carry_out(self, trial: Trial) -> str | None:
        """What went wrong, if anything did: one run that diverges must not stop the others."""
        try:
            self._train_and_score(trial)
        except (UserError, EnvError, LearningError) as error:
            return redact(str(error))
        except Exception:
            return redact(traceback.format_exc())
        return None

    def _train_and_score(self, trial: Trial) -> None:
        for location in trial.needs:
            if not Folder(location).exists(SCORE_FILE):
                raise UserError(f"it needs {Folder(location)}, which did not finish")
        folder, baseline = Folder(trial.location), None
        if not (folder.exists("summary.json") and summary_of(trial).status == "finished"):
            if is_stock_ppo(trial.config):
                baseline = train_ppo(trial.config, folder)
            else:
                train(trial.config, folder, resume=True, trust_code=self.trust_code, quiet=True)
        if not (summary := summary_of(trial)).curve:
            raise UserError(
                f"its budget ran out in stage {summary.stages[-1].name!r}, before there was a "
                "policy for the top-level game"
            )
        score(trial, baseline, trust_code=self.trust_code)
        for name in [] if self.keep_checkpoints else (folder / "checkpoints").names():
            (folder / "checkpoints").delete(name)


def check_same(trial: Trial) -> None:
    """A run that is already there must be this trial's, or its score would be mislabelled."""
    run = RunFolder(Folder(trial.location))
    if run.exists and (changes := run.changes(trial.config, _FREE_TO_CHANGE)):
        raise UserError(
            f"{run.folder} was trained with other settings: {'; '.join(changes[:5])}. Choose "
            "another --out, or delete that variant's runs."
        )


def carry_out_all(
    worker: Worker, trials: Sequence[Trial], workers: int | None
) -> Iterator[tuple[Trial, str | None]]:
    """Each trial as it ends, with its fault. With 0 `workers` there is no Ray."""
    if workers == 0 or not trials:
        yield from ((trial, worker.carry_out(trial)) for trial in trials)
        return

    with ray_session():
        fitting = min(map(_runs_at_once, {trial.config.resources for trial in trials}))
        # A task that dies with its node is tried again, and goes on from its checkpoint.
        task = ray.remote(Worker.carry_out)
        waiting, running = list(trials), dict[Any, Trial]()
        try:
            while waiting or running:
                unfinished = {each.location for each in (*waiting, *running.values())}
                ready = [each for each in waiting if not each.needs & unfinished]
                for trial in ready[: min(workers or fitting, fitting) - len(running)]:
                    waiting.remove(trial)
                    cpus = _own_cpus(trial.config.resources)
                    running[task.options(num_cpus=cpus).remote(worker, trial)] = trial
                (done,), _ = ray.wait(list(running))
                trial = running.pop(done)
                try:
                    yield trial, ray.get(done)
                except ray.exceptions.RayError as error:
                    yield trial, redact(str(error))
        finally:
            for reference in running:  # a run takes this as Ctrl-C, and saves itself
                ray.cancel(reference, recursive=False)
            if running:
                log.warning("Saving the runs that are under way. Repeat the command to go on.")
                with contextlib.suppress(KeyboardInterrupt):
                    ray.wait(list(running), num_returns=len(running), timeout=_SAVING_SECONDS)


def _own_cpus(resources: Resources) -> int:
    return 0 if resources.with_gpu_learners().learners else resources.threads


def _runs_at_once(resources: Resources) -> int:
    """Runs that start actors of their own could each take part of what they need, and wait."""
    own, resources = _own_cpus(resources), resources.with_gpu_learners()
    remote = resources.env_runners + resources.learners * resources.threads
    require_resources(resources.model_copy(update={"env_runners": resources.env_runners + own}))
    have = ray.cluster_resources()
    if not remote:
        return QUEUED_TASKS
    by_gpus = have.get("GPU", 0) // resources.gpus if resources.gpus else QUEUED_TASKS
    return max(int(min(have.get("CPU", 0) // (own + remote), by_gpus)), 1)
