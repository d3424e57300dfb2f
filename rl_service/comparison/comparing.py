"""`compare`: checks a study, runs what is not done yet, and reports on all of it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from envs.errors import EnvError
from policies.errors import LearningError
from rl_service.comparison.cross_play import Tournament, tournament
from rl_service.comparison.field import Run
from rl_service.comparison.judging import policy_folder, score_of, summary_of
from rl_service.comparison.report import write_report
from rl_service.comparison.results import (
    Comparison,
    ScoredRun,
    cross_play_means,
    cross_play_results,
    curve_fall,
    curve_mean,
    measure_results,
    variant_results,
)
from rl_service.comparison.source_run import code_in
from rl_service.comparison.study import (
    CURVE_FALL,
    CURVE_MEAN,
    Source,
    Study,
    Trial,
    dotted,
    load_study,
    plan_trials,
)
from rl_service.comparison.trials import Worker, carry_out_all, check_same
from rl_service.config.loading import Overrides
from rl_service.config.plan import env_choice
from rl_service.errors import UserError
from rl_service.games import game_facts
from rl_service.jobs import refuse_temporary
from rl_service.storage import Folder
from rl_service.training.progress import Display, score_text


def compare(
    study: Source,
    out: Run | None = None,
    *,
    scale: float = 1.0,
    workers: int | None = None,
    overrides: Overrides = (),
    name: str | None = None,
    trust_code: bool = False,
    quiet: bool = False,
) -> Comparison:
    """`study` is a shipped study's name, a YAML file or a dict. Calling it again resumes it.

    Args:
        out: by default `runs/` and the study's name.
        scale: multiplies every budget and schedule.
        workers: the most runs at once, by default as many as fit. With 0 there is no Ray.
        overrides: changes to the study's own keys, such as `seeds`.
        name: of the report and the MLflow experiment, by default that of the file.
        trust_code: import the code that other runs name.
    """
    if not 0 < scale < math.inf or (workers or 0) < 0:
        raise UserError("the scale must be above 0, and workers at least 0")
    chosen = load_study(study, overrides)
    path = Path("study" if isinstance(study, Mapping) else study).expanduser().absolute()
    name = name or path.stem
    folder = Folder(out or f"runs/{name}" + ("" if scale == 1 else f"-x{scale:g}"))
    refuse_temporary(folder, "the study")
    trials = plan_trials(chosen, name, folder, path.parent, scale)
    worker = Worker(trust_code, chosen.keep_checkpoints)
    _check(chosen, trials, worker)

    display, failures = Display(quiet=quiet), []
    pending = [trial for trial in trials if not score_of(trial)]
    done = len(trials) - len(pending)
    display.say(f"Study: {folder}\n{len(trials)} runs, of which {done} are done")
    for number, (trial, fault) in enumerate(carry_out_all(worker, pending, workers), done + 1):
        label = f"{trial.variant}, seed {trial.seed}"
        if fault:
            failures.append(f"{label}: {fault}")
        outcome = f"failed: {fault}" if fault else score_text(score_of(trial) or {})
        display.say(f"{number}/{len(trials)} {label}: {outcome}")
    result = _gather(chosen, trials, name, folder, failures)
    write_report(result, folder)
    return result


def _gather(
    study: Study, trials: Sequence[Trial], name: str, folder: Folder, failures: list[str]
) -> Comparison:
    scores = {trial.location: score for trial in trials if (score := score_of(trial))}
    if not scores:
        raise UserError(f"every run failed. The first was {failures[0]}")
    metric = study.metric or ("win_rate" if _decided(scores.values()) else "mean_return")
    if metric == "win_rate":
        _require_outcomes(scores.values(), "metric")
    metrics = {label: each.metric or metric for label, each in study.measures.items()}
    for label in (label for label, each in metrics.items() if each == "win_rate"):
        played = [score["measures"][label] for score in scores.values()]
        _require_outcomes(played, f"measures.{label}.metric")
    scored = [trial for trial in trials if trial.location in scores]
    runs: dict[str, list[ScoredRun]] = {variant.name: [] for variant in study.variants}
    for trial in scored:
        score, summary = scores[trial.location], summary_of(trial)
        measures = {label: score["measures"][label][each] for label, each in metrics.items()}
        measures[CURVE_MEAN] = curve_mean(summary.curve, metric, trial.config.budget.env_steps)
        measures[CURVE_FALL] = curve_fall(summary.curve, metric)
        runs[trial.variant].append(ScoredRun(trial.seed, score[metric], summary, measures))
    runs = {key: own for key, own in runs.items() if own}
    measured = measure_results(runs, {**metrics, CURVE_MEAN: metric, CURVE_FALL: metric})
    crossed = _cross_play(study, scored) if study.cross_play_episodes and not failures else []
    return Comparison(
        name,
        str(folder),
        metric,
        study.threshold,
        variant_results(runs, metric, study.threshold),
        measured | cross_play_means(crossed),
        cross_play_results(crossed, "win_rate"),
        cross_play_results(crossed, "column_win_rate"),
        failures,
    )


def _check(study: Study, trials: Sequence[Trial], worker: Worker) -> None:
    for trial in trials:
        check_same(trial)
    for trial in trials[: len(study.variants)]:
        try:
            worker.check(trial)
        except (UserError, EnvError, LearningError) as error:
            raise UserError(f"variant {trial.variant!r}: {error}") from None
    if study.cross_play_episodes and len(game_facts(env_choice(trials[0].config)).spec.teams) != 2:
        raise UserError("cross_play_episodes: cross-play needs an env with two teams")


def _decided(scores: Iterable[Mapping[str, Any]]) -> bool:
    return all("win_rate" in score for score in scores)


def _require_outcomes(scores: Iterable[Mapping[str, Any]], key: str) -> None:
    if not _decided(scores):
        raise UserError(f"{key}: the env reports no outcomes, so use mean_return, not win_rate")


def _cross_play(study: Study, trials: Sequence[Trial]) -> list[Tournament]:
    """A tournament among the runs of each seed."""
    assert study.cross_play_episodes
    return [
        tournament(
            {t.variant: policy_folder(t, t.judging.stage) for t in trials if t.seed == seed},
            episodes=math.ceil(study.cross_play_episodes / study.seeds),
            seed=seed,
            scripts=False,
            overrides=dotted(study.evaluation.set),
            trust_code=any(code_in(trial.config) for trial in trials),  # the study's own code
        )
        for seed in sorted({trial.seed for trial in trials})
    ]
