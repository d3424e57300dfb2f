# Whether wide networks learn as well in bfloat16, with each of the two learners.
env_steps: 5e5
curve_points: 5
metric: mean_return
set: {algorithm.hidden: [256, 256], algorithm.anneal_steps: 5e5, validation.episodes: 200}
variants:
  - {name: DDDQN fp32, base: dogfight, set: {algorithm.precision: fp32}}
  - {name: DDDQN bf16, base: dogfight, set: {algorithm.precision: bf16}}
  - name: MATD3 fp32
    base: &pendulum {env: Pendulum-v1}
    set: {algorithm.precision: fp32, budget.env_steps: 12000}
  - name: MATD3 bf16
    base: *pendulum
    set: {algorithm.precision: bf16, budget.env_steps: 12000}
