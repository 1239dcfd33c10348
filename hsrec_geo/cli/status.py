"""How a command ends: its exit status, and SIGTERM, which `timeout` and job schedulers send."""

import signal
from typing import Self

FAILED = 1
# What a shell reports for SIGINT, SIGPIPE and SIGTERM.
INTERRUPTED = 130
PIPE_CLOSED = 141
TERMINATED = 143


class Terminated(BaseException):
    """Ends a command, and is caught by nothing on its way that would keep a half-trained model."""


class Termination:
    """Raises `exception` on SIGTERM while the block runs, so that it can clear up."""

    def __init__(self, exception: type[BaseException]) -> None:
        self.exception, self.received = exception, False

    def __enter__(self) -> Self:
        self.usual = signal.signal(signal.SIGTERM, self._receive)
        return self

    def __exit__(self, *exception: object) -> None:
        signal.signal(signal.SIGTERM, self.usual)

    def _receive(self, *_: object) -> None:
        # `timeout` sends the signal twice: to the process, and to its group.
        if not self.received:
            self.received = True
            raise self.exception
