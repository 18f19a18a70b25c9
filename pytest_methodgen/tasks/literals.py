"""Finding the literals that a task's tests demand, and that its solver cannot see."""

import codecs
import functools
import re
from collections.abc import Collection, Mapping
from decimal import Decimal

from pytest_methodgen.java.lexing import lex
from pytest_methodgen.project.build import Project

_NUMBER = re.compile(r"(?<![\w$.])(0[xX][\da-fA-F_]+|\d[\d_]*(?:\.\d+)?)[LlFfDd]?(?![\w$.])")
_NO_TEXT = re.compile(r"\\u+[\da-fA-F]{4}|\\.|%[-#+,\d.$]*[a-zA-Z%]|\{\d*}")
"""Escapes and placeholders stay as they are in a changed literal."""
_FEWEST_CHARACTERS = 3
_FEWEST_IN_A_QUOTE = 6
_LARGEST_RESOURCE = 1 << 20
_NEXT_DIGIT = str.maketrans("0123456789abcdefABCDEF", "1234567891bcdefaBCDEFA")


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
        """Return the texts of each source's string and character literals, and each resource whole."""
        return {
            name: {_inside(one) for one, _ in _literals_in(name, text) if one[0] in "\"'"}
            if name.endswith(".java")
            else {text}
            for name, text in self._files.items()
        }

    @functools.cached_property
    def strings(self) -> set[str]:
        return {text for name, texts in self._texts.items() if name.endswith(".java") for text in texts}

    def naming(self, classes: Collection[str]) -> set[str]:
        """Return the files that name one of these classes."""
        names = re.compile(rf"\b(?:{'|'.join(map(re.escape, classes))})\b")
        return {name for name, text in self._files.items() if classes and names.search(text)}

    def quoting(self, literal: str, files: Collection[str]) -> list[str]:
        """List the files that spell out a literal, or part of it. One without a word counts only in these `files`."""
        if _NUMBER.fullmatch(literal):
            return [name for name in sorted(files) if _value(literal) in _values_in(self._files.get(name, ""))]
        words, pieces = _words(literal), _pieces(literal)

        def quotes(text: str) -> bool:
            is_part = len(text) >= _FEWEST_IN_A_QUOTE and text in literal
            return is_part or any(part in text for part in words or pieces)

        return [name for name, texts in self._texts.items() if (words or name in files) and any(map(quotes, texts))]


def hidden_literals(true_files: Mapping[str, str], start: Mapping[str, str], statement: str) -> list[str]:
    """List the literals of the true code, as written, that the task does not show. Each line of a resource is one.

    Anybody would guess a round number, unless it is all that changes in its line.
    """
    visible, found = "\n".join([statement, *start.values()]), dict[str, None]()
    numbers, said = _values_in(visible), _values_in(statement)
    for path, text in true_files.items():
        retuned = _retuned(start.get(path, ""), text) - said
        for literal, _ in _literals_in(path, text):
            if not _NUMBER.fullmatch(literal):
                found |= {literal: None} if any(piece not in visible for piece in _pieces(literal)) else {}
            elif _value(literal) in retuned or not (_value(literal) in numbers or _is_round(_value(literal))):
                found[literal] = None
    return list(found)


def with_changed(true_files: Mapping[str, str], literal: str, visible: str) -> dict[str, str]:
    files = dict(true_files)
    for path, text in true_files.items():
        for start, end in (span for own, span in reversed(_literals_in(path, text)) if own == literal):
            files[path] = files[path][:start] + _changed(literal, visible) + files[path][end:]
    return files


def _literals_in(path: str, text: str) -> list[tuple[str, tuple[int, int]]]:
    if not path.endswith(".java"):
        return [(line[0], line.span()) for line in re.finditer(r"\S(?:.*\S)?", text)]
    source = lex(text)
    spans = [(span.start, span.end) for span in source.spans if span.kind in ("string", "char")]
    spans += [found.span(1) for found in _NUMBER.finditer(source.code)]
    return [(text[slice(*span)], span) for span in sorted(spans)]


def _inside(literal: str) -> str:
    return re.sub(r'''(?s)^("""|"|')(.*)\1$''', r"\2", literal)


def _pieces(literal: str) -> list[str]:
    """Return the texts between a literal's escapes and placeholders."""
    return [piece.strip() for piece in _NO_TEXT.split(_inside(literal)) if piece.strip()]


def _words(literal: str) -> list[str]:
    """Return the pieces that have a word, without the punctuation at their ends."""
    parts = (re.sub(r"^\W+|\W+$", "", piece) for piece in _pieces(literal))
    return [part for part in parts if len(re.findall(r"\w", part)) >= _FEWEST_CHARACTERS]


def _value(number: str) -> Decimal:
    digits = number.replace("_", "")
    return Decimal(int(digits[2:66] or "0", 16) if digits[1:2] in ("x", "X") else digits)


def _values_in(text: str) -> set[Decimal]:
    return set(map(_value, _NUMBER.findall(text)))


def _retuned(old: str, new: str) -> set[Decimal]:
    """Return the new numbers of the lines in which nothing else has changed."""
    before, after = ({line.strip() for line in lex(text).code.splitlines()} for text in (old, new))
    gone = {_NUMBER.sub("0", line): line for line in sorted(before - after)}
    pairs = ((line, gone.get(_NUMBER.sub("0", line))) for line in after - before)
    return {value for line, earlier in pairs if earlier for value in _values_in(line) - _values_in(earlier)}


def _is_round(number: Decimal) -> bool:
    """Tell whether a number has a single significant digit, or is near a power of two."""
    whole, digits = int(number), "".join(map(str, number.as_tuple().digits))
    return len(digits.strip("0")) < 2 or (whole == number and not (whole & (whole - 1) and whole & (whole + 1)))


def _changed(literal: str, visible: str) -> str:
    """Change a number's last digit. Of a text, change the words, or the punctuation if only that is hidden."""
    if _NUMBER.fullmatch(literal):
        return literal[:-1] + literal[-1].translate(_NEXT_DIGIT)
    words, inside = _words(literal), _inside(literal)
    is_shown = bool(words) and all(word in visible for word in words)

    def other(found: re.Match[str]) -> str:
        if found[1] and not is_shown:
            return found[1].translate(_NEXT_DIGIT) if found[1].isdigit() else codecs.encode(found[1], "rot13")
        return ("#" if found[2] != "#" else "~") if found[2] and (is_shown or not words) else found[0]

    quote = literal[: (len(literal) - len(inside)) // 2]
    return quote + re.sub(rf"{_NO_TEXT.pattern}|(\w)|(\S)", other, inside) + quote
