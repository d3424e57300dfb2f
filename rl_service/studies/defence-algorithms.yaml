# Fu, Xu, Zhu and Wang: each algorithm trains both sides, and then every attacker meets every defence.
base:
  env: defence
  env_args: {opponent: null}
  # At the usual weight of 20, the attacker learns to keep away, and the defenders have no game.
  rewards: {progress: 150}
  algorithm:
    hidden: [64, 64]
    share_weights: true
    steps_per_update: 128
    warmup_steps: 20000
    n_step: 8
    reward_scale: 0.01
    actor_learning_rate: 1.0e-3
    noise: [0.05, 0.3]
  validation: {episodes: 100, opponents: follower}
env_steps: 2e6
threshold: 0.8
# The kept policy is the defenders' best, which need not be the attacker's.
evaluation: {stage: main, opponent: evader}
measures:
  attacker against follower: {team: blue, opponent: follower}
cross_play_episodes: 10000
variants:
  - {name: PER-MATD3, set: {algorithm: {name: per_matd3, policy_delay: 10}}}
  - {name: MATD3, set: {algorithm: {name: matd3, policy_delay: 10}}}
  - {name: MADDPG, set: {algorithm: {name: maddpg}}}
  - {name: ILDDPG, set: {algorithm: {name: ilddpg, imitation: {env_steps: 200000}}}}
