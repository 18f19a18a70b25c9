"""The providers of models: where each one listens, which API it speaks, and how it differs from the others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

ProviderName = Literal[
    "openai", "anthropic", "gemini", "mistral", "deepseek", "openrouter", "ollama", "vllm", "llama-server"
]
_NO_MODEL = r"(?!)"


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
    completing_models: str = _NO_MODEL
    """Hosted models that match this pattern fill in the middle by default, whereas all others chat."""
    responses_models: str = _NO_MODEL
    """Only the Responses API serves the models that match this pattern."""
    fixed_sampling_models: str = _NO_MODEL
    """Models that match this pattern refuse a temperature and stop strings."""
    refused: tuple[str, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    added: Mapping[str, Any] = field(default_factory=dict)
    most_stops: int = 4

    @property
    def is_hosted(self) -> bool:
        return self.url.startswith("https://")


UNKNOWN = Provider()
PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openai",
            "https://api.openai.com/v1",
            "OPENAI_API_KEY",
            responses_models=r"codex|-pro\b|deep-research",
            fixed_sampling_models=r"^(o\d|codex|gpt-[5-9](?!-chat))",
            renamed={"max_tokens": "max_completion_tokens"},
        ),
        Provider(
            "anthropic",
            "https://api.anthropic.com/v1",
            "ANTHROPIC_API_KEY",
            api="anthropic",
            completions_path=None,
            fixed_sampling_models=r"claude-(opus-4-[7-9]|[a-z]+-[5-9])",
            refused=("seed", "n"),
        ),
        Provider(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "GEMINI_API_KEY",
            completions_path=None,
            refused=("seed",),
        ),
        Provider(
            "mistral",
            "https://api.mistral.ai/v1",
            "MISTRAL_API_KEY",
            completions_path="/fim/completions",
            builds_fim_prompt=True,
            completing_models=r"codestral(?!.*mamba)",
            refused=("n", "stream_options"),
            renamed={"seed": "random_seed"},
        ),
        Provider(
            "deepseek",
            "https://api.deepseek.com/v1",
            "DEEPSEEK_API_KEY",
            completions_path="/../beta/completions",
            builds_fim_prompt=True,
            refused=("seed", "n"),
            most_stops=16,
        ),
        Provider("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
        Provider(
            "ollama",
            "http://localhost:11434",
            "OLLAMA_API_KEY",
            api="ollama",
            refused=("n", "stream_options"),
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
        if provider.is_hosted and (parts.scheme, parts.hostname) == ("https", urlsplit(provider.url).hostname):
            return provider
    if (parts.scheme, parts.hostname) == ("https", "codestral.mistral.ai"):
        return PROVIDERS["mistral"]
    if parts.netloc.endswith(":11434") or re.search(r"/api/(generate|chat)/?$", parts.path):
        return PROVIDERS["ollama"]
    return UNKNOWN
