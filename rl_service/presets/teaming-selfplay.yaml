# The paper's whole recipe: the lead alone, then self-play, then the team against a league.
env: teaming
env_args:
  opponent: minmax
  red_features: neutral  # what a lone lead sees is then what blue sees, so one can copy the other
rewards:
  {angle: 0, distance: 0, energy: 0, pincer: 0, timing: 0, lead_angle: 3, lead_radar: 0.6, step: 0}
algorithm:
  name: matd3
  hidden: [96, 96]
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
  # A lone lead cannot cross blue's 5 km radar edge before the lock, so the two get equal radars.
  - name: lead against scripts
    env_args: &alone {wingmen: 0, blue: {radar_range_m: 50000}}
    opponents: [straight, circle]
    promote: {above: 0.6, episodes: 400}
    budget: {env_steps: 1e6}
  - name: lead against minmax
    env_args: *alone
    opponents: {minmax: 0.6, straight: 0.2, circle: 0.2}
    promote: {above: 0.6, episodes: 400}
    budget: {env_steps: 1e6}
    keep_replay: true
  - name: lead self-play
    env_args: *alone
    copy_weights: {blue: red}
    self_play: {kind: alternate, rounds: 3, order: [red, blue]}
    opponents: {minmax: 0.5, straight: 0.25, circle: 0.25}
    budget: {env_steps: 1e6}
  # The wingmen start untrained, and never win against a full-strength blue. Minmax plays alone
  # here, or easy wins against the other scripts would promote a red that has not learned to flank.
  - name: wingmen join
    ramp:
      env_args.blue.radar_half_angle_deg: [2, 6, 10, 14, 18, 22, 26, 30]
    promote: {above: 0.4, episodes: 200}
    budget: {env_steps: 3e6}
    keep_replay: true
  - name: team against scripts
    opponents: &scripts {minmax: 0.6, straight: 0.2, circle: 0.2}
    algorithm: {prioritised: true, noise: [0.05, 0.4], actor_learning_rate: 5.0e-4}
    promote: {above: 0.97, episodes: 500, measured_on: validation}
    budget: {env_steps: 4e6}
    keep_replay: true
  - name: league
    algorithm:
      {prioritised: true, noise: [0.05, 0.4], learning_rate: 1.0e-3, actor_learning_rate: 3.0e-4}
    self_play:
      kind: prioritised
      rounds: 4
      order: [blue, red]
      script_share: 0.7
      budgets: {blue: {env_steps: 1.5e6}}
    opponents: *scripts
    budget: {env_steps: 2e6}
  # A learned blue can win every game, which leaves red nothing to learn from, as minmax once did.
  - name: answer the league
    learn: red
    opponents: {prioritised: 0.5, minmax: 0.3, straight: 0.1, circle: 0.1}
    ramp:
      env_args.blue.radar_half_angle_deg: [6, 12, 18, 22, 26, 30]
    promote: {above: 0.7, episodes: 1000}
    budget: {env_steps: 1.5e6}
    keep_replay: true
  # A cone wider than the real 30° turns narrow wins into safe ones, and weak step rewards leave
  # the win as the aim.
  - name: polish
    learn: red
    opponents: {minmax: 0.45, straight: 0.15, circle: 0.2, snapshots: 0.2}
    rewards: {lead_angle: 0.5, lead_radar: 0.1}
    algorithm: {prioritised: true, noise: [0.02, 0.3], batch_size: 512, steps_per_update: 512}
    ramp:
      env_args.blue.radar_half_angle_deg: [33, 32, 31]
      algorithm.learning_rate: [1.0e-3, 5.0e-4, 2.0e-4]
      algorithm.actor_learning_rate: [3.0e-4, 1.0e-4, 4.0e-5]
    budget: {env_steps: 4e6}
    keep_replay: true
validation:
  episodes: 1000
  every_steps: 500000
  opponents: {minmax: 0.5, straight: 0.15, circle: 0.2, snapshots: 0.15}
budget: {minutes: 28}
