# Chang, Li, Zhao, Du and Liu: blue plays a red that learns by DDPG, and then the rule-based red.
base:
  env: penetration
  env_args: {opponent: null}
  algorithm:
    name: iddpg
    hidden: [64, 64]
    steps_per_update: 128
    warmup_steps: 10000
    n_step: 5
    reward_scale: 0.01
    noise: [0.05, 0.5]
    teams: {blue: {name: ma2iddpg}}
  stages:
    - name: first
      rewards: {outcome: 0, undecided: 0}
      budget: {env_steps: 3e5}
    - name: second
      rewards: {progress: 0, mate_progress: 0}
      budget: {env_steps: 3e5}
      keep_replay: true
    - name: rule-based red
      opponents: flanker
  validation: {episodes: 100}
  resources: {env_runners: 1}
env_steps: 1.5e6
curve_points: 15
threshold: 0.8
measures:
  second stage, against its own red: {stage: second, opponent: itself}
variants:
  - name: MA2IDDPG
  - name: DDPG
    set:
      algorithm.teams.blue.name: iddpg
      rewards.mate_progress: 0
      resources.env_runners: 0
      stages.1.keep_replay: false
  - name: outcome reward in both
    set: {stages.0.rewards: {progress: 0, mate_progress: 0, outcome: 100, undecided: 0.1}}
  - name: guiding reward in both
    set: {stages.1.rewards: {progress: 50, mate_progress: 50, outcome: 0, undecided: 0}}
