"""Keeping the credentials that an address may hold out of everything that is shown or stored."""

import re
from typing import Any

_USER = re.compile(r"(?<=://)[^/@\s]+@")
_ADDRESSES = ("endpoint_url", "repo")


def without_credentials(text: str) -> str:
    """Take the user part and the query out of each address in a text."""
    return re.sub(r"\w+://\S+", lambda address: _USER.sub("", address[0]).partition("?")[0], text)


def settings_without_credentials(keys: Any) -> Any:
    """Take the credentials out of each address among dumped settings, in whichever section it stands."""
    if isinstance(keys, list):
        return list(map(settings_without_credentials, keys))
    if not isinstance(keys, dict):
        return keys
    return {
        key: without_credentials(value)
        if key in _ADDRESSES and isinstance(value, str)
        else settings_without_credentials(value)
        for key, value in keys.items()
    }
