"""A Java file's bytes, its text, and replacing part of it."""

import codecs
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self


def _unicode_escapes(error: UnicodeError) -> tuple[str, int]:
    """Write characters that the file's encoding lacks as Unicode escapes, which Java reads in any encoding."""
    assert isinstance(error, UnicodeEncodeError)
    units = error.object[error.start : error.end].encode("utf-16-be", "surrogatepass")
    return "".join(f"\\u{units[at : at + 2].hex()}" for at in range(0, len(units), 2)), error.end


codecs.register_error("java-escapes", _unicode_escapes)


@dataclass(frozen=True)
class SourceFile:
    """A source file holds a Java file's text, and the encoding that turns it back into the same bytes."""

    text: str
    """The text keeps the file's own line endings."""
    encoding: str

    @classmethod
    def decode(cls, data: bytes, encoding: str | None) -> Self:
        """Decode a file's bytes. If they are not valid in `encoding`, use ISO-8859-1, which preserves every byte."""
        encoding = encoding or "utf-8"
        try:
            text = data.decode(encoding)
            if text.encode(encoding) == data:
                return cls(text, encoding)
        except (UnicodeError, LookupError):
            pass
        return cls(data.decode("latin-1"), "latin-1")

    @classmethod
    def read(cls, path: Path, encoding: str | None) -> Self:
        return cls.decode(path.read_bytes(), encoding)

    def mask(self, start: int, end: int) -> tuple[str, str, str]:
        """Return the text before, between and after the braces of the block at `start:end`."""
        return self.text[:start], self.text[start + 1 : end - 1], self.text[end:]

    def splice(self, start: int, end: int, body: str) -> bytes:
        """Return the file's bytes with `body` between the braces of the block at `start:end`."""
        before, _, after = self.mask(start, end)
        return f"{before}{{{body}}}{after}".encode(self.encoding, "java-escapes")


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_to_index(text: str) -> Callable[[int], int]:
    """Return a function that turns the JVM's offsets in `text`, which count an emoji twice, into Python's."""
    wide = [] if text.isascii() else [index for index, char in enumerate(text) if char > "\uffff"]
    offsets = [index + earlier for earlier, index in enumerate(wide)]
    return lambda offset: offset - bisect_left(offsets, offset)
