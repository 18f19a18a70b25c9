"""Hiding the API key in what a server says."""

import re
from typing import Any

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
