# Two detectors and ten fighters learn to beat skirmishers, with one shared double dueling DQN.
env: swarm-mixed
algorithm:
  name: dddqn
  hidden: [128, 128]
  share_weights: true
  batch_size: 64
  steps_per_update: 32
  gamma: 0.97
  n_step: 5
  reward_scale: 0.01
  anneal_steps: 1.2e6
  epsilon: [0, 0.1]
  # Most courses are worth much the same, and a greedy unit dithers among them. A light pull towards
  # the script's course settles such ties.
  imitation: {env_steps: 200000, cloning: false, weight_after: 0.005}
# The published pay for a shot rewards long ones, which the skirmisher outruns.
rewards: {valid_shot: -30, result: 0, detect: 0, detector_detect: 0}
collection: {worlds: 64}
stages:
  # Most fights are decided early, and what follows is a long chase that teaches little.
  - name: short games
    env_args: {max_steps: 600}
validation: {episodes: 100, every_steps: 300000}
budget: {env_steps: 1.2e6, minutes: 17}
