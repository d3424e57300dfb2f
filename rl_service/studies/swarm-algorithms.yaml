# Yang, Zhang, Ren and Tang: one shared DQN against MADDPG, trained on a side that never fires.
base:
  env: swarm
  env_args: {opponent: unarmed, max_steps: 400}
  # DQN's fixed rule never makes an invalid shot. MADDPG makes one on most steps, which would drown
  # every other reward.
  rewards: {invalid_shot: 0}
  algorithm:
    hidden: [64, 64]
    batch_size: 64
    steps_per_update: 32
    warmup_steps: 10000
    gamma: 0.97
    n_step: 5
    reward_scale: 0.01
    actor_learning_rate: 2.0e-4
    saturation_penalty: 0.01
    anneal_steps: 8e5
    box_epsilon: 0.05
  stages:
    - {name: first, budget: {env_steps: 4e5}}
    - {name: second, keep_replay: true}
  collection: {worlds: 32}
  validation: {episodes: 32, opponents: unarmed}
env_steps: 8e5
curve_points: 16
metric: mean_return  # against the unarmed side, one hit is a win
evaluation: {stage: second, episodes: 200, opponent: unarmed}
measures:
  steps in an episode: {metric: mean_length}
  win rate against chaser: {opponent: chaser, metric: win_rate}
  return against chaser: {opponent: chaser}
  return against skirmisher: {opponent: skirmisher}
variants:
  - {name: DQN, set: {algorithm: {name: dqn, share_weights: true}}}
  - {name: MADDPG, set: {algorithm.name: maddpg, env_args.action: box}}
  - name: MADDPG then against DQN
    set:
      algorithm.name: maddpg
      env_args.action: box
      stages.1: {opponents: "variant:DQN", env_args: {opponent: chaser, blue_action: discrete}}
