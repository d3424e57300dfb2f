# One aircraft learns to get behind the minmax opponent, with a double dueling DQN.
env: dogfight
opponents: {minmax: 0.8, straight: 0.2}
algorithm:
  name: dddqn
  hidden: [128, 128]
  steps_per_update: 128
  n_step: 8
  reward_scale: 0.002
  anneal_steps: 4e6
  epsilon: [0.01, 0.2]
validation: {episodes: 1000, every_steps: 400000}
budget: {env_steps: 4e6, minutes: 8}
