"""The declarations that a commit's tests use and its parent lacks, which no solver could guess."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Set

from pytest_methodgen.answers.members import Member, constants_in, members_of
from pytest_methodgen.java.lexing import Lexed, lex
from pytest_methodgen.java.outline import top_level_types

_WORD = re.compile(r"[\w$]+")
_LITERAL = re.compile(r'=\s*-?(?:[\d.][\w.]*|"+|true|false)\s*;')


def new_declarations(old: Mapping[str, str], new: Mapping[str, str], used: Set[str]) -> dict[str, str]:
    """Return the outline of each file that newly declares one of the `used` names, with Javadoc and without bodies."""
    files = {path: (lex(old.get(path, "")), lex(text)) for path, text in new.items()}
    while True:
        outlines = {path: "\n\n".join(_outline(*pair, None, None, used)) for path, pair in files.items()}
        # A test may use a new type without naming it, as the result of a new method.
        types = {word for text in outlines.values() for word in _WORD.findall(lex(text).code) if word[0].isupper()}
        if types <= used:
            break
        used = used | types
    packages = {path: top_level_types(text)[0] for path, text in new.items()}
    return {
        path: f"package {packages[path]};\n\n" * bool(packages[path]) + text for path, text in outlines.items() if text
    }


def _outline(old: Lexed, new: Lexed, before: Member | None, outer: Member | None, used: Set[str]) -> Iterator[str]:
    known = {member.key: member for member in members_of(old, before)} if before or not outer else {}
    for member in members_of(new, outer):
        if "private" in member.modifiers or member.kind == "initialiser":
            continue
        earlier = known.get(member.key)
        is_new = earlier is None or earlier.header != member.header
        is_used = any(
            used & {name, *(f"{verb}{name[0].upper()}{name[1:]}" for verb in ("get", "set", "is"))}
            for name in member.names
        )
        if member.kind != "type":
            value = member.source.text[member.middle : member.end]
            shows_value = "final" in member.modifiers and _LITERAL.fullmatch(new.code[member.middle : member.end])
            # A lambda, or an annotation's lone value, uses such a method without naming it.
            is_implied = not before and member.kind == "method" and value == ";"
            if is_new and (is_used or is_implied):
                yield _text(member) + (f" {value}" if shows_value else ";")
            continue
        olds = constants_in(earlier) if earlier else {}
        constants = [
            text[: len(lex(text).code.partition("{")[0].rstrip())] if lex(text).code.endswith("}") else text
            for name, text in constants_in(member).items()
            if text != olds.get(name) and (name in used if earlier else is_used)
        ]
        parts = [f"{', '.join(constants)};"] * bool(constants)
        parts += _outline(old, new, earlier, member, used) if earlier or is_used else ()
        if parts or (is_new and is_used):
            inside = textwrap.indent("\n\n".join(parts), "    ")
            yield f"{_text(member, with_comments=is_new)} {{\n{inside}\n}}"


def _text(member: Member, *, with_comments: bool = True) -> str:
    source = member.source
    code = source.code[member.start : member.middle]
    start = member.start if with_comments else member.middle - len(code.lstrip())
    margin = source.text[source.text.rfind("\n", 0, start) + 1 : start]
    text = margin * margin.isspace() + source.text[start : member.middle].rstrip()
    return textwrap.dedent(text.replace("\r\n", "\n"))
