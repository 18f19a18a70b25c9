"""HTTP exchanges with a model server: the key, the limits and the retries."""

import email.utils
import json
import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import httpx
import tenacity

from pytest_methodgen.config.credentials import without_credentials
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ModelError, ModelUnavailableError
from pytest_methodgen.llm import streams
from pytest_methodgen.llm.deadline import Deadline
from pytest_methodgen.llm.endpoint import Endpoint
from pytest_methodgen.llm.redaction import redacted
from pytest_methodgen.llm.sign_in import token_for
from pytest_methodgen.llm.text import well_formed_json

T = TypeVar("T")

ATTEMPTS = 6
CONNECT_ATTEMPTS = 3
CONNECT_SECONDS = 10.0
BACKOFF_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60.0
MAX_REPLY_BYTES = 16 * 2**20
# Rate limits are per minute, so the waits for one must add up to more than that.
_RATE_LIMIT_PATIENCE = 8
# A stream wraps each token in a few hundred bytes.
_STREAM_ALLOWANCE = 4
_HTTPX_LOG = logging.getLogger("httpx")
_ANTHROPIC_VERSION = "2023-06-01"
_UNREACHABLE = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_DROPPED = (httpx.NetworkError, httpx.RemoteProtocolError, httpx.DecodingError)


@dataclass(frozen=True)
class HttpAnswer:
    """An answer is a server's response. The API key is hidden in its `text`, and in the `data` of an error.

    The data and the events of a success are as they were sent, since they hold what the model wrote.
    """

    status: int
    data: Any = None
    """The data is the parsed body, or None if the body is a stream or is not JSON."""
    text: str = ""
    """The text is the body, joined into one line."""
    retry_after: float | None = None
    events: Iterator[Any] | None = None
    """A stream's events are given as they arrive. A reader that returns before the last one hangs up."""
    started: float = 0.0


class TryAgain(Exception):
    """The reader of an answer raises this for a fault that may pass. `error` is raised if it never does."""

    def __init__(self, answer: HttpAnswer, error: ModelError) -> None:
        self.answer, self.error = answer, error


class Transport:
    """A transport sends requests to one endpoint, with the API key, limits on time and size, and retries.

    It creates its HTTP client on first use, and `close` releases it.
    """

    def __init__(self, settings: LlmSettings, endpoint: Endpoint, headers: Mapping[str, str] | None = None) -> None:
        self._more_headers = dict(headers or {})
        self._settings = settings
        self._endpoint = endpoint
        self._token = ""

    def send(self, url: httpx.URL, body: dict[str, Any] | None, read: Callable[[HttpAnswer], T]) -> T:
        """POST `body`, or GET if it is None, and return what `read` makes of the answer."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((*_UNREACHABLE, *_DROPPED, TryAgain)),
            stop=_out_of_attempts,
            wait=_wait,
            reraise=True,
        )
        # Causes are not chained: a protocol error quotes the server's bytes, which can hold the key.
        try:
            return retrying(lambda: self._exchange(url, body, read))
        except TryAgain as lasting:
            raise lasting.error from None
        except _UNREACHABLE as error:
            remedy = "Check the network" if self._settings.service.is_hosted else "Start the server"
            raise ModelUnavailableError(
                f"Cannot reach {self._endpoint}: {self.without_key(str(error))}. {remedy}, or correct llm.endpoint_url."
            ) from None
        except httpx.TimeoutException:
            raise ModelError(
                f"{self._endpoint} gave no complete reply in {self._settings.timeout_seconds:g} s. "
                "Raise llm.timeout_seconds, or lower llm.max_tokens or llm.max_concurrent_requests."
            ) from None
        except httpx.HTTPError as error:
            raise ModelError(
                f"The connection to {self._endpoint} kept breaking: {self.without_key(str(error))} "
                "Look at the server's log, then run again."
            ) from None

    def without_key(self, value: Any) -> Any:
        """Hide the API key in a text or in JSON, so that it may be shown. This is never for what a model wrote."""
        return redacted(value, self._given_key or self._token)

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()
            _HTTPX_LOG.removeFilter(self._log_without_query)

    def _exchange(self, url: httpx.URL, body: dict[str, Any] | None, read: Callable[[HttpAnswer], T]) -> T:
        client, headers, method = (
            self._client,
            self._more_headers | self._headers(url),
            "GET" if body is None else "POST",
        )
        started = time.monotonic()
        with (
            Deadline(self._settings.timeout_seconds) as deadline,
            client.stream(method, url, json=body, headers=headers, extensions={"trace": deadline.trace}) as response,
        ):
            if streams.is_stream(response):
                events = streams.events(self._chunks(response, MAX_REPLY_BYTES * _STREAM_ALLOWANCE))
                return read(HttpAnswer(response.status_code, events=events, started=started))
            content = b"".join(self._chunks(response, MAX_REPLY_BYTES))
        # An error page is only quoted, and may be a gateway's in any encoding.
        text = streams.decode(content) if response.is_success else content.decode("utf-8-sig", "backslashreplace")
        data = None
        with suppress(ValueError, RecursionError):
            data = well_formed_json(json.loads(text))
            data = data if response.is_success else self.without_key(data)
            text = json.dumps(data, ensure_ascii=False)
        line = " ".join(self.without_key(text).split())
        return read(HttpAnswer(response.status_code, data, line, retry_after(response.headers), started=started))

    def _chunks(self, response: httpx.Response, allowance: int) -> Iterator[bytes]:
        received = 0
        for chunk in response.iter_bytes():
            if (received := received + len(chunk)) > allowance:
                raise ModelError(
                    f"{self._endpoint} sent more than {allowance:,} bytes in one reply. "
                    "Check that llm.endpoint_url is a model server, and that it honours max_tokens."
                )
            yield chunk

    def _headers(self, url: httpx.URL) -> dict[str, str]:
        service, api, key = self._settings.service, self._endpoint.api, self.key()
        # Anthropic's copy of OpenAI's API takes a bearer key, but its list of models does not.
        is_anthropic = api == "anthropic" or (service.api == "anthropic" and url != self._endpoint.generate)
        own = (
            "x-api-key"
            if is_anthropic
            else "x-goog-api-key"
            if api == "gemini"
            else "api-key" * (service.name == "azure")
        )
        own = own if self._given_key and service.name not in ("bedrock", "vertex") else ""
        # Another provider's copy of an API may take only the key that its other routes do.
        is_enough = own and (service.name in ("", "anthropic", "gemini") or "/deployments/" in url.path)
        return {
            **({"anthropic-version": _ANTHROPIC_VERSION} if is_anthropic else {}),
            **({own: key} if own else {}),
            **({"Authorization": f"Bearer {key}"} if key and not is_enough else {}),
        }

    def key(self) -> str:
        """Return the user's key, or else the token of a cloud that they are signed in to."""
        if not self._given_key and self._settings.service.is_cloud:
            self._token = token_for(self._settings.service)
        return self._given_key or self._token

    @cached_property
    def _client(self) -> httpx.Client:
        seconds = self._settings.timeout_seconds
        # No connection is kept for the next request, since a deadline can only watch one that it saw being opened.
        limits = httpx.Limits(max_keepalive_connections=0)
        _HTTPX_LOG.addFilter(self._log_without_query)
        try:
            return httpx.Client(
                limits=limits,
                timeout=httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
                # An explicit transport turns off HTTP_PROXY, which would send a local server's prompts elsewhere.
                transport=httpx.HTTPTransport(limits=limits) if self._endpoint.is_loopback else None,
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise ModelUnavailableError(
                f"Cannot set up a connection to {self._endpoint}: {error}. "
                "Check the variables HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from error

    @cached_property
    def _given_key(self) -> str:
        settings = self._settings
        if not (name := settings.key_variable):
            return ""
        key = os.environ.get(name, "").strip()
        if not key and settings.api_key_env:
            # People paste the key itself here, so only what looks like a variable's name is repeated.
            shown = f" ({name})" if name.isidentifier() and name.isupper() else ""
            raise ModelUnavailableError(
                f"The environment variable that llm.api_key_env names{shown} is not set. "
                "Export the key in it, or remove llm.api_key_env."
            )
        if not key and settings.service.is_hosted and not (settings.endpoint_url or settings.service.is_cloud):
            raise ModelUnavailableError(
                f"{settings.service.name} needs a key, but {name} is not set. "
                "Export the key in it, or name another variable in llm.api_key_env."
            )
        if not (key.isascii() and key.isprintable()):
            raise ModelUnavailableError(f"The key in {name} holds a line break or a non-ASCII character. Set it again.")
        return key

    def _log_without_query(self, record: logging.LogRecord) -> bool:
        """httpx logs each request's address, whose query can hold a key."""
        if isinstance(record.args, tuple):
            host = self._endpoint.generate.host
            record.args = tuple(
                without_credentials(str(part)) if isinstance(part, httpx.URL) and part.host == host else part
                for part in record.args
            )
        return True


def retry_after(headers: httpx.Headers) -> float | None:
    """Return the wait in seconds that a server asks for, capped at our own limit, or None if it asks for none."""
    seconds = math.nan
    value = headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        seconds = email.utils.parsedate_to_datetime(value).timestamp() - time.time()
    with suppress(ValueError):
        seconds = float(value)
    with suppress(ValueError):
        seconds = float(headers.get("retry-after-ms", "")) / 1000
    return None if math.isnan(seconds) else min(max(seconds, 0.0), LONGEST_WAIT_SECONDS)


def _out_of_attempts(state: tenacity.RetryCallState) -> bool:
    unreachable = state.outcome is not None and isinstance(state.outcome.exception(), _UNREACHABLE)
    return state.attempt_number >= (CONNECT_ATTEMPTS if unreachable else ATTEMPTS)


def _wait(state: tenacity.RetryCallState) -> float:
    fault = state.outcome and state.outcome.exception()
    answer = fault.answer if isinstance(fault, TryAgain) else None
    if answer and answer.retry_after is not None:
        return answer.retry_after
    patience = _RATE_LIMIT_PATIENCE if answer and answer.status == 429 else 1
    return min(patience * BACKOFF_SECONDS * 2.0 ** (state.attempt_number - 1), LONGEST_WAIT_SECONDS)
