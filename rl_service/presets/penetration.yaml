# An attacker and its escort learn to pass an interceptor, with MA2IDDPG on an asynchronous runner.
env: penetration
algorithm:
  name: ma2iddpg
  hidden: [64, 64]
  steps_per_update: 128
  n_step: 5
  reward_scale: 0.01
  noise: [0.05, 0.5]
replay: {remix_rewards: true}
stages:
  - name: guiding reward
    rewards: {outcome: 0, undecided: 0}
    budget: {env_steps: 200000}
  - name: outcome reward
    rewards: {progress: 0, mate_progress: 0}
    promote: {above: 0.99, episodes: 500, measured_on: validation}
    keep_replay: true
validation: {episodes: 500}
budget: {minutes: 8}
resources: {env_runners: 1}
