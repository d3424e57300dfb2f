"""What a learner is handed: priorities, importance weights, reward mixing and scaling."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from policies.actor import Actor
from policies.errors import LearningError
from policies.learners import ActorCritic
from policies.replay.fragment import Fragment
from policies.settings import LearnerSettings
from policies.shapes import AgentShape, GameShape, Inputs, TeamShape
from policies.trainer import Trainer

AGENTS = tuple(AgentShape(name, {}, 0, (-1.0,), (1.0,), (0.0,)) for name in "ab")
TEAM = TeamShape("team", AGENTS, Inputs(1), views=1, normalised=True)
ERRORS = np.array([[1.0, 2.0, 4.0, 8.0, 0.5], [3.0, 0.0, 4.0, 2.0, 9.5]])
ONE = np.ones(1, np.float32)


def one_step_episodes(rewards):
    """World i sees the number i."""
    worlds = len(rewards)
    seen = np.arange(worlds, dtype=np.float32)[:, None, None]
    return Fragment(
        "x",
        0,
        {"team/observations": np.stack([seen, seen])},
        {"team/observations": seen},
        {"team/actions": np.zeros((1, worlds, 2, 1), np.float32)},
        np.ones((2, worlds, 2), bool),
        np.float32(rewards)[None],
        np.ones((1, worlds, 2), bool),
        np.ones((1, worlds), bool),
    )


def make_trainer(parts=1, capacity=100, **settings):
    game = GameShape((TEAM,), reward_parts=parts)
    learner = ActorCritic(Actor(TEAM, LearnerSettings(hidden=[8], **settings)), game)
    learner.start(0)
    return Trainer({"team": learner}, game, capacity=capacity)


def prioritised_draws(**settings):
    trainer = make_trainer(name="per_matd3", batch_size=500, **settings)
    trainer.add(one_step_episodes(np.zeros((5, 2, 1))))
    sampler = trainer.samplers["team"]
    sampler.reprioritise(np.arange(5), torch.tensor(ERRORS))
    return sampler.draw(40, np.random.default_rng(0), ONE)


def test_joint_sampling_follows_the_mean_priority_with_alpha_and_beta():
    rows, batches = prioritised_draws()
    chances = ERRORS.mean(0) ** 0.6 / (ERRORS.mean(0) ** 0.6).sum()
    np.testing.assert_allclose(np.bincount(rows) / len(rows), chances, atol=0.002)
    weights = (5 * chances) ** -0.5
    np.testing.assert_allclose(batches[0].weights[0], (weights / weights.max())[rows[:500]], 1e-5)


def test_each_agent_can_sample_by_its_own_priorities():
    rows, batches = prioritised_draws(priority_sampling="per_agent")
    for agent in range(2):
        own = rows.reshape(40, 2, 500)[:, agent].ravel()
        chances = ERRORS[agent] ** 0.6 / (ERRORS[agent] ** 0.6).sum()
        np.testing.assert_allclose(np.bincount(own) / len(own), chances, atol=0.002)
        weights = batches[0].weights[agent].view(2, 500)
        assert weights[agent].all() and not weights[1 - agent].any()


def test_a_priority_is_the_larger_error_of_the_twins_and_weights_reach_both_losses():
    trainer = make_trainer(name="per_matd3", batch_size=4, reward_scale=1)
    trainer.add(one_step_episodes(np.full((1, 2, 1), 1.0)))
    learner = trainer.learners["team"]
    last = learner.critic.body.layers[-1]
    with torch.no_grad():
        last.weight.zero_()
        last.bias[:, 0, 0] = torch.tensor([0.0, 4.0, 3.0, 1.5])  # twin by twin, agent by agent
    _, (batch,) = trainer.samplers["team"].draw(1, np.random.default_rng(0), ONE)
    errors = learner.update(batch._replace(weights=torch.full((1, 4), 0.5)), trainer.learners)
    assert errors[:, 0].tolist() == [2.0, 3.0]
    assert learner.statistics["critic_loss"] == 0.5 * (1 + 9 + 4 + 0.25) / 4


def test_new_transitions_get_the_largest_priority_so_far():
    trainer = make_trainer(name="per_matd3")
    trainer.add(one_step_episodes(np.zeros((5, 2, 1))))
    trainer.samplers["team"].reprioritise(np.arange(5), torch.tensor(ERRORS))
    trainer.add(replace(one_step_episodes(np.zeros((1, 2, 1))), source="y"))
    leaves = trainer.samplers["team"].priorities[0].state_dict(100)["leaves"]
    np.testing.assert_allclose(leaves[leaves > 0], np.append(ERRORS.mean(0), 5) ** 0.6, 1e-5)


def test_stored_reward_parts_follow_new_weights():
    trainer = make_trainer(parts=2, batch_size=3)
    trainer.add(one_step_episodes([[[1, 10], [2, 20]]]))
    weights = np.float32([2, 0.5])
    _, (batch,) = trainer.samplers["team"].draw(1, np.random.default_rng(0), weights)
    assert batch.returns[:, 0].tolist() == [7, 14]


def test_rewards_are_scaled_by_their_root_mean_square_unless_a_scale_is_given():
    for settings, scale in (({}, 0.2), ({"reward_scale": 3}, 3)):
        trainer = make_trainer(**settings)
        trainer.add(one_step_episodes([[[1], [-7]]]))
        assert trainer.reward_scale("team") == pytest.approx(scale)


def test_a_replay_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(LearningError, match=r"needs [\d,.]+ GiB \(34 bytes each\)"):
        make_trainer(capacity=10**12)


def test_a_loss_that_turns_nan_is_named():
    trainer = make_trainer(reward_scale=1e30, name="per_matd3")
    trainer.add(one_step_episodes(np.full((5, 2, 1), 1e8)))
    with pytest.raises(LearningError, match=r"critic_loss of team team became (nan|inf)"):
        trainer.update(4)
