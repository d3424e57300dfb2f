import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from policies.errors import LearningError
from policies.replay.fragment import Fragment
from policies.replay.returns import n_step_windows
from policies.replay.ring import Replay, bytes_per_row, column_layout
from policies.shapes import AgentShape, GameShape, Inputs, TeamShape

AGENTS = tuple(AgentShape(name, {}, 0, (-1.0,), (1.0,), (0.0,)) for name in "ab")
GAME = GameShape((TeamShape("team", AGENTS, Inputs(1), views=1),))
ONE = np.ones(1, np.float32)


class Runner:
    """Random episodes in which every observation is a number of its own, with a plain record."""

    def __init__(self, name, worlds, random, record):
        self.name, self.worlds, self.random, self.record = name, worlds, random, record
        self.index = 0
        self.now = [self.fresh() for _ in range(worlds)]
        self.alive = np.ones((worlds, 2), bool)

    def fresh(self):
        self.record[len(self.record)] = None
        return len(self.record) - 1

    def fragment(self, steps):
        seen, alive, final, rows = [list(self.now)], [self.alive.copy()], [], []
        for _ in range(steps):
            rewards = self.random.integers(-9, 9, (self.worlds, 2)) * self.alive
            terminated = ~self.alive | (self.random.random((self.worlds, 2)) < 0.15)
            done = terminated.all(1) | (self.random.random(self.worlds) < 0.15)
            for world in range(self.worlds):
                after = self.fresh()
                step = (rewards[world], terminated[world], done[world], after)
                self.record[self.now[world]] = step
                self.now[world] = self.fresh() if done[world] else after
                final += [after] if done[world] else []
            self.alive = done[:, None] | ~terminated
            seen.append(list(self.now))
            alive.append(self.alive.copy())
            rows.append((rewards, terminated, done))
        rewards, terminated, done = map(np.stack, zip(*rows, strict=True))
        self.index += 1
        return Fragment(
            self.name,
            self.index - 1,
            {"team/observations": np.float32(seen)[..., None, None]},
            {"team/observations": np.float32(final)[:, None, None]},
            {"team/actions": np.zeros((steps, self.worlds, 2, 1), np.float32)},
            np.stack(alive),
            np.float32(rewards)[..., None],
            terminated,
            done,
        )


def make_replay(capacity):
    return Replay(GAME, column_layout(GAME), capacity, torch.device("cpu"))


def check_against_record(replay, record, n, gamma):
    """Returns how many steps each window took."""
    numbers = replay.columns["team/observations"].ravel().numpy()
    rows = np.flatnonzero(replay.links.stepped)
    assert len(rows) == replay.transitions
    windows = n_step_windows(replay.links, rows, n, gamma, ONE)
    lengths = np.rint(np.log(windows.discounts) / np.log(gamma)).astype(int)
    for sample, row in enumerate(rows):
        at, total = int(numbers[row]), np.zeros(2)
        for step in range(lengths[sample]):
            assert step == 0 or not done  # noqa: F821 - set by the step before
            rewards, terminated, done, at = record[at]
            total += gamma**step * rewards
        assert numbers[windows.last_rows[sample]] == at
        np.testing.assert_allclose(windows.own_returns[sample], total, atol=1e-5)
        assert windows.survives[sample].tolist() == (~terminated).tolist()
        assert windows.alive_after[sample].tolist() == (~terminated).tolist()
        cut_short = lengths[sample] < n and not done and record[at] is not None
        assert not cut_short or replay.written > replay.capacity  # only a lapped runner's is
    return lengths


@settings(max_examples=40, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), capacity=st.integers(40, 400), n=st.integers(1, 7))
def test_returns_match_a_plain_record_across_episodes_fragments_and_the_seam(seed, capacity, n):
    random, record, replay = np.random.default_rng(seed), {}, make_replay(capacity)
    runners = [Runner(name, worlds, random, record) for name, worlds in (("x", 1), ("y", 3))]
    for _ in range(25):
        replay.add(runners[random.integers(2)].fragment(random.integers(1, 5)))
    assert check_against_record(replay, record, n, 0.5).max() <= n


def test_a_window_crosses_the_seam_at_full_length():
    random, record, replay = np.random.default_rng(3), {}, make_replay(50)
    runner, crossings = Runner("x", 2, random, record), 0
    for _ in range(60):
        replay.add(runner.fragment(2))
        lengths = check_against_record(replay, record, 3, 0.5)
        rows = np.flatnonzero(replay.links.stepped)
        ends = n_step_windows(replay.links, rows, 3, 0.5, ONE).last_rows
        crossings += int(((ends < rows) & (lengths == 3)).sum())
    assert crossings > 20


def test_each_observation_is_stored_once():
    record, replay = {}, make_replay(10_000)
    runner = Runner("x", 4, np.random.default_rng(0), record)
    for _ in range(20):
        replay.add(runner.fragment(5))
    stored = replay.columns["team/observations"][: replay.rows].ravel().tolist()
    assert sorted(stored) == list(record)
    assert replay.transitions == 400
    assert bytes_per_row(GAME, column_layout(GAME)) == 4 + 8 + (1 + 8 + 1 + 8 + 2 + 2)


def test_a_missing_fragment_breaks_the_link():
    record, replay = {}, make_replay(1000)
    runner = Runner("x", 3, np.random.default_rng(0), record)
    replay.add(runner.fragment(2))
    lost = set(runner.now)
    runner.fragment(2)
    replay.add(runner.fragment(2))
    numbers = replay.columns["team/observations"].ravel().numpy()
    assert not lost & set(numbers[replay.links.stepped].astype(int))


def test_shards_hold_every_transition_once():
    record, shards = {}, [make_replay(1000) for _ in range(3)]
    runner = Runner("x", 5, np.random.default_rng(1), record)
    for _ in range(10):
        fragment = runner.fragment(3)
        for index, replay in enumerate(shards):
            replay.add(fragment.shard(index, 3))
    assert [replay.transitions for replay in shards] == [60, 60, 30]
    for replay in shards:
        check_against_record(replay, record, 4, 0.5)


@pytest.mark.parametrize("capacity", [60, 500])
def test_a_saved_replay_goes_on_in_a_ring_of_the_same_or_a_larger_size(capacity):
    record, first, second = {}, make_replay(60), make_replay(capacity)
    runner = Runner("x", 2, np.random.default_rng(2), record)
    for _ in range(17):
        first.add(runner.fragment(3))
    second.load_state_dict(first.state_dict())
    assert second.transitions == first.transitions
    assert sorted(check_against_record(second, record, 3, 0.5)) == sorted(
        check_against_record(first, record, 3, 0.5)
    )


def test_only_transitions_are_drawn_and_all_equally():
    replay = make_replay(1000)
    replay.add(Runner("x", 4, np.random.default_rng(0), {}).fragment(5))
    counts = np.bincount(replay.draw_uniformly(40_000, np.random.default_rng(0)), minlength=1000)
    assert not counts[~replay.links.stepped].any()
    np.testing.assert_allclose(counts[replay.links.stepped], 2000, rtol=0.1)


def test_a_ring_smaller_than_a_fragment_is_refused():
    with pytest.raises(LearningError, match=r"raise replay\.capacity"):
        make_replay(10).add(Runner("x", 4, np.random.default_rng(0), {}).fragment(5))
