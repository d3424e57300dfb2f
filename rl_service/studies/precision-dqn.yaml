# Whether a wide Q-network learns as well in bfloat16.
base: dogfight
env_steps: 5e5
curve_points: 5
metric: mean_return
set: {algorithm.hidden: [256, 256], algorithm.anneal_steps: 5e5, validation.episodes: 200}
variants:
  - {name: fp32, set: {algorithm.precision: fp32}}
  - {name: bf16, set: {algorithm.precision: bf16}}
