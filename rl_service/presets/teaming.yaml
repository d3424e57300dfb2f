# A lead and two wingmen learn to beat the minmax opponent, with PER-MATD3.
env: teaming
env_args: {opponent: minmax}
# Red wins when a wingman draws blue aside while the lead closes in. The paper's step terms pay the
# wingmen to attack, so here only the lead's position is judged, and staying alive earns a little.
rewards:
  {angle: 0, distance: 0, energy: 0, pincer: 0, timing: 0, lead_angle: 3, lead_radar: 0.6, step: 0.1}
algorithm:
  name: per_matd3
  hidden: [64, 64]
  critic: team
  steps_per_update: 256
  warmup_steps: 25000
  random_warmup: false
  gamma: 0.995
  n_step: 16
  reward_scale: 0.01
  learning_rate: 2.0e-3
  actor_learning_rate: 1.0e-3
  tau: 0.02
  noise: [0.05, 0.7]
  noise_correlation: 0.95
collection: {worlds: 512}
stages:
  # A narrow radar cone teaches the flank attack; a short radar would teach a head-on race that fails
  # later. Without the ramp most seeds learn sooner, but some stall below 99%.
  - name: blue cone
    ramp:
      env_args.blue.radar_half_angle_deg: [2, 6, 10, 14, 18, 22, 26, 30]
    promote: {above: 0.4, episodes: 200}
    keep_replay: true
  # A cone wider than the real 30° turns narrow wins into safe ones.
  - name: margin
    env_args: {blue: {radar_half_angle_deg: 34}}
    algorithm: {noise: [0.05, 0.4], actor_learning_rate: 5.0e-4}
    promote: {above: 0.85, episodes: 200, measured_on: validation}
    budget: {env_steps: 1.5e6}
    keep_replay: true
  - name: polish
    algorithm: {noise: [0.05, 0.4], learning_rate: 1.0e-3, actor_learning_rate: 2.0e-4}
    promote: {above: 0.998, episodes: 1000, measured_on: validation}
    keep_replay: true
validation: {episodes: 1000}
budget: {minutes: 3.5}
