"""Taking a feature out of its files: the bodies, and whatever else would give them away."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from pytest_methodgen.answers.members import Member, all_members
from pytest_methodgen.java.lexing import Lexed, lex
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import STUB, block_with

_WORD = re.compile(r"[\w$]+")
_IMPORT = re.compile(r"(?m)^[ \t]*import\s+(?:static\s+)?[\w$.]+\.([\w$]+)\s*;")


def masked(text: str, stubs: Iterable[Method], helpers: Iterable[Method], quoted: Collection[str]) -> str:
    """Put stubs into a file, and remove the helpers, and the private constants, types and imports that only those used.

    A `quoted` name stays, since a test may look it up by reflection.
    """
    before, own = lex(text), [(one, True) for one in stubs] + [(one, False) for one in helpers]
    for method, is_stub in sorted(own, key=lambda pair: -pair[0].body_start):
        if is_stub:
            text = text[: method.body_start] + block_with(STUB, text[: method.body_start]) + text[method.body_end :]
        else:
            text = _without(text, method.declaration_start, method.body_end)
    used = {member.names[0] for member in all_members(before) if _is_private_data(member) and _is_used(member)}
    while unused := next(
        filter(lambda one: _has_lost_its_use(one, used.difference(quoted)), all_members(lex(text))), None
    ):
        text = _without(text, unused.start, unused.end)
    return _without_unused_imports(text, before)


def _is_private_data(member: Member) -> bool:
    is_constant = member.kind == "field" and len(member.names) == 1 and {"static", "final"} <= member.modifiers
    return "private" in member.modifiers and (is_constant or member.kind == "type")


def _is_used(member: Member) -> bool:
    code = member.source.code
    return member.names[0] in _WORD.findall(f"{code[: member.start]} {code[member.end :]}")


def _has_lost_its_use(member: Member, used: Collection[str]) -> bool:
    return _is_private_data(member) and member.names[0] in used and STUB not in member.text and not _is_used(member)


def _without_unused_imports(text: str, before: Lexed) -> str:
    """An import that was unused before stays, and so does one that only a comment needs."""
    old, new = Counter(_WORD.findall(_IMPORT.sub("", before.code))), Counter(_WORD.findall(_IMPORT.sub("", text)))
    for found in reversed(list(_IMPORT.finditer(lex(text).code))):
        if old[found[1]] and not new[found[1]]:
            text = _without(text, *found.span())
    return text


def _without(text: str, start: int, end: int) -> str:
    """Remove a span with its lines, and leave no second blank line in their place."""
    above, below = text[:start].rstrip(" \t"), text[end:]
    if above.endswith("\n") and (rest := re.match(r"[ \t]*(//.*)?\r?\n", below)):
        below = below[rest.end() :]
        if re.search(r"\n[ \t]*\r?\n\Z", above) and re.match(r"[ \t]*(\r?\n|})", below):
            above = above[: above.rindex("\n", 0, -1) + 1]
    return above + below
