"""The fields of a request, as far as this provider and this model take them."""

import re
from collections.abc import Collection
from typing import Any

from pytest_methodgen.config.providers import Provider
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.llm.apis.common import Api
from pytest_methodgen.llm.text import without_system_message
from pytest_methodgen.records import Request, Temperature

# A reply is still a fair one without any of these.
_OPTIONAL = ("stop", "seed", "temperature", "top_p", "store")
_OBJECTION = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|deprecated|not permitted|not allowed|forbidden|may only be",
    re.IGNORECASE,
)
_NO_SYSTEM_ROLE = re.compile(
    r"system (role|messages?|prompts?).{0,20} not (supported|allowed)|not support.{0,20}\bsystem\b"
    r"|roles must alternate|developer instruction is not enabled",
    re.IGNORECASE,
)
_NO_STREAM = re.compile(
    r"stream_options|\bstream(ing)?\b.{0,40}(not |un)(supported|implemented|available)|not support.{0,20}\bstream",
    re.IGNORECASE,
)


class RequestFields:
    """This class writes the request bodies of one client.

    It starts from the table of providers, and learns from refusals what the table does not know.
    """

    def __init__(self, settings: LlmSettings, provider: Provider, api: Api) -> None:
        self._settings, self._provider, self._api = settings, provider, api
        extra = settings.model_dump(mode="json", include={"extra_body"})["extra_body"]
        self._extra = {name: value for name, value in extra.items() if value is not None and name != "stream"}
        self._removed = {name for name in extra if name not in self._extra}
        self._refused = set(provider.refused)
        self._renamed = dict(provider.renamed)
        self._folds_system = False
        self._sent: set[str] = set()

    def body(self, request: Request, *, stream: bool, window: int | None) -> dict[str, Any]:
        settings, provider = self._settings, self._provider
        stops = list(dict.fromkeys(filter(None, request.prompt.stop)))[: provider.most_stops]
        stream = stream and "stream" not in self._refused | self._removed
        fields = {
            "model": settings.model_name,
            "max_tokens": request.max_tokens or settings.reply_tokens,
            "temperature": settings.sent_temperature,
            **required_fields(provider, settings.sent_temperature, is_chat=settings.is_chat),
            "seed": None if settings.seed is None else settings.seed + request.repeat,
            "stop": stops or None,
            "stream": stream or None,
            "stream_options": {"include_usage": True} if stream else None,
            # llama-server hides a special token from the stops, unless it is listed here.
            "preserved_tokens": stops if stops and provider.name == "llama-server" else None,
            "num_ctx": window if provider.api == "ollama" else None,
            **provider.added,
        }
        self._sent = {name for name, value in fields.items() if value is not None} - self._refused - self._removed
        named = {self._renamed.get(name, name): value for name, value in fields.items() if name in self._sent}
        prompt = without_system_message(request.prompt) if self._folds_system else request.prompt
        body = self._api.write(prompt, named, self._extra)
        return {name: value for name, value in body.items() if name not in self._removed}

    def is_mended_whatever_the_status(self, said: str) -> bool:
        """Return whether the server refused streaming or a system message.

        Some servers report these two refusals as faults of their own, with a 500 or a 501.
        """
        said = _without_echo(said)
        refuses_stream = "stream" in self._sent and _NO_STREAM.search(said)
        return bool(refuses_stream or (not self._folds_system and _NO_SYSTEM_ROLE.search(said)))

    def learn(self, said: str) -> bool:
        """Change later requests to avoid a refusal. Return false if it names nothing that can be changed."""
        said = _without_echo(said)
        if _NO_SYSTEM_ROLE.search(said) and not self._folds_system:
            self._folds_system = True
            return True
        # No reply depends on being streamed, so any mention of that is reason enough.
        if "stream" in self._sent and re.search(r"\bstream", said, re.IGNORECASE):
            names_options = "stream_options" in said and "stream_options" in self._sent
            self._refused.add("stream_options" if names_options else "stream")
            return True
        if "max_completion_tokens" in said and "max_tokens" in self._sent - self._renamed.keys():
            self._renamed["max_tokens"] = "max_completion_tokens"
            return True
        if name := objected_to(said, self._sent - self._extra.keys()):
            self._refused.add(name)
        return bool(name)

    def temperature(self, *, has_thought: bool) -> tuple[Temperature, tuple[str, ...]]:
        """Return the temperature that the last request was sampled at, with a warning if the user's was not used."""
        settings = self._settings
        asked = self._extra.get("temperature", settings.sent_temperature if "temperature" in self._sent else None)
        if isinstance(asked, int | float) and not (has_thought and self._provider.name == "deepseek"):
            return asked, ()
        is_wanted = settings.sent_temperature not in (None, 1) and "temperature" not in self._removed
        warning = (
            f"{settings.model_name} takes no temperature, so it sampled at its own, and another run may differ. "
            "Set llm.temperature to 1 to accept that."
        )
        return "default", (warning,) * is_wanted


def required_fields(provider: Provider, temperature: object, *, is_chat: bool) -> dict[str, Any]:
    """Return what a provider needs in every request, ours or an agent's. None of it changes a reply."""
    private = {"store": False} if provider.prefers_responses and is_chat else {}
    return private | ({"top_p": 1} if provider.name == "mistral" and temperature == 0 else {})


def objected_to(said: str, sent: Collection[str]) -> str | None:
    """Return a field that a refusal names, and that a request can do without."""
    said = _without_echo(said)
    named = (name for name in _OPTIONAL if re.search(rf"(?<![\w\\-]){name}(?![\w-])", said, re.IGNORECASE))
    return next((name for name in named if name in sent), None) if _OBJECTION.search(said) else None


def _without_echo(said: str) -> str:
    """Return the start of a refusal, without any quote of the request, which would name every field."""
    return re.split(r"""["']input\\?["']\s*:\s*[{\[]""", said)[0][:600]
