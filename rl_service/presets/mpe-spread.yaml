# Three agents cover three landmarks in mpe2's simple_spread, an outside PettingZoo env.
env: mpe2.simple_spread_v4:parallel_env
env_args: {N: 3, max_cycles: 25, local_ratio: 0.5, continuous_actions: true}
algorithm:
  name: matd3
  hidden: [128, 128]
  critic: team
  share_weights: true
  steps_per_update: 50
  warmup_steps: 5000
  gamma: 0.9
  n_step: 3
  learning_rate: 3.0e-3
  actor_learning_rate: 2.0e-3
  anneal_steps: 2e6
  tau: 0.02
  noise: [0.1, 0.5]
validation: {episodes: 200, every_steps: 200000}
budget: {env_steps: 2e6}
