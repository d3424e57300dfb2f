"""XuanCe's MATD3, from the config that it ships for simple_spread."""

import numpy as np
import xuance
from peer_env import make_env
from xuance.environment import REGISTRY_MULTI_AGENT_ENV, RawMultiAgentEnv
from xuance.torch.agents import MATD3_Agents

WORLDS = 10  # it updates only where both this and steps_per_update divide the step count


class Adapter(RawMultiAgentEnv):
    def __init__(self, config):
        super().__init__()
        self.env = make_env(config.env_id)
        self.env.reset(seed=config.env_seed)
        self.agents = list(self.env.possible_agents)
        self.num_agents, self.max_episode_steps = len(self.agents), 300
        self.observation_space = {a: self.env.observation_space(a) for a in self.agents}
        self.action_space = {a: self.env.action_space(a) for a in self.agents}
        self.state_space = self.observation_space[self.agents[0]]  # MATD3 reads no state

    def reset(self):
        return self.env.reset()[0], {}

    def step(self, actions):
        spaces = self.action_space
        actions = {a: np.clip(each, spaces[a].low, spaces[a].high) for a, each in actions.items()}
        seen, rewards, ended, cut, _ = self.env.step(actions)
        return seen, rewards, ended, all(cut.values()), {}

    def state(self):
        return np.zeros(self.state_space.shape, np.float32)

    def avail_actions(self):
        return None

    def render(self, *_):
        pass

    def close(self):
        self.env.close()


def train(case, tick):
    REGISTRY_MULTI_AGENT_ENV["adapted"] = Adapter
    config = xuance.get_arguments("matd3", "mpe", "simple_spread_v3")
    vars(config).update(env_name="adapted", env_id=case.env, device="cpu", logger="tensorboard")
    if case.matched:
        vars(config).update(
            actor_hidden_size=[case.hidden] * 2,
            critic_hidden_size=[case.hidden] * 2,
            batch_size=case.batch,
            training_frequency=case.steps_per_update,
            start_training=case.batch,
            parallels=WORLDS,
            use_parameter_sharing=False,
        )
    env = xuance.make_envs(config)
    agent = MATD3_Agents(config, env)

    def act(observations):
        return agent.get_actions(obs_dict=[observations], test_mode=True)["actions"][0]

    try:
        while True:
            agent.train(50)
            tick(agent.current_step, agent.learner.iterations, lambda: agent.train_epochs(1), act)
    finally:
        env.close()
