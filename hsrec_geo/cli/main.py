"""Runs one command, and turns whatever goes wrong into a message and an exit status."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from hsrec_geo.cli.parser import parse
from hsrec_geo.cli.status import FAILED, INTERRUPTED, PIPE_CLOSED
from hsrec_geo.errors import InputError

logger = logging.getLogger("hsrec_geo")


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status. A bad command line exits with 2 at once."""
    arguments = parse(argv)
    with _terminal(arguments.quiet):
        try:
            command = getattr(import_module("hsrec_geo.cli.commands"), arguments.command)
            status = command(arguments)
            sys.stdout.flush()
        except KeyboardInterrupt:
            logger.error("interrupted")
            return INTERRUPTED
        except BrokenPipeError:
            # Python flushes again as it exits, and would complain of the same pipe.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        except (InputError, FloatingPointError, MemoryError, OSError) as error:
            logger.error("%s", str(error) or "out of memory")
            return FAILED
    return status or 0


class _Messages(logging.Formatter):
    """Messages quote the user's files, so they lose whatever a terminal would obey."""

    def format(self, record: logging.LogRecord) -> str:
        text = "".join(c if c.isprintable() else " " for c in record.getMessage())
        return text if record.levelno < logging.WARNING else f"{record.levelname.lower()}: {text}"


@contextmanager
def _terminal(quiet: bool) -> Iterator[None]:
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
