"""The syntax of method bodies: whether one parses, its variables, and its calls."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Query, QueryCursor

from pytest_methodgen.java.lexing import lex
from pytest_methodgen.java.trees import JAVA, Node, nodes_of, parse

# A constructor, because it may hold every statement that a method may, and `this(...)` too.
_BEFORE, _AFTER = b"class C { C() {", b"\n} }"
_CALLEES = Query(
    JAVA,
    """(method_invocation name: (_) @name)
    (method_reference (identifier) @name)
    (object_creation_expression type: [(type_identifier) @name (_ (type_identifier) @name)])""",
)

_CLASS_BODIES = frozenset({"class_body", "enum_body", "interface_body"})
_SCOPES = _CLASS_BODIES | {"block", "constructor_body", "switch_block", "for_statement"}
_PARAMETER_SCOPES = frozenset(
    {"lambda_expression", "method_declaration", "constructor_declaration", "record_declaration", "catch_clause"}
)
_PATTERN_SCOPES = frozenset(
    {"switch_rule", "switch_block_statement_group", "lambda_expression", "unary_expression"}
    | {"local_variable_declaration", "field_declaration"}
    | {kind for at in range(JAVA.node_kind_count) if (kind := JAVA.node_kind_for_id(at) or "").endswith("_statement")}
)
_NEVER_A_VARIABLE = {"labeled_statement", "break_statement", "continue_statement", "scoped_identifier"}


@dataclass(frozen=True)
class _Variable:
    declaration: Node
    visible: range
    is_local: bool


def parses(body: str) -> bool:
    return not parse(_encode(body)).has_error


def body_nodes(body: str) -> list[Node]:
    """Return the nodes of the body's block and of all inside it, in source order, without comments."""
    spans = [span for span in lex(body).spans if span.kind == "comment"]
    cuts = [0, *(at for span in spans for at in (span.start, span.end)), len(body)]
    bare = " ".join(body[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    return [node for node in nodes_of(_encode(bare)) if node.start >= len(_BEFORE) - 1] if bare.strip() else []


def rename_locals(body: str, prefix: str) -> str:
    """Rename each variable that the body declares to `prefix` and a number, in order of declaration."""
    source = _encode(body)
    identifiers = [node for node in nodes_of(source) if node.type == "identifier" and not node.is_missing]
    variables = [variable for node in identifiers if (variable := _declared_by(node))]
    numbers = {variable: number for number, variable in enumerate((v for v in variables if v.is_local), 1)}
    parts, position = [], 0
    for node, variable in _references(identifiers, variables):
        if variable in numbers:
            parts += [source[position : node.start], f"{prefix}{numbers[variable]}".encode()]
            position = node.end
    return b"".join([*parts, source[position:]])[len(_BEFORE) : -len(_AFTER)].decode("utf-8", "surrogatepass")


def _references(identifiers: Sequence[Node], variables: Sequence[_Variable]) -> Iterator[tuple[Node, _Variable]]:
    """Pair each identifier with the variable that it declares, or with the innermost visible one of its name."""
    declared = {variable.declaration: variable for variable in variables}
    waiting = sorted(range(len(variables)), key=lambda at: -variables[at].visible.start)
    narrowest: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
    for node in identifiers:
        while waiting and (next_one := variables[waiting[-1]]).visible.start <= node.start:
            heapq.heappush(narrowest[next_one.declaration.name], (len(next_one.visible), waiting.pop()))
        namesakes = narrowest[node.name]
        while namesakes and node.start not in variables[namesakes[0][1]].visible:
            heapq.heappop(namesakes)
        if node in declared:
            yield node, declared[node]
        elif namesakes and can_name_a_variable(node):
            yield node, variables[namesakes[0][1]]


def methods_calling(file: str) -> dict[str, set[str]]:
    """Map each name that a file calls or instantiates to the names of the methods that do so."""
    callers: dict[str, set[str]] = {}
    for callee in QueryCursor(_CALLEES).captures(parse(file.encode("utf-8", "surrogatepass"))).get("name", ()):
        above = callee
        while above.parent:
            above = above.parent
            name = above.child_by_field_name("name") if above.type == "method_declaration" else None
            if name and name.text and callee.text:
                callers.setdefault(callee.text.decode(), set()).add(name.text.decode())
    return callers


def _encode(body: str) -> bytes:
    return _BEFORE + body.encode("utf-8", "surrogatepass") + _AFTER


def _declared_by(name: Node) -> _Variable | None:
    scope = _scope_of(name)
    if scope is None:
        return None
    if scope.type in (*_CLASS_BODIES, "record_declaration"):
        return _Variable(name, range(scope.start, scope.end), is_local=False)
    return _Variable(name, range(max(scope.start, name.start), scope.end), is_local=True)


def _scope_of(name: Node) -> Node | None:
    """Return the node in which the variable that this identifier declares is visible, or None if it declares none."""
    parent = name.parent
    if parent is None or parent.parent is None:
        return None
    if parent.type == "inferred_parameters" or name.role == "parameters":
        return name.enclosing(frozenset({"lambda_expression"}))
    if parent.type in ("type_pattern", "record_pattern_component"):
        return _pattern_scope(name)
    if name.role != "name":
        return None
    match parent.type:
        case "variable_declarator":
            return name.enclosing(_PARAMETER_SCOPES if parent.parent.type == "spread_parameter" else _SCOPES)
        case "formal_parameter" | "catch_formal_parameter":
            return name.enclosing(_PARAMETER_SCOPES)
        case "enhanced_for_statement":
            return parent.child("body")
        case "resource":
            return name.enclosing(frozenset({"try_with_resources_statement"}))
        case "instanceof_expression":
            return _pattern_scope(name)
    return None


def _pattern_scope(name: Node) -> Node | None:
    # An approximation of flow scoping: a negated test binds its variable in the rest of the block.
    scope = name.enclosing(_PATTERN_SCOPES)
    return scope.enclosing(_SCOPES) if scope and scope.type == "unary_expression" else scope


def can_name_a_variable(node: Node) -> bool:
    parent = node.parent
    if parent is None or parent.type in _NEVER_A_VARIABLE:
        return False
    if parent.type == "method_reference":
        return parent.children[0] is node
    return node.role not in ("name", "field", "key")
