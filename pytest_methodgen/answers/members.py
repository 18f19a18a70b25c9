"""The members that a piece of Java declares, and the names that it uses without declaring them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pytest_methodgen.answers.bodies import SENTENCE
from pytest_methodgen.java.lexing import KEYWORDS, Lexed, lex
from pytest_methodgen.java.outline import read_header, without_annotations

_MODIFIERS = r"(?:(?:public|protected|private|static|final|transient|volatile)\s+)*"
_FIELD = re.compile(
    rf"(?!(?:package|import|return|throw)\b){_MODIFIERS}[\w$.]+(?:\s|\s*<>|\s*\[\s*])+([\w$]+)[\s\[\]]*(?:,[\w$,\s]+)?"
)
_NO_CODE = re.compile(r"\s+|\.\.\.|(?:#|\*\*).*")
_WORD = re.compile(r"(?:(\.|::)\s*+|(?<![\w$]))((?:[^\W\d]|\$)[\w$]*+)(?=\s*+(\(?))")
_OWNER = re.compile(r"(?<![\w$])([\w$]++)\s*+$")
_DEEPEST_TYPE, _DEEPEST_CLASS = 4, 8

ELISION = re.compile(r"(?://|/\*)\W*?(?:\.\.\.|…|(?:\w+ ){0,3}(?:unchanged|omitted)\b|existing (?:code|impl))", re.I)
"""With such a comment, a model leaves out code."""
_TYPE_ARGUMENTS = re.compile(r"(?<=[\w$])\s*<[\w\s,.?\[\]]*>")
# A name after a type, as a parameter or a variable has it, or before the arrow of a lambda.
_DECLARED = re.compile(r"(?:(?<![\w$])([\w$]++)\s|\[\s*]|\.\.\.)\s*+(?=([a-z][\w$]*+)\s*+[),=;:])")
_LAMBDA = re.compile(r"(?<![\w$])([a-z][\w$]*+)\s*+->|\(([\w$,\s]*+)\)\s*+->")
_NO_TYPES = {"return", "new", "throw", "else", "throws", "extends", "implements", "instanceof", "case", "assert"}


@dataclass(frozen=True)
class Member:
    source: Lexed
    start: int
    """It starts with its comments."""
    middle: int
    """Its opening brace, its `=` or its semicolon stands here."""
    end: int
    kind: Literal["method", "type", "field", "initialiser"]
    names: tuple[str, ...]
    parameters: tuple[str, ...] | None = None

    @property
    def key(self) -> object:
        """Return what no two members of a class share."""
        return self.content if self.kind == "initialiser" else (self.kind, self.names[0], self.parameters)

    def is_a_version_of(self, other: "Member") -> bool:
        if self.kind == other.kind == "initialiser":
            ours, theirs = (one.content[1:-1] for one in (self, other))
            return ours in theirs or theirs in ours or ours.split(";")[:2] == theirs.split(";")[:2]
        return self.key == other.key or (self.kind == other.kind == "field" and self.names[0] in other.names)

    @property
    def header(self) -> list[str]:
        """Return the words before its body or its value, without annotations and the names of parameters."""
        return re.findall(
            r"[\w$]+|\[",
            re.sub(r"\(.*\)", "", without_annotations(self.source.code[self.start : self.middle]), flags=re.S),
        )

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def code(self) -> str:
        return self.source.code[self.start : self.end]

    @property
    def modifiers(self) -> frozenset[str]:
        return KEYWORDS.intersection(re.findall(r"\w+", self.source.code[self.start : self.middle].partition("(")[0]))

    @cached_property
    def content(self) -> str:
        """Return its body or its value, without comments and white space."""
        pieces, passed = [], self.middle
        for span in (span for span in self.source.spans if self.middle <= span.start < self.end):
            pieces += ["".join(self.source.text[passed : span.start].split())]
            pieces += [] if span.kind == "comment" else [self.source.text[span.start : span.end]]
            passed = span.end
        return "".join([*pieces, *self.source.text[passed : self.end].split()])

    @property
    def is_abridged(self) -> bool:
        """Tell whether it only stands for a member that is spelt out elsewhere."""
        rest = lex(self.source.text[self.middle : self.end])
        comments = (rest.text[span.start : span.end] for span in rest.spans if span.kind == "comment")
        return self.content in ("{}", "=;") or "..." in rest.code or any(map(ELISION.match, comments))


def members_in(source: Lexed, start: int = 0, classes: Collection[str] = ()) -> Iterator[Member]:
    """Yield the whole members from `start` up to the brace that closes their class, and pass over all else."""
    depth, middle = 0, None
    for mark in re.compile(r"[{}();=]").finditer(source.code, start):
        at, sign = mark.start(), mark[0]
        if depth == 0 and sign == "}":
            return
        middle = at if middle is None and depth == 0 and sign in "{;=" else middle
        depth = max(0, depth + (sign in "({") - (sign in ")}"))
        if middle is not None and depth == 0 and (sign == ";" or (sign == "}" and source.code[middle] == "{")):
            if member := _member(source, start, middle, at + 1, classes):
                yield member
            start, middle = at + 1, None


def members_of(file: Lexed, owner: Member | None) -> Iterator[Member]:
    """Yield the members of a type, or with None a file's own types."""
    return members_in(file, constants_of(owner)[1], owner.names) if owner else members_in(file)


def all_members(file: Lexed, outer: Member | None = None, depth: int = 0) -> Iterator[Member]:
    for member in members_of(file, outer):
        yield member
        if member.kind == "type" and depth < _DEEPEST_CLASS:
            yield from all_members(file, member, depth + 1)


def constants_of(owner: Member) -> tuple[int, int]:
    """Return the span of an enum's constants, with their semicolon. Another type's is empty, and follows its brace."""
    start, depth = owner.middle + 1, 0
    if "enum" not in owner.header:
        return start, start
    for mark in re.compile(r"[{}();]").finditer(owner.source.code, start, owner.end - 1):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth == 0 and mark[0] == ";":
            return start, mark.end()
    return start, owner.end - 1


def constants_in(owner: Member) -> dict[str, str]:
    """Map the name of each of an enum's constants to its text, from its annotations to its body."""
    (start, end), source = constants_of(owner), owner.source
    constants, depth = {}, 0
    for mark in re.compile(r"[{}(),;]|\Z").finditer(source.code, start, end):
        depth += (mark[0] in ("(", "{")) - (mark[0] in (")", "}"))
        if depth == 0 and mark[0] in (",", ";", ""):
            code = source.code[start : mark.start()]
            if name := re.search(r"[\w$]+", without_annotations(code)):
                first, last = start + len(code) - len(code.lstrip(". \t\r\n")), start + len(code.rstrip())
                constants[name[0]] = source.text[first:last]
            start = mark.end()
    return constants


def _member(source: Lexed, start: int, middle: int, end: int, classes: Collection[str]) -> Member | None:
    text = source.text
    while blank := _NO_CODE.match(text, start, middle) or SENTENCE.match(text, start, middle):
        start = blank.end()
    header, sign = source.code[start:middle], source.code[middle]
    declared = read_header(header, next((name for name in classes if header.lstrip().startswith(name)), None))
    if declared.kind != "other" and sign != "=":
        return Member(source, start, middle, end, declared.kind, (declared.name,), declared.parameters)
    if sign == "{":
        return Member(source, start, middle, end, "initialiser", ()) if header.strip() in ("", "static") else None
    if field := _FIELD.fullmatch(re.sub(r"<[^=]*>", "<>", without_annotations(header)).strip()[:1000]):
        further = re.findall(r",\s*([\w$]+)\s*(?==[^=]|;)", source.code[start:end])
        return Member(source, start, middle, end, "field", (field[1], *further))
    return None


def free_names(code: str, owners: Collection[str] = ()) -> set[str]:
    """Return the names that some code takes from around it, also through `this` or one of these classes."""
    plain = code
    for _ in range(_DEEPEST_TYPE):
        plain = _TYPE_ARGUMENTS.sub(" ", plain)
    local = {name for kind, name in _DECLARED.findall(plain) if kind not in _NO_TYPES}
    local |= {name for found in _LAMBDA.findall(code) for name in re.findall(r"[\w$]+", " ".join(found))}
    names = set()
    for word in _WORD.finditer(code):
        owner = _OWNER.search(code, max(0, word.start() - 200), word.start()) if word[1] else None
        if (owner and owner[1] in ("this", *owners)) if word[1] else (word[3] or word[2] not in local):
            names.add(word[2])
    return names - KEYWORDS - {"var", "yield"}


def calls_in(code: str) -> set[tuple[str, int]]:
    """Return each name that parentheses follow, with the number of items between them."""
    calls, waiting = set[tuple[str, int]](), list[tuple[str, int]]()
    for mark in re.finditer(r"(?<![\w$])([\w$]*+)\s*+\((\s*\))?|[(){},]", _TYPE_ARGUMENTS.sub(" ", code)):
        if mark[2]:
            calls.add((mark[1], 0))
        elif mark[0][-1] in "({":
            waiting.append((mark[1] or "", 1))
        elif waiting and mark[0] == ",":
            waiting[-1] = waiting[-1][0], waiting[-1][1] + 1
        elif waiting:
            calls.add(waiting.pop())
    return calls
