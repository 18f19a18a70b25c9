"""Passing a coding agent's requests on to the model server, and keeping account of them."""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, Protocol

import httpx

from pytest_methodgen.config.prices import cost_of
from pytest_methodgen.errors import ContextOverflowError, MethodgenError, MissingApiError, ModelError
from pytest_methodgen.llm import streams
from pytest_methodgen.llm.apis import READERS
from pytest_methodgen.llm.apis.common import Draft, mapping
from pytest_methodgen.llm.cost_limit import NO_LIMIT, CostLimit
from pytest_methodgen.llm.endings import is_lost, is_withheld
from pytest_methodgen.llm.endpoint import ApiName, Endpoint
from pytest_methodgen.llm.faults import RefusedError, fault, late_fault, withheld
from pytest_methodgen.llm.model import Model
from pytest_methodgen.llm.proxy.journal import Entry, Journal, key_of
from pytest_methodgen.llm.proxy.requests import AgentFields, confined, links_an_attachment
from pytest_methodgen.llm.proxy.transcript import Prompts, tool_calls_in
from pytest_methodgen.llm.text import well_formed_json
from pytest_methodgen.llm.transport import HttpAnswer, Transport
from pytest_methodgen.records import Step, TokenCounts


class Caller(Protocol):
    """The caller is the agent's end of one request. Its methods raise OSError once the agent has hung up."""

    def reply(self, status: int, data: Any) -> None: ...

    def event(self, data: Any) -> None:
        """Send one event of a stream, starting the stream if need be."""


def error_body(message: str) -> dict[str, Any]:
    """Return an error in a shape that the clients of all these APIs read."""
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


class Relay:
    """A relay serves one run of one agent, from any number of threads.

    Once the budget is spent or the server has failed for good, it sets `ended`, and the agent is to be stopped.
    """

    def __init__(
        self, model: Model, token_budget: int, cost_limit: CostLimit = NO_LIMIT, journal: Journal | None = None
    ) -> None:
        self._journal, self._fields = journal or Journal(), AgentFields(model.settings)
        self._cost_limit = cost_limit
        self.model = model
        self._budget = token_budget
        self._lock, self._prompts = threading.Lock(), Prompts()
        self._reserved = 0
        self.steps: list[Step] = []
        self.removed: set[str] = set()
        """These tools and fields were taken out of requests."""
        self.ended = threading.Event()
        self.fault: MethodgenError | None = None
        self.refusal: ModelError | None = None
        """The server refused the latest request with this error, which the agent was left to deal with."""
        self.lost_seconds = 0.0
        """Requests waited this long for their turn, or for a failing server."""
        self.was_cut_off = False
        """The latest reply ended at its limit of tokens."""
        self.replayed_seconds = 0.0
        """The replies that came from the journal had taken this long."""

    def forward(self, api: ApiName, body: dict[str, Any], headers: Mapping[str, str], caller: Caller) -> None:
        if links_an_attachment(body):
            caller.reply(400, error_body("An attachment cannot be given by its address, since there is no network."))
            return
        sent, removed = confined(body, self.model.settings)
        size = self.model.count_tokens(json.dumps(sent, ensure_ascii=False))
        with self._lock:
            spent = sum(step.prompt_tokens + step.completion_tokens for step in self.steps) + self._reserved
            if spent and spent + size > self._budget:
                self.ended.set()
            if not (has_ended := self.ended.is_set()):
                self._reserved += size
                self.removed.update(removed)
                prompt = self._prompts.new_in(body)
        if has_ended:
            caller.reply(400, error_body("The run has ended."))
            return
        if entry := self._journal.take(key := key_of(api, body)):
            self._replay(entry, size, caller)
            return
        upstream, steps = _UpstreamRequest(self.model, api, headers, caller), []
        try:
            with self.model.turn():
                self._cost_limit.check()
                try:
                    upstream.make(sent, self._fields)
                finally:
                    steps = [upstream.step(prompt, size)] if upstream.status else []
                    for step in steps:
                        self._cost_limit.add(
                            cost_of(self.model.settings, dict(step)) if self._cost_limit.file else None
                        )
            if upstream.status == 200:
                self._journal.add(Entry(key=key, step=steps[0], sent=upstream.sent, is_stream=upstream.is_streaming))
        except MethodgenError as error:
            self.fault = self.fault or error
            self.ended.set()
        finally:
            with self._lock:
                self._reserved -= size
                self.lost_seconds += upstream.lost_seconds
                self.refusal = upstream.refusal
                self.steps += steps
                self.was_cut_off = upstream.is_cut_off
        upstream.finish()

    def _replay(self, entry: Entry, size: int, caller: Caller) -> None:
        with self._lock:
            self._reserved -= size
            self.replayed_seconds += entry.step.latency_ms / 1000
            self.steps.append(entry.step)
        for data in entry.sent:
            caller.event(data) if entry.is_stream else caller.reply(200, data)


class _UpstreamRequest:
    """One request to the server. The agent gets its end only after it has been counted."""

    def __init__(self, model: Model, api: ApiName, headers: Mapping[str, str], caller: Caller) -> None:
        self._model, self._caller, llm = model, caller, model.settings
        self._endpoint = Endpoint.of(llm, llm.service).over(api)
        self._transport = Transport(llm, self._endpoint, headers)
        self._draft, self._calls, self._started = Draft(), "", time.monotonic()
        self._whole: Any = error_body("The model server failed, and the run has ended.")
        self.is_streaming = self._hides_usage = False
        self.sent: list[Any] = []
        """The agent gets these events, or this one body."""
        self.status = 0
        self.lost_seconds = 0.0
        self.refusal: ModelError | None = None

    @property
    def is_cut_off(self) -> bool:
        return self._draft.finish_reason == "length"

    def make(self, body: dict[str, Any], fields: AgentFields) -> None:
        options, refused = mapping(body.get("stream_options")), self._model.settings.service.refused
        if self._endpoint.api == "completions" and body.get("stream") and "stream_options" not in refused:
            self._hides_usage = not options.get("include_usage")
            body = body | {"stream_options": options | {"include_usage": True}}
        with closing(self._transport):
            while True:
                url, sent = self._endpoint.addressed(fields.fitted(body, self._endpoint.api))
                self._transport.send(url, sent, self._read)
                if not (isinstance(self.refusal, RefusedError) and fields.learn(self.refusal.said, sent)):
                    return
                self.status, self.refusal = 0, None

    def _read(self, answer: HttpAnswer) -> None:
        endpoint, llm = self._endpoint, self._model.settings
        self.lost_seconds, self._draft, self._calls = answer.started - self._started, Draft(), ""
        if answer.events is not None:
            self._stream(answer.events, answer)
        elif answer.status in (404, 405, 501):
            raise MissingApiError(
                f"The agent asked {endpoint}, which answered {answer.status}: {answer.text[:200]}. That server lacks "
                "the agent's API, or the model. Use a server that has both, or set the agent to another API."
            )
        elif 200 <= answer.status < 300 and isinstance(answer.data, dict):
            self._add(answer.data, answer)
            if self._draft == Draft() and not self._calls:
                raise fault(answer, endpoint, llm)
            self.status, self._whole, self.sent = 200, answer.data, [answer.data]
        elif isinstance(error := fault(answer, endpoint, llm), RefusedError | ContextOverflowError):
            self.status, self._whole, self.refusal = answer.status, answer.data or error_body(answer.text), error
            self._draft.text = answer.text
        else:
            raise error
        if is_withheld(reason := self._draft.finish_reason):
            raise withheld(f"{endpoint} ({reason})")
        if is_lost(reason):
            raise ModelError(f"{endpoint} broke off its reply ({reason}). Look at the server's log, then run again.")

    def _add(self, data: dict[str, Any], answer: HttpAnswer) -> None:
        READERS[self._endpoint.api](data, self._draft)
        self._calls += tool_calls_in(data)
        if self._draft.error:
            error = late_fault(
                self._transport.without_key(self._draft.error), answer, self._endpoint, self._model.settings
            )
            # What the agent has been sent cannot be taken back, so there is no second attempt.
            raise getattr(error, "error", error) if self.is_streaming else error

    def _stream(self, events: Iterator[Any], answer: HttpAnswer) -> None:
        has_ended = False
        try:
            for event in map(well_formed_json, events):
                has_ended |= event == streams.END
                self._add(data := mapping(event), answer)
                self.status, self.is_streaming = 200, True
                if not (self._hides_usage and data.get("usage") and not data.get("choices")):
                    self.sent.append(event)
                    with suppress(OSError):  # The agent has hung up, but the rest is billed, and ends with the usage.
                        self._caller.event(event)
            if not (has_ended or self._draft.finish_reason):
                raise httpx.RemoteProtocolError("The stream ended before the reply did.")
        except httpx.HTTPError:
            if not self.is_streaming:
                raise
            raise ModelError(f"{self._endpoint} broke off a reply. Look at the server's log, then run again.") from None

    def step(self, prompt: str, estimated_size: int) -> Step:
        draft = self._draft
        reply = "\n".join(filter(None, (draft.reasoning, draft.text))) + self._calls
        estimates = {"prompt_tokens": estimated_size, "completion_tokens": self._model.count_tokens(reply)}
        told = {key: count for key in estimates if type(count := draft.usage.get(key)) is int}
        counts = dict(TokenCounts.of(estimates | draft.usage | told)) | {
            "is_estimated": told.keys() != estimates.keys()
        }
        return Step(
            prompt=prompt,
            reply=reply.strip("\n"),
            status=self.status,
            latency_ms=(time.monotonic() - self._started) * 1000,
            **({} if self.refusal else counts),
        )

    def finish(self) -> None:
        if not self.is_streaming:
            self._caller.reply(self.status or 400, self._whole)
