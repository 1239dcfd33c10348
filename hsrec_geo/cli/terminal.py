"""Standard output and standard error, while a command runs."""

import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from hsrec_geo.cli.options import HELD_OUT, LOADING, READING, TABLES, flag

logger = logging.getLogger("hsrec_geo")
_SAME = [*TABLES, *HELD_OUT, *READING, *LOADING, "split", "candidates", "allow", "deny", "user"]
_SAME += ["history", "at", "cart", "model", "resume"]
_FLAGS = {name: flag(name) for name in _SAME} | {"histories": "--history", "users": "--user"}
# Quoted text is the user's own, and so is a folder such as ``split=train/``.
_KEYWORD = re.compile(
    rf'"[^"]*"|(?<![^\s(])(?P<name>{"|".join(_FLAGS)})='
    r'(?:True|(?P<value>"[^"]*"|-?\d+(?:\.\d+)?))?(?=[.,:;)]?(?:\s|$))'
)


@contextmanager
def terminal(quiet: bool) -> Iterator[None]:
    """Puts our own messages on standard error, and keeps those of other libraries off it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler, level = logging.StreamHandler(), logger.level
    handler.setFormatter(_Messages())
    logger.addHandler(handler)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        # Recorded and dropped, since libraries add filters of their own that overrule "ignore".
        with warnings.catch_warnings(record=not sys.warnoptions):
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        for stream in filter(None, (sys.stdout, sys.stderr)):
            _drain(stream)


class _Messages(logging.Formatter):
    """Messages quote the user's files, so they lose whatever a terminal would obey."""

    def format(self, record: logging.LogRecord) -> str:
        text = "".join(c if c.isprintable() else " " for c in as_flags(record.getMessage()))
        return text if record.levelno < logging.WARNING else f"{record.levelname.lower()}: {text}"


def _drain(stream: TextIO) -> None:
    """Python flushes again as it exits, and would complain of the same pipe or disk."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def as_flags(message: str) -> str:
    """Words a message for the command line.

    Example:
        >>> as_flags('Name it with type_column=, or turn it off with type_column=""')
        'Name it with --type-column, or turn it off with --type-column ""'
    """
    return _KEYWORD.sub(_as_flag, message)


def _as_flag(found: re.Match[str]) -> str:
    if not found["name"]:
        return found[0]
    value = re.sub(r'^"(\w[\w:.-]*)"$', r"\1", found["value"] or "")
    return f"{_FLAGS[found['name']]} {value}".rstrip()
