"""Where replies are kept, so that no request is paid for twice."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout

from pytest_methodgen.config.settings import BACKENDS, LlmSettings
from pytest_methodgen.migration import old_reply
from pytest_methodgen.records import Reply, Request
from pytest_methodgen.store.cache import cache_dir, load, lock_for
from pytest_methodgen.store.files import fingerprint, write_text

_REQUEST_KEYS = {"backend", "model_name", "temperature", "max_tokens", "seed", "extra_body"}
_PROMPT_KEYS = {"api", "prompt_format", "stop_sequences", "context_window", "tokenizer"}


def shaping_settings(settings: LlmSettings, *, of_the_prompt: bool) -> dict[str, Any]:
    """Return the settings that shape the reply to a given prompt, and if asked those that shape the prompt too."""
    keys = _REQUEST_KEYS | _PROMPT_KEYS if of_the_prompt else _REQUEST_KEYS
    if settings.backend not in BACKENDS:  # A plugin is handed all the settings, and nothing tells which it uses.
        keys = _REQUEST_KEYS | _PROMPT_KEYS | {"endpoint_url"}
    return settings.model_dump(mode="json", include=keys)


class ReplyCache:
    """This cache holds the replies of one back end with one set of settings.

    It ignores those from before `not_before`.
    """

    def __init__(self, settings: LlmSettings, backend_identity: Any, not_before: float) -> None:
        self._settings, self._backend_identity, self._not_before = settings, backend_identity, not_before
        self._identity = backend_identity, shaping_settings(settings, of_the_prompt=False)

    def find(self, request: Request, *, whole: bool) -> Reply | None:
        """Return the cached reply, or None. With `whole`, a reply that we stopped early does not count."""
        path = self._path(request)
        reply = load(path, Reply, not_before=self._not_before)
        if not reply and (
            reply := old_reply(path.stem, request, self._settings, self._backend_identity, self._not_before)
        ):
            self.store(request, reply)
        return None if reply and whole and reply.hung_up else reply

    def store(self, request: Request, reply: Reply) -> None:
        write_text(self._path(request), reply.model_dump_json())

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

    def _path(self, request: Request) -> Path:
        # A plugin sees the whole request, and may answer by its method or its mode.
        for_a_plugin = request.model_dump(mode="json", include={"method_id", "mode", "prompt", "repeat"})
        is_built_in = self._settings.backend in BACKENDS
        key = fingerprint(self._identity, (request.prompt, request.repeat) if is_built_in else for_a_plugin)
        return cache_dir("replies", f"v2-{key[:2]}") / f"{key}.json"
