from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import Discrete

from envs.batch import BatchEnv, Pool
from envs.dict_player import DictPlayer
from envs.errors import EnvError
from envs.pettingzoo_env import PettingZooEnv
from envs.players import Idle, blank_actions
from envs.registry import SCENARIOS, scenario
from envs.stacking import StackedGame
from examples.own_batch_game import make_game
from tests.envs.probe_envs import advance, put, started

FIRST = np.array([0])


def player_of(act):
    return DictPlayer(lambda: SimpleNamespace(act=act))


class Stopwatch:
    """Its action is the number of times that it has been asked in this episode, in hundredths."""

    def reset(self):
        self.asked = 0

    def act(self, observations):
        self.asked += 1
        return {agent: [self.asked / 100, 0] for agent in observations}


def test_a_policy_sees_the_envs_own_observations_of_its_living_agents():
    seen = []

    def act(observations):
        seen.append(observations)
        return {"red_1": 6}

    def edit(env, out):
        out.observations["red_1"] = env.steps
        out.terminations["red_0"] = env.steps == 1

    agents = ("blue_0", "red_0", "red_1")
    sees, does = {"red_1": Discrete(9)}, {"red_1": Discrete(3, start=4)}
    game = StackedGame(started(agents=agents, sees=sees, does=does, edit=edit), 2)
    advance(game)
    assert player_of(act).play(game, "red", FIRST).tolist() == [[[0], [2]]]
    assert seen == [{"red_1": 1}]


def test_a_policy_cannot_spoil_the_envs_observation():
    def act(observations):
        observations["red_0"][:] = 99
        return dict.fromkeys(observations, 0)

    buffer = np.zeros(2, np.float32)
    player_of(act).play(started(edit=put(0, "observations", "red_0", buffer)), "red", FIRST)
    assert not buffer.any()


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_is_shown_as_pettingzoo_shows_it(name):
    env = PettingZooEnv(scenario(name))
    expected, _ = env.reset(seed=0)
    team, seen = env.game.spec.teams[0], {}

    def act(observations):
        seen.update(observations)
        return {agent.name: agent.action.neutral for agent in team.agents}

    player_of(act).play(env.game, team.name, FIRST)
    np.testing.assert_equal(seen, {agent: expected[agent] for agent in team.agent_names})


def test_each_world_has_its_own_memory_and_asking_twice_is_harmless():
    game, player, both = make_game(2), DictPlayer(Stopwatch), np.arange(2)
    game.restart(both, np.zeros(2, np.uint64))
    for _ in range(2):
        player.play(game, "runner", both)[:] = 0
        player.play(game, "runner", FIRST)
        advance(game)  # nobody moves, so the observations cannot tell the time
    game.restart(FIRST, np.zeros(1, np.uint64))
    for _ in range(2):
        assert player.play(game, "runner", both)[:, 0, 0] == pytest.approx([0.01, 0.03])


def test_a_policy_in_a_pool_is_reset_after_sitting_out():
    class Watcher:
        checked = 0

        def before_step(self, env, actions):
            seated = env.seats["runner"] == 0
            assert actions["runner"][seated, 0, 0] == pytest.approx((env.length[seated] + 1) / 100)
            self.checked += seated.sum()

        def after_step(self, env, step):
            pass

    pool = Pool({"stopwatch": DictPlayer(Stopwatch), "idle": Idle()})
    env = BatchEnv(make_game(3, max_steps=3), opponents={"runner": pool}, watcher=Watcher())
    for _ in range(30):
        env.step({"chasers": blank_actions(env.teams[0], 3)})
    assert 20 < env.watcher.checked < 70


def test_a_policy_may_ask_for_infos():
    game = started(agents=["red_0"], edit=put(0, "infos", "red_0", {"action_mask": [0, 0, 1]}))
    player = player_of(lambda _, infos: {"red_0": np.argmax(infos["red_0"]["action_mask"])})
    assert player.play(game, "red", FIRST).item() == 2


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda _: {"red_0": 0}, r"no action for red_1, only for \['red_0'\]"),
        (lambda _: {"red_0": 0, "red_1": 3}, r"red_1: .* in 0\.\.2, but is 3"),
        (lambda _: {"red_0": 0, "red_1": 0}, "red_1: the action mask does not allow"),
        (lambda _: [0, 0], "must return a dict"),
        (None, "no method act"),
    ],
)
def test_wrong_answers_are_named(act, message):
    game = started(edit=put(0, "infos", "red_1", {"action_mask": [0, 1, 1]}))
    with pytest.raises(EnvError, match=message):
        player_of(act).play(game, "red", FIRST)
