"""Tells code from comments and literals as javac does, in text that need not be valid Java."""

import bisect
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["comment", "string", "char", "unterminated"]

KEYWORDS = frozenset(
    """abstract assert boolean break byte case catch char class const continue default do double else enum extends false
    final finally float for goto if implements import instanceof int interface long native new null package private
    protected public return short static strictfp super switch synchronized this throw throws transient true try void
    volatile while""".split()  # noqa: SIM905
)

# javac takes any Unicode digit in an escape, not only ASCII ones.
_BACKSLASH = re.compile(r"\\(?:u+([\da-fA-Fａ-ｆＡ-Ｆ]{4}))?")
_OPAQUE = re.compile(
    r"""
      (?P<comment> //[^\r\n]* | /\*(?:[^*]++|\*(?!/))*+\*/ )
    | (?P<string> \"""(?:[^\\"]|\\.|"(?!""))*+\""" | "(?!"")(?:[^"\\\r\n]|\\[^\r\n])*+" )
    | (?P<char> '(?:[^'\\\r\n]|\\[^\r\n])*+' )
    | (?P<unterminated> /\*.* | \""".* | ["'][^\r\n]* )
    """,
    re.VERBOSE | re.DOTALL,
)
_OPENING = re.compile(r"[\"'/]")
_KINDS: dict[str | None, Kind] = {"comment": "comment", "string": "string", "char": "char"}


@dataclass(frozen=True)
class Span:
    """A span locates a comment or a literal by its indices in the text as written."""

    kind: Kind
    start: int
    end: int


@dataclass(frozen=True)
class Lexed:
    """This result of `lex` holds a text, its bare code, and the spans of its comments and literals."""

    text: str
    code: str
    """The code is `text` with comments blanked, literals filled with quotes, and escapes translated.

    Escapes are padded, so both have the same length.
    """
    spans: tuple[Span, ...]

    def span_at(self, index: int) -> Span | None:
        at = bisect.bisect_right(self.spans, index, key=lambda span: span.start)
        return self.spans[at - 1] if at and index < self.spans[at - 1].end else None


def lex(text: str) -> Lexed:
    translated, origins = translate_escapes(text)
    if len(translated) == len(text):
        code = list(text)
    else:
        code = [" "] * len(text)
        for character, origin in zip(translated, origins, strict=False):
            code[origin] = character
    spans = []
    for match in _OPAQUE.finditer(translated):
        span = Span(_KINDS.get(match.lastgroup, "unterminated"), origins[match.start()], origins[match.end()])
        code[span.start : span.end] = (" " if span.kind == "comment" else '"') * (span.end - span.start)
        spans.append(span)
    return Lexed(text, "".join(code), tuple(spans))


def first_unquoted(pattern: re.Pattern[str], text: str, start: int = 0) -> re.Match[str] | None:
    """Find the first match that no whole string or comment holds. Apostrophes don't count: prose is full of them."""
    span, passed = None, start
    for match in pattern.finditer(text, start):
        while opening := _OPENING.search(text, passed, match.start()):
            span = _OPAQUE.match(text, opening.start())
            passed = span.end() if span else opening.end()
        if not (span and match.start() < span.end() and span.lastgroup in ("string", "comment")):
            return match
    return None


def translate_escapes(text: str) -> tuple[str, Sequence[int]]:
    """Return the text with its Unicode escapes translated, and the index in `text` of each character and the end."""
    if "\\u" not in text:
        return text, range(len(text) + 1)
    parts: list[str] = []
    origins: list[int] = []
    position = 0
    for start, end, character in _escapes(text):
        parts += [text[position:start], character]
        origins += range(position, start + 1)
        position = end
    origins += range(position, len(text) + 1)
    return "".join(parts) + text[position:], origins


def _escapes(text: str) -> Iterator[tuple[int, int, str]]:
    # A backslash that is itself escaped starts no escape, unless the one before it came from an escape (JLS 3.3).
    after_backslash = after_escape = False
    position = 0
    while match := _BACKSLASH.search(text, position):
        if match.start() != position:
            after_backslash = after_escape = False
        if match[1] and (after_escape or not after_backslash):
            character = chr(int(unicodedata.normalize("NFKC", match[1]), 16))
            yield match.start(), match.end(), character
            after_backslash, after_escape, position = character == "\\" and not after_backslash, True, match.end()
        else:
            after_backslash, after_escape, position = not after_backslash, False, match.start() + 1


def stays_inside_braces(body: str) -> bool:
    """Return whether a body, put between a pair of braces, neither closes them nor hides the closing one."""
    return closing_brace(lex(body + "}").code) == len(body)


def closing_brace(code: str, start: int = 0) -> int | None:
    """Return the index in `Lexed.code` of the brace that closes the block that is open at `start`, or None."""
    depth = 0
    for match in re.compile(r"[{}]").finditer(code, start):
        depth += 1 if match[0] == "{" else -1
        if depth < 0:
            return match.start()
    return None
