"""Telling whether a piece of a reply is all of a file, and whether it changes more than the file's members."""

from collections.abc import Iterator

from pytest_methodgen.answers.members import Member, members_in
from pytest_methodgen.java.lexing import Lexed
from pytest_methodgen.java.outline import top_level_types, without_annotations
from pytest_methodgen.java.tokens import normal_form

_DEEPEST_TYPE = 8


def is_all_of(shown: Lexed, file: Lexed) -> bool:
    """Tell whether a text has a file's package, and spells out a member for each name that the file declares."""
    if top_level_types(shown.text)[0] != top_level_types(file.text)[0]:
        return False
    members = list(_all_members(shown))
    named = {(one.kind, one.names[:1]) for one in members if one.kind == "type" or not one.is_abridged}
    repeated = {(one.key, one.content) for one in members}
    return all((old.kind, old.names[:1]) in named or (old.key, old.content) in repeated for old in _all_members(file))


def frame_of(file: Lexed) -> set[object]:
    """Return which members a file has, with its types' headers and its enums' constants."""
    frame = set[object]()
    for member in _all_members(file):
        frame.add(member.key)
        if member.kind == "type":
            first = next(members_in(file, member.middle + 1, member.names), None)
            header = without_annotations(file.code[member.start : member.middle])
            constants = file.text[member.middle + 1 : first.start if first else member.end - 1]
            frame.add((normal_form(header), normal_form(constants)))
    return frame


def _all_members(file: Lexed, outer: Member | None = None, depth: int = 0) -> Iterator[Member]:
    for member in members_in(file, outer.middle + 1, outer.names) if outer else members_in(file):
        yield member
        if member.kind == "type" and depth < _DEEPEST_TYPE:
            yield from _all_members(file, member, depth + 1)
