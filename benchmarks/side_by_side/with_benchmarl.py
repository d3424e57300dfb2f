"""BenchMARL's MADDPG. It has no MATD3, so it trains one critic for each agent, and no twin."""

import numpy as np
import torch
from benchmarl.algorithms import MaddpgConfig
from benchmarl.environments.pettingzoo.common import PettingZooClass
from benchmarl.experiment import Callback, Experiment, ExperimentConfig
from benchmarl.models import MlpConfig
from peer_env import make_env
from tensordict import TensorDict
from torchrl.envs import ExplorationType, MarlGroupMapType, PettingZooWrapper, set_exploration_type

GROUP = "agents"


class Task(PettingZooClass):
    def get_env_fun(self, num_envs, continuous_actions, seed, device):
        name, groups = self.config["env"], MarlGroupMapType.ALL_IN_ONE_GROUP
        return lambda: PettingZooWrapper(make_env(name), group_map=groups, seed=seed)

    def supports_continuous_actions(self):
        return True

    def max_steps(self, env):
        return 300


class Ticker(Callback):
    def __init__(self, tick):
        super().__init__()
        self.tick = tick

    def __getstate__(self):
        return {}  # the experiment pickles its callbacks

    def on_train_end(self, training_td, group):
        run = self.experiment
        updates = (run.n_iters_performed + 1) * run.config.off_policy_n_optimizer_steps
        self.tick(run.total_frames, updates, lambda: run._optimizer_loop(GROUP), self.act)

    def act(self, observations):
        seen = {"observation": torch.tensor(np.stack(list(observations.values())))}
        with torch.no_grad(), set_exploration_type(ExplorationType.DETERMINISTIC):
            chosen = self.experiment.policy(TensorDict({GROUP: TensorDict(seen, [3])}))
        return dict(zip(observations, chosen[GROUP, "action"].numpy(), strict=True))


def train(case, tick):
    algorithm, config = MaddpgConfig.get_from_yaml(), ExperimentConfig.get_from_yaml()
    network = MlpConfig.get_from_yaml()
    vars(config).update(loggers=[], create_json=False, evaluation=False, save_folder=".")
    if case.matched:
        frames = 1000
        algorithm.share_param_critic = False
        network.num_cells, network.activation_class = [case.hidden] * 2, torch.nn.ReLU
        vars(config).update(
            share_policy_params=False,
            off_policy_collected_frames_per_batch=frames,
            off_policy_n_optimizer_steps=(
                4 if case.measure == "updates" else frames // case.steps_per_update
            ),
            off_policy_train_batch_size=case.batch,
        )
    Experiment(
        task=Task(case.env, {"env": case.env}),
        algorithm_config=algorithm,
        model_config=network,
        seed=0,
        config=config,
        callbacks=[Ticker(tick)],
    ).run()
