"""Faults that the command line reports as a message, without a traceback of ours."""


class UserError(ValueError):
    """A mistake in what the user asked for. The message names the cause."""


class UserCodeError(RuntimeError):
    """The user's own code raised in another process. The message holds its traceback."""
