"""`ablate`: retrain a run without its most and least important features, and see what is lost."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rl_service.comparison.comparing import compare
from rl_service.comparison.field import Run
from rl_service.comparison.results import Comparison
from rl_service.comparison.source_run import SourceRun
from rl_service.comparison.study import trial_folder
from rl_service.config import EnvChoice
from rl_service.config.documents import assigned, merged
from rl_service.config.loading import Overrides, as_assignments
from rl_service.errors import UserError
from rl_service.evaluation import Evaluation, evaluate
from rl_service.explain import explain
from rl_service.explain.ranking import RANKING_FILE
from rl_service.fitting import fits
from rl_service.games import game_facts
from rl_service.jobs import refuse_temporary
from rl_service.policy import Policy, load_policy
from rl_service.seeds import Purpose
from rl_service.storage import Folder
from rl_service.text_tables import table
from rl_service.training.progress import Display, score_text

TOP_SIZES, MOST_DROPPED = (1, 3, 5), 5
RANKED_EPISODES = 100
GUIDED_EPISODES, GUIDED_SHARE = 1000, 0.1
WIN_THRESHOLD = 0.9

Features = list[str]


@dataclass(frozen=True)
class SmallerPolicy:
    """Of the runs without the least important features, the one that validated best."""

    path: str
    without_features: Features
    parameters: int
    original_parameters: int
    evaluation: dict[str, Any]
    original_evaluation: dict[str, Any]  # on the same episodes


@dataclass(frozen=True)
class Ablation:
    comparison: Comparison
    dropped: dict[str, list[Features]]  # by variant; the random one has a list for each seed
    smaller_policy: SmallerPolicy | None  # None if all of its runs failed

    def as_dict(self) -> dict[str, Any]:
        return self.comparison.as_dict() | {
            "dropped": self.dropped,
            "smaller_policy": self.smaller_policy and asdict(self.smaller_policy),
        }

    def __str__(self) -> str:
        rows = [[name, ", ".join(each)] for name, sets in self.dropped.items() for each in sets]
        parts = [table(["variant", "features left out"], rows[1:]), str(self.comparison)]
        if small := self.smaller_policy:
            parts.append(
                f"The smaller policy: {small.path}\n"
                f"  {small.parameters:,} parameters, {score_text(small.evaluation)}; the original "
                f"has {small.original_parameters:,}, {score_text(small.original_evaluation)}"
            )
        return "\n\n".join(parts)


def ablate(
    run: Run,
    out: Run | None = None,
    *,
    team: str | None = None,
    opponent: str | None = None,
    seeds: int = 3,
    env_steps: int | None = None,
    threshold: float | None = None,
    ranking: Run | None = None,
    teacher: bool = True,
    workers: int | None = None,
    overrides: Overrides = (),
    trust_code: bool = False,
    quiet: bool = False,
) -> Ablation:
    """Retrains with the run's own config. Calling it again resumes it.

    Args:
        out: by default `ablation` in the run.
        opponent: for the ranking and the scores, by default the strongest script.
        env_steps: of each retraining, by default as many as the run took.
        threshold: the score whose steps and seconds are reported, by default a win rate of 90%.
        ranking: the folder of an `explain` of this policy. By default 100 episodes are explained.
        teacher: the run's policy flies a tenth of about the first 1,000 episodes.
        overrides: changes to the config of every retraining.
    """
    source = SourceRun(run, team, trust_code=trust_code)
    folder = source.folder / "ablation" if out is None else Folder(out)
    refuse_temporary(folder, "the ablation")

    judging: dict[str, Any] = {"team": source.team, "opponent": opponent or source.usual_opponent()}

    def judged(policy: Policy, **options: Any) -> Evaluation:
        return evaluate(policy, **judging, **options, trust_code=trust_code)

    original = judged(source.policy)
    if ranking is None:
        ranking, episodes = folder / "explanation", folder / "episodes"
        if not ranking.exists(RANKING_FILE):
            Display(quiet=quiet).say(f"Ranking the features over {RANKED_EPISODES} episodes")
            judged(source.policy, episodes=RANKED_EPISODES, record=episodes.location)
            explain(
                episodes, ranking, workers=0, track=False, max_decisions=1, trust_code=trust_code
            )
    dropped = choose_features(_ranked(source, Folder(ranking)), seeds)
    base = assigned(source.config.document(), {"warm_start": None})
    if teacher:
        base = _guided(base, source, round(GUIDED_EPISODES * original.mean_length))
    hidden = base.get("algorithm", {}).get("teams", {}).get(source.team, {})
    hidden = hidden.get("without_features", source.config.algorithm.without_features)
    key = f"algorithm.teams.{source.team}.without_features"
    study = {
        "base": base,
        "set": as_assignments(overrides),
        "variants": [
            {"name": name, "set_by_seed": {key: [[*hidden, *each] for each in sets]}}
            for name, sets in dropped.items()
        ],
        "seeds": seeds,
        "first_seed": source.config.seed + 1,  # or the teacher's own start would come again
        "env_steps": source.env_steps if env_steps is None else env_steps,
        "threshold": WIN_THRESHOLD if threshold is None and original.outcomes else threshold,
        "evaluation": judging,
    }
    name = f"ablation of {source.folder.name}"
    comparison = compare(
        study, folder, workers=workers, name=name, trust_code=trust_code, quiet=quiet
    )

    smaller, least = None, list(dropped)[-2]
    seeds_done = [s for each in comparison.variants if each.name == least for s in each.seeds]
    if runs := [trial_folder(folder, least, seed) for seed in seeds_done]:
        best = max(runs, key=lambda each: _validation(each, comparison.metric))
        policy = load_policy(best, trust_code=trust_code)
        policy.save(folder / "smaller-policy")
        smaller = SmallerPolicy(
            str(folder / "smaller-policy"),
            dropped[least][0],
            _parameters(policy, source.team),
            _parameters(source.policy, source.team),
            judged(policy).as_dict(),
            original.as_dict(),
        )
    result = Ablation(comparison, dropped, smaller)
    folder.write_json("results.json", result.as_dict())
    return result


def choose_features(ranked: Sequence[Features], seeds: int) -> dict[str, list[Features]]:
    """`ranked` has the most important first. No variant loses more than half of them."""
    most = min(MOST_DROPPED, len(ranked) // 2)
    if not most:
        raise UserError("an ablation needs at least two named features")
    generator = np.random.default_rng(Purpose.ABLATION)
    places: dict[str, list[Any]] = {"all features": [[]]}
    for size in sorted({min(size, most) for size in TOP_SIZES}):
        places[f"without top {size}"] = [range(size)]
    places[f"without bottom {most}"] = [range(len(ranked) - most, len(ranked))]
    places[f"without random {most}"] = [
        sorted(generator.choice(len(ranked), most, replace=False)) for _ in range(seeds)
    ]
    return {
        name: [[feature for place in each for feature in ranked[place]] for each in sets]
        for name, sets in places.items()
    }


def _ranked(source: SourceRun, folder: Folder) -> list[Features]:
    """Each item is one feature, or those that were ranked as one. Images stay."""
    if folder.name == RANKING_FILE:
        folder = folder.parent
    document = folder.read_json(RANKING_FILE)
    if document.get("policy_digest") != source.policy.digest:
        raise UserError(f"{folder / RANKING_FILE} is of another policy than {source.folder}")
    if source.team not in document["teams"]:
        raise UserError(f"{folder / RANKING_FILE} does not rank the features of {source.team}")
    hidden = set(source.policy.actors[source.team].settings.without_features)
    members = (each["members"] for each in document["teams"][source.team]["features"])
    return [each for each in members if set(each) - hidden]


def _guided(base: Mapping[str, Any], source: SourceRun, env_steps: int) -> dict[str, Any]:
    """The teacher only adds experience, and only in stages whose game it can play."""
    key = f"algorithm.teams.{source.team}.imitation"
    guidance = {"env_steps": env_steps, "share": GUIDED_SHARE, "cloning": False}
    changes: dict[str, Any] = {key: {"expert": source.folder.location, **guidance}}
    for number, stage in enumerate(source.config.stages):
        env = merged(source.policy.env.model_dump(), {"env_args": stage.env_args})
        seat = game_facts(EnvChoice(**env)).stacked.team(source.team)
        if not fits(source.policy.teams[source.team], seat):
            changes[f"stages.{number}.{key}"] = None
    return assigned(base, changes)


def _validation(run: Folder, metric: str) -> tuple[float, float]:
    figures = run.read_json("summary.json")["validation"]
    return figures.get(metric, -np.inf), figures.get("mean_return", -np.inf)


def _parameters(policy: Policy, team: str) -> int:
    return sum(each.numel() for each in policy.actors[team].parameters())
