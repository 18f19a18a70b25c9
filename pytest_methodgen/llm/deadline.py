"""A limit on the whole of an HTTP exchange. httpx times each read alone, so a server that trickles is never cut off."""

import socket
import threading
from contextlib import suppress
from typing import Any, Self

import httpx


class Deadline:
    """A deadline shuts a request's connection when its time is up, and raises a time-out in place of what follows.

    `trace` must be the request's `trace` extension, and the request must open a connection of its own.
    """

    def __init__(self, seconds: float) -> None:
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True
        self._sockets: list[socket.socket] = []
        self._has_expired = False

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # A duplicate, because TLS takes the original over.
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())
            if self._has_expired:
                self._expire()

    def _expire(self) -> None:
        self._has_expired = True
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._timer.cancel()
        self._timer.join()
        for connection in self._sockets:
            connection.close()
        if self._has_expired and (error is None or isinstance(error, Exception)):
            raise httpx.ReadTimeout("The reply is still arriving")
