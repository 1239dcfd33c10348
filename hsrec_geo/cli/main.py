"""Runs one command, and turns whatever goes wrong into a message and an exit status."""

import logging
import re
from argparse import Namespace
from collections.abc import Sequence

from hsrec_geo.cli.imports import imported
from hsrec_geo.cli.inputs import check_present
from hsrec_geo.cli.memory import reuse_memory
from hsrec_geo.cli.parser import parse
from hsrec_geo.cli.status import (
    FAILED,
    INTERRUPTED,
    PIPE_CLOSED,
    TERMINATED,
    Terminated,
    Termination,
)
from hsrec_geo.cli.terminal import terminal
from hsrec_geo.errors import InputError

logger = logging.getLogger(__name__)

_MODULES = {"recommend": "lists", "similar": "lists", "serve": "serve"}
_NO_MEMORY = "out of memory: lower a setting such as dim, batch_events or max_length"


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status. A bad command line exits with 2 at once."""
    arguments = parse(argv)
    # SIGTERM acts as Ctrl-C, but nobody who sends it has chosen to keep a half-trained model.
    stop = Terminated if arguments.command == "train" else KeyboardInterrupt
    with terminal(arguments.quiet), Termination(stop) as termination:
        status = _run(arguments)
    return TERMINATED if termination.received else status


def _run(arguments: Namespace) -> int:
    try:
        check_present(arguments)
        reuse_memory()
        module = imported(f"hsrec_geo.cli.{_MODULES.get(arguments.command, 'commands')}")
        status = getattr(module, arguments.command)(arguments)
        print(end="", flush=True)
    except (KeyboardInterrupt, Terminated) as error:
        _report("interrupted", error)
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except (InputError, FloatingPointError, MemoryError, OSError) as error:
        _report(str(error) or _NO_MEMORY, error)
        return FAILED
    except RuntimeError as error:
        # On the CPU, torch has no class of its own for this.
        if not re.search("can't allocate memory|out of memory", str(error)):
            raise
        _report(_NO_MEMORY, error)
        return FAILED
    return status or 0


def _report(message: str, error: BaseException) -> None:
    logger.error("%s", ". ".join([message, *getattr(error, "__notes__", [])]))
