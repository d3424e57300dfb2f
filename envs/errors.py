class EnvError(ValueError):
    """An environment, or its settings, cannot be used. The message names the cause."""
