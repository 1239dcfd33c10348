"""`hsrec serve`. It stands apart from the other commands, as it needs an extra and no training."""

import gc
import json
import logging
import os
from argparse import Namespace
from typing import TYPE_CHECKING

from hsrec_geo.errors import InputError
from hsrec_geo.server.access import Access

if TYPE_CHECKING:
    from hsrec_geo.server.listener import Server

logger = logging.getLogger(__name__)

_VARIABLE = "HSREC_TOKEN"
_EXTRA = ("fastapi", "httptools", "prometheus_client", "starlette", "uvicorn")


def serve(arguments: Namespace) -> None:
    """Answers requests until Ctrl-C or SIGTERM."""
    server = open_server(arguments)
    server.live.on_switch = _spare_the_collector
    gc.freeze()
    logger.info("Serving %s at %s", arguments.folder, server.url)
    if arguments.json:
        print(json.dumps({"url": server.url}), flush=True)
    # A warning for each cold user would fill the log with ids. Their rows say `fallback`.
    lists = logging.getLogger("hsrec_geo.serving.recommend")
    lists.disabled = True
    try:
        server.serve_forever()
    finally:
        lists.disabled = False


def open_server(arguments: Namespace) -> "Server":
    """Checks who could ask, and only then opens the port and loads the model."""
    file, token = arguments.token_file, os.environ.get(_VARIABLE)
    token = token if file is None else file.read_text(errors="replace")
    try:
        access = Access(arguments.host, token and token.strip())
    except InputError as error:
        error.add_note(f"Give it in the variable {_VARIABLE}, or with --token-file")
        raise
    try:
        from hsrec_geo.server.listener import Server
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] not in _EXTRA:
            raise
        raise InputError("hsrec serve needs the extra serve: pip install '.[serve]'") from error
    options = {"device": arguments.device, "model": arguments.model}
    return Server(arguments.folder, access, arguments.port, arguments.queue, **options)


def _spare_the_collector() -> None:
    """Frees the old model, and hides the new one. Each sweep over it would stall all requests."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
