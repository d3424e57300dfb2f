# Xiong, Zhang, Yang, Ren and Liu: the paper's settings beside our recipe, and stock PPO.
base: teaming
env_steps: 8e5
curve_points: 16
threshold: 0.5
set: {validation.episodes: 100}
variants:
  # The preset, with eight times its updates for each step, because here the steps are what is scarce.
  - name: recipe
    set: &recipe
      algorithm: &busier {name: matd3, steps_per_update: 32, warmup_steps: 10000}
      collection.worlds: 64
      stages.0.promote.episodes: 100
  - name: recipe with PER-MATD3
    set: {<<: *recipe, algorithm: {<<: *busier, name: per_matd3}}
  - name: recipe without curriculum
    set: {algorithm: *busier, collection.worlds: 64, stages: []}
  - name: paper without curriculum
    base: &paper
      env: teaming
      algorithm:
        name: matd3
        hidden: [64, 64]
        steps_per_update: 10
        gamma: 0.98
        n_step: 1
        learning_rate: 1.0e-5
        actor_learning_rate: 1.0e-5
        tau: 0.01
      collection: {worlds: 64}
  - name: paper
    base: *paper
    set:
      env_args.red_features: neutral  # so that blue can start as a copy of the lead
      stages:
        - name: lead against scripts
          env_args: &alone {wingmen: 0, blue: {radar_range_m: 50000}}
          opponents: [straight, circle]
          budget: {env_steps: 1e5}
        - {name: lead against minmax, env_args: *alone, budget: {env_steps: 1e5}, keep_replay: true}
        - name: lead self-play
          env_args: *alone
          copy_weights: {blue: red}
          self_play: {kind: alternate, rounds: 2, order: [blue, red], script_share: 0}
          budget: {env_steps: 5e4}
        - name: wingmen join
  # It gets the recipe's reward, and has no stages. RLlib's default of 30 epochs would take hours.
  - name: stock PPO
    stock_ppo:
      {gamma: 0.995, lambda_: 0.95, lr: 3.0e-4, vf_clip_param: 1.0e+5, num_epochs: 4, minibatch_size: 1000}
