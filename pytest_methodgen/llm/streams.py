"""Splits a streamed response into its events."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import httpx

END = "[DONE]"
"""OpenAI's last event."""
_FRAMING = ("event:", "id:", "retry:", ":")


def is_stream(response: httpx.Response) -> bool:
    kind = response.headers.get("content-type", "").lower()
    return response.is_success and ("event-stream" in kind or "ndjson" in kind)


def events(chunks: Iterable[bytes]) -> Iterator[Any]:
    """Give each event of server-sent events or of JSON lines, parsed. One that cannot be read breaks the stream."""
    for line in _lines(chunks):
        if not line or line.startswith(_FRAMING):
            continue
        payload = line.removeprefix("data:").removeprefix("error:").strip()
        try:
            data = payload if payload in (END, "") else json.loads(payload)
        except (ValueError, RecursionError):
            raise httpx.DecodingError("A part of the stream is not JSON.") from None
        yield {"error": data} if line.startswith("error:") else data


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    # Not httpx's own lines, which also end at U+2028. A JSON string may hold that unescaped.
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.decode("utf-8-sig", "replace").strip() for line in lines)
    yield rest.decode("utf-8-sig", "replace").strip()
