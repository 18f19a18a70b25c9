"""How to start the coding agents that we know. A user's own `command` and `env` take the same placeholders."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

PresetName = Literal["mini-swe-agent", "aider", "opencode"]
PLACEHOLDERS = ("instruction", "file", "model", "base_url")


@dataclass(frozen=True)
class Preset:
    install: str
    command: str
    env: Mapping[str, str]


# Without this, the library behind two of the agents first tries to download a list of prices.
_LITELLM = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
_OPENCODE = {
    "provider": {
        "proxy": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "{base_url}", "apiKey": "{env:OPENAI_API_KEY}"},
            "models": {"{model}": {}},
        }
    },
    "permission": {"*": "allow", "webfetch": "deny", "websearch": "deny", "question": "deny"},
    "autoupdate": False,
}
PRESETS: dict[PresetName, Preset] = {
    "mini-swe-agent": Preset(
        "uv tool install mini-swe-agent",
        "mini --yolo --exit-immediately --cost-limit 0 --model openai/{model} --task {instruction}",
        _LITELLM | {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"},
    ),
    "aider": Preset(
        "uv tool install --python 3.12 aider-chat",
        "aider --model openai/{model} --message {instruction} --yes-always --no-git --no-pretty --no-fancy-input "
        "--no-check-update --no-analytics --no-show-model-warnings --no-detect-urls {file}",
        _LITELLM | {"AIDER_CHAT_HISTORY_FILE": "/dev/null", "AIDER_INPUT_HISTORY_FILE": "/dev/null"},
    ),
    "opencode": Preset(
        "npm install --global opencode-ai",
        "opencode run --title task --model proxy/{model} {instruction}",
        {"OPENCODE_CONFIG_CONTENT": json.dumps(_OPENCODE), "OPENCODE_DISABLE_MODELS_FETCH": "true"},
    ),
}
