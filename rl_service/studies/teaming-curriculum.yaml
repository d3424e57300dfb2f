# What the curriculum and prioritised replay are worth on teaming.
base: teaming
env_steps: 4e6
threshold: 0.9
variants:
  - name: MATD3
  - name: MATD3 without curriculum
    set: {stages: []}
  - name: PER-MATD3
    set: {algorithm.name: per_matd3}
