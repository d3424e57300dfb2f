"""Faults that the command line reports as a message, without a traceback of ours."""


class UserError(ValueError):
    """A mistake in what the user asked for. The message names the cause."""


class UserCodeError(RuntimeError):
    """The user's own code raised in another process. The message holds its traceback."""


class WorkerError(RuntimeError):
    """A Ray worker that the run cannot do without died, or never started."""


class Interrupted(BaseException):
    """A signal stopped the run, after it was saved. Like Ctrl-C, it passes `except Exception`."""

    def __init__(self, signal_number: int, message: str) -> None:
        super().__init__(message)
        self.signal_number = signal_number
