"""A learner's updates, each kind recorded once and then replayed on new batches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from policies.learners import ActorCritic, QLearning, TeamLearner
from policies.recording.cuda_graph import CudaGraph
from policies.recording.tape import Tape
from policies.replay.batches import Batch

_PLAIN_RUNS = 2  # a GPU's libraries set themselves up in these, which a graph must not hold


class Outputs(NamedTuple):
    errors: Tensor
    statistics: dict[str, Tensor]


def can_record(learners: Mapping[str, TeamLearner]) -> bool:
    """A user's learner or network may do anything in Python, which a replay would leave out."""
    return all(
        type(each) in (ActorCritic, QLearning) and not each.actor.factory
        for each in learners.values()
    )


class RecordedUpdates:
    """Stands in for `learner.update`, and gives the same numbers."""

    def __init__(self, learner: TeamLearner) -> None:
        self.learner = learner
        self._on_gpu = learner.generator.device.type == "cuda"
        self._runs = Counter[Hashable]()
        self._recordings: dict[Hashable, Tape | CudaGraph] = {}
        self._batch: Batch | None = None
        self._inputs: list[Tensor] = []

    def __call__(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Tensor:
        kind = self.learner.next_update_kind()
        if self._batch is None:
            self._batch = tree_map_only(Tensor, Tensor.clone, batch)
            self._inputs = _tensors(self._batch)
        torch._foreach_copy_(self._inputs, _tensors(batch))
        if recording := self._recordings.get(kind):
            recording.replay()
            self.learner.updates += 1
        elif self._on_gpu and self._runs[kind] < _PLAIN_RUNS:
            self._runs[kind] += 1
            return self.learner.update(self._batch, teams)
        else:
            recording = self._recordings[kind] = self._record(self._batch, teams)
        self.learner.statistics.update(recording.result.statistics)
        return recording.result.errors.clone()

    def _record(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Tape | CudaGraph:
        def update() -> Outputs:
            earlier, self.learner.statistics = self.learner.statistics, {}
            outputs = Outputs(self.learner.update(batch, teams), self.learner.statistics)
            self.learner.statistics = earlier
            return outputs

        if self._on_gpu:
            return CudaGraph(update, [each.generator for each in teams.values()])
        return Tape(update)


def _tensors(nest: object) -> list[Tensor]:
    if isinstance(nest, dict | tuple):
        parts = nest.values() if isinstance(nest, dict) else nest
        return [tensor for part in parts for tensor in _tensors(part)]
    return [nest] if isinstance(nest, Tensor) else []
