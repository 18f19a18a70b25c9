"""The providers of models: where each one listens, which API it speaks, and how it differs from the others."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

ProviderName = Literal[
    "openai",
    "anthropic",
    "gemini",
    "azure",
    "bedrock",
    "vertex",
    "mistral",
    "deepseek",
    "openrouter",
    "ollama",
    "vllm",
    "llama-server",
]


@dataclass(frozen=True)
class Provider:
    """A provider describes where a service listens and how its API differs from OpenAI's.

    The defaults fit any server with OpenAI's API. Request fields go by the names that this API gives them.
    """

    name: str = ""
    url: str = ""
    key_variable: str | None = None
    api: Literal["openai", "anthropic", "ollama"] = "openai"
    completions_path: str | None = "/completions"
    """The provider continues a text at this path below `url`. The path is None if it only chats."""
    builds_fim_prompt: bool = False
    """The flag is set if the provider takes the code after the gap in a field, and adds the model's markers itself."""
    has_own_temperature: bool = False
    """Its chat models refuse a temperature, ignore it or do worse with a low one. So they get none unless it is set."""
    is_cloud: bool = False
    """The address depends on the user's account, signing in can replace a key, and Claude has a route of its own."""
    hosts: str = ""
    """This pattern matches its hosts, if it has more than the one of `url`."""
    price_id: str = ""
    """It has this name in the table of prices."""
    prefers_responses: bool = False
    """Its reasoning models take tools only over the Responses API, and it may store a request unless told not to."""
    refused: tuple[str, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    added: Mapping[str, Any] = field(default_factory=dict)
    most_stops: int = 4

    @property
    def is_hosted(self) -> bool:
        return self.url.startswith("https://")

    @property
    def address(self) -> str:
        """Return the address for this user. A cloud's is empty unless the variables that `ACCOUNTS` names are set."""
        if self.name == "azure":
            return os.environ.get("AZURE_OPENAI_ENDPOINT", "").strip()
        if self.name == "bedrock":
            return (region := aws_region()) and self.url.replace("mantle.", f"mantle.{region}.")
        if self.name == "vertex":
            project, place = (
                os.environ.get("GOOGLE_CLOUD_PROJECT", ""),
                os.environ.get("GOOGLE_CLOUD_LOCATION") or "global",
            )
            root = self.url if place == "global" else self.url.replace("//", f"//{place}-")
            return project and f"{root}/projects/{project}/locations/{place}/endpoints/openapi"
        return self.url


ACCOUNTS = {"azure": "AZURE_OPENAI_ENDPOINT", "bedrock": "AWS_REGION", "vertex": "GOOGLE_CLOUD_PROJECT"}


def aws_region() -> str:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or ""


UNKNOWN = Provider()
PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openai",
            "https://api.openai.com/v1",
            "OPENAI_API_KEY",
            has_own_temperature=True,
            price_id="openai",
            prefers_responses=True,
            renamed={"max_tokens": "max_completion_tokens"},
        ),
        Provider(
            "anthropic",
            "https://api.anthropic.com/v1",
            "ANTHROPIC_API_KEY",
            api="anthropic",
            completions_path=None,
            has_own_temperature=True,
            price_id="anthropic",
            refused=("seed",),
        ),
        Provider(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "GEMINI_API_KEY",
            completions_path=None,
            has_own_temperature=True,
            price_id="google",
            refused=("seed",),
        ),
        Provider(
            "azure",
            "https://openai.azure.com/openai/v1",
            "AZURE_OPENAI_API_KEY",
            completions_path=None,
            has_own_temperature=True,
            is_cloud=True,
            hosts=r"[\w-]+\.(openai|services\.ai|cognitiveservices)\.azure\.(com|us)",
            price_id="azure",
            prefers_responses=True,
            renamed={"max_tokens": "max_completion_tokens"},
        ),
        Provider(
            "bedrock",
            "https://bedrock-mantle.api.aws/openai/v1",
            "AWS_BEARER_TOKEN_BEDROCK",
            completions_path=None,
            has_own_temperature=True,
            is_cloud=True,
            hosts=r"bedrock-mantle\.[\w-]+\.api\.aws|bedrock-runtime\.[\w-]+\.amazonaws\.com",
            price_id="aws",
        ),
        Provider(
            "vertex",
            "https://aiplatform.googleapis.com/v1",
            "VERTEX_ACCESS_TOKEN",
            completions_path=None,
            has_own_temperature=True,
            is_cloud=True,
            hosts=r"([\w-]+-)?aiplatform(\.\w+\.rep)?\.googleapis\.com",
            price_id="google",
        ),
        Provider(
            "mistral",
            "https://api.mistral.ai/v1",
            "MISTRAL_API_KEY",
            completions_path="/fim/completions",
            builds_fim_prompt=True,
            hosts=r"(api|codestral)\.mistral\.ai",
            price_id="mistral",
            refused=("stream_options",),
            renamed={"seed": "random_seed"},
        ),
        Provider(
            "deepseek",
            "https://api.deepseek.com/v1",
            "DEEPSEEK_API_KEY",
            completions_path="/../beta/completions",
            builds_fim_prompt=True,
            has_own_temperature=True,
            price_id="deepseek",
            refused=("seed",),
            most_stops=16,
        ),
        Provider(
            "openrouter",
            "https://openrouter.ai/api/v1",
            "OPENROUTER_API_KEY",
            has_own_temperature=True,
            price_id="openrouter",
        ),
        Provider(
            "ollama",
            "http://localhost:11434",
            "OLLAMA_API_KEY",
            api="ollama",
            refused=("stream_options",),
            renamed={"max_tokens": "num_predict"},
            # Its defaults, and a model's own, narrow the sampling and punish the repetition that code is full of.
            added={"top_k": 0, "top_p": 1, "min_p": 0, "repeat_penalty": 1, "presence_penalty": 0},
            most_stops=16,
        ),
        Provider(
            "vllm",
            "http://localhost:8000/v1",
            "VLLM_API_KEY",
            # It fills in the rest from the model's generation_config.json, and hides special tokens from the stops.
            added={"top_k": -1, "top_p": 1, "min_p": 0, "repetition_penalty": 1, "skip_special_tokens": False},
        ),
        Provider("llama-server", "http://localhost:8080/v1", "LLAMA_API_KEY", most_stops=16),
    )
}


def provider_at(url: str) -> Provider:
    """Return the provider that an address reveals, without asking its server."""
    parts = urlsplit(url if "://" in url else f"http://{url}")
    for provider in PROVIDERS.values():
        hosts = provider.hosts or re.escape(urlsplit(provider.url).hostname or "")
        if provider.is_hosted and parts.scheme == "https" and re.fullmatch(hosts, parts.hostname or ""):
            return provider
    if parts.netloc.endswith(":11434") or re.search(r"/api/(generate|chat)/?$", parts.path):
        return PROVIDERS["ollama"]
    return UNKNOWN
