"""What a run is to do: the schema, and reading it from presets, YAML files and `--set`."""

from rl_service.config.loading import load_config, preset_names, preset_text
from rl_service.config.schema import Config, EnvChoice

__all__ = ["Config", "EnvChoice", "load_config", "preset_names", "preset_text"]
