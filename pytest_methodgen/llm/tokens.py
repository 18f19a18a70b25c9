"""Token counts without a tokenizer."""

import math
import re

# Roughly where code tokenizers split: humps of identifiers, single digits, runs of punctuation, indentation.
_PIECE = re.compile(
    r" ?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,3}(?![a-z])| ?[!-/:-@\[-`{-~]{1,2}|\r?\n {0,24}| {1,8}|\t{1,2}|[\x00-\x7f]"
)
# Rare words split further than the pattern can tell.
_TOKENS_PER_PIECE = 1.12


def estimate_tokens(text: str) -> int:
    """Estimate the tokens of Java text, erring on the high side so that a prompt trimmed by the estimate fits."""
    ascii_bytes = len(text.encode("ascii", "ignore"))
    other_bytes = len(text.encode("utf-8", "replace")) - ascii_bytes
    return math.ceil(len(_PIECE.findall(text)) * _TOKENS_PER_PIECE) + other_bytes
