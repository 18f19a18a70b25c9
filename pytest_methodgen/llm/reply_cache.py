"""Where replies are kept, so that no request is paid for twice."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout

from pytest_methodgen.config.settings import BACKENDS, LlmSettings
from pytest_methodgen.llm.endings import is_lost
from pytest_methodgen.llm.redaction import may_be_redacted
from pytest_methodgen.records import Reply, Request
from pytest_methodgen.store.cache import cache_dir, load, lock_for
from pytest_methodgen.store.files import fingerprint, write_text

# All else in `llm` shapes the prompt, which is in the key itself, or does not shape the reply at all.
_SHAPING = {"backend", "model_name", "temperature", "max_tokens", "seed", "extra_body"}
_FIRST_SHAPING = _SHAPING | {"api", "prompt_format", "stop_sequences", "context_window", "tokenizer", "endpoint_url"}


def first_format_identity(settings: LlmSettings, backend_identity: Any) -> Any:
    """Return what identifies a model in result format 1 and in its reply cache. This must never change."""
    # The HTTP back end gives its own address, without credentials.
    keys = _FIRST_SHAPING - {"endpoint_url"} if settings.backend == "http" else _FIRST_SHAPING
    return {"backend": backend_identity, "settings": settings.model_dump(mode="json", include=keys)}


class _Entry(Reply):
    is_verbatim: bool = False
    """Entries without this mark come from releases that hid the API key in replies too."""


class ReplyCache:
    """This cache holds the replies of one back end with one set of settings.

    It ignores those from before `not_before`.
    """

    def __init__(self, settings: LlmSettings, backend_identity: Any, not_before: float) -> None:
        self._settings = settings
        self._is_http = settings.backend == "http"
        self._is_plugin = settings.backend not in BACKENDS
        # A plugin is handed all the settings, and nothing tells which of them it uses.
        shaping = settings.model_dump(mode="json", include=_FIRST_SHAPING if self._is_plugin else _SHAPING)
        self._identity = backend_identity, shaping
        self._first_identity = first_format_identity(settings, backend_identity)
        self._not_before = not_before

    def find(self, request: Request, *, whole: bool) -> Reply | None:
        """Return the cached reply, or None. With `whole`, a reply that we stopped early does not count."""
        reply = self._load(self._path(request), request)
        if reply and not (whole and reply.hung_up):
            return reply
        return self._adopt(request)

    def store(self, request: Request, reply: Reply) -> None:
        write_text(self._path(request), _Entry(**dict(reply), is_verbatim=True).model_dump_json())

    @contextmanager
    def claim(self, request: Request, *, wait: bool) -> Iterator[bool]:
        """Keep other processes from making this request. Without `wait`, yield false if one is making it now."""
        with ExitStack() as stack:
            try:
                stack.enter_context(lock_for(self._path(request)).acquire(blocking=wait))
                is_ours = True
            except Timeout:
                is_ours = False
            yield is_ours

    def _load(self, path: Path, request: Request) -> Reply | None:
        entry = load(path, _Entry, not_before=self._not_before)
        if entry is None or (
            not entry.is_verbatim and may_be_redacted(entry.text, request.prompt.display, self._settings)
        ):
            return None
        return Reply.model_validate(entry.model_dump())

    def _path(self, request: Request) -> Path:
        # A plugin sees the whole request, and may answer by its method or its mode.
        for_a_plugin = request.model_dump(mode="json", include={"method_id", "mode", "prompt", "repeat"})
        return _file(self._identity, for_a_plugin if self._is_plugin else (request.prompt, request.repeat))

    def _adopt(self, request: Request) -> Reply | None:
        """Copy and return the request's entry in the first cache format, or None if it is missing or may be wrong."""
        earlier = _file(self._first_identity, request.prompt, request.repeat)
        reply = self._load(earlier, request)
        if reply is None or (self._is_http and may_be_withheld(reply)):
            return None
        self.store(request, reply)
        if self._is_plugin:
            # The entry does not say which item it answered, so only the first item that has its prompt gets it.
            earlier.unlink(missing_ok=True)
        return reply


def may_be_withheld(reply: Reply) -> bool:
    """Return whether a stored reply may be no real answer.

    The first cache format stored a withheld reply or a provider's error as an empty reply, which was then scored.
    """
    ended_itself = reply.finish_reason == "stop" and reply.usage.get("prompt_tokens")
    is_answer = reply.text or reply.reasoning or reply.is_cut_off or ended_itself
    return is_lost(reply.finish_reason) or not is_answer


def _file(*key: Any) -> Path:
    name = fingerprint(*key)
    return cache_dir("replies", name[:2]) / f"{name}.json"
