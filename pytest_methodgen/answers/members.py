"""The members that a piece of Java declares, and the names that it uses without declaring them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pytest_methodgen.answers.bodies import SENTENCE
from pytest_methodgen.java.lexing import KEYWORDS, Lexed, lex
from pytest_methodgen.java.outline import read_header, without_annotations

_FIELD = re.compile(
    r"(?!(?:package|import|return|throw)\b)[\w$][\w$\s.<>,?&\[\]]*?[\s>\]]([\w$]+)[\s\[\]]*(?:,[\w$,\s]+)?"
)
_NAME = re.compile(r"(?<![\w$])(?:(this\s*\.|::|\.)\s*)?((?:[^\W\d]|\$)[\w$]*)|(::|\.)\s*((?:[^\W\d]|\$)[\w$]*)")
# A name after a type, as a parameter or a variable has it, or before the arrow of a lambda.
_DECLARED = re.compile(r"(?:(?<![\w$])([\w$]++)\s|[\]>]|\.\.\.)\s*+(?=([\w$]++)\s*+[),=;:{])")
_LAMBDA = re.compile(r"(?<![\w$])([\w$]++)\s*+->|\(([\w$,\s]*+)\)\s*+->")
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
        """Return what no two members of a class share. Initialisers are told apart by their first statements."""
        if self.kind == "initialiser":
            return self.content.partition(";")[0]
        return self.kind, self.names[0], self.parameters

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
        return self.content in ("{}", ";") or any("..." in text or "…" in text for text in (rest.code, *comments))


def members_in(source: Lexed, start: int = 0, constructor: str | None = None) -> Iterator[Member]:
    """Yield the whole members from `start` up to the brace that closes their class, and pass over all else."""
    depth, middle = 0, None
    for mark in re.compile(r"[{}();=]").finditer(source.code, start):
        at, sign = mark.start(), mark[0]
        if depth == 0 and sign == "}":
            return
        middle = at if middle is None and depth == 0 and sign in "{;=" else middle
        depth = max(0, depth + (sign in "({") - (sign in ")}"))
        if middle is not None and depth == 0 and (sign == ";" or (sign == "}" and source.code[middle] == "{")):
            if member := _member(source, start, middle, at + 1, constructor):
                yield member
            start, middle = at + 1, None


def _member(source: Lexed, start: int, middle: int, end: int, constructor: str | None) -> Member | None:
    text = source.text
    while blank := re.compile(r"\s+|\.\.\.").match(text, start, middle) or SENTENCE.match(text, start, middle):
        start = blank.end()
    header, sign = source.code[start:middle], source.code[middle]
    declared = read_header(header, constructor)
    if declared.kind != "other" and sign != "=":
        return Member(source, start, middle, end, declared.kind, (declared.name,), declared.parameters)
    if sign == "{":
        return Member(source, start, middle, end, "initialiser", ()) if header.strip() in ("", "static") else None
    if field := _FIELD.fullmatch(re.sub(r"<[^=]*>", "<>", without_annotations(header)).strip()[:1000]):
        further = re.findall(r",\s*([\w$]+)\s*(?==[^=]|;)", source.code[start:end])
        return Member(source, start, middle, end, "field", (field[1], *further))
    return None


def free_names(code: str, *, qualified: bool = False) -> set[str]:
    """Return the names that some code takes from around it. With `qualified`, also those that follow a dot."""
    local = {name for kind, name in _DECLARED.findall(code) if kind not in _NO_TYPES}
    local |= {name for found in _LAMBDA.findall(code) for name in re.findall(r"[\w$]+", " ".join(found))}
    names = set()
    for found in _NAME.finditer(code):
        mark, name = found[1] or found[3] or "", found[2] or found[4]
        is_call = code[found.end() : found.end() + 1] == "("
        if qualified if mark == "." else mark or is_call or name not in local:
            names.add(name)
    return names - KEYWORDS - {"var", "yield"}
