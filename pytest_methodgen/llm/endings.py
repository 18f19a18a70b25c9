"""What the reason that a provider gives for the end of a reply says about that reply."""

import re

_WITHHELD = re.compile(r"filter|refus|safety|recitation|block|prohibited|spii|sensitive|moderat", re.IGNORECASE)
_BROKEN_OFF = re.compile(r"error|abort|cancel|fail|time.?out|insufficient|malformed|^other$", re.IGNORECASE)
_AT_THE_LIMIT = re.compile(r"(model_)?length|max_(new_|output_)?tokens", re.IGNORECASE)
_BY_ITSELF = re.compile(r"stop(_sequence)?|eos(_token)?|end_turn|completed?", re.IGNORECASE)


def is_withheld(reason: str | None) -> bool:
    return bool(_WITHHELD.search(reason or ""))


def is_lost(reason: str | None) -> bool:
    """Return whether the reply is less than the model wrote, because the provider withheld it or broke off."""
    return is_withheld(reason) or bool(_BROKEN_OFF.search(reason or ""))


def in_our_words(reason: str | None) -> str | None:
    """Return `stop` or `length` for the other spellings of those, and any other reason as it is."""
    if _AT_THE_LIMIT.fullmatch(reason or ""):
        return "length"
    return "stop" if _BY_ITSELF.fullmatch(reason or "") else reason
