"""The exceptions that callers meet, and the checks that several parts share."""

import difflib
import numbers
from typing import Any


class InputError(ValueError):
    """A file, table or option cannot be used. The message says where, why and what to do."""


class Diverged(FloatingPointError):  # noqa: N818
    """Training ended on a loss or a score that is NaN or infinite.

    Attributes:
        best: A `Recommender` with the best epoch before that, or None if no epoch had finished.
        epochs: How many epochs had finished.
    """

    def __init__(self, message: str, best: Any = None, epochs: int = 0) -> None:
        super().__init__(message)
        self.best, self.epochs = best, epochs


def unknown(what: str, name: str, known: list[str]) -> InputError:
    """The error for a name that is not among those `known`. It suggests the nearest."""
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
    return InputError(f"unknown {what} {name!r}: {hint}")


def check_count(what: str, count: int) -> None:
    """Raises `InputError` unless `count` is a whole number from 1 up."""
    if not isinstance(count, numbers.Integral) or count < 1:
        raise InputError(f"{what} must be a whole number of at least 1, not {count!r}")
