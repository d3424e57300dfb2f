# Whether wide actors and critics learn as well in bfloat16.
base: {env: Pendulum-v1}
env_steps: 12000
curve_points: 1
set: {algorithm.hidden: [256, 256], algorithm.anneal_steps: 5e5, validation.episodes: 200}
variants:
  - {name: fp32, set: {algorithm.precision: fp32}}
  - {name: bf16, set: {algorithm.precision: bf16}}
