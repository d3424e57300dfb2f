"""The contract of `BatchEnv`, on a game small enough to follow by eye."""

from typing import NamedTuple

import numpy as np
import pytest

from envs.batch import BatchEnv, Pool
from envs.errors import EnvError
from envs.game import NO_OUTCOME, ArrayGame, Result, View
from envs.pettingzoo_env import PettingZooEnv
from envs.players import Script
from envs.spec import (
    AgentSpec,
    DiscreteAction,
    Feature,
    GameSpec,
    ObservationSpec,
    Outcome,
    TeamSpec,
)


class Clocks(NamedTuple):
    left: np.ndarray
    length: np.ndarray


def team(name, **keywords):
    observation = ObservationSpec.of([Feature("left"), Feature("length")])
    action = DiscreteAction(("zero", "one", "two"))
    return TeamSpec(name, (AgentSpec(name, observation, action),), **keywords)


class Countdown(ArrayGame):
    """Lasts 2 to 5 steps, by its seed. Each side earns its own choice and the other's.

    Choosing "two" puts that side out, and it is masked on the last step.
    """

    spec = GameSpec(
        "countdown",
        (team("us", masked=True), team("them", scripts=("zero", "one"))),
        reward_weights={"own": 1.0, "other": 10.0},
        outcomes=(Outcome("over", "them"),),
        scripted={"them": "one"},
        state_size=1,
    )

    def __init__(self, worlds):
        self.worlds = worlds
        self.arrays = Clocks(np.zeros(worlds), np.zeros(worlds))

    def restart(self, worlds, seeds, options=None):
        self.arrays.left[worlds] = self.arrays.length[worlds] = 2 + seeds % 4

    def advance(self, actions):
        self.arrays.left[:] -= 1
        choices = np.concatenate([actions["us"], actions["them"]], axis=1).astype(np.float32)
        done = self.arrays.left <= 0
        parts = np.concatenate([choices, choices[:, ::-1]], axis=2)
        return Result(
            parts, done[:, None] | (choices[..., 0] == 2), done, np.where(done, 0, NO_OUTCOME)
        )

    def observe(self, team, worlds):
        seen = np.stack(self.arrays, axis=1, dtype=np.float32)[worlds, None]
        mask = seen[..., :1] > [-1, -1, 1] if team == "us" else None
        return View(seen, np.ones((len(worlds), 1), bool), mask)

    def script(self, team, name, worlds):
        return np.full((len(worlds), 1, 1), name == "one", np.float32)

    def global_state(self, worlds):
        return self.arrays.left[worlds, None].astype(np.float32)


def ones(env):
    return {"us": np.ones((env.game.worlds, 1, 1), np.float32)}


def episodes(env, steps):
    """Episode number -> its length, our return and the opponent's seat."""
    found = {}
    for _ in range(steps):
        if finished := env.step(ones(env)).finished:
            rows = zip(
                finished.length, finished.returns[:, 0], finished.opponent["them"], strict=True
            )
            found |= dict(zip(finished.episode, rows, strict=True))
    return found


def pool(weights=None):
    return {"them": Pool({name: Script(name) for name in ("zero", "one")}, weights)}


def test_a_finished_world_reports_its_last_sight_and_restarts():
    env = BatchEnv(Countdown(16))
    lengths = env.sight.views["us"].observations[:, 0, 1]
    assert env.step(ones(env)).finished is None
    finished = env.step(ones(env)).finished
    assert finished.worlds.tolist() == np.flatnonzero(lengths == 2).tolist() != []
    assert (finished.sight.views["us"].observations == [0, 2]).all()
    assert (finished.sight.state == 0).all() and (finished.returns == 22).all()
    left, length = env.sight.views["us"].observations[finished.worlds, 0].T
    assert (left == length).all()
    assert env.episode[finished.worlds].tolist() == list(range(16, 16 + len(finished.worlds)))


def test_episodes_depend_on_the_seed_and_not_on_the_number_of_worlds():
    def first_thirty(worlds, seed):
        found = episodes(BatchEnv(Countdown(worlds), seed=seed, opponents=pool()), 150)
        return [found[number] for number in range(30)]

    assert first_thirty(1, seed=3) == first_thirty(7, seed=3) != first_thirty(7, seed=4)


def test_a_pool_seats_its_players_by_weight_for_whole_episodes():
    found = episodes(BatchEnv(Countdown(500), opponents=pool([1, 3])), 20)
    length, returns, seat = np.array(list(found.values())).T
    assert seat.mean() == pytest.approx(0.75, abs=0.03)
    np.testing.assert_array_equal(returns, length * (1 + 10 * seat))


def test_without_opponents_the_caller_plays_every_team():
    assert list(BatchEnv(Countdown(1)).sight.views) == ["us"]
    assert list(BatchEnv(Countdown(1), opponents={}).sight.views) == ["us", "them"]


def test_reward_weights_change_only_the_parts_that_they_name():
    env = BatchEnv(Countdown(1), reward_weights={"own": 5})
    assert env.step(ones(env)).rewards.tolist() == [[15, 15]]
    with pytest.raises(EnvError, match="no reward part 'mine'; the env has own, other"):
        BatchEnv(Countdown(1), reward_weights={"mine": 1})


def test_restore_continues_the_episodes_in_progress():
    env, other = (BatchEnv(Countdown(8), opponents=pool()) for _ in range(2))
    episodes(env, 7)
    assert other.restore(env.snapshot())
    assert episodes(other, 20) == episodes(env, 20)


def test_restore_into_another_size_starts_unplayed_episodes():
    env, other = BatchEnv(Countdown(8)), BatchEnv(Countdown(3))
    episodes(env, 7)
    assert not other.restore(env.snapshot())
    assert other.episode.min() == env.episode.max() + 1


def test_a_watcher_sees_the_opponents_actions_and_the_state_before_a_restart():
    class Watcher:
        def __init__(self):
            self.seen = []

        def before_step(self, env, actions):
            self.seen.append(actions["them"].item())

        def after_step(self, env, step):
            self.seen.append(env.game.arrays.left.item())

    env = BatchEnv(Countdown(1), watcher=Watcher())
    while not env.step(ones(env)).finished:
        pass
    assert env.watcher.seen[-4:] == [1, 1, 1, 0]


def test_guards_name_what_is_not_finite():
    env = BatchEnv(Countdown(2))
    with pytest.raises(EnvError, match=r"the reward of us holds NaN \(index 0\) at step 1"):
        env.step({"us": np.full((2, 1, 1), np.nan)})
    env = BatchEnv(Countdown(2))
    env.game.arrays.length[1] = np.inf
    with pytest.raises(EnvError, match=r"observation of us holds an infinite value \(index 1\)"):
        env.step(ones(env))


def test_guards_name_a_wrong_type():
    class Doubles(Countdown):
        def global_state(self, worlds):
            return super().global_state(worlds).astype(np.float64)

    with pytest.raises(EnvError, match=r"global_state: expected float32 .* got float64"):
        BatchEnv(Doubles(2))


def test_pettingzoo_face_passes_on_masks_and_the_global_state():
    env = PettingZooEnv(Countdown(1))
    observations, infos = env.reset(seed=0)
    while observations["us"][0] > 1:
        assert infos["us"]["action_mask"].tolist() == [1, 1, 1]
        observations, *_, infos = env.step({"us": 0})
    assert env.action_space("us").sample(infos["us"]["action_mask"]) in (0, 1)
    assert infos["us"]["action_mask"].tolist() == [1, 1, 0]
    assert env.state().tolist() == [1]


def test_pettingzoo_face_plays_on_to_the_outcome_when_its_agents_are_out():
    env = PettingZooEnv(Countdown(1))
    env.reset(seed=0)
    _, _, terminated, truncated, infos = env.step({"us": 2})
    assert (terminated, truncated) == ({"us": True}, {"us": False})
    assert infos["us"]["outcome"] == "over"


def test_guards_stop_at_an_empty_mask_and_at_an_unknown_outcome():
    class Cornered(Countdown):
        def observe(self, team, worlds):
            view = super().observe(team, worlds)
            return view._replace(action_mask=np.zeros((len(worlds), 1, 3), bool))

    class Undeclared(Countdown):
        def advance(self, actions):
            return super().advance(actions)._replace(outcome=np.full(self.worlds, 7))

    with pytest.raises(EnvError, match="us is alive at step 0, but its action mask allows no"):
        episodes(BatchEnv(Cornered(2)), 1)
    with pytest.raises(EnvError, match=r"the outcome 7 at step \d is not an index"):
        episodes(BatchEnv(Undeclared(2)), 5)
