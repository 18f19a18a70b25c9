"""What a server tells about itself before a run: its models, their windows, and which program it is."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from pytest_methodgen.config.providers import UNKNOWN, Provider, ProviderName
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ModelError, ModelUnavailableError
from pytest_methodgen.llm.apis import ollama
from pytest_methodgen.llm.apis.common import mapping, mappings, string
from pytest_methodgen.llm.endpoint import Endpoint
from pytest_methodgen.llm.faults import fault, refuses_key
from pytest_methodgen.llm.transport import HttpAnswer, Transport
from pytest_methodgen.records import Record

_WINDOW_KEYS = ("max_model_len", "n_ctx", "context_length", "context_window", "max_context_length", "max_input_tokens")
_OWNERS: dict[str, ProviderName] = {"vllm": "vllm", "llamacpp": "llama-server"}
_NAMES_SHOWN = 8


class Served(Record):
    """This record remembers facts about a server, so that workers and resumed runs need not ask it."""

    context_window: int | None = None
    provider: ProviderName | None = None
    """The provider is set only if it was detected because the settings did not identify one."""
    model: str | None = None
    """The server's only model, if that is not `llm.model_name`. Such a server answers to any name."""


@dataclass(frozen=True)
class Discovery:
    """A discovery asks a server about itself. `HttpBackend.check` runs it before a run, and stores what it finds."""

    settings: LlmSettings
    endpoint: Endpoint
    transport: Transport

    def run(self) -> tuple[Served, list[str]]:
        """Return what the server reports, and any warnings. Raise ModelUnavailableError unless requests can succeed."""
        service, entries = self.settings.service, self._listing()
        models = {name: _window(entry) for entry in entries for name in _names(entry)}
        listed = _listed_as(self.settings.model_name or "", models, service)
        # llama-server answers with its one model whatever name is sent.
        windows = {models[listed]} if listed else set(models.values())
        window = windows.pop() if len(windows) == 1 else None
        found = self._program(entries) if service is UNKNOWN else None
        if "ollama" in (found, service.name):
            window = self._ollama_window()
        only = string(entries[0].get("id")).rpartition("/")[2] if len(entries) == 1 and not listed else None
        served = Served(context_window=window, provider=found, model=only or None)
        if listed or not models:
            return served, []
        names = ", ".join(list(models)[:_NAMES_SHOWN]) + (", ..." if len(models) > _NAMES_SHOWN else "")
        problem = f"{self.endpoint} does not list the model {self.settings.model_name}; it lists {names}."
        return served, [f"{problem} Check llm.model_name."]

    def is_one_token(self, marker: str) -> bool | None:
        """Return whether the server's tokenizer reads the marker as one token, or None if it won't say.

        The marker is sent under both the key that llama-server reads and vLLM's.
        """
        asked = {"model": self.settings.model_name, "content": marker, "prompt": marker, "add_special_tokens": False}
        tokens = self._optional("/tokenize", asked).get("tokens")
        # SentencePiece may put a space token before it.
        return len(tokens) <= 2 if tokens and isinstance(tokens, list) else None

    def _listing(self) -> list[dict[str, Any]]:
        if self.settings.service.is_cloud:  # Its list, if it has one, does not say what this account may use.
            self.transport.key()
            return []
        is_anthropic = self.settings.service.api == "anthropic"

        def read(answer: HttpAnswer) -> Any:
            # A key may be allowed to generate but not to list. Anthropic has said so with a 401, others with a 403.
            if (refuses_key(answer) and not is_anthropic) or answer.status in (502, 503, 504):
                raise fault(answer, self.endpoint, self.settings)
            return mapping(answer.data).get("data", answer.data) if answer.status == 200 else None

        url = self.endpoint.models.copy_merge_params({"limit": 1000}) if is_anthropic else self.endpoint.models
        return mappings(self._send(url, None, read))

    def _program(self, entries: list[dict[str, Any]]) -> ProviderName | None:
        if owners := _OWNERS.keys() & {string(entry.get("owned_by")) for entry in entries}:
            return _OWNERS[min(owners)]
        # Ollama gives every model a tag. A gateway before it may pass on only the routes of OpenAI's API.
        all_have_tags = entries and all(":" in string(entry.get("id")) and "owned_by" in entry for entry in entries)
        return "ollama" if all_have_tags and "version" in self._optional("/api/version", None) else None

    def _ollama_window(self) -> int:
        """Return the window to request from Ollama: the configured or default one, capped at the model's limit."""
        name = self.settings.model_name

        def read(answer: HttpAnswer) -> dict[str, Any]:
            if answer.status == 404 and "not found" in string(mapping(answer.data).get("error")):
                raise ModelError(f"Ollama has no model {name}. Run `ollama pull {name}`, or correct llm.model_name.")
            return mapping(answer.data)

        shown = self._send(self.endpoint.own_route("/api/show"), {"model": name}, read)
        lengths = [size for key, size in mapping(shown.get("model_info")).items() if key.endswith(".context_length")]
        own = re.search(r"(?m)^num_ctx\s+(\d+)", string(shown.get("parameters")))
        wanted = self.settings.context_window or (int(own[1]) if own else ollama.DEFAULT_WINDOW)
        return min([wanted, *(size for size in lengths[:1] if isinstance(size, int))])

    def _optional(self, route: str, body: dict[str, Any] | None) -> dict[str, Any]:
        with suppress(ModelError):
            return mapping(self._send(self.endpoint.own_route(route), body, lambda answer: answer.data))
        return {}

    def _send(self, url: httpx.URL, body: dict[str, Any] | None, read: Callable[[HttpAnswer], Any]) -> Any:
        try:
            return self.transport.send(url, body, read)
        except ModelError as error:
            raise ModelUnavailableError(str(error)) from None


def _names(entry: dict[str, Any]) -> list[str]:
    aliases = entry.get("aliases")
    return list(filter(None, map(string, (entry.get("id"), *(aliases if isinstance(aliases, list) else ())))))


def _window(entry: dict[str, Any]) -> int | None:
    facts = entry | mapping(entry.get("meta"))
    return next((facts[key] for key in _WINDOW_KEYS if type(facts.get(key)) is int and facts[key] > 0), None)


def _listed_as(name: str, models: dict[str, int | None], provider: Provider) -> str | None:
    # Ollama adds a tag, Gemini a folder and Anthropic a date. OpenRouter does not list its routing variants.
    spellings = [name, f"{name}:latest", f"models/{name}"]
    spellings += [known for known in models if re.fullmatch(rf"{re.escape(name)}-\d{{8}}", known)]
    spellings += [name.partition(":")[0]] if provider.name == "openrouter" else []
    return next((spelling for spelling in spellings if spelling in models), None)
