# The team learns to beat minmax from starts that are scattered by 10 km, and 2 km in height.
env: teaming
env_args:
  opponent: minmax
  red_features: neutral  # in each aircraft's own frame, so that one start teaches about the others
  start_jitter_m: 10000
  start_height_jitter_m: 2000
rewards:
  {angle: 0, distance: 0, energy: 0, pincer: 0, timing: 0, lead_angle: 0.5, lead_radar: 0.1, step: 0}
algorithm:
  name: matd3
  hidden: [128, 128]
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
  - name: blue cone
    rewards: {lead_angle: 3, lead_radar: 0.6}
    ramp:
      env_args.blue.radar_half_angle_deg: [2, 6, 10, 14, 18, 22, 26, 30]
    promote: {above: 0.5, episodes: 500}
    budget: {env_steps: 1.5e6}
    keep_replay: true
  # Red loses where both wingmen start near blue's radar edge. So it meets such starts more often,
  # and first with a narrow cone, which some wingmen can escape.
  - name: close starts
    env_args: {wingman: {start_east_m: 56000}}
    rewards: {lead_angle: 1, lead_radar: 0.2}
    algorithm:
      {prioritised: true, noise: [0.05, 0.5], learning_rate: 1.0e-3, actor_learning_rate: 4.0e-4}
    ramp:
      env_args.blue.radar_half_angle_deg: [14, 18, 22, 25, 28, 30]
    budget: {env_steps: 2.5e6}
    keep_replay: true
  - name: polish
    algorithm: {prioritised: true, noise: [0.02, 0.3], batch_size: 512, steps_per_update: 512}
    ramp:
      env_args.wingman.start_east_m: [57000, 58000, 60000]
      algorithm.learning_rate: [1.0e-3, 5.0e-4, 2.0e-4]
      algorithm.actor_learning_rate: [3.0e-4, 1.5e-4, 5.0e-5]
    budget: {env_steps: 6e6}
    keep_replay: true
validation: {episodes: 2000, every_steps: 1e6}
budget: {minutes: 28}
