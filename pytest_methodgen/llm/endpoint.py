"""The addresses, and the API, that follow from `llm.endpoint_url` and the provider."""

import posixpath
import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import httpx

from pytest_methodgen.config.providers import UNKNOWN, Provider
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.store.files import fingerprint

ApiName = Literal["completions", "responses", "anthropic", "ollama", "gemini"]

_PUBLISHERS = {"anthropic": "anthropic", "gemini": "google"}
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
    provider: Provider = UNKNOWN

    @classmethod
    def of(cls, settings: LlmSettings, provider: Provider) -> "Endpoint":
        url = _parse(settings.url)
        path = url.path.rstrip("/") or httpx.URL(provider.url).path.rstrip("/") or "/v1"
        if provider.name == "vertex" and path == "/v1":
            path = httpx.URL(provider.address).path
        path += "/v1" * (provider.name == "azure" and path == "/openai")
        match = _API_PATH.fullmatch(path)
        base, typed = (match["base"], match["kind"]) if match else (path, "")
        api, wanted = _route(settings, provider, typed)
        root = re.sub(r"/(v1|api)$", "", base)
        if api == "ollama":
            base, path = f"{root}/v1", root + wanted
        elif typed == wanted or (typed in ("/completions", "/fim/completions") and not settings.is_chat):
            path = url.path
        elif match or _BASE_PATH.fullmatch(path) or settings.provider or provider.is_cloud:
            path = _below(base, wanted, provider)
        else:
            base, path = path.rpartition("/")[0], url.path
        own = cls(
            url.copy_with(path=path), url.copy_with(path=f"{base}/models"), url.copy_with(path=root), api, provider
        )
        return own.over(api) if settings.is_claude_in_a_cloud and not typed else own

    def over(self, api: ApiName) -> "Endpoint":
        """Return the same server's route for another API."""
        base = self.models.path.removesuffix("/models")
        if self.provider.name == "vertex" and api in _PUBLISHERS:
            path = f"{base.partition('/endpoints/')[0]}/publishers/{_PUBLISHERS[api]}/models"
        elif api == "gemini":
            path = re.sub(r"/v1(beta)?(/openai)?$", "", base) + "/v1beta/models"
        elif api == "anthropic" and self.provider.is_cloud:
            path = re.sub(r"(/openai|/anthropic)?/v1$", "", base) + "/anthropic/v1/messages"
        else:
            path = base + {"completions": "/chat/completions", "responses": "/responses", "anthropic": "/messages"}[api]
        return replace(self, generate=self.models.copy_with(path=path), api=api)

    def addressed(self, body: dict[str, Any]) -> tuple[httpx.URL, dict[str, Any]]:
        """Return a request's address and body. Google names the model, and streaming, in the address."""
        url, rest, name = self.generate, dict(body), str(body.get("model"))
        if self.api == "gemini":
            verb = "streamGenerateContent" if (streams := rest.pop("stream", None)) else "generateContent"
            url = url.copy_merge_params({"alt": "sse"}) if streams else url
        elif self.provider.name == "vertex" and self.api == "anthropic":
            verb, rest["anthropic_version"] = (
                "streamRawPredict" if body.get("stream") else "rawPredict",
                "vertex-2023-10-16",
            )
        else:
            return url, body | (
                {"model": f"google/{name}"} if self.provider.name == "vertex" and "/" not in name else {}
            )
        del rest["model"]
        return url.copy_with(path=f"{url.path}/{name.rpartition('/')[2]}:{verb}"), rest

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
    if typed == "/messages" or (settings.agents_api == "messages" and typed != "/chat/completions"):
        return "anthropic", "/messages"
    if settings.api == "responses" or typed == "/responses":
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
