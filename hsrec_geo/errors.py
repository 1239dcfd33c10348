"""The one exception that bad input raises, and a check that several parts share."""

import numbers


class InputError(ValueError):
    """A file, table or option cannot be used. The message says where, why and what to do."""


def check_count(what: str, count: int) -> None:
    """Raises `InputError` unless `count` is a whole number from 1 up."""
    if not isinstance(count, numbers.Integral) or count < 1:
        raise InputError(f"{what} must be a whole number of at least 1, not {count!r}")
