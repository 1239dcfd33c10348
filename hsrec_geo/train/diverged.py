"""The error of a training whose loss is no longer a number."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Diverged(FloatingPointError):  # noqa: N818
    """Training ended on a loss or a score that is NaN or infinite.

    Attributes:
        best: What the failed call would have returned, had it stopped at its best epoch so far.
            None if no epoch had finished.
        epochs: How many epochs had finished.
    """

    def __init__(self, message: str, best: Any = None, epochs: int = 0) -> None:
        super().__init__(message)
        self.best, self.epochs = best, epochs


@contextmanager
def keeping_best(convert: Callable[[Any], Any]) -> Iterator[None]:
    """Does to the `best` of a `Diverged` what the caller does to the block's usual result."""
    try:
        yield
    except Diverged as error:
        error.best = error.best and convert(error.best)
        raise
