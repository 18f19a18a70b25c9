"""The blocks of a text and what they declare, read from braces alone, so that no grammar's gaps matter."""

import re
from dataclasses import dataclass, field
from typing import Literal

from pytest_methodgen.java.lexing import lex, translate_escapes

_DEEPEST = 50
_UNUSUAL = re.compile(r"\\u|[\x00-\x08\x0e-\x1b\x7f]")
"""javac translates escapes, and passes over control and format characters inside a name."""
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


def top_level_types(text: str) -> tuple[str, list[str]]:
    """Return the package of a source file and the names of its top-level types, as the compiler reads them."""
    kept = (one for one in translate_escapes(text)[0] if one.isprintable() or one in " \t\n\r\f")
    code, depth, top = lex("".join(kept) if not text.isascii() or _UNUSUAL.search(text) else text).code, 0, []
    for part in re.split(r"([{}])", code):
        depth += {"{": 1, "}": -1}.get(part, 0)
        top.append(part if depth == 0 else " ")
    package = re.search(r"(?<![\w$])package\s+([^\s;.]+(?:\s*\.\s*[^\s;.]+)*)", outside := "".join(top))
    names = re.findall(r"(?<![\w$.])(?:class|interface|enum|record|object|trait)\s+(?=([^\s<({}:\[]+))", outside)
    return "".join(package[1].split()) if package else "", names


def read_header(code: str, constructor: str | None = None) -> Header:
    text = " ".join(without_annotations(code).split())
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


def without_annotations(code: str) -> str:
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
