"""Chooses a model's prompt format from its settings, its name and its tokenizer, and checks that choice."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches

from pytest_methodgen.config.families import format_by_name
from pytest_methodgen.config.settings import LlmSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.prompts.formats import CHAT, FORMATS, CrossFile, PromptFormat

IsToken = Callable[[str], bool]
"""This function tells whether a marker is one token of the model's vocabulary."""

_CHOICES = (
    f"Set llm.prompt_format to one of {', '.join(FORMATS)}, or to a template with {{prefix}} and {{suffix}}; "
    "or set llm.api: chat."
)


def format_for(llm: LlmSettings, is_token: IsToken | None = None) -> PromptFormat:
    named = _named(llm.prompt_format, chat=llm.is_chat) if llm.prompt_format else None
    chosen = CHAT if llm.is_chat else named or _default(llm, is_token)
    if is_token and all(map(is_token, chosen.markers)) and not all(map(is_token, chosen.file_markers)):
        chosen = replace(chosen, cross_file=CrossFile())
    return chosen if llm.stop_sequences is None else replace(chosen, stop=llm.stop_sequences)


def format_warnings(llm: LlmSettings, chosen: PromptFormat, is_token: IsToken) -> list[str]:
    """Return a warning if the tokenizer does not suit the chosen format, or has overruled the model's name."""
    if chosen.layout != "text" or llm.prompt_format == "prefix":
        return []
    own, by_name = _by_tokenizer(is_token), format_by_name(llm.model_name)
    tokenizer = f"The tokenizer of {llm.model_name}"
    if missing := [marker for marker in chosen.markers if not is_token(marker)]:
        return [
            f"{tokenizer} has no {' or '.join(missing)}, so the {chosen.name} format is probably wrong for it. "
            f"Set llm.prompt_format to {own.name}."
        ]
    if chosen.name == "prefix" and own.name != "prefix":
        return [
            f"{tokenizer} has the markers of the {own.name} format, but its name speaks for `prefix`, which shows no "
            "code after the method. Set llm.prompt_format to the one that it was trained on."
        ]
    if chosen.name == "prefix" and by_name != "prefix":
        return [
            f"{tokenizer} has no fill-in-the-middle markers, so the model sees no code after the method. "
            "Set llm.prompt_format to `prefix` to accept that, or llm.api to `chat`."
        ]
    if chosen.name in FORMATS and _fit(FORMATS[chosen.name], is_token) < _fit(own, is_token):
        return [f"{tokenizer} fits the {own.name} format better than {chosen.name}. Check llm.prompt_format."]
    return []


def _named(name: str, *, chat: bool) -> PromptFormat:
    if name in FORMATS:
        return FORMATS[name]
    if "{prefix}" in name:
        return PromptFormat("template", name)
    if name == "chat":
        if chat:
            return CHAT
        raise ConfigError("llm.prompt_format cannot be 'chat'. To use chat prompts, set llm.api: chat instead.")
    nearest = get_close_matches(name.lower(), FORMATS, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    raise ConfigError(f"llm.prompt_format {name!r} is not a known format.{hint} {_CHOICES}")


def _default(llm: LlmSettings, is_token: IsToken | None) -> PromptFormat:
    if llm.service.builds_fim_prompt:
        return FORMATS["suffix"]
    by_name = FORMATS.get(format_by_name(llm.model_name) or "")
    # A server's `llm.tokenizer` may be another model's that only counts tokens, so it overrules no name.
    if is_token and (not by_name or (llm.backend == "local" and not all(map(is_token, by_name.markers)))):
        return _by_tokenizer(is_token)
    if by_name or llm.backend == "replay":
        return by_name or FORMATS["qwen"]
    name = (llm.model_name or "").lower()
    cause = f"the model name {llm.model_name!r}" if name else "a model with no llm.model_name"
    nearest = max((known for known in FORMATS if known in name), key=len, default=None)
    hint = f" The nearest is '{nearest}'." if nearest else ""
    raise ConfigError(f"Cannot tell the prompt format from {cause}.{hint} {_CHOICES}")


def _by_tokenizer(is_token: IsToken) -> PromptFormat:
    usable = [form for form in FORMATS.values() if form.markers and all(map(is_token, form.markers))]
    return max(usable, key=lambda form: _fit(form, is_token), default=FORMATS["prefix"])


def _fit(form: PromptFormat, is_token: IsToken) -> int:
    """Count the format's stops and file markers that the tokenizer has.

    Several families share their three main markers, and are told apart by these others.
    """
    return sum(map(is_token, {*form.stop, *form.file_markers}))
