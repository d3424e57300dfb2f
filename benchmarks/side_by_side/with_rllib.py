"""Stock RLlib's multi-agent SAC, its nearest to MATD3: twin critics, though not centralised."""

from peer_env import make_env
from ray.rllib.algorithms.sac import SAC, SACConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env

from rl_service.cluster import ray_session
from rl_service.rllib.workers import Unlogged, own_module


class UnloggedSAC(Unlogged, SAC):
    pass


def train(case, tick):
    # It learns once for each fragment, so fragments of one step give its rate of updates.
    fragment = 1 if case.measure == "updates" else case.steps_per_update
    config = (
        SACConfig(UnloggedSAC)
        .environment("adapted")
        .multi_agent(
            policies=set(make_env(case.env).possible_agents),
            policy_mapping_fn=own_module,
        )
        .env_runners(num_env_runners=0, rollout_fragment_length=fragment)
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[case.hidden] * 2))
        .training(
            train_batch_size_per_learner=case.batch,
            num_steps_sampled_before_learning_starts=0,
            replay_buffer_config={"type": "MultiAgentEpisodeReplayBuffer"},
        )
        .reporting(min_time_s_per_iteration=0, min_sample_timesteps_per_iteration=0)
        .debugging(log_sys_usage=False)
    )
    with ray_session():
        register_env("adapted", lambda _: ParallelPettingZooEnv(make_env(case.env)))
        algorithm, updates = config.build_algo(), 0
        try:
            while True:
                algorithm.train()
                updates += 1
                tick(updates * fragment, updates, algorithm.train, None)
        finally:
            algorithm.stop()
