"""The error that users of this package see."""


class ExplainError(ValueError):
    """A track, model or request that cannot be explained; the message names the cause."""
