"""A test class that a model wrote, as pieces that can be dropped one by one."""

import re
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

from pytest_methodgen.answers.replies import code_blocks
from pytest_methodgen.java.lexing import closing_brace, lex

CLASS_NAME = "MethodgenDesignedTest"

_IMPORT = re.compile(r"(?<![\w$.])import\s+(?:static\s+)?[\w$.]+(?:\.\*)?\s*;")
_PACKAGE = re.compile(r"(?<![\w$.])package\s+([\w$.]+)\s*;")
_TYPE = re.compile(r"(?<![\w$.])(?:class|interface|enum|record)\s+([\w$]+)[^{};=]*\{")
_TEST = re.compile(r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b")
_METHOD = re.compile(r"(?:\bvoid|[\w.]*Dynamic\w+(?:\[])?|\b\w+<[^(){}]*Dynamic[^(){}]*>)\s+([\w$]+)\s*\(")
_NESTED = re.compile(r"@(?:[\w.]+\.)?Nested\b")
_TEST_CLASS = re.compile(r"(@(?:[\w.]+\.)?Test\b\s*(?:\([^()]*\)\s*)?)(?:(?:public|final)\s+)*class\b")
_BARE_METHOD = re.compile(r"[;{}]\s*(?=public\s+void\b)")
_DEPENDENCY = re.compile(r'(\bdependsOn(?:Methods|Groups)\s*=\s*)(?:\{[^{}]*\}|"[^"]*")')


@dataclass(frozen=True)
class Framework:
    """A framework is a test library, with the imports that a designed test class gets for it."""

    name: str
    imports: tuple[str, ...]


JUPITER = Framework("JUnit Jupiter", ("org.junit.jupiter.api.*", "static org.junit.jupiter.api.Assertions.*"))
JUNIT_4 = Framework("JUnit 4", ("org.junit.*", "static org.junit.Assert.*"))
TESTNG = Framework("TestNG", ("org.testng.annotations.*", "static org.testng.Assert.*"))


@dataclass(frozen=True)
class Piece:
    """A piece is a part of a test class that can be dropped by itself."""

    kind: Literal["import", "annotations", "member", "group"]
    text: str
    """The text is the piece's source. For a group, which is a `@Nested` class, it is only the header."""
    path: tuple[str, ...] = ()
    """The path names the groups that the piece is in. A group's path includes the group itself."""
    test: str | None = None
    """For a test method, this is its name, prefixed by those of its groups. For other pieces it is None."""


@dataclass(frozen=True)
class Suite:
    """A suite is the one test class that is made from a model's reply.

    `from_reply` builds it, and `without` and `only` return copies with fewer pieces.
    """

    package: str
    pieces: tuple[Piece, ...]

    @classmethod
    def from_reply(cls, reply: str, file: str, framework: Framework) -> Self:
        """Merge a reply's classes into one suite, with the package and imports of `file`, the target's source."""
        target = lex(file).code
        taken = set(re.findall(r"[\w$]+", target))
        imports = [f"import {name};" for name in (*framework.imports, "java.util.*")] + _IMPORT.findall(target)
        kept: dict[object, Piece] = {}
        for block in code_blocks(reply) or [reply]:
            imports += _IMPORT.findall(lex(block).code)
            for piece in _top_level(_independent(block), taken):  # a model that loops repeats its tests
                kept.setdefault(piece.test or (piece.path, piece.kind == "group" or piece.text), piece)
        package = _PACKAGE.search(target)
        unique = dict.fromkeys(" ".join(line.split()) for line in imports)
        return cls(package[1] if package else "", (*(Piece("import", line) for line in unique), *kept.values()))

    @property
    def binary_name(self) -> str:
        return f"{self.package}.{CLASS_NAME}".lstrip(".")

    @property
    def tests(self) -> dict[str, str]:
        """Map each test's name to its source."""
        return {piece.test: piece.text for piece in self.pieces if piece.test}

    @property
    def source(self) -> str:
        return "\n".join(text for text, _ in self._lines()) + "\n"

    def piece_at(self, line: int) -> Piece | None:
        return dict(enumerate((piece for _, piece in self._lines()), 1)).get(line)

    def without(self, dropped: Piece) -> Self:
        def goes(piece: Piece) -> bool:
            return piece is dropped or (dropped.kind == "group" and piece.path[: len(dropped.path)] == dropped.path)

        return replace(self, pieces=tuple(piece for piece in self.pieces if not goes(piece)))

    def only(self, tests: Collection[str]) -> Self:
        return replace(self, pieces=tuple(piece for piece in self.pieces if not piece.test or piece.test in tests))

    def _lines(self) -> Iterator[tuple[str, Piece | None]]:
        yield f"package {self.package};" if self.package else "", None
        for kind in ("import", "annotations"):
            yield from ((line, piece) for piece in self.pieces if piece.kind == kind for line in piece.text.split("\n"))
        yield f"public class {CLASS_NAME} {{", None
        yield from self._inside(())
        yield "}", None

    def _inside(self, path: tuple[str, ...]) -> Iterator[tuple[str, Piece]]:
        indent = "    " * (len(path) + 1)
        for piece in self.pieces:
            is_group = piece.kind == "group" and piece.path[:-1] == path
            if is_group or (piece.kind == "member" and piece.path == path):
                yield from ((indent + line, piece) for line in piece.text.split("\n"))
            if is_group:
                yield from (*self._inside(piece.path), (indent + "}", piece))


def _independent(text: str) -> str:
    """Rewrite TestNG tests so that any can be dropped: each has its own `@Test`, and none depends on another."""
    code = lex(text).code
    if whole := _TEST_CLASS.search(code):
        for method in reversed(list(_BARE_METHOD.finditer(code, whole.end()))):
            text = f"{text[: method.end()]}@Test {text[method.end() :]}"
        text = text[: whole.start()] + text[whole.end(1) :]
    return _DEPENDENCY.sub(r"\1{}", text)


def _top_level(text: str, taken: Collection[str]) -> Iterator[Piece]:
    """Yield the pieces of a block of code.

    A helper class moves into the test class, unless it is the model's own version of one that the target names.
    """
    code = lex(text).code
    start = max((match.end() for pattern in (_IMPORT, _PACKAGE) for match in pattern.finditer(code)), default=0)
    header, test = _TYPE.search(code, start), _TEST.search(code, start)
    if test and not (header and header.start() < test.start()):
        yield from _members(text[start:], ())
        return
    while header := _TYPE.search(code, start):
        end = closing_brace(code, header.end())
        if _TEST.search(code, header.end(), end or len(code)):
            if found := re.search(r"@[^;]*\)", code[start : header.start()]):
                yield Piece("annotations", _tidy(text[start + found.start() : start + found.end()]))
            inside = text[header.end() : end]
            own_name = rf"(?<![\w$]){re.escape(header[1])}(?![\w$])"
            yield from _members(inside if header[1] in taken else re.sub(own_name, CLASS_NAME, inside), ())
        elif end and header[1] not in taken:
            yield Piece("member", f"static {_tidy(text[header.start() : end + 1])}")
        start = end + 1 if end else len(code)


def _members(text: str, path: tuple[str, ...]) -> Iterator[Piece]:
    """Yield the members of a class body. One that the reply cuts off is left out, but the rest of its group stays."""
    code, start, depth = lex(text).code, 0, 0
    for mark in re.finditer(r"[({]|\)|\}(?:\s*;)?|;|\Z", code):
        depth += {"(": 1, "{": 1, ")": -1, "}": -1}.get(mark[0][:1], 0)
        if mark[0] and (depth > 0 or mark[0] == ")"):
            continue
        member, own = text[start : mark.end()], code[start : mark.end()]
        start, depth = mark.end(), 0
        inner, method = _TYPE.search(own), _METHOD.search(own)
        if inner and _NESTED.search(own, 0, inner.start()):
            yield Piece("group", _tidy(member[: inner.end()]), (*path, inner[1]))
            yield from _members(member[inner.end() : closing_brace(own, inner.end())], (*path, inner[1]))
        elif not mark[0] or not own.strip(" \t\r\n;}"):
            continue
        elif method and _TEST.search(own, 0, method.start()) and not (inner and inner.start() < method.start()):
            # JUnit 4 and TestNG run only public methods.
            modifier = "" if re.search(r"\b(public|private|protected)\b", own[: method.start()]) else "public "
            source = _tidy(member[: method.start()] + modifier + member[method.start() :])
            yield Piece("member", source, path, ".".join([*path, method[1]]))
        else:
            yield Piece("member", _tidy(member), path)


def _tidy(text: str) -> str:
    return textwrap.dedent(re.sub(r"\r\n?", "\n", text)).strip()
