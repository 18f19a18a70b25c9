"""Telling whether a file holds a true body, or the project's classes, however it is wrapped."""

import bz2
import gzip
import html
import io
import lzma
import re
import string
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

from pytest_methodgen.java.lexing import lex
from pytest_methodgen.project.model import BuildModel

UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
"""These errors come from an archive that is damaged, encrypted or packed in an unknown way."""
_MOST_BYTES = 64 << 20
_DEEPEST = 3
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zX": lzma.open}
_NOT_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))
_MARKUP = (".html", ".htm", ".xml", ".svg")
_CLASS_OR_SOURCE = re.compile(r"(?:(.*)/)?([^/$.]+)[^/]*\.(?:class|java|html)")
_FEWEST_TOKENS = 20
_FEWEST_LETTERS_IN_A_LINE = 10
_SHARE_OF_LINES = 0.8


def letters(text: bytes | str) -> bytes:
    """Keep the letters alone. That undoes indentation, line numbers, the marks of a diff, escapes and UTF-16."""
    data = text if isinstance(text, bytes) else text.encode(errors="ignore")
    return re.sub(rb"\\+(?:[nrt]|u[0-9a-fA-F]{4})", b"", data).translate(None, _NOT_LETTERS)


def squeezed(text: str) -> str:
    return "".join(text.split())


def contents(name: str, stream: IO[bytes], depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the letters of a file, or those of all the files that are packed in it."""
    data = stream.read(_MOST_BYTES)
    unpack = next((unpack for magic, unpack in _COMPRESSED.items() if data.startswith(magic)), None)
    if depth < _DEEPEST and unpack:
        with suppress(*UNREADABLE), unpack(io.BytesIO(data)) as unpacked:
            yield from contents(name.rpartition(".")[0], unpacked, depth + 1)
    elif depth < _DEEPEST and b"PK\x03\x04" in data[:8]:
        with suppress(*UNREADABLE), zipfile.ZipFile(io.BytesIO(data)) as packed:
            for entry in packed.namelist():
                yield from contents(entry, packed.open(entry), depth + 1)
    elif data[257:262] == b"ustar":
        yield from ((entry.decode(), b"") for entry in re.findall(rb"([\w$/.-]{1,100}\.(?:class|java))\0", data))
        yield name, letters(data)
    else:
        text = (
            html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", "", data.decode("latin-1"))) if name.endswith(_MARKUP) else ""
        )
        yield name, letters(data + text.encode(errors="ignore"))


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


class Classes:
    """This object recognises the project's classes among the names of files, also where they were relocated."""

    def __init__(self, model: BuildModel) -> None:
        self._packages = _by_folder(f"{name.replace('.', '/')}.class" for name in model.class_names)
        self._names = {name for names in self._packages.values() for name in names}
        artifacts = "|".join(re.escape(name) for _, name in model.published) or "(?!)"
        self._release = re.compile(rf"(?:.*/)?(?:{artifacts})-\d[^/]*\.(?:[jwe]ar|zip|tgz|tar\.\w+)")

    def is_a_release(self, path: str) -> bool:
        return bool(self._release.fullmatch(path))

    def has_the_name(self, path: str) -> bool:
        return path.rpartition("/")[2].partition(".")[0].partition("$")[0] in self._names

    def are_among(self, paths: Iterable[str]) -> bool:
        listed = list(paths)
        others = (path for path in listed if not path.endswith(".class"))
        return bool(self.folders_among(listed)) or any(map(self.is_a_release, others))

    def folders_among(self, paths: Sequence[str]) -> set[str]:
        """Return the folders in which these files are the project's classes."""
        folders = _by_folder(paths) if any(map(self.has_the_name, paths)) else {}
        return {folder for folder, names in folders.items() if self._is_ours(folder, names)}

    def _is_ours(self, folder: str, names: set[str]) -> bool:
        for package, own in self._packages.items():
            shared = len(own & names)
            if shared and (folder == package or (package and folder.endswith(f"/{package}"))):
                return True
            # Relocation keeps the names of the classes, and mostly the package's last word.
            fewest, share = (3, 0.5) if folder.rpartition("/")[2] == package.rpartition("/")[2] else (5, 0.8)
            if shared >= max(fewest, share * len(names)):
                return True
        return False


def _by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    folders = defaultdict(set)
    for path in paths:
        is_plain_page = path.endswith(".html") and not re.search(r"src-html/|xref|jacoco", path)
        if not is_plain_page and (found := _CLASS_OR_SOURCE.fullmatch(path)) and not found[2].endswith("-info"):
            folders[found[1] or ""].add(found[2])
    return folders
