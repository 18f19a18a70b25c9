"""The blocks of a text and what they declare, read from braces alone, so that no grammar's gaps matter."""

import re
from dataclasses import dataclass, field
from typing import Literal

_DEEPEST = 50
_NAME = r"[\w$]+"
_ANNOTATION = re.compile(rf"@\s*(?!interface\b){_NAME}(?:\s*\.\s*{_NAME})*\s*")
_TYPE = re.compile(
    rf"(?<![\w$.])(?:(?:class|interface|enum) ({_NAME})(?= ?$| ?<| (?:extends|implements|permits)\b)"
    rf"|record ({_NAME})(?= ?[(<]))"
)
_METHOD = re.compile(rf"(?<![\w$])({_NAME}) ?\(([^()]*)\)[\[\] ]*(?:throws [\w$., ]+)?$")
_NOT_A_RETURN_TYPE = re.compile(r"(?<![\w$])(?:new\b ?(?:<.*> ?)?(?:[\w$]+ ?\. ?)*|(?:else|return) )$")
_KEYWORDS = frozenset({"if", "for", "while", "switch", "catch", "try", "synchronized"})
_COMPACT_CONSTRUCTOR = re.compile(rf"(?:^|\b(?:public|protected|private) )({_NAME})$")


@dataclass(frozen=True)
class Header:
    """A header is what stands before an opening brace. The `name` of an `other` header is its whole text."""

    kind: Literal["type", "method", "other"]
    name: str
    parameters: tuple[str, ...] | None = None
    """The parameters are simple, erased type names. They are None for a compact constructor."""


@dataclass
class Block:
    """A block is a pair of braces with its header. `close` is None if the text ends inside it."""

    header: Header
    start: int
    """The statement or member starts at this index, just after the one before it."""
    open: int
    parent: "Block | None" = field(repr=False)
    close: int | None = None

    @property
    def path(self) -> list[Header]:
        """Return the headers of the enclosing blocks, innermost first, up to a depth that no real code exceeds."""
        headers: list[Header] = []
        block = self.parent
        while block and len(headers) < _DEEPEST:
            headers.append(block.header)
            block = block.parent
        return headers


def outline(code: str, constructor: str | None = None) -> list[Block]:
    """Return the blocks in `Lexed.code`, in order, up to the first brace that closes none of them.

    `constructor` names the class whose constructors are to be known as methods, though they have no return type.
    """
    blocks: list[Block] = []
    current: Block | None = None
    outer_parentheses: list[int] = []
    start = parentheses = 0
    for match in re.finditer(r"[{}();]", code):
        if match[0] in "()":
            parentheses = max(0, parentheses + (1 if match[0] == "(" else -1))
        elif match[0] == ";":
            start = start if parentheses else match.end()
        elif match[0] == "{":
            header = Header("other", "") if parentheses else read_header(code[start : match.start()], constructor)
            current = Block(header, start, match.start(), current)
            blocks.append(current)
            outer_parentheses.append(parentheses)
            start, parentheses = match.end(), 0
        elif current is None:
            break
        else:
            current.close = match.start()
            parentheses = outer_parentheses.pop()
            start = current.start if parentheses else match.end()
            current = current.parent
    return blocks


def read_header(code: str, constructor: str | None = None) -> Header:
    text = " ".join(_without_annotations(code).split())
    method = _METHOD.search(text)
    declared = [*_TYPE.finditer(text)]
    # Prose before a method can hold the word "class", so a type needs to be the last thing declared.
    if declared and (not method or declared[-1].end() >= method.end(1) or text[method.start() - 1] == ">"):
        return Header("type", declared[-1][1] or declared[-1][2])
    if method and method[1] not in _KEYWORDS:
        lead = text[: method.start()]
        has_type = re.search(r"(?:[\w$] |[>\]] ?)$", lead)
        if (has_type or method[1] == constructor) and not _NOT_A_RETURN_TYPE.search(lead):
            return Header("method", method[1], _parameter_types(method[2]))
    compact = _COMPACT_CONSTRUCTOR.search(text)
    if compact and compact[1] == constructor:
        return Header("method", compact[1])
    return Header("other", text.strip(", "))


def _without_annotations(code: str) -> str:
    closing: dict[int, int] = {}
    opened = []
    for parenthesis in re.finditer(r"[()]", code) if "@" in code else ():
        if parenthesis[0] == "(":
            opened.append(parenthesis.start())
        elif opened:
            closing[opened.pop()] = parenthesis.end()
    parts, position = [], 0
    while match := _ANNOTATION.search(code, position):
        parts.append(code[position : match.start()])
        position = closing.get(match.end(), match.end())
    return " ".join([*parts, code[position:]])


def _parameter_types(parameters: str) -> tuple[str, ...]:
    levels: list[list[str]] = [[]]
    for part in re.split(r"([<>])", parameters):
        if part == "<":
            levels.append([part])
        elif part == ">" and len(levels) > 1:
            levels.pop()
            levels[-1].append(" ")
        else:
            levels[-1].append(part)
    parameters = "".join(part for level in levels for part in level)
    types = []
    for parameter in parameters.split(","):
        if words := re.findall(_NAME, parameter):
            dimensions = parameter.count("[") + parameter.count("...")
            types.append(words[-min(2, len(words))] + "[]" * dimensions)
    return tuple(types)
