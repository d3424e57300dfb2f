# What the teaming preset's first stage gains from prioritised replay, and from its ramp.
base: teaming
first_seed: 10  # the preset's reported seeds are 0 to 4
threshold: 0.99
set: {budget: {env_steps: 7e6}}
variants:
  - name: uniform
    set: &uniform
      algorithm.name: matd3
      stages.1.algorithm.prioritised: true
      stages.2.algorithm.prioritised: true
  - name: prioritised
  - name: uniform without the ramp
    set:
      <<: *uniform
      stages.0:
        {name: learn, ramp: {}, keep_replay: false, promote: {above: 0.9, measured_on: validation}}
