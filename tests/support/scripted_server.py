"""A real OpenAI-compatible server on loopback, whose replies a test writes.

`respond` gets each POST's JSON body. It returns the completion as a string, a `Completion`, an exact `Response`,
or `DROP`.
"""

import json
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


@dataclass(frozen=True)
class Completion:
    """A reply, sent in the shape of whichever API was asked."""

    text: str | None
    finish_reason: str = "stop"
    reasoning: str | None = None
    usage: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Response:
    """An exact response. A body other than bytes is sent as JSON, and a generator of bytes piece by piece."""

    status: int
    body: Any = b""
    headers: dict[str, str] = field(default_factory=dict)


class Drop:
    """Close the connection without answering."""


DROP = Drop()
Scripted = str | Completion | Response | Drop


def fault(status: int, message: str = "scripted fault", *, retry_after: str | None = "0") -> Response:
    """An error response. By default it asks for no wait, so that retries cost a test no time."""
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return Response(status, {"error": {"message": message, "code": status}}, headers)


def stream(events, kind="text/event-stream") -> Response:
    """Server-sent events, or JSON lines for another `kind`. Bytes are sent as they are."""

    def pieces():
        for event in events:
            line = event if isinstance(event, str | bytes) else json.dumps(event, ensure_ascii=False)
            yield (
                line if isinstance(line, bytes) else (f"data: {line}\n\n" if "event" in kind else f"{line}\n").encode()
            )

    return Response(200, pieces(), {"Content-Type": kind})


def in_turn(*replies: Scripted) -> Callable[[dict[str, Any]], Scripted]:
    """A `respond` that gives these replies in order, and then the last one for ever."""
    remaining = iter(replies)
    return lambda body: next(remaining, replies[-1])


@dataclass(frozen=True)
class Received:
    method: str
    path: str
    headers: dict[str, str]
    """Names are in lower case."""
    body: dict[str, Any]


class ScriptedServer:
    """Without `models` or `window` there is no /v1/models; a `Response` as `models` is its exact answer."""

    def __init__(
        self,
        respond: Callable[[dict[str, Any]], Scripted],
        *,
        models: Sequence[str] | Response | None = None,
        window: int | None = None,
        port: int = 0,
        routes: Sequence[str] = ("/v1/completions", "/v1/chat/completions"),
    ) -> None:
        self.routes = routes
        self.respond = respond
        self.models = models
        self.window = window
        self.requests: list[Received] = []
        self._errors: list[Exception] = []
        self._server = _Server(("127.0.0.1", port), _Handler)
        self.port = self._server.server_port
        self._server.script = self
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self.base_url = f"http://127.0.0.1:{self.port}/v1"
        self.url = f"{self.base_url}/completions"
        self.chat_url = f"{self.base_url}/chat/completions"

    @property
    def posts(self) -> list[dict[str, Any]]:
        """The body of every request to generate."""
        return [request.body for request in self.requests if request.method == "POST"]

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
        if self._errors:
            raise self._errors[0]

    def answer(self, request: Received) -> Response | Drop:
        self.requests.append(request)
        route = (request.method, request.path.partition("?")[0])
        if route == ("GET", "/v1/models") and (self.models is not None or self.window):
            return self._listing()
        if route not in (("POST", path) for path in self.routes):
            return fault(404, "File Not Found")
        try:
            reply = self.respond(request.body)
        except Exception as error:
            # Raised on exit, so that a bug in a test's script does not pass for a server's fault.
            self._errors.append(error)
            return fault(400, f"the test's script raised {error!r}")
        if isinstance(reply, str):
            reply = Completion(reply)
        return _as_response(reply, chat="/chat/" in request.path) if isinstance(reply, Completion) else reply

    def _listing(self) -> Response:
        if isinstance(self.models, Response):
            return self.models
        names = ["scripted"] if self.models is None else self.models
        return Response(200, {"data": [{"id": name, "max_model_len": self.window} for name in names]})


def _as_response(completion: Completion, *, chat: bool) -> Response:
    message = {"role": "assistant", "content": completion.text, "reasoning_content": completion.reasoning}
    choice = {"message": message} if chat else {"text": completion.text}
    return Response(
        200, {"choices": [{**choice, "finish_reason": completion.finish_reason}], "usage": completion.usage}
    )


class _Server(ThreadingHTTPServer):
    script: ScriptedServer
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = {} if "urlencoded" in headers.get("content-type", "") else json.loads(content or "{}")
        response = self.server.script.answer(Received(self.command, self.path, headers, body))
        if isinstance(response, Drop):
            return
        if isinstance(response.body, Generator):
            self._send_in_pieces(response)
            return
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        defaults = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        with suppress(ConnectionError):
            self.send_response(response.status)
            for name, value in (defaults | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def _send_in_pieces(self, response: Response) -> None:
        with suppress(ConnectionError), closing(response.body):
            if response.status:  # without one, the pieces hold the status line and the headers too
                self.send_response(response.status)
                for name, value in response.headers.items():
                    self.send_header(name, value)
                self.end_headers()
            for piece in response.body:
                self.wfile.write(piece)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass
