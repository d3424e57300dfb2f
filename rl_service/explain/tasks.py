"""Explains shards of episodes, as Ray tasks or in this process."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from explainers.errors import ExplainError
from policies.cpu import one_thread
from rl_service.episodes import EpisodeStore
from rl_service.errors import UserError
from rl_service.explain.episode import EpisodeExplainer
from rl_service.explain.settings import Settings
from rl_service.explain.tables import Tables
from rl_service.jobs import QUEUED_TASKS
from rl_service.storage import Folder


@dataclass(frozen=True)
class Job:
    """What a worker needs, as plain values."""

    episodes: str
    out: str
    policy_digest: str
    settings_json: str
    trust_code: bool


class Done(NamedTuple):
    shard: str
    explained: int = 0  # episodes; none if an overlapping run came first
    problem: str = ""


def explain_shards(job: Job, shards: list[str], workers: int | None) -> Iterator[Done]:
    """At most `workers` tasks run at once, and with 0 there is no Ray."""
    # In a random order, so that two runs which overlap seldom take the same shard at once.
    waiting = random.SystemRandom().sample(shards, len(shards))
    if _needs_ray(len(waiting), workers):
        yield from _as_ray_tasks(job, waiting, workers)
    else:
        # As in Ray's workers, which have one thread each.
        with threadpool_limits(1, user_api="blas"), one_thread():
            yield from (explain_shard(job, shard) for shard in waiting)


def _needs_ray(shards: int, workers: int | None) -> bool:
    """Unasked, Ray is not started for a single shard, which is done sooner without it."""
    if workers == 0 or shards == 0:
        return False
    from rl_service.cluster import on_cluster

    return workers is not None or shards > 1 or on_cluster()


def _as_ray_tasks(job: Job, waiting: list[str], workers: int | None) -> Iterator[Done]:
    import ray

    from rl_service.cluster import ray_session

    with ray_session():
        task = ray.remote(explain_shard)
        running: list[ray.ObjectRef] = []
        while waiting or running:
            while waiting and len(running) < (workers or QUEUED_TASKS):
                running.append(task.remote(job, waiting.pop()))
            (finished,), running = ray.wait(running)
            try:
                yield ray.get(finished)
            except UserError as error:  # Ray's wrapper would show the worker's traceback
                raise UserError(str(getattr(error, "cause", error))) from None


def explain_shard(job: Job, shard: str) -> Done:
    store, tables, explainer = _open(job)
    if tables.has(shard):
        return Done(shard)
    try:
        explained = [explainer.explain(episode) for episode in store.read(shard)]
    except UserError as error:
        return Done(shard, problem=str(error))
    except ExplainError as error:
        return Done(shard, problem=f"{shard} cannot be explained: {error}")
    tables.write(shard, explained)
    return Done(shard, len(explained))


@lru_cache(maxsize=1)
def _open(job: Job) -> tuple[EpisodeStore, Tables, EpisodeExplainer]:
    store = EpisodeStore(Folder(job.episodes))
    if not store.shards():
        raise UserError(
            f"a Ray worker finds no episodes in {store.folder}; on several machines, keep them on "
            "storage that all of them share, such as s3://"
        )
    settings = Settings.model_validate_json(job.settings_json)
    explainer = EpisodeExplainer(store.load_policy(trust_code=job.trust_code), settings)
    return store, Tables(Folder(job.out), job.policy_digest, settings), explainer
