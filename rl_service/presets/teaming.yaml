# A lead and two wingmen learn to beat the minmax opponent, with MATD3.
env: teaming
env_args: {opponent: minmax}
rewards: {angle: 0.5, radar: 0.3, step: -0.15, distance: 0, energy: 0, pincer: 0, timing: 0}
algorithm:
  name: matd3
  hidden: [128, 128]
  critic: team
  steps_per_update: 128
  warmup_steps: 25000
  random_warmup: false
  gamma: 0.995
  n_step: 10
  reward_scale: 0.01
  learning_rate: 1.0e-3
  actor_learning_rate: 3.3e-4
  noise: [0.05, 0.7]
  noise_correlation: 0.95
stages:
  # Against a full-strength blue, a new red never wins and so has nothing to learn from.
  - name: blue radar
    ramp:
      env_args.blue.radar_range_m:
        [44000, 46000, 48000, 49000, 50000, 50500, 51000, 51500, 52000, 52500, 53000, 53500, 54000, 54500]
    promote: {above: 0.6, episodes: 200}
    keep_replay: true
  - name: full strength
    promote: {above: 0.998, episodes: 1000, measured_on: validation}
    keep_replay: true
validation: {episodes: 500}
budget: {minutes: 4}
