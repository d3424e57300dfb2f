import numpy as np
import pytest

import envs
from envs.batch import BatchEnv
from envs.errors import EnvError
from envs.players import named_player
from envs.registry import scenario
from tests.envs.worlds import first_episodes, outcome, paid, physical, shares, started, step

STILL = (0, 0)
BASE = 900 + 500j


def placed(attacker, escort, interceptor, **settings):
    game = started("penetration", **settings)
    game.arrays.worlds["position_m"] = attacker, escort, interceptor
    game.arrays.worlds["base_m"] = BASE
    return game


def test_speeds_and_the_field_bound_any_action():
    env = BatchEnv(scenario("penetration", 64), opponents={})
    rng, fastest = np.random.default_rng(0), 0
    for count in range(300):
        if count % 50 == 0:
            wanted = rng.normal(0, 100, (64, 3, 2))
        before = env.game.poses()
        done = env.step({"blue": wanted[:, :2], "red": wanted[:, 2:]}).result.done
        after = env.game.poses()
        moved = np.linalg.norm(after.position_m - before.position_m, axis=-1)[~done]
        fastest = np.maximum(fastest, moved.max(0))
        assert ((after.position_m >= 0) & (after.position_m <= 1000)).all()
        assert not moved[~before.alive[~done]].any()
    np.testing.assert_allclose(fastest, [10, 11, 15])


@pytest.mark.parametrize(
    ("attacker", "interceptor", "expected", "rewards"),
    [
        (BASE - 59, 0j, "penetrated", [1, 1, -1]),
        (BASE - 61, 0j, None, [0, 0, 0]),
        (500 + 500j, 559 + 500j, "intercepted", [-1, -1, 1]),
        (BASE - 52, BASE + 4, "penetrated", [1, 1, -1]),  # both within the step: the first counts
        (BASE - 56, BASE - 4, "intercepted", [-1, -1, 1]),
    ],
)
def test_outcomes(attacker, interceptor, expected, rewards):
    game = placed(attacker, 1000j, interceptor)
    result = step(game, blue=[(10, 0), STILL])
    assert outcome(game, result) == expected
    assert paid(game, result, "outcome") == rewards
    assert paid(game, result, "undecided") == [0 if expected else -1] * 3
    assert result.terminated.all() == bool(expected)


def test_a_fast_pass_is_a_contact():
    game = placed(500 + 500j, 0j, 400 + 540j, interceptor_speed_m_s=200)
    assert outcome(game, step(game, red=[(200, 0)])) == "intercepted"


def test_the_escort_takes_the_interceptor_out_and_the_attacker_flies_on():
    game = placed(BASE - 65, 500 + 500j, 560 + 500j)
    result = step(game, blue=[(10, 0), (11, 0)])
    assert (outcome(game, result), result.terminated[0].tolist()) == (None, [False, True, True])
    assert paid(game, result, "outcome") == [0, 1, -1]
    assert physical(game, "blue")["interceptor_out"] == 1
    result = step(game, blue=[(10, 0), STILL])
    assert (outcome(game, result), paid(game, result, "outcome")) == ("penetrated", [1, 0, 0])


def test_progress_is_the_ground_that_each_gains_on_its_goal():
    game = placed(300 + 500j, 200 + 500j, 600 + 500j)
    result = step(game, blue=[(10, 0), (4, 0)], red=[(-15, 0)])
    assert paid(game, result, "progress") == pytest.approx([0.010, 0.019, 0.025])
    assert paid(game, result, "mate_progress") == pytest.approx([0.019, 0.010, 0])


def test_the_time_limit_truncates():
    game = placed(0j, 0j, BASE, max_steps=1)
    result = step(game)
    assert outcome(game, result) == "timeout" and not result.terminated.any()


def test_features():
    places = 100 + 200j, 100 + 250j, 400 + 600j
    eight = physical(placed(*places, features="paper"), "red")
    assert list(eight.values()) == pytest.approx([900, 500, 400, 600, 100, 200, 100, 250])
    seen = physical(placed(*places), "blue")
    assert {name: seen[name] for name in eight} == eight
    line = [seen[f"attacker_to_interceptor_{part}"] for part in ("east", "north", "range")]
    assert line == pytest.approx([0.6, 0.8, 500])


def test_a_contact_distance_that_decides_the_start_is_refused():
    with pytest.raises(EnvError, match="contact_m must be at most"):
        envs.parallel_env("penetration", contact_m=300)


def test_each_expert_beats_the_chaser_on_its_side():
    def blue_wins(blue, red):
        return shares("penetration", 500, blue=blue, red=red)["penetrated"]

    assert blue_wins("chaser", "flanker") < blue_wins("chaser", "chaser") / 2
    assert blue_wins("chaser", "flanker") < 0.15
    assert blue_wins("screen", "flanker") > 0.95


def test_a_lone_attacker_rarely_gets_through():
    settings = {"escort_speed_m_s": 1e-3}
    assert shares("penetration", 500, settings, blue="chaser", red="flanker")["penetrated"] < 0.05


@pytest.mark.parametrize("player", ["random", "idle"])
def test_no_skill_rarely_wins_on_either_side(player):
    assert shares("penetration", 200, blue=player, red="flanker")["penetrated"] < 0.1
    assert shares("penetration", 200, blue="screen", red=player)["intercepted"] < 0.1


def test_every_win_earns_more_than_any_other_ending():
    def play(name):
        env = BatchEnv(scenario("penetration", 100))
        return first_episodes(env, named_player(env.teams[0], name).play)

    outcomes, returns = np.concatenate([play(name) for name in ("idle", "chaser", "screen")], 1)
    returns, won = returns.astype(float), outcomes == "penetrated"
    assert set(outcomes) == {"penetrated", "intercepted", "timeout"}
    assert returns[won].min() > returns[~won].max()
