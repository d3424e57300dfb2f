"""The parts behind `envs.spaces` and `envs.parallel_game`, which bring in users' own envs."""
