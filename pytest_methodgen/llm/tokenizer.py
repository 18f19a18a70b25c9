"""A model's own tokenizer and chat template."""

from pathlib import Path
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.llm.hub import description_folder, read_config
from pytest_methodgen.llm.text import without_system_message
from pytest_methodgen.records import Prompt

# A tokenizer without a limit states an enormous one.
_LARGEST_REAL_WINDOW = 10**8


class ModelTokenizer:
    """This class loads a model's tokenizer, and uses it to count tokens, encode prompts and decode replies."""

    def __init__(self, name: str, *, key: str) -> None:
        """Load the tokenizer `name`: a hub name, a folder or a tokenizer.json. `key` is the setting that gave it."""
        given = Path(name).expanduser()
        file = given if given.is_file() else description_folder(name, key=key) / "tokenizer.json"
        try:
            self._tokenizer = Tokenizer.from_file(str(file))
        except Exception as error:  # The library raises nothing narrower.
            raise ConfigError(
                f"{key}: cannot read the tokenizer {file}: {error}. Name a model that has a tokenizer.json."
            ) from error
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._name = name
        self._folder = file.parent
        self._config = read_config(self._folder / "tokenizer_config.json")
        self._model_config = read_config(self._folder / "config.json")

    def context_window(self) -> int | None:
        limits = (self._model_config.get("max_position_embeddings"), self._config.get("model_max_length"))
        return min((n for n in limits if isinstance(n, int) and 0 < n < _LARGEST_REAL_WINDOW), default=None)

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def is_token(self, marker: str) -> bool:
        # SentencePiece keeps the space before a marker in its token.
        return any(self._tokenizer.token_to_id(token) is not None for token in (marker, f"▁{marker}"))

    def encode(self, prompt: Prompt) -> list[int]:
        text = self._chat(prompt) if prompt.messages else prompt.text
        # A chat template writes the start token itself.
        return list(self._tokenizer.encode(text, add_special_tokens=not prompt.messages).ids)

    def decode(self, ids: list[int]) -> str:
        # Special tokens stay visible so that they can match a stop string.
        return str(self._tokenizer.decode(ids, skip_special_tokens=False))

    def end_ids(self) -> list[int]:
        ids = {self._tokenizer.token_to_id(self._special("eos_token"))}
        for config in (self._model_config, read_config(self._folder / "generation_config.json")):
            stated = config.get("eos_token_id")
            ids.update(stated if isinstance(stated, list) else [stated])
        return sorted(token for token in ids if token is not None)

    def chat_template(self) -> str:
        file = self._folder / "chat_template.jinja"
        template = file.read_text(encoding="utf-8") if file.is_file() else self._config.get("chat_template")
        if isinstance(template, list):
            template = next((entry["template"] for entry in template if entry["name"] == "default"), None)
        if not isinstance(template, str):
            raise ConfigError(f"{self._name} has no chat template. Remove `api: chat`, or use an instruct model.")
        return template

    def _chat(self, prompt: Prompt) -> str:
        # Sandboxed, because the template is downloaded code.
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        try:
            return environment.from_string(self.chat_template()).render(
                messages=[message.model_dump() for message in prompt.messages],
                add_generation_prompt=True,
                bos_token=self._special("bos_token"),
                eos_token=self._special("eos_token"),
                raise_exception=_refuse,
            )
        except jinja2.TemplateError as error:
            if (joined := without_system_message(prompt)) != prompt:
                return self._chat(joined)
            raise ConfigError(
                f"The chat template of {self._name} failed: {error}. Remove `api: chat`, or use a server."
            ) from error

    def _special(self, role: str) -> str:
        token: Any = self._config.get(role) or ""
        return str(token["content"] if isinstance(token, dict) else token)


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)
