"""Finds the target's body in code: a continuation, a braced body, a method or a whole class."""

import re
from dataclasses import dataclass
from functools import cached_property

from pytest_methodgen.java.lexing import Lexed, closing_brace, lex
from pytest_methodgen.java.outline import Block, Header, outline, read_header
from pytest_methodgen.java.syntax import parses
from pytest_methodgen.records import Task

_NO_STATEMENT = re.compile(r"\s*(?:public|protected|private|static|package|import)\b")
_ENDS_IN_A_STATEMENT = re.compile(r"\s*(?:return\b|[\w$.\[\]]+\s*[-+*/]?[=(])[^{}]*;\s*")
_PLACEHOLDER = re.compile(r"(\.\.\.|throw new \w*(Unsupported|NotImplemented)\w*\(\"*\);)?")
_IMPORTS = re.compile(r"(?:\s*(?:package|import|private|static)\s[^;{}]*;)*")
# No Java statement starts with two words and ends its line like a sentence.
SENTENCE = re.compile(
    r"(?![^\r\n]*(?://|/\*|\*/))"
    r"[ \t]*+[#*]*+[ \t]*+[A-Z][\w'’]*+(?:!|[,!.]? ++[A-Za-z`][^\r\n;{}=]*[:.!])\**[ \t]*(?:\r?\n|$)"
)
_STATEMENT_SIGN = re.compile(r"[;{}=]|[\w>]\(|^\s*(?:return|throw|if|for|while|do|try|switch|assert)\b")


@dataclass(frozen=True)
class Found:
    """This result tells where a body lies in a text, or why there is none."""

    start: int = 0
    end: int = 0
    closed: bool = False
    """This is true if the text itself ends the body."""
    block: Block | None = None
    """This is the block under the target's signature, if the text repeats that."""
    problem: str | None = None

    @property
    def declared(self) -> bool:
        return self.block is not None


@dataclass(frozen=True)
class Reading:
    """A reading is one piece of a reply, with the place where the body was found in it."""

    text: str
    found: Found
    place: int = 0
    """The piece starts here in the reply."""

    @property
    def body(self) -> str:
        return self.text[self.found.start : self.found.end]

    @property
    def has_code(self) -> bool:
        return bool(lex(self.body).code.replace("...", "").strip())

    @property
    def is_only_fields(self) -> bool:
        return bool(_NO_STATEMENT.match(lex(self.body).code))

    @property
    def looks_complete(self) -> bool:
        """Return whether the body looks finished, which is true of every valid body and of hardly any prose."""
        code = lex(self.body).code.rstrip()
        if self.found.problem or "`" in lex(self.text[: self.found.end]).code:
            return False
        return code.endswith((";", "}")) or (not code and self.found.closed)


class Target:
    """A target is the method that a reply was asked for. It recognises that method's declaration in the reply."""

    def __init__(self, task: Task) -> None:
        self._task = task
        declaration = lex(task.before[task.declaration_start :]).code
        self.simple_class_name = re.split(r"[.$]\d*", task.class_fqn)[-1]
        self.constructor = self.simple_class_name if task.method_name == "<init>" else task.method_name
        self.header = read_header(declaration, self.constructor)
        headers = (read_header(lex(task.before[start : end - 1]).code) for start, end in task.class_headers)
        self.class_names = {header.name for header in headers if header.kind == "type"}

    @cached_property
    def file(self) -> Lexed:
        """Return the method's file with an empty body."""
        return lex(f"{self._task.before}{{}}{self._task.after}")

    @cached_property
    def _namesakes(self) -> list[Block]:
        return [block for block in outline(self.file.code, self.constructor) if self._is_namesake(block)]

    @property
    def block(self) -> Block | None:
        return next((block for block in self._namesakes if block.open == len(self._task.before)), None)

    def _is_namesake(self, block: Block) -> bool:
        return block.header.kind == "method" and block.header.name == self.header.name

    def choose(self, blocks: list[Block], code: str, *, last: bool) -> Block | None:
        """Return the block that declares this method, not an overload or another class's namesake, or else None."""
        own_path = self.block.path if self.block else []
        ranked = []
        for block in filter(self._is_namesake, blocks):
            path = block.path
            likeness = self._likeness(block, path, self.header, own_path)
            rivals = (self._likeness(block, path, other.header, other.path) for other in self._namesakes)
            parameters = self.header.parameters
            same_arity = parameters is None or len(block.header.parameters or ()) == len(parameters)
            misplaced = path and not likeness[1] and any(header.kind != "type" for header in path)
            is_finished = block.close is not None and not is_placeholder(code[block.open + 1 : block.close])
            if same_arity and not misplaced and all(rival <= likeness for rival in rivals):
                ranked.append((likeness, -len(path), block.open if last and is_finished else -block.open, block))
        return max(ranked, key=lambda entry: entry[:3])[3] if ranked else None

    @staticmethod
    def _likeness(block: Block, path: list[Header], header: Header, header_path: list[Header]) -> tuple[bool, int]:
        pairs = list(zip(path, header_path, strict=False))
        shared = next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))
        return block.header == header, shared


def is_placeholder(code: str) -> bool:
    """Tell whether the bare code of a body only stands for one that is yet to be written."""
    return _PLACEHOLDER.fullmatch(" ".join(code.split())) is not None


def find_body(text: str, target: Target, *, chat: bool) -> Found:
    start = 0
    while sentence := SENTENCE.match(text, len(text) - len(text[start:].lstrip())):
        start = sentence.end()
    text = " " * start + text[start:]
    code = lex(text).code
    brace = closing_brace(code)
    end = len(code) if brace is None else brace
    blocks = outline(code, target.constructor)
    top = [block for block in blocks if block.parent is None]

    if top and not code[: top[0].open].strip() and _is_whole_body(code[:end], top, closed=brace is not None):
        return _inside(top[0])
    member = _first_member(code[:end], top, target, closed=brace is not None)
    if member is not None:
        lead = text[_imports_end(code) : member.start]
        has_statements = code[_imports_end(code) : member.start].strip() and not _NO_STATEMENT.match(lex(lead).code)
        chosen = target.choose(blocks, code, last=chat) if chat or not has_statements or not parses(lead) else None
        if chosen:
            rest = code[(chosen.close or end) + 1 : end] if chosen.parent is None and brace is not None else ""
            if _ENDS_IN_A_STATEMENT.fullmatch(rest):
                return Found(block=chosen, problem="the reply's method closes before its last statements")
            return _inside(chosen, declared=True)
        if not has_statements:
            return Found(problem=f"the reply declares other members, but not {target.header.name}")
        if _only_members_follow(code[:end], member, top):
            return Found(max(start, _imports_end(code)), member.start, closed=True)
    start = max(start, _imports_end(code))
    if brace is not None:
        return Found(start, brace, closed=True)
    return _unclosed(text, code, start)


def _imports_end(code: str) -> int:
    match = _IMPORTS.match(code)
    return match.end() if match else 0


def _inside(block: Block, *, declared: bool = False) -> Found:
    if block.close is None:
        return Found(block=block if declared else None, problem="the reply ends inside an open block")
    return Found(block.open + 1, block.close, closed=True, block=block if declared else None)


def _is_whole_body(code: str, top: list[Block], *, closed: bool) -> bool:
    """Return whether the block that starts the text is the method's whole body, and not its first statement."""
    if top[0].close is None:
        return True
    rest = code[top[0].close + 1 :]
    following = top[1] if len(top) > 1 and top[1].start == top[0].close + 1 else None
    if _NO_STATEMENT.match(rest) or (following and following.header.kind == "method"):
        return True
    if closed:
        return False
    if SENTENCE.match(rest.lstrip()) or not rest.strip("; \t\r\n"):
        return True
    return _only_types(code, top[1:], top[0].close + 1) or not _STATEMENT_SIGN.search(rest)


def _first_member(code: str, top: list[Block], target: Target, *, closed: bool) -> Block | None:
    """Return the first block that no method body could hold, or None. A local class does not count."""
    is_file = not closed and _only_types(code, top, _imports_end(code))
    for block in top:
        if block.header.kind == "method":
            return block
        if block.header.kind == "type" and (
            is_file or block.header.name in target.class_names or _NO_STATEMENT.match(code, block.start)
        ):
            return block
    return None


def _only_types(code: str, blocks: list[Block], position: int) -> bool:
    for block in blocks:
        if block.header.kind != "type" or block.start != position:
            return False
        position = len(code) if block.close is None else block.close + 1
    return bool(blocks) and ";" not in code[position:]


def _only_members_follow(code: str, member: Block, top: list[Block]) -> bool:
    """Return whether only further members follow this one.

    It is false for a method declared amid statements, where a cut would judge half of what the model wrote.
    """
    last = [block for block in top if block is member or block.header.kind != "other"][-1]
    if last.close is None:
        return True
    rest = code[last.close + 1 :]
    return ";" not in rest or bool(_NO_STATEMENT.match(rest))


def _unclosed(text: str, code: str, start: int) -> Found:
    end = len(text)
    for line in re.finditer(r"[;}]\s*\n", code):
        index = line.end()
        if SENTENCE.match(text, index) and code.count("{", 0, index) == code.count("}", 0, index):
            end = index
            break
    if not text[start:end].strip():
        return Found(problem="the reply holds no code")
    if code.count("{", 0, end) != code.count("}", 0, end):
        return Found(problem="the reply ends inside an open block")
    if code[start:end].strip() and not _STATEMENT_SIGN.search(code[start:end]):
        return Found(problem="the reply holds no code")
    return Found(start, end)
