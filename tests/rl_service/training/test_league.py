import os
import signal

import numpy as np
import pytest

from envs.batch import BatchEnv
from rl_service import load_config, load_policy, train
from rl_service.errors import Interrupted
from rl_service.games import make_game
from rl_service.ratings import Pairing
from rl_service.rllib.collector import Collector
from rl_service.seating import pools
from rl_service.training.launch import prepare
from tests.rl_service import duel


def self_play(kind, rounds=4, order=("left", "right"), **stage):
    play = {"kind": kind, "rounds": rounds, "order": list(order)}
    stage = {"name": "round", "self_play": play, "budget": {"env_steps": 192}, **stage}
    return {**duel.QUICK, "stages": [stage], "budget": {"env_steps": 10_000}}


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def league_run(tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "league"
    return run, train(self_play("prioritised"), run, quiet=True)


@pytest.mark.parametrize(
    ("kind", "order", "last"),
    [
        ("alternate", ["left", "right"], ["003-round-3-left/left"]),
        ("uniform", ["left", "right"], ["001-round-1-left/left", "003-round-3-left/left"]),
        ("uniform", ["left"], [f"00{n}-round-{n}-left/left" for n in (1, 2, 3)]),
    ],
)
def test_a_frozen_opponent_never_changes(tmp_path, monkeypatch, kind, order, last):
    seen, collect = {}, Collector.collect
    probe = np.random.default_rng(0).uniform(-1, 1, (16, 4)).astype(np.float32)

    def outputs(policy):
        return policy.outputs(next(iter(policy.teams)), 0, probe).tobytes()

    def watched(collector, behaviour):
        for pool in collector.env.opponents.values():
            for name in set(pool.players) - {"random"}:
                seen.setdefault(name, []).append(outputs(pool.players[name]))
        return collect(collector, behaviour)

    monkeypatch.setattr(Collector, "collect", watched)
    summary = train(self_play(kind, order=order), tmp_path, quiet=True)
    assert summary.stages[0].opponents == ["random"]
    assert summary.stages[-1].opponents == last
    assert len({each[0] for each in seen.values()}) == 3  # while the learners did change
    for name, each in seen.items():
        assert len(each) >= 3
        assert set(each) == {outputs(load_policy(tmp_path / "snapshots" / name.split("/")[0]))}


def test_self_play_improves_both_sides(league_run):
    ratings = [stage.rating for stage in league_run[1].stages]
    assert ratings[0] is None  # it had nobody to be rated against
    assert ratings[2] > 1000 and ratings[3] > ratings[1]
    assert list(load_policy(league_run[0]).teams) == ["left", "right"]


def test_the_league_survives_a_resume(league_run, tmp_path, monkeypatch):
    collect, calls = Collector.collect, []

    def stopping(collector, behaviour):
        calls.append(collector.stream[-1])
        if calls.count(2) == 3:  # as the third round ends, so that the fourth draws on the league
            os.kill(os.getpid(), signal.SIGTERM)
        return collect(collector, behaviour)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(Collector, "collect", stopping)
        train(self_play("prioritised"), tmp_path, quiet=True)
    before = files(tmp_path / "snapshots")
    resumed = train(self_play("prioritised"), tmp_path, resume=True, quiet=True)
    after = files(tmp_path / "snapshots")
    assert len(before) == 4 and before.items() < after.items()
    assert after == files(league_run[0] / "snapshots")
    assert [(s.opponents, s.rating) for s in resumed.stages] == [
        (s.opponents, s.rating) for s in league_run[1].stages
    ]


def test_a_larger_budget_overwrites_no_snapshot(tmp_path):
    train(self_play("alternate", 2), tmp_path, overrides=["budget.env_steps=320"], quiet=True)
    before = files(tmp_path / "snapshots")
    train(self_play("alternate", 2), tmp_path, resume=True, quiet=True)
    assert len(before) == 4 and before.items() < files(tmp_path / "snapshots").items()


def cast_and_league(run, kind, **stage):
    casts, _, league = prepare(load_config(self_play(kind, **stage)), trust_code=False)
    for name, folder in zip("abc", sorted((run / "snapshots").iterdir()), strict=False):
        league.add(name, load_policy(folder))
    return casts[-1], league


def test_priority_goes_to_the_opponents_that_still_win(league_run):
    played = [Pairing("b/right", "a/left", 100, 100), Pairing("c/left", "b/right", 49, 100)]
    weights = {}
    for kind in ("uniform", "prioritised"):
        cast, league = cast_and_league(league_run[0], kind)
        league.pairings["duel"] = played
        weights[kind] = {name: each[1] for name, each in cast.lineups(league)["left"].items()}
    assert weights["uniform"] == {"a/left": 0.5, "c/left": 0.5}
    assert weights["prioritised"] == pytest.approx({"a/left": 0.02 / 0.53, "c/left": 0.51 / 0.53})


def test_a_pool_mixes_scripts_and_snapshots_over_the_worlds_of_one_batch(league_run):
    cast, league = cast_and_league(league_run[0], "uniform", opponents=duel.SHARP)
    game, lineups, taken = make_game(cast.planned.env, 200), cast.lineups(league), {}

    class Watcher:
        def before_step(self, env, actions):
            taken.update(actions)

        def after_step(self, env, step):
            pass

    env = BatchEnv(game, opponents=pools(game.spec, lineups, [0]), watcher=Watcher())
    seats, players = env.seats["left"], env.opponents["left"].players
    expected = np.array([each.play(game, "left", env.all_worlds) for each in players.values()])
    env.step({"right": np.zeros((200, 1, 1), np.float32)})
    assert list(players) == [duel.SHARP, "a/left", "c/left"]
    assert np.bincount(seats) / 200 == pytest.approx([0.25, 0.375, 0.375], abs=0.1)
    assert taken["left"] == pytest.approx(expected[seats, env.all_worlds], abs=1e-6)
