"""One replay and the learners of every team that trains from it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import psutil
import torch

from policies.cpu import fast_arithmetic, keep_freed_memory
from policies.errors import LearningError
from policies.learners.base import TeamLearner
from policies.normaliser import Normaliser
from policies.recording.updates import RecordedUpdates, can_record
from policies.replay.batches import Sampler
from policies.replay.fragment import Fragment
from policies.replay.ring import Replay, bytes_per_row, column_layout
from policies.shapes import GameShape, Inputs

DEFAULT_CAPACITY = 1_000_000
_DEFAULT_MEMORY_SHARE = 0.15  # a checkpoint or a resume holds a second copy for a moment
_BATCHES_PER_DRAW = 8
_BYTES_PER_DRAW = 8 << 20


class Shard(NamedTuple):
    """Which of several learners this is. Each stores its share of the worlds."""

    rank: int = 0
    learners: int = 1


class Trainer:
    def __init__(
        self,
        learners: Mapping[str, TeamLearner],
        game: GameShape,
        *,
        capacity: int | None = None,
        seed: Sequence[int] = (0,),
        shard: Shard = Shard(),  # noqa: B008 - immutable
    ) -> None:
        self.learners = {team.name: learners[team.name] for team in game.teams}
        self.game, self.shard = game, shard
        keep_freed_memory()
        self.device = next(iter(learners.values())).actor.space.box.device
        self.generator = np.random.default_rng([*seed, shard.rank])
        self.part_weights = np.ones(game.reward_parts, np.float32)
        self.state_normaliser = Normaliser(1, Inputs(game.state_size)).to(self.device)
        self._reward_squares = {name: [0.0, 0] for name in learners}  # their sum and their count

        advised = [name for name, learner in learners.items() if learner.settings.imitation]
        layout = column_layout(game, advised)
        self.row_bytes = bytes_per_row(game, layout)
        self.replay = Replay(game, layout, self._fitting_capacity(capacity), self.device)
        actors = {name: learner.actor for name, learner in self.learners.items()}
        self.samplers = {
            name: Sampler(
                self.replay,
                game,
                actors,
                name,
                self.state_normaliser,
                batch_size=math.ceil(actor.settings.batch_size / shard.learners),
            )
            for name, actor in actors.items()
        }
        # Several learners exchange gradients within an update, which a recording cannot hold.
        recorded = shard.learners == 1 and can_record(learners)
        self.updaters = {
            name: RecordedUpdates(learner) if recorded else learner.update
            for name, learner in learners.items()
        }

    def add(self, fragment: Fragment) -> None:
        """Statistics come from the whole fragment, so they are the same on every learner."""
        self.replay.add(fragment.shard(*self.shard))
        rewards = fragment.rewards @ self.part_weights
        for name, learner in self.learners.items():
            team, columns = learner.actor.team, self.game.columns(learner.actor.team)
            alive = fragment.alive[:-1, :, columns]
            present = np.asarray(alive.any(-1, keepdims=True)) if team.views == 1 else alive
            self._observe(learner.actor.normaliser, fragment.seen[f"{name}/observations"], present)
            self._reward_squares[name][0] += float(
                np.square(rewards[..., columns], dtype=float).sum()
            )
            self._reward_squares[name][1] += int(alive.sum())
            learner.count_steps(fragment.env_steps())
        if self.game.state_size:
            self._observe(
                self.state_normaliser, fragment.seen["state"], np.ones_like(fragment.done)
            )

    @fast_arithmetic()
    def update(self, count: int) -> dict[str, float]:
        """Take `count` gradient steps for every team. Returns figures of the last."""
        largest = max(sampler.batch_size for sampler in self.samplers.values())
        at_once = min(max(_BYTES_PER_DRAW // (largest * self.row_bytes), 1), _BATCHES_PER_DRAW)
        for start in range(0, count, at_once):
            for name, sampler in self.samplers.items():
                weights = self.part_weights * self.reward_scale(name)
                rows, batches = sampler.draw(min(at_once, count - start), self.generator, weights)
                errors = [self.updaters[name](batch, self.learners) for batch in batches]
                if sampler.priorities:
                    sampler.reprioritise(rows, torch.cat(errors, 1).nan_to_num_(0, 0, 0))
        return self._statistics() if count else {}

    def reward_scale(self, team: str) -> float:
        squares, count = self._reward_squares[team]
        measured = math.sqrt(count / squares) if squares else 1.0
        return self.learners[team].settings.reward_scale or measured

    def state_dict(self) -> dict[str, Any]:
        """All but the learners."""
        return {
            "replay": self.replay.state_dict(),
            "generator": self.generator.bit_generator.state,
            "statistics": self.statistics_state(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.replay.load_state_dict(state["replay"])
        self.generator.bit_generator.state = state["generator"]
        self.load_statistics(state["statistics"])

    def statistics_state(self) -> dict[str, Any]:
        """The scales that critics were trained under, which must travel with them."""
        moments = self.state_normaliser.state_dict()
        return {
            "state": {name: values.cpu().numpy().copy() for name, values in moments.items()},
            "rewards": {team: list(each) for team, each in self._reward_squares.items()},
        }

    def load_statistics(self, state: Mapping[str, Any]) -> None:
        moments = {name: torch.tensor(values) for name, values in state["state"].items()}
        if moments["mean"].shape == self.state_normaliser.mean.shape:  # a stage may resize it
            self.state_normaliser.load_state_dict(moments)
        self._reward_squares.update({team: list(each) for team, each in state["rewards"].items()})

    def _observe(self, normaliser: Normaliser, seen: np.ndarray, present: np.ndarray) -> None:
        if normaliser.enabled:
            values = torch.tensor(seen[:-1], device=self.device).view(-1, *normaliser.shift.shape)
            normaliser.observe(
                values, torch.tensor(present, device=self.device).view(len(values), -1)
            )

    def _statistics(self) -> dict[str, float]:
        figures = {}
        for name, learner in self.learners.items():
            for key, values in learner.statistics.items():
                figure = figures[f"{name}/{key}"] = float(values.mean())
                if not math.isfinite(figure):
                    raise LearningError(
                        f"the {key} of team {name} became {figure} by update {learner.updates}; "
                        "try a lower learning_rate or reward_scale"
                    )
            figures[f"{name}/reward_scale"] = self.reward_scale(name)
        return figures

    def _fitting_capacity(self, wanted: int | None) -> int:
        """This learner's share of the capacity. The default shrinks to fit; a stated one must."""
        if self.device.type == "cuda":
            memory = torch.cuda.get_device_properties(self.device).total_memory
        else:
            memory = psutil.virtual_memory().total
        rows = math.ceil((wanted or DEFAULT_CAPACITY) / self.shard.learners)
        if wanted is None:
            return min(rows, int(_DEFAULT_MEMORY_SHARE * memory / self.row_bytes))
        if rows * self.row_bytes > 0.8 * memory:
            raise LearningError(
                f"a replay of {wanted:,} transitions needs "
                f"{rows * self.row_bytes / 2**30:,.1f} GiB ({self.row_bytes:,} bytes each), and "
                f"the learner has {memory / 2**30:,.1f} GiB; lower replay.capacity"
            )
        return rows
