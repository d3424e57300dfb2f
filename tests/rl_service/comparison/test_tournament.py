import json

import pytest

from rl_service import UserError, evaluate, tournament, train
from tests.rl_service import duel


@pytest.fixture(scope="module")
def neutral_run(tmp_path_factory):
    """Sees other features than `teaming_run`, and has trained a blue as well."""
    run, budget = tmp_path_factory.mktemp("runs") / "neutral", {"env_steps": 64}
    stages = [
        {"name": "alone", "env_args": {"wingmen": 0}, "budget": budget},
        {"name": "blue", "env_args": {"wingmen": 0}, "learn": "blue", "budget": budget},
        {"name": "team", "budget": budget},
    ]
    config = {"env": "teaming", "env_args": {"red_features": "neutral"}, "stages": stages}
    small = {"validation.episodes": 2, "algorithm.hidden": [8], "replay.capacity": 4096}
    train(config, run, overrides=small, quiet=True)
    return run


def test_the_better_policy_wins_from_either_side_and_is_rated_higher(duellists, quick_cli):
    runs = [duellists / "untrained", duellists / "skilled"]
    done = quick_cli("tournament", *runs, "--episodes", 60, "--trust-code", "--json")
    result = json.loads(done.stdout)
    (mirror, upset), (expected, _) = result["matrix"]
    assert (expected["row"], expected["column"]) == ("skilled", "untrained")
    assert expected["win_rate_ci"][0] > 0.8 and upset["win_rate_ci"][1] < 0.2
    assert (mirror["win_rate"], mirror["points"], mirror["outcomes"]["tie"]) == (0, 30, 60)
    best, worst = result["ratings"]
    assert best["name"] == "skilled" and best["interval"][0] > worst["interval"][1]


def test_the_order_of_the_runs_changes_nothing(duellists, tmp_path):
    close = tmp_path / "close"
    train({**duel.QUICK, "opponents": "idle", "seed": 1}, close, quiet=True)
    runs = [close, duellists / "skilled", duellists / "untrained"]
    forth, back = (tournament(each, episodes=20, trust_code=True) for each in (runs, runs[::-1]))
    assert forth.ratings == back.ratings
    assert forth.matrix == [row[::-1] for row in back.matrix[::-1]]


def test_ratings_ignore_rewards(duellists):
    runs = [duellists / "skilled", duellists / "untrained"]
    plain, inverted = (
        tournament(runs, episodes=10, overrides={"rewards.reward": weight}, trust_code=True)
        for weight in (1, -1)
    )
    assert plain.ratings == inverted.ratings


def test_scripts_snapshots_and_policies_with_other_features_meet(teaming_run, neutral_run):
    result = tournament({"paper": teaming_run, "neutral": neutral_run}, episodes=2, snapshots=True)
    rows = [row[0].row for row in result.matrix]
    assert [name for name in rows if "/" not in name] == ["paper", "neutral"]
    assert "neutral/003-team" in rows
    columns = [each.column for each in result.matrix[0]]
    assert columns == ["neutral/002-blue", "straight", "circle", "minmax"]
    assert result.left_out == ["neutral/001-alone"]
    assert "| red against blue" in str(result)


def test_evaluate_takes_a_run_as_the_opponent(duellists, teaming_run, neutral_run, quick_cli):
    against = ["--opponent", duellists / "untrained", "--trust-code", "--json"]
    done = quick_cli("evaluate", duellists / "skilled", *against)
    assert json.loads(done.stdout)["win_rate"] > 0.9
    blue = neutral_run / "snapshots/002-blue"  # which never saw a wingman
    assert evaluate(teaming_run, opponent=blue, episodes=2).opponents == {"blue": str(blue)}


def test_mistakes_are_named(duellists, teaming_run, neutral_run, quick_cli):
    skilled = duellists / "skilled"
    assert "--trust-code" in quick_cli("tournament", skilled, code=2).stderr
    lone = neutral_run / "snapshots/001-alone"
    for runs, options, message in [
        ([skilled, skilled], {}, "each of them once"),
        ([skilled, duellists / "missing"], {}, "there is no run"),
        ([skilled, teaming_run], {}, "different games: env is"),
        ([teaming_run, lone], {}, "env_args.wingmen is 2 in one and 0 in the other"),
        ([lone], {"overrides": ["env_args.wingmen=2"]}, "does not fit team red"),
        ([teaming_run], {"scripts": False}, "nobody plays team blue"),
        ([skilled], {"overrides": ["env_args.judged=false"]}, "reports no outcomes"),
    ]:
        with pytest.raises(UserError, match=message):
            tournament(runs, episodes=2, trust_code=True, **options)
