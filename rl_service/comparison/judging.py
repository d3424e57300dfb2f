"""Scores a study's trained runs on new episodes, and keeps the scores beside them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rl_service.baselines import Contestant, load_saved
from rl_service.comparison.source_run import code_in
from rl_service.comparison.stock_ppo import is_stock_ppo
from rl_service.comparison.study import ITSELF, Judging, Trial
from rl_service.config.documents import flattened
from rl_service.config.plan import changed_env, env_choice, plan_stages
from rl_service.config.problems import suggestion
from rl_service.credentials import redact
from rl_service.errors import UserError
from rl_service.evaluation import evaluate
from rl_service.games import game_facts
from rl_service.seating import entrant, known_team
from rl_service.storage import Folder
from rl_service.training.record import Summary

SCORE_FILE = "score.json"


def summary_of(trial: Trial) -> Summary:
    return Summary.model_validate(Folder(trial.location).read_json("summary.json"))


def check_judging(trial: Trial, learners: Sequence[str], *, trust_code: bool) -> None:
    """`learners` starts with the team that the run validates, and is empty if that is not known."""
    stages = [] if is_stock_ppo(trial.config) else [s.name for s in plan_stages(trial.config)]
    measures = {f"measures.{name}": each for name, each in trial.measures.items()}
    for key, judging in {"evaluation": trial.judging, **measures}.items():
        game = changed_env(env_choice(trial.config).model_dump(), judging.set, f"{key}.set.")
        if judging.stage is not None and judging.stage not in stages:
            hint = suggestion(judging.stage, stages) if stages else ""
            raise UserError(f"{key}.stage: it has no stage {judging.stage!r}. {hint}")
        if not learners:
            continue
        spec = game_facts(game).spec
        team = known_team(spec, judging.team or learners[0], f"{key}.team")
        for other in (each for each in spec.teams if each is not team):
            if judging.opponent == ITSELF:
                if other.name not in learners:
                    raise UserError(f"{key}.opponent: the run never trains team {other.name}")
            elif judging.opponent:
                entrant(other, judging.opponent, trust_code=trust_code)
            elif not (other.scripts or other.name in learners):
                raise UserError(f"{key}.opponent: name who plays team {other.name}")


def policy_folder(trial: Trial, stage: str | None) -> Folder:
    """Of the policy that the run kept, or of the one that `stage` ended with."""
    run = Folder(trial.location)
    if stage is None:
        return run / "policy"
    reached = [each.name for each in summary_of(trial).stages]
    if stage not in reached:
        raise UserError(f"its budget ran out before stage {stage!r}")
    snapshots, number = run / "snapshots", f"{reached.index(stage) + 1:03}-"
    return snapshots / max(name for name in snapshots.names() if name.startswith(number))


def score(trial: Trial, trained: Contestant | None, *, trust_code: bool) -> None:
    """`trained` stands for the kept policy, where that need not be loaded."""
    # A study that names code runs it anyway. That does not vouch for an opponent's.
    own_trust = trust_code or bool(code_in(trial.config))

    def judge(judging: Judging) -> dict[str, Any]:
        who = trained or load_saved(policy_folder(trial, judging.stage), trust_code=own_trust)
        result = evaluate(
            who,
            opponent=who if judging.opponent == ITSELF else judging.opponent,
            team=judging.team,
            episodes=judging.episodes,
            seed=trial.seed,
            overrides=env_choice(trial.config).model_dump() | judging.set,
            trust_code=trust_code,
        ).as_dict()
        if judging.opponent == ITSELF:
            result["opponents"] = dict.fromkeys(result["opponents"], ITSELF)
        return result

    # Measures that differ only in their metric share their episodes.
    ways = {each.model_dump_json(): each for each in (trial.judging, *trial.measures.values())}
    played = {key: judge(each) for key, each in ways.items()}
    measures = {name: played[each.model_dump_json()] for name, each in trial.measures.items()}
    Folder(trial.location).write_json(
        SCORE_FILE,
        {
            "evaluation": _described(trial),
            **played[trial.judging.model_dump_json()],
            "measures": measures,
        },
    )


def score_of(trial: Trial) -> dict[str, Any] | None:
    """None until it has been scored in the way that the study now asks."""
    folder = Folder(trial.location)
    stored = folder.read_json(SCORE_FILE) if folder.exists(SCORE_FILE) else None
    return stored if stored and stored["evaluation"] == _described(trial) else None


def _described(trial: Trial) -> Mapping[str, str]:
    measures = {name: each.model_dump() for name, each in trial.measures.items()}
    asked = flattened({**trial.judging.model_dump(), "measures": measures})
    return {key: redact(str(value)) for key, value in asked}
