"""Letting the processes of one run on one host share a function that is costly to set up."""

import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, answer_challenge, deliver_challenge
from typing import Generic, ParamSpec, TypeVar, cast

from pytest_methodgen.store.cache import cache_root, is_abandoned
from pytest_methodgen.store.files import fingerprint

P = ParamSpec("P")
R = TypeVar("R")

_TRIES = 4
_PAUSE_SECONDS = 0.1
"""A process that stops serving holds its address a moment longer."""


class SharedFunction(Generic[P, R]):
    """The first process to need the function serves all others that know the same `secret`, until it closes or dies.

    Another then takes over, and calls that were cut short are made again. The socket has no file, so nothing is left
    behind. Only Linux has such sockets, and elsewhere each process calls its own function.
    """

    def __init__(self, function: Callable[P, R], secret: str) -> None:
        self._function = function
        self._key = secret.encode()
        self._address = f"\0methodgen-{fingerprint(secret, cache_root())}"
        self._listener: socket.socket | None = None

    def __call__(self, *arguments: P.args, **options: P.kwargs) -> R:
        for _ in range(_TRIES):
            if self.serve():
                break
            with suppress(OSError, EOFError, AuthenticationError), Client(self._address, authkey=self._key) as server:
                server.send((arguments, options))
                return cast(R, server.recv())
            time.sleep(_PAUSE_SECONDS)
        return self._function(*arguments, **options)

    def serve(self) -> bool:
        """Start serving unless another process does. Tell whether calls are made in this process."""
        if self._listener is None and sys.platform == "linux":
            listener = socket.socket(socket.AF_UNIX)
            try:
                listener.bind(self._address)
            except OSError:
                listener.close()
                return False
            listener.listen(socket.SOMAXCONN)
            self._listener = listener
            threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
        return True

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError), listener:
            while True:
                threading.Thread(target=self._answer, args=(listener.accept()[0].detach(),), daemon=True).start()

    def _answer(self, descriptor: int) -> None:
        # After any error the caller tries again, and at last meets that error in its own process.
        with Connection(descriptor) as client, suppress(Exception):
            deliver_challenge(client, self._key)
            answer_challenge(client, self._key)
            arguments, options = client.recv()
            result = self._function(*arguments, **options)
            if not is_abandoned():
                client.send(result)

    def close(self) -> None:
        """Take no further calls. Those that have begun are still answered."""
        if self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
            self._listener.close()
            self._listener = None
