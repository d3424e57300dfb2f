from itertools import pairwise

import numpy as np
import pytest
from mpe2 import simple_spread_v4

from envs.batch import BatchEnv
from envs.spec import BoxAction
from rl_service.errors import UserError
from rl_service.explain import LiveExplainer
from rl_service.explain.switches import ActionRecogniser
from tests.rl_service.explain.restless import restless
from tests.rl_service.explain.toys import STEPS, Approach, Signals, policy_for


def test_a_turn_is_explained_a_few_steps_after_it_starts():
    game = Approach(1)
    policy, env = policy_for(game), BatchEnv(game)
    live = LiveExplainer(policy, "runner", game.spec.scene)
    updates = []
    for _ in range(STEPS):
        seen = env.sight.views["home"].observations[0]
        updates.append(live.update(seen[0], game.poses().position_m[0, 0]))
        env.step({"home": policy.outputs("home", 0, seen)[None]})
    assert (updates[15].manoeuvre, updates[-1].manoeuvre) == ("straight", "left_turn")
    (decision,) = [update.decision for update in updates if update.decision]
    assert 20 < decision.switch.step <= 26
    assert "mainly because the gate came 4" in decision.sentence
    np.testing.assert_allclose(decision.values[0], [0.1, 0], atol=1e-6)


def test_without_a_scene_it_follows_the_action_and_remembers_an_old_baseline():
    live = LiveExplainer(policy_for(Signals(1)), "driver")
    image, clock = seen = np.zeros((6, 6, 1)), np.zeros(1)
    for step in range(400):
        clock[0] = step / 1000
        assert live.update(seen) == ("wait", None)
    image[0, 5] = 1
    manoeuvre, decision = live.update(seen)
    assert (manoeuvre, decision.outputs) == ("go", ("margin of go over wait",))
    assert (decision.before[0], decision.after[0]) == pytest.approx((-1, 2.399))
    barred = live.update(seen, info={"action_mask": [1, 0, 1]})
    assert "no longer allowed" in barred.decision.sentence
    live.reset()
    assert live.update(seen) == ("go", None)


def test_it_stacks_frames_as_the_policy_does():
    policy = restless("mpe2.simple_spread_v4:parallel_env", "dqn", (64, 64), frames=3)
    env, live = simple_spread_v4.parallel_env(), LiveExplainer(policy, "agent_1")
    observations, _ = env.reset(seed=0)
    chosen, decisions = [], []
    while env.agents:
        actions = policy.act(observations)
        manoeuvre, decision = live.update(observations["agent_1"])
        assert manoeuvre == str(actions["agent_1"])
        chosen.append(manoeuvre)
        decisions += [decision] if decision else []
        observations, *_ = env.step(actions)
    assert len(decisions) == sum(old != new for old, new in pairwise(chosen)) > 0


def test_a_box_action_near_a_boundary_does_not_flicker():
    recogniser = ActionRecogniser(BoxAction(("x", "y"), (-1, -1), (1, 1), (0, 0)))
    actions = [(0, 0), (0.3, 0), (0.8, 0.7), (0.7, 0.8), (0.1, -0.9), (0, 0.1)]
    labels = [recogniser.update(np.array(action)) for action in actions]
    assert labels == ["neutral", "neutral", "high x", "high x", "low y", "neutral"]


def test_mistakes_are_named():
    game = Approach(1)
    with pytest.raises(UserError, match="no agent 'walker'; it has runner"):
        LiveExplainer(policy_for(game), "walker")
    live = LiveExplainer(policy_for(game), "runner", game.spec.scene)
    with pytest.raises(UserError, match=r"runner: the observation has shape \(5,\)"):
        live.update(np.zeros(5), np.zeros(3))
    with pytest.raises(UserError, match="position_m"):
        live.update(np.zeros(4))
