"""How to start the coding agents that we know. A user's own `command` and `env` take the same placeholders."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

PresetName = Literal["mini-swe-agent", "aider", "opencode", "claude-code", "codex", "gemini-cli"]
PLACEHOLDERS = ("instruction", "file", "model", "base_url")


@dataclass(frozen=True)
class Preset:
    install: str
    command: str
    env: Mapping[str, str]
    by_api: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For a model that takes tools best over another API than chat, these fields differ."""
    vendor: str = ""
    """The agent speaks only this provider's API."""
    home_files: Mapping[str, str] = field(default_factory=dict)

    def over(self, api: str) -> "Preset":
        return replace(self, **self.by_api.get(api, {}))


def _opencode(package: str) -> dict[str, str]:
    options = {"baseURL": "{base_url}", "apiKey": "{env:OPENAI_API_KEY}"}
    config = {
        "provider": {"proxy": {"npm": f"@ai-sdk/{package}", "options": options, "models": {"{model}": {}}}},
        "permission": {"*": "allow", "webfetch": "deny", "websearch": "deny", "question": "deny"},
        "autoupdate": False,
    }
    return {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_DISABLE_MODELS_FETCH": "true"}


# Without this, the library behind two of the agents first tries to download a list of prices.
_LITELLM = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
_MINI = "mini --yolo --exit-immediately --cost-limit 0 --model openai/{model} --task {instruction}"
_AIDER = (
    "aider --model openai/{model} --message {instruction} --yes-always --no-git --no-pretty --no-fancy-input "
    "--no-check-update --no-analytics --no-show-model-warnings --no-detect-urls {file}"
)
_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
    "tools": {"exclude": ["google_web_search", "web_fetch"]},
}
PRESETS: dict[PresetName, Preset] = {
    "mini-swe-agent": Preset(
        "uv tool install mini-swe-agent",
        _MINI,
        _LITELLM | {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"},
        {
            "responses": {"command": f"{_MINI} --model-class litellm_response"},
            "messages": {"command": _MINI.replace("openai/", "anthropic/")},
        },
    ),
    "aider": Preset(
        "uv tool install --python 3.12 aider-chat",
        _AIDER,
        _LITELLM | {"AIDER_CHAT_HISTORY_FILE": "/dev/null", "AIDER_INPUT_HISTORY_FILE": "/dev/null"},
        {"messages": {"command": _AIDER.replace("openai/", "anthropic/")}},
    ),
    "opencode": Preset(
        "npm install --global opencode-ai",
        "opencode run --title task --model proxy/{model} {instruction}",
        _opencode("openai-compatible"),
        {"responses": {"env": _opencode("openai")}, "messages": {"env": _opencode("anthropic")}},
    ),
    "claude-code": Preset(
        "npm install --global @anthropic-ai/claude-code",
        "claude --print {instruction} --model {model} --dangerously-skip-permissions --no-session-persistence "
        "--disallowed-tools=WebFetch,WebSearch",
        {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "IS_SANDBOX": "1"},
        vendor="anthropic",
    ),
    "codex": Preset(
        "npm install --global @openai/codex",
        "codex exec {instruction} --model {model} --dangerously-bypass-approvals-and-sandbox --skip-git-repo-check "
        "--ephemeral -c model_provider=proxy -c model_providers.proxy.name=proxy -c web_search=disabled "
        "-c model_providers.proxy.base_url={base_url} -c model_providers.proxy.env_key=OPENAI_API_KEY "
        "-c allow_login_shell=false",
        {},
        vendor="openai",
    ),
    "gemini-cli": Preset(
        "npm install --global @google/gemini-cli",
        "gemini --prompt {instruction} --model {model} --yolo --skip-trust",
        {},
        vendor="gemini",
        home_files={".gemini/settings.json": json.dumps(_GEMINI)},
    ),
}
