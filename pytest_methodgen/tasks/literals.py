"""Finding the literals that a task's tests demand, and that its solver cannot see."""

import codecs
import functools
import re
from collections.abc import Collection, Iterator, Mapping

from pytest_methodgen.java.lexing import lex
from pytest_methodgen.project.build import Project

_NUMBER = re.compile(r"(?<![\w$.])(\d[\d_]*(?:\.\d+)?)[LlFfDd]?(?![\w$.])")
_NO_TEXT = re.compile(r"\\u+[\da-fA-F]{4}|\\.|%[-#+,\d.$]*[a-zA-Z%]|\{\d*}")
"""Escapes and placeholders stay as they are in a changed literal."""
_FEWEST_CHARACTERS = 3
_FEWEST_IN_A_QUOTE = 6
_LARGEST_RESOURCE = 1 << 20
_NEXT_DIGIT = str.maketrans("0123456789", "1234567891")


class TestTexts:
    """The project's test sources and resources, read on first use."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @functools.cached_property
    def _files(self) -> dict[str, str]:
        model = self._project.model
        mains = {path for step in model.compilations if not step.is_test for path in step.sources}
        names = {path for step in model.compilations if step.is_test for path in step.sources}
        folders = tuple(f"{folder}/" for folder in model.test_folders)
        names |= {name for name in self._project.content if name.startswith(folders)}
        paths = {name: model.root / name for name in sorted(names - mains)}
        small = (item for item in paths.items() if item[1].is_file() and item[1].stat().st_size < _LARGEST_RESOURCE)
        return {name: path.read_text(encoding="utf-8", errors="replace") for name, path in small}

    @functools.cached_property
    def _texts(self) -> dict[str, set[str]]:
        """Return the texts of each source's string literals, and each resource whole."""
        return {
            name: {text[start:end].strip('"') for start, end in _strings_in(text)} if name.endswith(".java") else {text}
            for name, text in self._files.items()
        }

    @functools.cached_property
    def strings(self) -> set[str]:
        return {text for name, texts in self._texts.items() if name.endswith(".java") for text in texts}

    def quoting(self, literal: str, files: Collection[str]) -> list[str]:
        """List the files that spell out a literal, or part of it. A number counts only in these `files`."""
        if not literal.startswith('"'):
            return [name for name in files if literal in _NUMBER.findall(self._files.get(name, ""))]
        parts = _parts(literal)

        def quotes(text: str) -> bool:
            return (len(text) >= _FEWEST_IN_A_QUOTE and text in literal) or any(part in text for part in parts)

        return [name for name, texts in self._texts.items() if any(map(quotes, texts))]


def hidden_literals(true_files: Mapping[str, str], visible: str) -> list[str]:
    """List the strings and numbers of the true code, as written, that `visible` lacks and that nobody would guess."""
    numbers, found = set(_NUMBER.findall(visible)), dict[str, None]()
    for text in true_files.values():
        for literal, _ in _literals_in(text):
            if literal.startswith('"'):
                found |= {literal: None} if any(part not in visible for part in _parts(literal)) else {}
            elif literal not in numbers and not _is_round(literal):
                found[literal] = None
    return list(found)


def with_changed(true_files: Mapping[str, str], literal: str) -> dict[str, str]:
    files = dict(true_files)
    for path, text in true_files.items():
        for start, end in (span for own, span in reversed(_literals_in(text)) if own == literal):
            files[path] = files[path][:start] + _changed(literal) + files[path][end:]
    return files


def _strings_in(text: str) -> Iterator[tuple[int, int]]:
    return ((span.start, span.end) for span in lex(text).spans if span.kind == "string")


def _literals_in(text: str) -> list[tuple[str, tuple[int, int]]]:
    spans = [*_strings_in(text), *(found.span(1) for found in _NUMBER.finditer(lex(text).code))]
    return [(text[slice(*span)], span) for span in sorted(spans)]


def _parts(literal: str) -> list[str]:
    """Return the texts between a string's escapes and placeholders, without the punctuation at their ends."""
    parts = (re.sub(r"^\W+|\W+$", "", part) for part in _NO_TEXT.split(literal))
    return [part for part in parts if len(re.findall(r"\w", part)) >= _FEWEST_CHARACTERS]


def _is_round(number: str) -> bool:
    """Tell whether a number has a single significant digit, or is near a power of two."""
    digits = re.sub(r"\D", "", number)
    value = int(digits[:30])
    return len(digits.strip("0")) < 2 or ("." not in number and (value & (value - 1) == 0 or value & (value + 1) == 0))


def _changed(literal: str) -> str:
    """Change every letter and digit of a string, so that no part of it is left. A number gets another last digit."""
    if not literal.startswith('"'):
        return literal[:-1] + literal[-1].translate(_NEXT_DIGIT)

    def other(found: re.Match[str]) -> str:
        return codecs.encode(found[1], "rot13").translate(_NEXT_DIGIT) if found[1] else found[0]

    return re.sub(rf"{_NO_TEXT.pattern}|(\w)", other, literal)
