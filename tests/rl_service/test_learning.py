"""The whole path from an env to a gradient, on envs whose answers are known."""

import numpy as np
import pytest
import torch

from policies.settings import ALGORITHMS
from rl_service import cluster, evaluate, load_config
from rl_service.config.plan import plan_stages
from rl_service.training.casting import cast_stage
from rl_service.training.league import League
from rl_service.training.roster import Roster
from tests.rl_service import probes

GAMMA = 0.8
QUICK = {
    "hidden": [32],
    "batch_size": 64,
    "learning_rate": 0.01,
    "tau": 0.2,
    "gamma": GAMMA,
    "reward_scale": 1.0,
    "steps_per_update": 2,
    "warmup_steps": 64,
}
BOTH_LEARNERS = pytest.mark.parametrize("name", ["matd3", "dddqn"])


class Trained:
    def __init__(self, env, updates=300, *, top=None, **algorithm):
        discrete = algorithm.get("name", "").endswith("dqn")
        config = load_config(
            {
                "env": probes.named(env),
                "env_args": {"discrete": discrete},
                "algorithm": {**QUICK, "anneal_steps": 2 * updates, **algorithm},
                **(top or {}),
            }
        )
        cast = cast_stage(config, plan_stages(config)[0], trust_code=False)
        roster = Roster(config, config.resources, League(0))
        with cluster.without_network():
            roster.enter(cast)
            while roster.algorithm.pace.updates < updates:
                roster.algorithm.train()
            self.trainer = roster.algorithm.on_learners(lambda learner: learner.trainer)[0]
            self.policy = roster.learning_policy(cast)
            roster.close()

    @torch.no_grad()
    def judged(self):
        """A stored batch, and the critics' values of it: (critics, batch)."""
        sampler, learner = self.trainer.samplers["red"], self.trainer.learners["red"]
        _, (batch,) = sampler.draw(1, np.random.default_rng(0), self.trainer.part_weights)
        if learner.settings.is_q_learning:
            scores = learner.actor.outputs(batch.now.teams["red"].observations)
            return batch, (scores * batch.actions["red"]).sum(-1)
        return batch, learner.values(learner.critic, batch.now, batch.actions)[0]

    def values(self, states, critic=0):
        """The mean value of each of the first one-hot observations."""
        batch, values = self.judged()
        seen = batch.now.teams["red"].observations[critic].argmax(-1)
        return [float(values[critic][seen == state].mean()) for state in range(states)]

    def score(self):
        return evaluate(self.policy, episodes=20, trust_code=True).mean_return


CHAIN_VALUES = pytest.approx([1 + 2 * GAMMA**2, 2 * GAMMA, 2], abs=0.05)


@BOTH_LEARNERS
def test_values_are_discounted_and_stop_at_a_termination(name):
    assert Trained(probes.Chain, name=name, n_step=1).values(3) == CHAIN_VALUES


@BOTH_LEARNERS
def test_a_time_out_bootstraps_from_the_last_observation(name):
    values = Trained(probes.Islands, 500, name=name, n_step=3).values(2)
    assert values == pytest.approx([0, 1 / (1 - GAMMA)], abs=0.2)


@pytest.mark.parametrize(("name", "n_step"), [("matd3", 2), ("dddqn", 5)])
def test_n_step_returns_stop_at_an_episodes_end(name, n_step):
    assert Trained(probes.Chain, name=name, n_step=n_step).values(3) == CHAIN_VALUES


@BOTH_LEARNERS
def test_n_step_returns_cross_the_seam_of_a_small_ring(name):
    trained = Trained(probes.Chain, name=name, n_step=3, top={"replay": {"capacity": 61}})
    assert trained.trainer.replay.written > 10 * 61
    assert trained.values(3) == CHAIN_VALUES


@BOTH_LEARNERS
def test_death_ends_one_agents_return_and_not_the_others(name):
    trained = Trained(probes.Mortal, name=name, n_step=1)
    assert trained.values(3) == pytest.approx([1 + GAMMA + GAMMA**2, 1 + GAMMA, 1], abs=0.05)
    batch, values = trained.judged()
    acted = batch.now.teams["red"].alive[1, :, 0] > 0
    assert float(values[1][acted].mean()) == pytest.approx(1, abs=0.05)


def test_a_team_critic_counts_on_after_a_death():
    values = Trained(probes.Mortal, critic="team", n_step=1).values(3)
    assert values == pytest.approx([1 + (GAMMA + GAMMA**2) / 2, (1 + GAMMA) / 2, 0.5], abs=0.05)


def test_the_best_action_is_found_between_lopsided_bounds():
    policy = Trained(probes.Lopsided, 500, noise=0.5, hidden=[32, 32]).policy
    action = policy.act({"red_0": np.float32([1, 0, 0])})["red_0"]
    env = probes.Lopsided
    assert (abs(action - env.BEST) < 0.08 * (env.HIGH - env.LOW)).all()


@pytest.mark.parametrize(
    ("env", "name", "explained"),
    [
        (probes.Product, "matd3", True),
        (probes.RivalProduct, "maddpg", True),
        (probes.Product, "iddpg", False),
    ],
)
def test_only_a_centralised_critic_can_tell_a_reward_of_the_joint_action(env, name, explained):
    batch, values = Trained(env, name=name, box_epsilon=1.0).judged()
    error = (values[0] - batch.returns[0]).square().mean() / batch.returns[0].var()
    assert error < 0.1 if explained else error > 0.7


@pytest.mark.parametrize("name", sorted(set(ALGORITHMS) - {"ilddpg"}))
def test_each_algorithm_learns_from_raw_units_with_priorities_and_shared_weights(name):
    trained = Trained(probes.Guess, name=name, prioritised=True, share_weights=True)
    assert trained.score() > 0.9


def test_ilddpg_copies_its_expert_and_then_improves_on_it():
    imitation = {"expert": probes.named(probes.Contrary), "env_steps": 400}
    copied, improved = (
        Trained(probes.Guess, updates, name="ilddpg", imitation=imitation, prioritised=True).score()
        for updates in (150, 600)
    )
    assert copied == pytest.approx(-0.5, abs=0.1)
    assert improved > 0.9


def test_two_teams_learn_at_once_each_with_its_own_algorithm():
    trained = Trained(probes.Rivals, teams={"blue": {"name": "double_dqn"}})
    assert trained.trainer.learners["blue"].settings.is_q_learning
    assert trained.score() > 0.9


def test_an_actor_critic_learns_discrete_actions():
    assert Trained(probes.Guess, top={"env_args": {"discrete": True}}).score() == 1


@BOTH_LEARNERS
def test_a_masked_choice_is_never_made(name):
    policy = Trained(probes.Forbidden, 200, name=name).policy
    seen = [{"observation": np.float32([0]), "action_mask": np.int8([1, 1, on])} for on in (0, 1)]
    assert [policy.act({"red_0": each})["red_0"] for each in seen] == [1, 2]


def test_an_image_in_a_dict_is_read():
    assert Trained(probes.Picture, 100, name="dqn").score() == 1


def test_stacked_frames_remember_what_one_frame_does_not():
    assert Trained(probes.Glimpse, 200, name="dqn", top={"frames": 2}).score() == 1
    assert Trained(probes.Glimpse, 200, name="dqn").score() < 0.8
