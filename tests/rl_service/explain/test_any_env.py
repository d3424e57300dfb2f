"""Record and explain on real envs: each scenario, outside envs, and policies from outside."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rl_service
from explainers.tracks import read_tracks
from rl_service.explain import explain
from tests.rl_service.explain.restless import restless

SHORT = {"env_args": {"max_steps": 80}}
GAMES = {
    "teaming": {},
    "dogfight": {"algorithm": "dddqn"},
    "defence": {},
    "penetration": {},
    "swarm": {"algorithm": "dqn", **SHORT},
    "swarm-mixed": {"algorithm": "dqn", **SHORT},
    "mpe2.simple_spread_v4:parallel_env": {"env_args": {"continuous_actions": True}, "frames": 2},
    "mpe2.simple_tag_v4:parallel_env": {"algorithm": "dqn"},
}


def explained(folder, policy, *, acmi=False, **options):
    rl_service.evaluate(policy, episodes=4, record=folder, trust_code=True, **options)
    summary = explain(
        folder, workers=0, track=False, trust_code=True, acmi=acmi, evaluations=256, max_decisions=6
    )
    assert (summary.episodes_explained, summary.problems) == (4, ())
    tables = (
        pd.read_parquet(Path(summary.tables, name)) for name in ("decisions", "contributions")
    )
    return summary, *tables


@pytest.mark.parametrize("env", GAMES)
def test_contributions_add_up_to_the_change_in_what_was_flown(env, tmp_path):
    tracked = ":" not in env
    summary, decisions, causes = explained(tmp_path, restless(env, **GAMES[env]), acmi=tracked)
    steps = pd.read_parquet(tmp_path / "steps").set_index(["episode_id", "step"])
    assert len(decisions) == summary.key_decisions > 0
    sums = causes.groupby(["episode_id", "agent", "step"])["values"].sum()
    for row in decisions.itertuples():
        total = sums.get((row.episode_id, row.agent, row.step), 0)
        np.testing.assert_allclose(total, row.after - row.before, rtol=1e-3, atol=1e-3)
        if row.outputs[0].startswith("margin of "):
            assert row.after[0] >= -1e-4 or "allowed" in row.sentence
        else:
            columns = [f"action/{row.agent}/{name}" for name in row.outputs]
            flown = steps.loc[(row.episode_id, row.step), columns].astype(float)
            np.testing.assert_allclose(row.after, flown, atol=1e-3)

    for team in json.loads(Path(summary.ranking).read_text())["teams"].values():
        assert not tracked or all(each["phrase"] != each["name"] for each in team["features"])
        assert team["check"][-1]["top"] > team["check"][-1]["random"]
    if tracked:
        first = decisions.iloc[0]
        file = Path(summary.acmi, f"{first.episode_id}.acmi")
        assert first.agent in [track.name for track in read_tracks(file)]
        assert first.sentence.replace(",", "\\,") in file.read_text(encoding="utf-8")


class Balancer:
    """Has only `act`, and pushes the cart the way that the pole is falling."""

    def act(self, observations):
        return {agent: int(seen[3] > 0) for agent, seen in observations.items()}


def test_an_outside_policy_on_a_gymnasium_env_gives_up_its_rule(tmp_path):
    overrides = ["env=CartPole-v1", "env_args.max_episode_steps=20"]
    _, decisions, causes = explained(tmp_path, f"{__file__}:Balancer", overrides=overrides)
    assert len(decisions) == 4 * 6
    assert set(causes.feature) == {"observation[3]"}
    assert decisions.sentence.str.contains("mainly because observation[3]", regex=False).all()
