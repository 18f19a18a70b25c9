"""Telling whether a file holds a true body, however it is wrapped."""

import html
import re
import string
from collections.abc import Iterator
from typing import IO

from pytest_methodgen.java.lexing import lex
from pytest_methodgen.project.archives import UnreadError, parts_of
from pytest_methodgen.project.classes import true_names

_MOST_BYTES = 64 << 20
_NOT_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))
_MARKUP = (".html", ".htm", ".xml", ".svg")
_FEWEST_TOKENS = 20
_FEWEST_LETTERS_IN_A_LINE = 10
_SHARE_OF_LINES = 0.8


def letters(text: bytes | str) -> bytes:
    """Keep the letters alone. That undoes indentation, line numbers, the marks of a diff, escapes and UTF-16."""
    data = text if isinstance(text, bytes) else text.encode(errors="ignore")
    return re.sub(rb"\\+(?:[nrt]|u[0-9a-fA-F]{4})", b"", data).translate(None, _NOT_LETTERS)


def squeezed(text: str) -> str:
    return "".join(text.split())


def contents(name: str, stream: IO[bytes]) -> Iterator[tuple[list[str], bytes]]:
    """For a file, or for each that is packed in it, yield the paths of the classes that it may be, and its letters.

    Raise UnreadError unless all of it was read.
    """
    for part in parts_of(name, stream):
        names = [*true_names(part), part.name] if part.depth else [n for n in true_names(part) if n.endswith(".class")]
        data = part.stream.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise UnreadError(part.name)
        if part.name.endswith(_MARKUP):
            data += html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", "", data.decode("latin-1"))).encode(errors="ignore")
        yield names, letters(data)


class TrueBody:
    """This object knows one true body in the forms in which it may turn up elsewhere."""

    def __init__(self, header: str, body: str) -> None:
        bare = lex(body)
        for span in (span for span in reversed(bare.spans) if span.kind == "comment"):
            body = body[: span.start] + body[span.end :]
        self.is_distinctive = len(re.findall(r'\w+|"+|\S', bare.code)) >= _FEWEST_TOKENS
        """A shorter body stands in too many other places, so it counts only whole, or behind its header."""
        before = "" if self.is_distinctive else header
        self._forms = {letters(before + text) for text in (body, bare.text)}
        self._exact = squeezed(before + bare.text)
        lines = {letters(line) for line in body.splitlines()}
        self.lines = [line for line in lines if len(line) >= _FEWEST_LETTERS_IN_A_LINE]

    def is_among(self, found: bytes) -> bool:
        """Tell whether these letters of a file hold the body, or most of its lines in any order."""
        if any(form in found for form in self._forms):
            return True
        may_miss = int(len(self.lines) * (1 - _SHARE_OF_LINES) + 1e-9)
        for line in self.lines:
            if (may_miss := may_miss - (line not in found)) < 0:
                return False
        return self.is_distinctive and len(self.lines) >= 3

    def stands_in(self, source: str) -> bool:
        return self._exact in squeezed(source)
