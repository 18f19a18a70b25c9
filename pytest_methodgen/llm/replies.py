"""Reads a server's answer, whole or as a stream, into a reply."""

import time
from collections.abc import Iterator
from typing import Any

import httpx

from pytest_methodgen.errors import ModelError
from pytest_methodgen.llm import streams
from pytest_methodgen.llm.apis.common import Api, Draft, mapping
from pytest_methodgen.llm.endings import is_lost, is_withheld
from pytest_methodgen.llm.endpoint import Endpoint
from pytest_methodgen.llm.faults import RefusedError, withheld
from pytest_methodgen.llm.protocol import IsComplete
from pytest_methodgen.llm.text import first_stop
from pytest_methodgen.records import Reply

_CHECKS_PER_DOUBLING = 64
"""Checking whether a text is complete reads all of it, so a long one is checked less often than at every token."""


def read_stream(events: Iterator[Any], api: Api, draft: Draft, is_complete: IsComplete | None) -> bool:
    """Add a stream's events to the draft. Return true if the text was complete early, leaving the rest unread."""
    checked = 0
    for event in events:
        if event == streams.END:
            if draft.finish_reason:
                return False
            # It broke off, or this server never gives a reason. A reply that is not streamed settles both.
            raise RefusedError("The server ended its stream without a finish reason.", "stream")
        api.read(mapping(event), draft)
        if draft.error:
            return False
        text = draft.text or ""
        if is_complete and not draft.finish_reason and len(text) > checked + checked // _CHECKS_PER_DOUBLING:
            if is_complete(text):
                return True
            checked = len(text)
    if not draft.finish_reason:
        raise httpx.RemoteProtocolError("The stream ended before the reply did.")
    return False


def reply_of(draft: Draft, endpoint: Endpoint, stops: tuple[str, ...], started: float, *, hung_up: bool) -> Reply:
    """Turn a draft into a reply, or raise if the draft is not all that the model wrote."""
    finish_reason = "stop" if hung_up else draft.finish_reason
    if is_withheld(finish_reason):
        raise withheld(f"{endpoint} ({finish_reason})")
    if is_lost(finish_reason) or (draft.is_unfinished and not hung_up):
        cause = finish_reason or "unfinished"
        raise ModelError(f"{endpoint} broke off its reply ({cause}). Look at the server's log, then run again.")
    # A model that spends its reply on thoughts has no text either, but that is its own doing.
    has_run = finish_reason in ("stop", "length") and draft.usage.get("prompt_tokens") != 0
    if not draft.text and not (has_run and (draft.reasoning or finish_reason == "length" or draft.text == "")):
        raise ModelError(
            f"{endpoint} sent a reply without a text. That is not a completion: check that llm.endpoint_url is a "
            "model's API, and run again."
        )
    text = draft.text or ""
    # Servers take only some of the stops, and some leave the stop in the text.
    if (end := first_stop(text, stops)) is not None:
        text, finish_reason = text[:end], "stop"
    doubt = f"{endpoint} ended a reply with the unknown reason `{finish_reason}`. It was judged as it stands."
    return Reply(
        text=text,
        reasoning=draft.reasoning or None,
        finish_reason=finish_reason,
        usage=draft.usage,
        latency_ms=(time.monotonic() - started) * 1000,
        hung_up=hung_up,
        warnings=() if finish_reason in ("stop", "length", None) else (doubt,),
    )
