"""A run: its stages, validation, checkpoints and records. `launch.train` is the way in."""
