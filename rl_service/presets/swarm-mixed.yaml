# Two detectors and ten fighters learn to beat skirmishers, with one shared double dueling DQN.
env: swarm-mixed
algorithm:
  name: dddqn
  hidden: [128, 128]
  share_weights: true
  batch_size: 64
  steps_per_update: 32
  n_step: 10
  reward_scale: 0.01
  anneal_steps: 2e6
  epsilon: [0.01, 0.2]
rewards: {valid_shot: 0}  # it pays for long shots, which the skirmisher outruns
collection: {worlds: 64}
stages:
  # Most fights are decided early, and what follows is a long chase that teaches little.
  - name: short games
    env_args: {max_steps: 600}
    promote: {above: 0.96, episodes: 200, measured_on: validation}
validation: {episodes: 64, every_steps: 200000}
budget: {env_steps: 2e6, minutes: 17}
