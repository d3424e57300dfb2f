"""AgileRL's MATD3, with its envs in subprocesses. Its smallest actor has three hidden layers."""

from functools import partial

import torch
from agilerl.algorithms import MATD3
from agilerl.components.data import MultiAgentTransition, transition_to_tensordict
from agilerl.components.replay_buffer import ReplayBuffer
from agilerl.utils.utils import make_multi_agent_vect_envs
from peer_env import make_env

WORLDS = 10


def train(case, tick):
    probe = make_env(case.env)
    # It shares weights between agents whose names have one prefix.
    names = {a: f"unit{i}_0" if case.matched else a for i, a in enumerate(probe.possible_agents)}
    layer = {"hidden_size": [case.hidden], "layer_norm": False}
    sizes = {"latent_dim": case.hidden, "max_latent_dim": case.hidden}
    matched = {
        "batch_size": case.batch,
        "learn_step": case.steps_per_update,
        "net_config": {**sizes, "head_config": dict(layer), "encoder_config": dict(layer)},
    }
    agent = MATD3(
        [probe.observation_space(name) for name in names],
        [probe.action_space(name) for name in names],
        list(names.values()),
        vect_noise_dim=WORLDS,
        **(matched if case.matched else {}),
    )
    replay = ReplayBuffer(100_000)

    def renamed(values):
        return {new: values[old].copy() for old, new in names.items()}

    def update():
        agent.learn(replay.sample(agent.batch_size))

    def act(observations):
        agent.set_training_mode(False)
        actions, _ = agent.get_action(renamed(observations))
        agent.set_training_mode(True)
        return {old: actions[new][0] for old, new in names.items()}

    env = make_multi_agent_vect_envs(partial(make_env, case.env), WORLDS)
    try:
        seen, steps, updates = renamed(env.reset(seed=0)[0]), 0, 0
        while True:
            actions, raw = agent.get_action(seen)
            after, rewards, ended, _, _ = env.step({old: actions[n] for old, n in names.items()})
            before, seen = seen, renamed(after)
            transition = MultiAgentTransition(
                obs=before, action=raw, reward=renamed(rewards), next_obs=seen, done=renamed(ended)
            )
            rows = transition_to_tensordict(transition)
            rows.batch_size = torch.Size([WORLDS])
            replay.add(rows)
            steps += WORLDS
            while (updates + 1) * agent.learn_step <= steps - agent.batch_size:
                update()
                updates += 1
                tick(steps, updates, update, act)
    finally:
        env.close()
