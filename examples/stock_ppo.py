"""Stock RLlib PPO on a scenario, saved as a checkpoint that serves as a baseline.

python examples/stock_ppo.py runs/ppo [ITERATIONS]
rl-service evaluate runs/ppo --set env=teaming --trust-code
"""

import sys
from pathlib import Path

from ray.rllib.algorithms.ppo import PPOConfig

import rl_service


def train_ppo(out: Path, iterations: int, batch_size: int = 4000, epochs: int = 10) -> None:
    with rl_service.ray_session():
        rl_service.register_envs()
        algorithm = (
            PPOConfig()
            .environment("teaming", env_config={"opponent": "straight"})
            .multi_agent(
                policies={"lead", "wingman_1", "wingman_2"},
                policy_mapping_fn=lambda agent, *_, **__: agent,
            )
            .env_runners(num_env_runners=0)
            .training(train_batch_size_per_learner=batch_size, num_epochs=epochs)
            .build_algo()
        )
        for _ in range(iterations):
            print(algorithm.train()["env_runners"].get("episode_return_mean"))
        algorithm.save_to_path(str(out.absolute()))
        algorithm.stop()


if __name__ == "__main__":
    train_ppo(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 10)
