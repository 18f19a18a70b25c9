"""The `http` back end: a model behind any of the APIs in `apis`."""

import re
import sys
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pytest_methodgen.config.providers import PROVIDERS, Provider
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ConfigError, ContextOverflowError, ModelError
from pytest_methodgen.llm.apis import APIS, ollama
from pytest_methodgen.llm.apis.common import Draft, mapping
from pytest_methodgen.llm.discovery import Discovery, Served
from pytest_methodgen.llm.endpoint import Endpoint
from pytest_methodgen.llm.faults import RefusedError, fault, late_fault
from pytest_methodgen.llm.protocol import IsComplete
from pytest_methodgen.llm.replies import read_stream, reply_of
from pytest_methodgen.llm.request_fields import RequestFields
from pytest_methodgen.llm.text import well_formed_json
from pytest_methodgen.llm.transport import HttpAnswer, Transport
from pytest_methodgen.records import Reply, Request
from pytest_methodgen.store.cache import cache_dir, cached, load
from pytest_methodgen.store.files import fingerprint, write_text

_OWN_FIELDS = ("prompt", "messages", "suffix", "stream", "echo")
_ONLY_RESPONSES = re.compile(r"only (supported|available) (in|on|through).{0,20}responses|use.{0,10}v1/responses", re.I)
_NAMES_THE_LIMIT = re.compile(r"max(imum)?[ _]?(completion|output|new)?[ _]?tokens", re.IGNORECASE)


class HttpBackend:
    """This back end finds out which provider serves the endpoint, and passes requests to a client for that provider.

    `check` asks the server and stores the findings on disk, from which each process makes its client when needed.
    """

    def __init__(self, settings: LlmSettings) -> None:
        for field in _OWN_FIELDS:
            if settings.extra_body.get(field):
                remedy = "Use llm.stream" if field == "stream" else "The reply would not be a body. Remove it"
                raise ConfigError(f"llm.extra_body cannot set `{field}`. {remedy}.")
        self._settings = settings
        self._endpoint = Endpoint.of(settings, settings.service)
        self._discovery = Discovery(settings, self._endpoint, Transport(settings, self._endpoint))

    def identity(self) -> Any:
        client = self._client
        # Fields that a provider adds change the replies, so those that were made without them are not reused.
        added = {name: value for name, value in client.provider.added.items() if name not in self._settings.extra_body}
        return {"endpoint": client.identity} | added | self._swapped_model()

    def check(self) -> list[str]:
        served, warnings = self._discovery.run()
        write_text(self._served_file(), served.model_dump_json())
        self.close()
        return warnings

    def context_window(self) -> int | None:
        return self._served().context_window

    def is_one_token(self, marker: str) -> bool | None:
        has_tokenizer = self._client.provider.name in ("llama-server", "vllm")
        return self._discovery.is_one_token(marker) if has_tokenizer else None

    def generate(self, request: Request) -> Reply:
        return self._client.generate(request, None)

    def generate_until(self, request: Request, is_complete: IsComplete | None) -> Reply:
        return self._client.generate(request, is_complete)

    def close(self) -> None:
        self._discovery.transport.close()
        if client := self.__dict__.pop("_client", None):
            client.transport.close()

    @cached_property
    def _client(self) -> "_Client":
        settings, served = self._settings, self._served()
        provider = PROVIDERS[served.provider] if served.provider and not settings.provider else settings.service
        return _Client(settings, provider, settings.context_window or served.context_window or ollama.DEFAULT_WINDOW)

    def _swapped_model(self) -> dict[str, str]:
        """Name the server's model, if another one was the first to answer to this address and llm.model_name."""
        if not (served := self._served()).model:
            return {}
        # This lies among the replies, since it says whose they are and must be pruned only with them.
        name = self._served_file().name
        first = cached(cache_dir("replies", name[:2]) / name, Served, lambda: served)
        return {} if first.model == served.model else {"served": served.model}

    def _served(self) -> Served:
        return load(self._served_file(), Served) or Served()

    def _served_file(self) -> Path:
        return cache_dir("endpoints") / f"{fingerprint(self._endpoint.identity(), self._settings.model_name)}.json"


class _Client:
    """A client sends requests to one known provider, and retries with changed fields when the server refuses one."""

    def __init__(self, settings: LlmSettings, provider: Provider, window: int) -> None:
        self._settings, self.provider, self._window = settings, provider, window
        self._most_tokens = sys.maxsize
        self._use(Endpoint.of(settings, provider))
        self.transport = Transport(settings, self.endpoint)
        self.identity = self.endpoint.identity()

    def _use(self, endpoint: Endpoint) -> None:
        self.endpoint, self._api = endpoint, APIS[endpoint.api]
        self._fields = RequestFields(self._settings, self.provider, self._api)

    def generate(self, request: Request, is_complete: IsComplete | None) -> Reply:
        limit = min(request.max_tokens or self._settings.reply_tokens, self._most_tokens)
        while True:
            asked = request.model_copy(update={"max_tokens": limit})
            url, body = self.endpoint.addressed(
                self._fields.body(asked, stream=is_complete is not None, window=self._window)
            )
            # Our own limit may be more than the model can write, or than its window has left.
            may_lower = not self._settings.max_tokens and limit > self._settings.reply_tokens
            try:
                return self.transport.send(url, body, partial(self._read, request=asked, is_complete=is_complete))
            except ContextOverflowError:
                if not may_lower:
                    raise
                limit = max(limit // 2, self._settings.reply_tokens)
            except RefusedError as refusal:
                if self.endpoint.api == "completions" and _ONLY_RESPONSES.search(refusal.said):
                    self._use(self.endpoint.over("responses"))
                elif self._fields.learn(refusal.said):
                    continue
                elif may_lower and _NAMES_THE_LIMIT.search(refusal.said):
                    limit = self._most_tokens = max(limit // 2, self._settings.reply_tokens)
                else:
                    raise ModelError(str(refusal)) from None

    def _read(self, answer: HttpAnswer, request: Request, is_complete: IsComplete | None) -> Reply:
        settings, endpoint, draft, hung_up = self._settings, self.endpoint, Draft(), False
        if answer.events is not None:
            hung_up = read_stream(answer.events, self._api, draft, is_complete)
        elif 200 <= answer.status < 300:
            self._api.read(mapping(answer.data), draft)
        elif self._fields.is_mended_whatever_the_status(answer.text) or _ONLY_RESPONSES.search(answer.text):
            raise RefusedError(f"{endpoint} answered {answer.status}: {answer.text[:400]}", answer.text)
        if draft.error:
            raise late_fault(self.transport.without_key(well_formed_json(draft.error)), answer, endpoint, settings)
        if answer.events is None and draft == Draft():
            raise fault(answer, endpoint, settings)
        draft.usage = self.transport.without_key(draft.usage)
        try:
            reply = reply_of(draft, endpoint, request.prompt.stop, answer.started, hung_up=hung_up)
        except ModelError as error:
            error.usage = draft.usage
            raise
        temperature, warnings = self._fields.temperature(has_thought=bool(reply.reasoning))
        used = {"temperature": temperature, "max_tokens": request.max_tokens}
        return reply.model_copy(update={"warnings": (*reply.warnings, *warnings), **used})
