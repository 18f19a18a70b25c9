"""The proxy's HTTP server, on a socket that may belong to a sandbox's own loopback."""

import json
import re
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pytest_methodgen.llm import streams
from pytest_methodgen.llm.apis.common import mapping
from pytest_methodgen.llm.proxy.relay import Relay, error_body
from pytest_methodgen.llm.proxy.requests import ROUTES
from pytest_methodgen.llm.text import well_formed_json

_LARGEST_REQUEST = 64 << 20
_IDLE_SECONDS = 60
_PASSED_HEADERS = ("anthropic-beta", "openai-beta")


class ProxyServer(ThreadingHTTPServer):
    """This server hands an agent's requests to a relay, from its creation until `close`.

    It answers only below `prefix`, which keeps other users out where the socket is the machine's.
    """

    def __init__(self, listener: socket.socket, relay: Relay, prefix: str) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.relay, self.prefix = listener, relay, prefix
        self._requests: list[threading.Thread] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def process_request(self, request: Any, client_address: Any) -> None:
        # The base class can wait only for threads that are no daemons, and those would hold up Ctrl-C.
        thread = threading.Thread(target=self.process_request_thread, args=(request, client_address), daemon=True)
        self._requests.append(thread)
        thread.start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def wait(self) -> None:
        """Wait for the requests that are under way. They are paid for, and one may yet show that the server is down."""
        for thread in self._requests:
            thread.join()


class _Handler(BaseHTTPRequestHandler):
    server: ProxyServer
    timeout = _IDLE_SECONDS
    _is_streaming = False

    @property
    def _route(self) -> str | None:
        found = re.fullmatch(rf"{re.escape(self.server.prefix)}(?:/v1|/v1beta)*(/[\w/.:%@-]+?)/?(?:\?.*)?", self.path)
        return found[1] if found else None

    def handle(self) -> None:
        with suppress(OSError):  # The agent hung up.
            super().handle()

    def do_GET(self) -> None:
        if self._route == "/models":
            model = {"id": self.server.relay.model.settings.model_name, "object": "model", "type": "model"}
            self.reply(200, {"object": "list", "data": [model]})
        else:
            self._refuse()

    def do_POST(self) -> None:
        try:
            size = min(max(int(self.headers.get("Content-Length", "")), 0), _LARGEST_REQUEST)
            body = mapping(well_formed_json(json.loads(self.rfile.read(size))))
        except (ValueError, RecursionError):
            body = {}
        if not body:
            self.reply(400, error_body("A request needs a JSON object and a Content-Length."))
        elif (route := self._route) == "/messages/count_tokens":
            self.reply(200, {"input_tokens": self.server.relay.model.count_tokens(json.dumps(body))})
        elif route in ROUTES:
            headers = {name: value for name in _PASSED_HEADERS if (value := self.headers[name]) and value.isascii()}
            self.server.relay.forward(ROUTES[route], body, headers, self)
        elif (verb := (route or "").rpartition(":")[2]) == "countTokens":
            self.reply(200, {"totalTokens": self.server.relay.model.count_tokens(json.dumps(body))})
        elif verb in ("generateContent", "streamGenerateContent"):
            self.server.relay.forward("gemini", body | {"stream": verb != "generateContent"}, {}, self)
        else:
            self._refuse()

    def _refuse(self) -> None:
        self.reply(
            404, error_body(f"This proxy serves only {', '.join('/v1' + route for route in ROUTES)} and Gemini's API.")
        )

    def reply(self, status: int, data: Any) -> None:
        content = json.dumps(data).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def event(self, data: Any) -> None:
        if not self._is_streaming:
            self._is_streaming = True
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
        name = f"event: {kind}\n" if (kind := mapping(data).get("type")) else ""
        self.wfile.write(f"{name}data: {data if data == streams.END else json.dumps(data)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep quiet, since the transcript holds all that matters."""
