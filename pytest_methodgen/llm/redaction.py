"""Hiding the API key in what a server says, and recognising stored replies in which a release hid it by mistake."""

import re
from typing import Any

from pytest_methodgen.config.settings import LlmSettings

MARK = "[key]"
# Servers without keys are given placeholders such as "x" or "token", which are also parts of ordinary words.
_SHORTEST_REAL_KEY = 8


def redacted(value: Any, key: str) -> Any:
    """Return a text or JSON with the key hidden. The name of a count or a section stays, since we read it."""
    if isinstance(value, str) and key:
        if len(key) >= _SHORTEST_REAL_KEY:
            return value.replace(key, MARK)
        return re.sub(rf"(?<![\w\[]){re.escape(key)}(?!\w)", MARK, value)
    if isinstance(value, dict):
        return {
            redacted(name, key) if isinstance(item, str) else name: redacted(item, key) for name, item in value.items()
        }
    return [redacted(item, key) for item in value] if isinstance(value, list) else value


def may_be_redacted(reply: str, context: str, llm: LlmSettings) -> bool:
    """Return whether a reply that release 1018515 or an earlier one stored may have lost a word that equals the key.

    The mark is known to be the model's own if the key is a hosted provider's, which no model can write; or if it
    indexes an array, where both the array and `key` are names in the reply or in the `context` that the model saw.
    """
    if MARK not in reply or llm.backend != "http" or (llm.service.is_hosted and not llm.endpoint_url):
        return False
    indexing = re.compile(rf"([\w$]*){re.escape(MARK)}")
    names = set(re.findall(r"[\w$]+", f"{context} {indexing.sub(' ', reply)}"))
    return not {"key", *indexing.findall(reply)} <= names
