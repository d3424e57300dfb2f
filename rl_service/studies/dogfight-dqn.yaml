# The experiments of Ou, Xu, Zhang and Luo, on their six features and from a head-on start.
base:
  env: dogfight
  env_args: {features: paper, head_on: true, opponent: straight}
  algorithm:
    name: dddqn
    hidden: [128, 128]
    batch_size: 128
    learning_rate: 5.0e-4
    steps_per_update: 64
    n_step: 8
    reward_scale: 0.002
    anneal_steps: 1.2e6
    epsilon: [0.01, 0.2]
  validation: {episodes: 100}
env_steps: 1.2e6
threshold: 0.9
evaluation: {opponent: straight}
measures:
  steps in an episode: {metric: mean_length}
  step reward alone: {metric: mean_return, set: {rewards: {win: 0, loss: 0, left_airspace: 0}}}
variants:
  - {name: DDDQN}
  - {name: Dueling, set: {algorithm.name: dueling_dqn}}
  - {name: Double, set: {algorithm.name: double_dqn}}
  - {name: DQN, set: {algorithm.name: dqn}}
  - {name: no discrete reward, set: {rewards: {win: 0, loss: 0, left_airspace: 0}}}
  - {name: delayed view, set: {env_args.delay_every: 10}}
  - {name: fixed weights, set: {env_args.weights: fixed}}
  - name: DDDQN against DQN
    set: &against {opponents: "variant:DQN"}
    evaluation: &judged {opponent: "variant:DQN"}
  - {name: Dueling against DQN, set: {<<: *against, algorithm.name: dueling_dqn}, evaluation: *judged}
  - {name: Double against DQN, set: {<<: *against, algorithm.name: double_dqn}, evaluation: *judged}
  - {name: DQN against DQN, set: {<<: *against, algorithm.name: dqn}, evaluation: *judged}
