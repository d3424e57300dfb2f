# The paper's whole recipe: the lead alone, then self-play, then the team against a league.
env: teaming
env_args:
  opponent: minmax
  red_features: neutral  # what a lone lead sees is then what blue sees, so one can copy the other
rewards:
  {angle: 0, distance: 0, energy: 0, pincer: 0, timing: 0, lead_angle: 1, lead_radar: 0.3, step: 0.1}
algorithm:
  name: matd3
  hidden: [64, 64]
  critic: team
  steps_per_update: 256
  warmup_steps: 25000
  random_warmup: false
  gamma: 0.995
  n_step: 16
  reward_scale: 0.01
  learning_rate: 1.0e-3
  actor_learning_rate: 3.3e-4
  noise: [0.05, 0.7]
  noise_correlation: 0.95
collection: {worlds: 512}
stages:
  # A lone lead cannot cross blue's 5 km radar edge before the lock, so the two get equal radars.
  - name: lead against scripts
    env_args: &alone {wingmen: 0, blue: {radar_range_m: 50000}}
    opponents: [straight, circle]
    promote: {above: 0.8, episodes: 400}
    budget: {env_steps: 2e6}
  - name: lead against minmax
    env_args: *alone
    opponents: {minmax: 0.8, straight: 0.1, circle: 0.1}
    promote: {above: 0.6, episodes: 400}
    budget: {env_steps: 2e6}
    keep_replay: true
  - name: lead self-play
    env_args: *alone
    copy_weights: {blue: red}
    self_play: {kind: alternate, rounds: 4, order: [red, blue]}
    opponents: minmax
    budget: {env_steps: 1e6}
  # The wingmen start untrained, and never win against a full-strength blue.
  - name: wingmen join
    ramp:
      env_args.blue.radar_half_angle_deg: [2, 4, 7, 10, 14, 18, 22, 26, 28]
    promote: {above: 0.5, episodes: 200}
    budget: {env_steps: 4e6}
    keep_replay: true
  - name: team against scripts
    opponents: &scripts {minmax: 0.6, straight: 0.2, circle: 0.2}
    promote: {above: 0.98, episodes: 500, measured_on: validation}
    budget: {env_steps: 4e6}
    keep_replay: true
  - name: league
    self_play:
      kind: prioritised
      rounds: 5
      order: [red, blue]
      script_share: 0.4
      budgets: {blue: {env_steps: 1e6}}
    opponents: *scripts
    budget: {env_steps: 4e6}
validation:
  episodes: 500
  opponents: {minmax: 0.3, straight: 0.1, circle: 0.1, snapshots: 0.5}
budget: {minutes: 28}
