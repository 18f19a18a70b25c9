"""What the modes that retrieve nothing add to the prompt."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.records import Invocation

_WITH_BLOCKS = ("no_augmentation", "ordered_augmentation", "shuffled_augmentation")


@dataclass(frozen=True)
class ContextBlock:
    """A context block is the text that a mode puts above the method, with facts about how it was made."""

    text: str | None
    invocations: tuple[Invocation, ...] = ()
    """The invocations are in the order shown, and are renumbered from 0."""
    oracle: bool = False
    """This is true if the mode draws on the true body."""
    shuffle_differs: bool | None = None


def built_in_block(context: str, method_id: str, invocations: Sequence[Invocation], shuffle_seed: int) -> ContextBlock:
    if context not in _WITH_BLOCKS:
        raise ConfigError(f"{context!r} is not a built-in context. Use one of {', '.join(_WITH_BLOCKS)}.")
    if context == "no_augmentation":
        return ContextBlock(None)
    shown = sorted(invocations, key=lambda invocation: invocation.order_index)
    differs = None
    if context == "shuffled_augmentation":
        differs = len(set(map(_line, shown))) > 1
        if differs:
            shown = _shuffled(shown, f"{shuffle_seed}:{method_id}")
    renumbered = tuple(invocation.model_copy(update={"order_index": i}) for i, invocation in enumerate(shown))
    return ContextBlock(_comment(renumbered), renumbered, oracle=True, shuffle_differs=differs)


def _shuffled(ordered: list[Invocation], seed: str) -> list[Invocation]:
    # Sorted by hash, because random.shuffle may change between Python versions.
    attempt = 0
    while True:
        keys = [hashlib.sha256(ascii((seed, attempt, index)).encode()).digest() for index in range(len(ordered))]
        shuffled = [ordered[index] for index in sorted(range(len(ordered)), key=keys.__getitem__)]
        if list(map(_line, shuffled)) != list(map(_line, ordered)):
            return shuffled
        attempt += 1


def _line(invocation: Invocation) -> str:
    signature = " ".join(invocation.signature.split()).replace("*/", "* /").replace("\\u", "\\ u")
    return f"{signature} [{invocation.resolution_mode}]"


def _comment(invocations: Sequence[Invocation]) -> str | None:
    if not invocations:
        return None
    lines = [f" * {number}. {_line(invocation)}" for number, invocation in enumerate(invocations, 1)]
    return "\n".join(["/*", " * Method invocations used in this method:", *lines, " */"])
