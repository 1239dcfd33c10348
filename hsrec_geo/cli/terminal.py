"""Standard output and standard error, while a command runs."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from hsrec_geo.cli.keywords import as_flags

logger = logging.getLogger("hsrec_geo")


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
