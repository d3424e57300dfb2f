import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary

from envs.batch import BatchEnv
from envs.errors import EnvError
from envs.game import NO_OUTCOME
from envs.spec import Outcome
from tests.envs.probe_envs import Counter, advance, drop, each, joins, look, put, started

FIRST = np.array([0])
SIDES = ("red_0", "red_1", "blue_0")


def teams_of(game):
    return {team.name: team.agent_names for team in game.spec.teams}


def test_teams_come_from_the_argument_then_the_metadata_then_the_names():
    agents, metadata = ("red_0", "blue", "red_1"), {"teams": {"all": ["blue", "red_1", "red_0"]}}
    assert teams_of(started(agents=agents)) == {"red": ("red_0", "red_1"), "blue": ("blue",)}
    assert teams_of(started(agents=agents, metadata=metadata)) == {
        "all": ("blue", "red_1", "red_0")
    }
    game = started(agents=agents, metadata=metadata, teams={"a": ["red_1"], "b": ["blue", "red_0"]})
    assert advance(game).reward_parts[0, :, 0].tolist() == [21, 11, 1]
    assert look(game, "b").observations.tolist() == [[[1, 1], [1, 0]]]


def test_agents_need_not_be_strings():
    game = started(agents=(0, 1))
    advance(game)
    assert teams_of(game) == {"agent": ("0", "1")}
    assert game.copies[0].env.actions == {0: 0, 1: 0}


@pytest.mark.parametrize(
    ("teams", "message"),
    [
        ({"a": ["red_0"]}, "leave out red_1"),
        ({"a": ["red_0", "red_1", "red_2"]}, "'red_2', but the env has red_0, red_1"),
        ({"a": ["red_0", "red_1"], "b": ["red_1"]}, "'red_1' more than once"),
        ({"a": "red_0"}, "team a must be a list"),
    ],
)
def test_wrong_teams_are_refused(teams, message):
    with pytest.raises(EnvError, match=message):
        started(teams=teams)


def test_agents_with_different_images_cannot_be_teammates():
    camera = {
        "sees": {"red_1": Box(0, 255, (2, 2), np.uint8)},
        "edit": put(0, "observations", "red_1", np.zeros((2, 2), np.uint8)),
    }
    assert teams_of(started(**camera)) == {"red_0": ("red_0",), "red_1": ("red_1",)}
    with pytest.raises(EnvError, match="images of the same shapes"):
        started(teams={"red": ["red_0", "red_1"]}, **camera)


def test_teammates_with_different_spaces_are_padded():
    game = started(
        sees={"red_1": Discrete(3)},
        does={"red_0": Box(np.float32([0, -5]), np.float32([1, 2])), "red_1": Discrete(3, start=4)},
        edit=lambda env, out: out.observations.update(red_1=2),
    )
    game.advance({"red": np.float32([[[7, -4], [1, 9]]])})
    actions = game.copies[0].env.actions
    assert (actions["red_0"].tolist(), actions["red_1"]) == ([1, -4], 5)
    assert look(game).observations.tolist() == [[[1, 0, 0], [0, 0, 1]]]


def test_a_time_limit_is_not_a_termination_and_keeps_the_last_observations():
    env = BatchEnv(started(worlds=2, length=2))
    assert env.step({"red": np.zeros((2, 2, 1), np.float32)}).finished is None
    step = env.step({"red": np.zeros((2, 2, 1), np.float32)})
    assert not step.result.terminated.any()
    assert step.finished.returns.tolist() == [[3, 23]] * 2
    assert step.finished.outcome.tolist() == [NO_OUTCOME] * 2
    assert step.finished.sight.views["red"].observations.tolist() == [[[2, 0], [2, 1]]] * 2
    assert env.sight.views["red"].observations.tolist() == [[[0, 0], [0, 1]]] * 2
    assert env.sight.views["red"].alive.all()


def vanish(env, out):
    if env.steps == 2:
        env.agents.remove("red_1")
        for values in vars(out).values():
            del values["red_1"]


@pytest.mark.parametrize(
    ("edit", "terminated", "last_seen"),
    [
        (put(2, "terminations", "red_1", True), True, [2, 1]),
        (put(2, "truncations", "red_1", True), False, [2, 1]),
        (vanish, True, [1, 1]),
        (
            each(put(2, "terminations", "red_1", True), put(2, "observations", "red_1", [np.nan])),
            True,
            [1, 1],
        ),
    ],
)
def test_an_agent_leaves_while_the_others_play_on(edit, terminated, last_seen):
    game = started(edit=edit)
    result = advance(game, 2)
    assert result.terminated.tolist() == [[False, terminated]]
    assert not result.done[0]
    assert look(game).alive.tolist() == [[True, False]]
    assert look(game).observations[0, 1].tolist() == last_seen
    result = advance(game)
    assert list(game.copies[0].env.actions) == ["red_0"]
    assert result.terminated.tolist() == [[False, terminated]]
    assert result.reward_parts[0, :, 0].tolist() == [3, 0]
    assert look(game).observations[0, 1].tolist() == [0, 0]


def test_an_agent_that_is_out_is_still_credited():
    game = started(edit=each(put(1, "terminations", "red_1", True), put(3, "rewards", "red_1", 5)))
    assert advance(game, 3).reward_parts[0, :, 0].tolist() == [3, 5]


def test_an_agent_joins():
    game = started(edit=joins(2, "red_1"))
    assert not advance(game).terminated.any()
    assert look(game).alive.tolist() == [[True, False]]
    advance(game)
    assert list(game.copies[0].env.actions) == ["red_0"]
    assert look(game).alive.tolist() == [[True, True]]
    assert look(game).observations[0, 1].tolist() == [2, 7]
    assert advance(game).reward_parts[0, :, 0].tolist() == [3, 13]


def test_an_env_that_never_empties_its_list_of_agents_still_ends():
    class Untidy(Counter):
        def step(self, actions):
            assert list(actions) == self.possible_agents
            returned = super().step(actions)
            self.agents = list(self.possible_agents)
            return returned

    def dead(env, out):
        out.terminations["red_1"] = env.steps >= 1

    game = started(Untidy, length=3, edit=dead)
    advance(game, 2)
    assert look(game).alive.tolist() == [[True, False]]
    assert advance(game).done[0]


def test_views_outlast_a_buffer_that_all_worlds_reuse():
    buffer = np.zeros(2, np.float32)

    def reuse(env, out):
        buffer[:] = env.steps, env.seeds[-1]
        out.observations["red_0"] = buffer

    game = started(worlds=2, edit=reuse)
    before = look(game)
    advance(game)
    assert before.observations[:, 0].tolist() == [[0, 0], [0, 1]]
    assert look(game).observations[:, 0].tolist() == [[1, 0], [1, 1]]


def test_seeds_and_options_reach_the_env_and_close_does():
    game = started()
    game.restart(FIRST, np.array([2**63 + 5], np.uint64), {"level": 2})
    game.close()
    env = game.copies[0].env
    assert (env.seeds, type(env.seeds[1])) == ([0, 5], int)
    assert env.options == {"level": 2}
    assert env.closed


def test_masks_in_observations_are_padded_and_may_be_empty_at_the_end():
    def masked(env, out):
        mask = [0, int(env.steps < 4)]
        out.observations["red_0"] = {"action_mask": mask, "x": out.observations["red_0"]}

    sees = {"red_0": Dict(action_mask=MultiBinary(2), x=Box(0, 9, (2,)))}
    game = started(sees=sees, does={"red_0": Discrete(2)}, edit=masked)
    assert look(game).action_mask.tolist() == [[[0, 1, 0], [1, 1, 1]]]
    advance(game, 4)
    assert look(game).action_mask.tolist() == [[[1, 1, 0], [1, 1, 1]]]


def test_masks_in_infos_hold_for_one_step():
    game = started(edit=put(1, "infos", "red_1", {"action_mask": [0, 0, 1]}))
    advance(game)
    assert look(game).action_mask[0, 1].tolist() == [0, 0, 1]
    advance(game)
    assert look(game).action_mask.all()
    assert look(started()).action_mask is None


def test_a_mask_is_never_silently_ignored():
    game = started(length=200, edit=put(100, "infos", "red_1", {"action_mask": [0, 0, 1]}))
    with pytest.raises(EnvError, match=r"red_1 at step 100: .*from reset"):
        advance(game, 100)


def with_state(state, **arguments):
    return started(type("Stateful", (Counter,), {"state": state}), **arguments)


def test_the_state_is_read_at_the_last_step_too():
    env = BatchEnv(with_state(lambda env: np.array([[env.steps, 5]]), length=1))
    step = env.step({"red": np.zeros((1, 2, 1), np.float32)})
    assert step.finished.sight.state.tolist() == [[1, 5]]
    assert env.sight.state.tolist() == [[0, 5]]


def test_a_state_that_is_gone_at_the_last_step_is_held_over():
    env = BatchEnv(with_state(lambda env: np.stack([env.steps for _ in env.agents]), length=2))
    steps = [env.step({"red": np.zeros((1, 2, 1), np.float32)}) for _ in range(2)]
    assert steps[-1].finished.sight.state.tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("state", "size"),
    [
        (lambda env: [env.steps, 0, env.steps, 1], 0),  # the observations, joined
        (lambda env: [0, 0, 0, 1], 4),  # the same as those at reset only
        (lambda env: np.zeros((64, 64, 3)), 0),
        (lambda env: np.zeros(env.steps + 1), 0),
        (lambda env: 1 / 0, 0),
    ],
)
def test_a_state_is_used_only_where_it_helps(state, size):
    assert with_state(state).spec.state_size == size


def test_nan_in_the_state_is_refused():
    game = with_state(lambda env: [np.nan if env.steps == 2 else 0])
    advance(game, 2)
    with pytest.raises(EnvError, match=r"step 2: state\(\) holds NaN"):
        game.global_state(FIRST)


def final_outcome(game):
    result = advance(game, 4)
    return game.spec.outcomes[result.outcome[0]]


def test_declared_outcomes():
    metadata = {"outcomes": {"stalemate": None, "raid": "blue"}}
    arguments = {"agents": SIDES, "metadata": metadata}
    raid = put(4, "infos", "blue_0", {"outcome": "raid"})
    assert final_outcome(started(edit=raid, **arguments)) == Outcome("raid", "blue")
    renamed = {"home": ["red_0", "red_1"], "away": ["blue_0"]}
    assert final_outcome(started(edit=raid, teams=renamed, **arguments)).winner == "away"
    with pytest.raises(EnvError, match=r"red_0 at step 4: .*'win'.*stalemate, raid"):
        advance(started(edit=put(4, "infos", "red_0", {"outcome": "win"}), **arguments), 4)


@pytest.mark.parametrize(
    ("said", "expected"),
    [("win", Outcome("win", "red")), ("loss", Outcome("loss", "blue")), ("fog", Outcome("other"))],
)
def test_undeclared_outcomes_are_the_first_teams(said, expected):
    edit = each(
        put(4, "infos", "red_1", {"outcome": said}), put(4, "infos", "blue_0", {"outcome": "draw"})
    )
    assert final_outcome(started(agents=SIDES, edit=edit)) == expected


def test_a_team_that_is_out_early_keeps_its_outcome_until_the_end():
    edit = each(
        put(1, "terminations", "red_0", True), put(1, "infos", "red_0", {"outcome": "loss"})
    )
    game = started(agents=("red_0", "blue_0"), edit=edit)
    assert [advance(game).outcome[0] for _ in range(4)] == [NO_OUTCOME] * 3 + [1]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (put(2, "observations", "red_1", np.zeros(3)), r"shape \(3,\)"),
        (put(2, "observations", "red_1", np.array([0, np.nan])), "observation holds NaN"),
        (put(2, "observations", "red_1", np.array([0, np.inf])), "infinite"),
        (drop(2, "observations", "red_1"), "no observation"),
        (drop(2, "rewards", "red_1"), "no reward"),
        (put(2, "rewards", "red_1", np.nan), "reward is NaN"),
        (put(2, "rewards", "red_1", 1e300), "reward is infinite"),
        (put(2, "rewards", "red_1", np.zeros(2)), "one number"),
        (put(2, "infos", "red_1", {"action_mask": [0, 0, 0]}), "allows no action"),
        (put(2, "infos", "red_1", {"action_mask": [1, 1]}), "mask has shape"),
    ],
)
def test_a_fault_stops_play_at_once(edit, message):
    game = started(edit=edit)
    advance(game)
    with pytest.raises(EnvError, match=f"red_1 at step 2: .*{message}"):
        advance(game)


def test_the_envs_own_exception_keeps_its_traceback():
    def explode(env, out):
        if env.steps == 2:
            raise ValueError("no fuel")

    with pytest.raises(ValueError, match="no fuel") as caught:
        advance(started(edit=explode), 2)
    assert caught.type is ValueError
    assert caught.traceback[-1].name == "explode"
