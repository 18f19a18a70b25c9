"""Gives the local variables of two bodies common names."""

from collections import Counter
from itertools import count

from rapidfuzz.distance import LCSseq

from pytest_methodgen.java.syntax import rename_locals
from pytest_methodgen.java.tokens import tokenize

_PREFIX = "$methodgen$local$"


def unified_tokens(generated: str, truth: str) -> tuple[list[str], list[str]]:
    """Return both bodies' tokens, with locals named #1, #2 and so on.

    The true body's names do not depend on the generated body.
    """
    ours, theirs = _tokens(generated), _tokens(truth)
    # Numbering each side on its own would let one extra local rename all that follow it.
    votes: Counter[tuple[str, str]] = Counter()
    for block in LCSseq.editops(*as_numbers(_blanked(ours), _blanked(theirs))).as_matching_blocks():
        pairs = zip(ours[block.a : block.a + block.size], theirs[block.b : block.b + block.size], strict=True)
        votes.update(pair for pair in pairs if _is_local(pair[0]))
    names: dict[str, str] = {}
    for (our_name, their_name), _ in votes.most_common():
        if our_name not in names and their_name not in names.values():
            names[our_name] = their_name
    unused = count(len(set(filter(_is_local, theirs))) + 1)
    for token in filter(_is_local, ours):
        if token not in names:
            names[token] = f"#{next(unused)}"
    return [names.get(token, token) for token in ours], theirs


def as_numbers(first: list[str], second: list[str]) -> tuple[list[int], list[int]]:
    """Replace equal tokens by equal numbers, because rapidfuzz would compare strings in a list by their hashes."""
    numbers = {token: number for number, token in enumerate(dict.fromkeys(first + second))}
    return [numbers[token] for token in first], [numbers[token] for token in second]


def _tokens(body: str) -> list[str]:
    tokens = tokenize(rename_locals(body, _PREFIX))
    return [f"#{token.removeprefix(_PREFIX)}" if token.startswith(_PREFIX) else token for token in tokens]


def _is_local(token: str) -> bool:
    return token.startswith("#") and token != "#"


def _blanked(tokens: list[str]) -> list[str]:
    return ["#local" if _is_local(token) else token for token in tokens]
