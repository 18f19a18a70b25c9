"""The addresses, and the API, that follow from `llm.endpoint_url` and the provider."""

import posixpath
import re
from dataclasses import dataclass
from typing import Literal

import httpx

from pytest_methodgen.config.providers import Provider
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.store.files import fingerprint

ApiName = Literal["completions", "responses", "anthropic", "ollama"]

_API_PATH = re.compile(r"(?P<base>.*?)(?P<kind>(/chat|/fim)?/completions|/responses|/messages|/api/(generate|chat))")
_BASE_PATH = re.compile(r".*/(v\d\w*|beta|openai)")


@dataclass(frozen=True)
class Endpoint:
    """An endpoint holds a server's addresses for generating and for listing models, and the API that it speaks."""

    generate: httpx.URL
    models: httpx.URL
    root: httpx.URL
    """The server's own routes start at this address, outside its copy of OpenAI's API."""
    api: ApiName

    @classmethod
    def of(cls, settings: LlmSettings, provider: Provider) -> "Endpoint":
        url = _parse(settings.url)
        path = url.path.rstrip("/") or httpx.URL(provider.url).path.rstrip("/") or "/v1"
        match = _API_PATH.fullmatch(path)
        base, typed = (match["base"], match["kind"]) if match else (path, "")
        api, wanted = _route(settings, provider, typed)
        root = re.sub(r"/(v1|api)$", "", base)
        if api == "ollama":
            base, path = f"{root}/v1", root + wanted
        elif typed == wanted or (typed in ("/completions", "/fim/completions") and not settings.is_chat):
            path = url.path
        elif match or _BASE_PATH.fullmatch(path) or settings.provider:
            path = _below(base, wanted, provider)
        else:
            base, path = path.rpartition("/")[0], url.path
        return cls(url.copy_with(path=path), url.copy_with(path=f"{base}/models"), url.copy_with(path=root), api)

    def own_route(self, path: str) -> httpx.URL:
        return self.root.copy_with(path=self.root.path.rstrip("/") + path)

    @property
    def is_loopback(self) -> bool:
        return re.fullmatch(r"localhost|::1|127(\.\d+){3}", self.generate.host) is not None

    def identity(self) -> str:
        query = self.generate.query.decode()
        return f"{self}?{fingerprint(query)}" if query else str(self)

    def __str__(self) -> str:
        # The user part and the query are left out because either can hold a credential.
        return f"{self.generate.scheme}://{self.generate.netloc.decode()}{self.generate.path}"


def _route(settings: LlmSettings, provider: Provider, typed: str) -> tuple[ApiName, str]:
    """Choose the API, and its path below the base. `typed` is that part of the user's own address, if it has one."""
    if provider.api == "ollama":
        return "ollama", "/api/chat" if settings.is_chat else "/api/generate"
    if not settings.is_chat:
        return "completions", provider.completions_path or "/completions"
    if typed == "/messages" or (provider.api == "anthropic" and typed != "/chat/completions"):
        return "anthropic", "/messages"
    needs_responses = not typed and re.search(provider.responses_models, settings.model_name or "")
    if settings.api == "responses" or typed == "/responses" or needs_responses:
        return "responses", "/responses"
    return "completions", "/chat/completions"


def _below(base: str, path: str, provider: Provider) -> str:
    if provider.url.endswith("/openai") and re.search(r"/v\d(beta|alpha)$", base):
        base += "/openai"
    return posixpath.normpath(base + path)


def _parse(text: str) -> httpx.URL:
    problem = ConfigError(
        "llm.endpoint_url is not an http or https address. Give one such as http://localhost:8080/v1/completions."
    )
    text = text.strip()
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
    except (httpx.InvalidURL, UnicodeError):
        raise problem from None
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) <= 65535:
        raise problem
    return url
