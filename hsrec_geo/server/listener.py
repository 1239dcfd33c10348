"""The socket, and uvicorn on it."""

import socket
from pathlib import Path
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.server.access import Access
from hsrec_geo.server.app import build
from hsrec_geo.server.live import LiveModel
from hsrec_geo.server.service import Service

SHUTDOWN_SECONDS = 10


class Server(uvicorn.Server):
    """A model folder behind HTTP. `serve_forever` runs until a signal, or `should_exit`.

    Args:
        folder: The model.
        access: The address, and who may ask.
        port: 0 takes any that is free.
        queue: How many requests may wait at each route.
        **options: How to load the model.
    """

    def __init__(self, folder: Path, access: Access, port: int, queue: int, **options: Any) -> None:
        self.socket = _listen(access.host, port)
        try:
            self.live = LiveModel(folder, **options)
        except BaseException:
            self.socket.close()
            raise
        config = uvicorn.Config(
            build(Service(self.live, queue), access),
            http=_Protocol,
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        super().__init__(config)
        host, self.port = self.socket.getsockname()[:2]
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    def serve_forever(self) -> None:
        """Before it returns, the requests that have begun are answered."""
        try:
            self.run([self.socket])
        finally:
            self.live.close()

    def handle_exit(self, *_: Any) -> None:
        """Unlike uvicorn's, it does not raise the signal again: a server is meant to end so."""
        self.force_exit, self.should_exit = self.should_exit, True


class _Protocol(HttpToolsProtocol):
    """Limits the address and the headers, which uvicorn would read to any length."""

    _room: int | None = limits.HEADER_BYTES.most

    def data_received(self, data: Any) -> None:
        if self._room is not None:
            head, data = data[: self._room], data[self._room :]
            self._room -= len(head)
            super().data_received(head)
        if self.transport.is_closing():
            return
        if self._room == 0:
            limit = limits.HEADER_BYTES
            self.send_400_response(f"more than {limit.most:,} {limit.what}. {limit.advice}")
        elif data:
            super().data_received(data)

    def on_headers_complete(self) -> None:
        self._room = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._room = limits.HEADER_BYTES.most
        super().on_message_complete()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from error
    # asyncio does this only for sockets of its own making. Connections inherit it.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
