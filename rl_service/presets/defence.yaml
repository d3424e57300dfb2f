# Three defenders learn to stop the evading attacker: they imitate a script, and go on with MATD3.
env: defence
algorithm:
  name: matd3
  hidden: [64, 64]
  share_weights: true
  centralised: false  # a defender's own view holds what matters, and this learns faster
  steps_per_update: 128
  n_step: 8
  reward_scale: 0.01
  actor_learning_rate: 3.0e-4
  anneal_steps: 6e6
  noise: [0.05, 0.3]
  imitation: {env_steps: 400000}
stages:
  - name: defend
    promote: {above: 0.96, episodes: 1000, measured_on: validation}
validation: {episodes: 500, every_steps: 250000}
budget: {env_steps: 6e6, minutes: 8}
