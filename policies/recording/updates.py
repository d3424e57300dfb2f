"""A learner's updates, each kind recorded once and then replayed on new batches."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from policies.learners import ActorCritic, QLearning, TeamLearner
from policies.recording.tape import Tape
from policies.replay.batches import Batch


class Outputs(NamedTuple):
    errors: Tensor
    statistics: dict[str, Tensor]


def can_record(learners: Mapping[str, TeamLearner]) -> bool:
    """A user's learner or network may do anything in Python, which a replay would leave out."""
    return all(
        type(each) in (ActorCritic, QLearning)
        and not each.actor.factory
        and each.generator.device.type == "cpu"
        for each in learners.values()
    )


class RecordedUpdates:
    """Stands in for `learner.update`, and gives the same numbers but for rounding."""

    def __init__(self, learner: TeamLearner) -> None:
        self.learner = learner
        self._tapes: dict[Hashable, Tape] = {}
        self._batch: Batch | None = None  # where every tape reads its batch from
        self._inputs: list[Tensor] = []

    def __call__(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Tensor:
        kind = self.learner.next_update_kind()
        if self._batch is None:
            self._batch = tree_map_only(Tensor, Tensor.clone, batch)
            self._inputs = _tensors(self._batch)
        torch._foreach_copy_(self._inputs, _tensors(batch))
        if tape := self._tapes.get(kind):
            tape.replay()
            self.learner.updates += 1
        else:
            tape = self._tapes[kind] = Tape(partial(self._update, self._batch, teams))
        self.learner.statistics.update(tape.result.statistics)
        return tape.result.errors.clone()

    def _update(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Outputs:
        earlier, self.learner.statistics = self.learner.statistics, {}
        outputs = Outputs(self.learner.update(batch, teams), self.learner.statistics)
        self.learner.statistics = earlier
        return outputs


def _tensors(nest: object) -> list[Tensor]:
    """Several times as fast as torch's `tree_leaves`, which would show in a small update."""
    if isinstance(nest, dict | tuple):
        parts = nest.values() if isinstance(nest, dict) else nest
        return [tensor for part in parts for tensor in _tensors(part)]
    return [nest] if isinstance(nest, Tensor) else []
