"""Splits a streamed response into its events."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import httpx

END = "[DONE]"
"""This event ends a stream in OpenAI's API."""
_FRAMING = ("event:", "id:", "retry:", ":")
_ERROR = re.compile(r"error:|event:\s*error$")


def is_stream(response: httpx.Response) -> bool:
    kind = response.headers.get("content-type", "").lower()
    return response.is_success and ("event-stream" in kind or "ndjson" in kind)


def decode(data: bytes) -> str:
    """Decode a part of a reply. A damaged one is a transport error, and never the model's text."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise httpx.DecodingError(f"The reply is not UTF-8 text ({error.reason}).") from error


def events(chunks: Iterable[bytes]) -> Iterator[Any]:
    """Yield each parsed event of server-sent events or of JSON lines. Raise if one cannot be read."""
    is_error = False
    for line in _lines(chunks):
        is_error |= bool(_ERROR.match(line))
        payload = line.removeprefix("data:").removeprefix("error:").strip()
        if not payload or line.startswith(_FRAMING):
            continue
        try:
            data = payload if payload == END else json.loads(payload)
        except (ValueError, RecursionError):
            data = None
        if is_error:
            yield data if isinstance(data, dict) and data.get("error") else {"error": data or payload}
        elif isinstance(data, dict) or data == END:
            yield data
        else:
            raise httpx.DecodingError("A part of the stream is not JSON, or not an event.")


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    # Not httpx's own lines, which also end at U+2028. A JSON string may hold that unescaped.
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (decode(line).strip() for line in lines)
    yield decode(rest).strip()
