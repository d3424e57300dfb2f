"""The batch job: explain what is new, then rank, report and log all that there is."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rl_service.episodes import EpisodeStore
from rl_service.episodes.episode import fingerprint
from rl_service.episodes.store import recording_of
from rl_service.errors import UserError
from rl_service.explain import presentation, tacview
from rl_service.explain.episode import EpisodeExplainer
from rl_service.explain.inputs import check_patterns
from rl_service.explain.ranking import RANKING_FILE, rank
from rl_service.explain.settings import Settings
from rl_service.explain.tables import Tables
from rl_service.explain.tasks import Job, explain_shards
from rl_service.jobs import refuse_temporary
from rl_service.report import render
from rl_service.storage import Folder
from rl_service.tracking import log_explanation

log = logging.getLogger(__name__)

REPORT_FILE = "report.html"
LOGGED_FILE = "logged.json"
Location = str | os.PathLike[str] | Folder


@dataclass(frozen=True)
class Summary:
    episodes_explained: int  # by this run
    episodes_skipped: int  # explained before
    key_decisions: int  # in all of them
    report: str
    ranking: str
    tables: str
    acmi: str | None
    problems: tuple[str, ...]  # one for each file that could not be used

    def __str__(self) -> str:
        return (
            f"Episodes: {self.episodes_explained:,} explained, {self.episodes_skipped:,} done "
            f"before. Key decisions: {self.key_decisions:,}.\n"
            f"Report: {self.report}\nTables: {self.tables}"
        ) + (f"\nTacview files: {self.acmi}" if self.acmi else "")


def explain(
    episodes: Location,
    out: Location | None = None,
    *,
    show: Sequence[str] = (),
    acmi: bool = False,
    workers: int | None = None,
    track: bool = True,
    trust_code: bool = False,
    **settings: Any,
) -> Summary:
    """Explain recorded episodes into `out`, which defaults to `explanation` in their folder.

    Args:
        show: the ids of episodes that the report must replay.
        acmi: also write each episode as a Tacview file.
        workers: the most Ray tasks at once. With 0 the work is done here, without Ray.
        track: log new results to MLflow, under the training run.
        trust_code: import the code that the policy names.
        settings: the fields of `Settings`.
    """
    chosen = Settings.checked(**settings)
    if workers is not None and workers < 0:
        raise UserError(f"workers must be 0 or more, not {workers}")
    store = EpisodeStore(Folder(episodes))
    folder = store.folder / "explanation" if out is None else Folder(out)
    refuse_temporary(folder, "The explanation")
    explainer = EpisodeExplainer(store.load_policy(trust_code=trust_code), chosen)
    check_patterns((each.agent for each in explainer.agents), chosen)
    tables = Tables(folder, store.policy_digest, chosen)
    shards = store.shards()
    if acmi:
        tacview.check_tracks(store, shards)

    job = Job(
        store.folder.location,
        folder.location,
        store.policy_digest,
        chosen.model_dump_json(),
        trust_code,
    )
    pending = sorted(set(shards) - tables.finished())
    explained, problems = 0, {}
    for count, done in enumerate(explain_shards(job, pending, workers), start=1):
        explained += done.explained
        if done.problem:
            problems[done.shard] = done.problem
        if count * 10 // len(pending) > (count - 1) * 10 // len(pending):
            log.info("Explained %d of %d shards", count, len(pending))

    usable = [shard for shard in shards if shard not in problems]
    if not usable:
        raise UserError("\n".join(problems.values()) or f"{store.folder} holds no episodes yet")
    index = pa.concat_tables(tables.read("episodes", shard) for shard in usable)
    shown = presentation.Showcase(store, tables, explainer, index, show)
    problems |= shown.problems
    ranking = rank(
        explainer, (tables.read("importance", shard) for shard in usable), shown.episodes
    )
    ranking |= {"policy_digest": store.policy_digest, "episodes": len(index)}
    folder.write_json(RANKING_FILE, ranking)
    page = render(shown.document(ranking, list(problems.values())))
    folder.write_bytes(REPORT_FILE, page.encode())
    acmi_folder = folder / f"acmi/{tables.key}"
    if acmi:
        problems |= tacview.export_missing(acmi_folder, store, tables, index)

    summary = Summary(
        episodes_explained=explained,
        episodes_skipped=len(index) - explained,
        key_decisions=pc.sum(index["key_decisions"]).as_py(),
        report=str(folder / REPORT_FILE),
        ranking=str(folder / RANKING_FILE),
        tables=str(tables.folder),
        acmi=str(acmi_folder) if acmi else None,
        problems=tuple(sorted(set(problems.values()))),
    )
    if track:
        _log_what_is_new(summary, store, folder, tables, usable, chosen)
    return summary


def _log_what_is_new(
    summary: Summary,
    store: EpisodeStore,
    folder: Folder,
    tables: Tables,
    shards: list[str],
    settings: Settings,
) -> None:
    """Going by a list of what was logged also covers the work of a run that was killed."""
    logged = tables.folder.read_json(LOGGED_FILE) if tables.folder.exists(LOGGED_FILE) else []
    new = sorted(set(shards) - set(logged))
    if not new:
        return
    links = (store.recording(key).source.get("mlflow") for key in set(map(recording_of, new)))
    log_explanation(
        next(filter(None, links), None),
        folder,
        key=fingerprint(summary.tables, shards),  # so overlapping runs share one MLflow run
        params={
            **settings.model_dump(mode="json"),
            "policy_digest": store.policy_digest,
            "episodes": store.folder,
            "tables": summary.tables,
        },
        metrics={
            "episodes_explained": summary.episodes_explained,
            "episodes_skipped": summary.episodes_skipped,
            "key_decisions": summary.key_decisions,
            "problems": len(summary.problems),
        },
        files=[REPORT_FILE, RANKING_FILE, *(f"{tables.path}/decisions/{shard}" for shard in new)],
    )
    tables.folder.write_json(LOGGED_FILE, shards)
