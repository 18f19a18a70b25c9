"""Chooses which parts of a file to show when not all of it fits."""

import re
from dataclasses import dataclass
from itertools import pairwise

from pytest_methodgen.java.lexing import lex
from pytest_methodgen.records import Task

_PREFIX_SHARE = 0.65
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n]*)?(?:\r\n?|\n)")


@dataclass(frozen=True)
class FileContext:
    """A file context is the file around a masked body. A mode's block goes between `above` and `declaration`."""

    above: str
    declaration: str
    below: str


@dataclass(frozen=True)
class _Piece:
    start: int
    end: int
    rank: tuple[int, float] | None
    """Pieces of lower rank are kept first, and a piece whose rank is None is always kept."""


def whole_file(task: Task) -> FileContext:
    anchor = _line_start(task.before, task.declaration_start)
    return FileContext(task.before[:anchor], task.before[anchor:] + "{", task.after)


class Trimmer:
    """A trimmer splits a task's file into whole members once. `keep` then shows or leaves out each of them."""

    def __init__(self, task: Task, *, with_suffix: bool) -> None:
        self._whole = whole_file(task)
        above = self._whole.above
        self._text = above + task.after
        pieces = _pieces_above(above, task.class_headers)
        if with_suffix:
            pieces += _pieces_below(task.after, offset=len(above))
        self._required = [piece for piece in pieces if piece.rank is None]
        self._optional = sorted((piece for piece in pieces if piece.rank), key=lambda piece: piece.rank or ())
        self.optional_size = sum(piece.end - piece.start for piece in self._optional)

    def keep(self, allowance: int, *, javadoc: bool) -> FileContext:
        """Return the parts of the file that are always shown, and up to `allowance` characters of the rest."""
        kept = list(self._required)
        for piece in self._optional:
            if piece.end - piece.start <= allowance:
                kept.append(piece)
                allowance -= piece.end - piece.start
        kept.sort(key=lambda piece: piece.start)
        split = len(self._whole.above)
        declaration = self._whole.declaration
        return FileContext(
            "".join(self._text[piece.start : piece.end] for piece in kept if piece.start < split),
            declaration if javadoc else declaration[_code_start(declaration, lex(declaration).code, 0) :],
            "".join(self._text[piece.start : piece.end] for piece in kept if piece.start >= split),
        )


def _pieces_above(text: str, class_headers: tuple[tuple[int, int], ...]) -> list[_Piece]:
    code = lex(text).code
    # The member ends at each level that is still open; those inside a block are dropped when it closes.
    levels: list[list[int]] = [[]]
    parentheses = [0]
    for match in re.finditer(r"[{}();]", code):
        if match[0] in "()":
            parentheses[-1] += 1 if match[0] == "(" else -1
        elif match[0] == "{":
            levels.append([match.end()])
            parentheses.append(0)
        else:
            if match[0] == "}" and len(levels) > 1:
                levels.pop()
                parentheses.pop()
            if not parentheses[-1]:
                levels[-1].append(match.end())
    ends = [_line_end(text, end) for level in levels for end in level]
    pieces = []
    for start, end in pairwise(sorted({0, *ends, len(text)})):
        member = code[start:end].strip()
        distance = (len(text) - end) / _PREFIX_SHARE
        is_header = any(start < header_end and header_start < end for header_start, header_end in class_headers)
        if is_header or member.endswith("{") or re.search(r"(?<![\w$])package\s[\w$.\s]+;$", member):
            # The licence and the class's Javadoc are context like any other.
            code_start = _code_start(text, code, start)
            pieces += [_Piece(start, code_start, (1, distance)), _Piece(code_start, end, None)]
        else:
            pieces.append(_Piece(start, end, (0, start) if re.match(r"import\s", member) else (1, distance)))
    return [piece for piece in pieces if piece.start < piece.end]


def _pieces_below(text: str, offset: int) -> list[_Piece]:
    start = _line_end(text, 0)
    pieces = [_Piece(offset, offset + start, None)]
    depth = parentheses = 0
    for match in re.finditer(r"[{}();]", lex(text).code):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        parentheses = max(0, parentheses + {"(": 1, ")": -1}.get(match[0], 0))
        if match[0] not in ";}" or depth > 0 or (depth == 0 and parentheses):
            continue
        end = _line_end(text, match.end())
        rank = (1, start / (1 - _PREFIX_SHARE))
        if depth < 0:
            brace = max(start, _line_start(text, match.start()))
            pieces += [_Piece(offset + start, offset + brace, rank), _Piece(offset + brace, offset + end, None)]
        else:
            pieces.append(_Piece(offset + start, offset + end, rank))
        start, depth = end, 0
    pieces.append(_Piece(offset + start, offset + len(text), (1, start / (1 - _PREFIX_SHARE))))
    return [piece for piece in pieces if piece.start < piece.end]


def _line_start(text: str, index: int) -> int:
    """Return the start of the index's line, or the index itself if other text precedes it on that line."""
    start = len(text[:index].rstrip(" \t"))
    return start if start == 0 or text[start - 1] in "\r\n" else index


def _line_end(text: str, index: int) -> int:
    """Return the end of the index's line, or the index itself if more code follows on that line."""
    match = _REST_OF_LINE.match(text, index)
    return match.end() if match else index


def _code_start(text: str, code: str, start: int) -> int:
    return max(start, _line_start(text, len(code) - len(code[start:].lstrip())))
