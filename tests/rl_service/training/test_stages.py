import numpy as np
import pytest
from mlflow import MlflowClient

from rl_service import UserError, evaluate, load_config, load_policy, train
from rl_service.config.plan import plan_stages
from rl_service.games import make_game
from rl_service.storage import Folder
from rl_service.training.launch import prepare
from rl_service.training.run_folder import RunFolder
from tests.rl_service import duel, probes

ALONE, SHORT = {"wingmen": 0}, {"env_steps": 512}
TEAMING = {
    "env": "teaming",
    "env_args": {"red_features": "neutral", "max_steps": 20},
    "algorithm": {"hidden": [16], "batch_size": 16, "steps_per_update": 16, "warmup_steps": 64},
    "replay": {"capacity": 8192},
    "validation": {"episodes": 4},
}
RECIPE = [
    {"name": "alone", "env_args": ALONE, "opponents": ["straight", "circle"], "budget": SHORT},
    {
        "name": "duel",
        "env_args": ALONE,
        "copy_weights": {"blue": "red"},
        "self_play": {"rounds": 2, "order": ["red", "blue"]},
        "opponents": "minmax",
        "budget": SHORT,
    },
    {"name": "join", "ramp": {"env_args.blue.radar_range_m": [44e3, 50e3]}, "budget": SHORT},
    {
        "name": "league",
        "self_play": {"kind": "prioritised", "rounds": 2, "order": ["blue", "red"]},
        "opponents": "minmax",
        "budget": SHORT,
    },
]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "recipe"
    config = {**TEAMING, "stages": RECIPE, "tracking": {"experiment": "recipe"}}
    return run, train(config, run, quiet=True)


def actions(policy, team):
    game, worlds = make_game(policy.env, 8), np.arange(8)
    game.restart(worlds, worlds.astype(np.uint64))
    return game, policy.play(game, team, worlds)


def replay_size(run):
    state = RunFolder(Folder(run)).load_checkpoint()["roster"]["algorithm"]
    return int(state["learners"][0]["trainer"]["replay"]["links"]["stepped"].sum())


def test_each_stage_meets_the_opponents_that_it_should(recipe):
    assert [(each.learners, each.opponents) for each in recipe[1].stages] == [
        (["red"], ["straight", "circle"]),
        (["red"], ["minmax", "copy of 001-alone/red/blue"]),
        (["blue"], ["002-duel-1-red/red"]),
        (["red"], ["minmax"]),
        (["red"], ["minmax"]),
        (["blue"], ["005-join-50000-0/red"]),  # not a lone lead, nor a step of the ramp
        (
            ["red"],
            [
                "minmax",
                "copy of 001-alone/red/blue",
                "003-duel-2-blue/blue",
                "006-league-1-blue/blue",
            ],
        ),
    ]


def test_blue_starts_as_a_copy_of_red(recipe):
    # An actor that was carried over waits for its critic, for longer than these stages last.
    red, blue = (load_policy(recipe[0] / "snapshots" / n) for n in ("001-alone", "003-duel-2-blue"))
    game, flown = actions(red, "red")
    seen = game.observe("red", np.arange(8)).observations[:, 0]
    assert np.ptp(flown, axis=0).max() > 1e-3
    assert blue.outputs("blue", 0, seen)[:, [0, 2]] == pytest.approx(flown[:, 0, [0, 2]], abs=1e-5)


def test_the_lead_flies_as_before_when_the_wingmen_join(recipe):
    snapshots = recipe[0] / "snapshots"
    lone, team = (load_policy(snapshots / n) for n in ("002-duel-1-red", "004-join-44000-0"))
    game, together = actions(team, "red")
    seen = game.observe("red", np.arange(8)).observations[:, 0]
    known = lone.teams["red"].observation_size
    assert together.shape[1] == 3 and known < seen.shape[1]
    assert together[:, 0] == pytest.approx(lone.outputs("red", 0, seen[:, :known]), abs=1e-5)


def test_each_stage_is_a_nested_mlflow_run(recipe, tracking_uri):
    summary = recipe[1]
    client = MlflowClient(tracking_uri)
    found = client.search_runs([client.get_experiment_by_name("recipe").experiment_id])
    by_name = {each.info.run_name: each for each in found}
    assert len(found) == 1 + len(summary.stages)
    for stage in summary.stages:
        nested = by_name[stage.name]
        assert nested.info.status == "FINISHED"
        assert nested.data.tags["mlflow.parentRunId"] == by_name["recipe"].info.run_id
        assert nested.data.params["opponent"] == ", ".join(stage.opponents)
        assert nested.data.tags["promotion_reason"] == "its budget was spent"
        assert nested.data.metrics["rating"] == stage.rating
        assert list(load_policy(nested.data.tags["snapshot"]).teams) == stage.learners
        assert len(client.list_artifacts(nested.info.run_id, "snapshot")) == 2


@pytest.mark.parametrize("measured_on", ["training", "validation"])
def test_a_stage_moves_on_by_its_metric(tmp_path, measured_on):
    stages = [
        {"name": "easy", "promote": {"above": 0.8, "episodes": 20, "measured_on": measured_on}},
        {"name": "hard", "opponents": duel.SHARP, "promote": {"above": 0.8, "episodes": 20}},
    ]
    config = {**duel.QUICK, "opponents": "random", "stages": stages}
    easy, hard = train(config, tmp_path, quiet=True).stages
    assert easy.ended_by.startswith(f"{measured_on} win_rate")
    assert hard.ended_by == "the run's budget was spent"


@pytest.mark.parametrize(
    ("second", "kept"),
    [
        ({}, 128),
        ({"keep_replay": True}, 256),
        ({"keep_replay": True, "algorithm": {"batch_size": 8}}, 256),  # a new learner is built
    ],
)
def test_the_replay_carries_over_when_asked(tmp_path, second, kept):
    budget = {"budget": {"env_steps": 128}}
    stages = [{"name": "one", **budget}, {"name": "two", **budget, **second}]
    train({**duel.QUICK, "opponents": "random", "stages": stages}, tmp_path, quiet=True)
    assert replay_size(tmp_path) == kept


def test_a_ramp_keeps_the_replay_from_where_it_fits(tmp_path):
    stages = [RECIPE[0], {**RECIPE[2], "keep_replay": True}]
    train({**TEAMING, "stages": stages}, tmp_path, quiet=True)
    assert replay_size(tmp_path) == 2 * SHORT["env_steps"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"keep_replay": True}, "keep_replay: the replay of 'alone' does not fit"),
        ({"algorithm": {"hidden": [8]}}, "hidden, share_weights and the actions must be the same"),
        ({"copy_weights": {"red": "blue"}}, "blue has not learned yet"),
        ({"learn": "blue"}, "nobody can play team red"),
        ({"algorithm": {"without_features": ["own_sped"]}}, "Did you mean 'own_speed'"),
    ],
)
def test_a_stage_that_cannot_follow_is_refused_before_training(tmp_path, second, message):
    with pytest.raises(UserError, match=f"stage 'late': .*{message}"):
        train({**TEAMING, "stages": [RECIPE[0], {"name": "late", **second}]}, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_self_play_preset_holds_together_and_ends_without_a_handicap():
    config = load_config("teaming-selfplay")
    casts = prepare(config, trust_code=False)[0]
    assert {team for cast in casts for team in cast.learners} == {"red", "blue"}
    assert casts[-1].learners == ["red"]
    last = plan_stages(config)[-1].env.env_args
    assert "wingmen" not in last and last["blue"] == {"radar_half_angle_deg": 31}


def test_imitation_that_starts_in_a_later_stage_has_its_whole_length(tmp_path):
    imitation = {"expert": probes.named(probes.Contrary), "env_steps": 500}
    config = {
        "env": probes.named(probes.Guess),
        "algorithm": {
            "name": "iddpg",
            "hidden": [32],
            "learning_rate": 0.01,
            "steps_per_update": 1,
        },
        "stages": [
            {"name": "idle", "budget": SHORT},
            {"name": "copy", "algorithm": {"imitation": imitation, "warmup_steps": 16}},
        ],
        "budget": {"env_steps": 896},
    }
    train(config, tmp_path, quiet=True)
    copied = evaluate(max((tmp_path / "snapshots").iterdir()), episodes=20, trust_code=True)
    assert copied.mean_return == pytest.approx(-0.5, abs=0.1)


def test_declared_outcomes_give_a_win_rate_though_no_episode_named_one(tmp_path):
    stage = {"name": "one", "promote": {"above": 0.5, "episodes": 4}}
    config = {"env": probes.named(probes.Winless), "stages": [stage], "budget": SHORT}
    assert train(config, tmp_path, quiet=True).validation["win_rate"] == 0
