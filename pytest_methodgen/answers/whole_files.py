"""Telling whether a piece of a reply is all of a file, and whether it changes more than the file's members."""

from pytest_methodgen.answers.members import all_members, constants_of
from pytest_methodgen.java.lexing import Lexed
from pytest_methodgen.java.outline import top_level_types, without_annotations
from pytest_methodgen.java.tokens import normal_form


def is_all_of(shown: Lexed, file: Lexed) -> bool:
    """Tell whether a text has a file's package, and spells out a member for each name that the file declares."""
    if top_level_types(shown.text)[0] != top_level_types(file.text)[0]:
        return False
    members = list(all_members(shown))
    named = {(one.kind, one.names[:1]) for one in members if one.kind == "type" or not one.is_abridged}
    repeated = {(one.key, one.content) for one in members}
    return all((old.kind, old.names[:1]) in named or (old.key, old.content) in repeated for old in all_members(file))


def frame_of(file: Lexed) -> set[object]:
    """Return which members a file has, with its types' headers and its enums' constants."""
    frame = set[object]()
    for member in all_members(file):
        frame.add(member.key)
        if member.kind == "type":
            header = without_annotations(file.code[member.start : member.middle])
            constants = file.text[slice(*constants_of(member))]
            frame.add((normal_form(header), normal_form(constants)))
    return frame
