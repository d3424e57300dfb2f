class LearningError(ValueError):
    """Learning cannot start or go on with these settings. The message names the cause."""
