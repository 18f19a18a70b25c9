"""Finding the bodies in a Java file, and finding one of them again after the file was edited."""

import re
from collections.abc import Iterator

import tree_sitter

from pytest_methodgen.java.lexing import closing_brace, lex
from pytest_methodgen.java.trees import JAVA, parse

_BODIES = tree_sitter.Query(
    JAVA,
    """(method_declaration body: (block) @body) (constructor_declaration body: (_) @body)
    (compact_constructor_declaration body: (_) @body) (lambda_expression body: (block) @body)""",
)
_UNNAMED = ("lambda_expression", "object_creation_expression")


def _bodies(text: str) -> Iterator[tuple[int, tree_sitter.Node]]:
    """Yield the node of each body in the order of the file, with the index of its opening brace."""
    source, passed, index = text.encode(errors="replace"), 0, 0
    nodes = tree_sitter.QueryCursor(_BODIES).captures(parse(source)).get("body", [])
    for node in sorted(nodes, key=lambda node: node.start_byte):
        index += len(source[passed : node.start_byte].decode())
        passed = node.start_byte
        yield index, node


def body_spans(text: str) -> list[tuple[int, int]]:
    """Return where the body of each method, constructor and lambda starts and ends, braces included."""
    return [(start, start + len((node.text or b"").decode())) for start, node in _bodies(text)]


def without_bodies(text: str) -> list[str]:
    """Return the parts of a file that lie between its bodies."""
    parts, passed = [], 0
    for start, end in body_spans(text):
        if start >= passed:
            parts.append(text[passed:start])
            passed = end
    return [*parts, text[passed:]]


def constructor_call(body: str) -> str:
    """Return a body's leading `this(...)` or `super(...)`, if any. A constructor may need it to compile."""
    code, depth = lex(body).code, 0
    if re.match(r"\s*(?:[\w.]+\.)?(?:this|super)\s*\(", code):
        for mark in re.finditer(r"[();]", code):
            depth += {"(": 1, ")": -1, ";": 0}[mark[0]]
            if mark[0] == ";" and depth == 0:
                return body[: mark.end()]
    return ""


def find_again(old: str, brace: int, new: str) -> tuple[int, int] | None:
    """Return the span in `new` of the body that opens at `brace` in `old`, or None if it is gone or never closes."""
    old_code, code = lex(old).code, lex(new).code
    start = _by_its_header(old_code, brace, code) or _by_its_place(old, brace, new)
    end = start and closing_brace(code, start + 1)
    return (start, end + 1) if start and end else None


def _by_its_header(old_code: str, brace: int, code: str) -> int | None:
    """Look for the same header. This needs no parser, and so works in a file with syntax errors."""
    header = old_code[max(old_code.rfind(mark, 0, brace) for mark in ";{}") + 1 : brace + 1]
    pattern = re.compile(r"(?<![\w$])" + r"\s*".join(map(re.escape, re.findall(r"[\w$]+|\S", header))))
    found = list(pattern.finditer(code))
    return found[0].end() - 1 if len(found) == len(pattern.findall(old_code)) == 1 else None


def _by_its_place(old: str, brace: int, new: str) -> int | None:
    """Look for the same names. Among overloads, the types of the parameters decide, or else their number."""
    before, after = ({start: _place(node) for start, node in _bodies(text)} for text in (old, new))
    for detail in (3, 2, 1) if brace in before else ():
        alike, found = (
            [at for at, own in side.items() if own[:detail] == before[brace][:detail]] for side in (before, after)
        )
        if len(found) == len(alike):
            return found[alike.index(brace)]
    return None


def _place(body: tree_sitter.Node) -> tuple[list[bytes], int, list[bytes]]:
    """Return the names of the declarations around a body, and the number and the erased types of its parameters."""
    names, node = [], body.parent
    listed = node and node.child_by_field_name("parameters")
    while node:
        name = node.child_by_field_name("name") if node.type != "method_invocation" else None
        names += [name.text or b""] if name else [node.type.encode()] * (node.type in _UNNAMED)
        node = node.parent
    parameters = [
        one.text or b"" for one in (listed.named_children if listed else ()) if one.type.endswith("parameter")
    ]
    return names, len(parameters), [_erased(parameter) for parameter in parameters]


def _erased(parameter: bytes) -> bytes:
    plain = re.sub(rb"<.*>|@[\w.]+(\(.*?\))?|\bfinal\b", b" ", parameter.replace(b"...", b"[]"), flags=re.S)
    return b"".join(re.findall(rb"[\w$]+", plain)[-2:-1]) + b"[]" * plain.count(b"[")
