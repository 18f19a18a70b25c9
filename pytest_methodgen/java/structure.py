"""The shape of a body and the flow of its variables, whatever their names."""

from bisect import bisect_left
from collections import Counter

from pytest_methodgen.java.syntax import body_nodes, can_name_a_variable
from pytest_methodgen.java.trees import Node

_MOST_NESTED_FLOWS = 50
"""Flows that are nested deeper than this are not counted.

A flow reads all that the flows inside it read, so they would take quadratic time.
"""
_FLOWS = {
    "variable_declarator": ("name", "value"),
    "resource": ("name", "value"),
    "enhanced_for_statement": ("name", "value"),
    "assignment_expression": ("left", "right"),
}

Flow = tuple[int, frozenset[int]]
"""A flow pairs a variable that is written with those that its value is made from."""


def subtrees(body: str, shapes: dict[object, int]) -> list[int]:
    """Return a number for each inner node's tree of node types.

    Equal trees get equal numbers from the same `shapes`.
    """
    numbers: dict[Node, int] = {}
    for node in reversed(body_nodes(body)):
        if node.is_named or node.is_missing or node.children:
            parts = tuple((child.role, numbers[child]) for child in node.children if child in numbers)
            numbers[node] = shapes.setdefault((node.type, node.is_missing, parts), len(shapes))
    return [number for node, number in numbers.items() if node.children]


def data_flow(body: str) -> Counter[Flow]:
    """Count the body's flows. Variables are numbered in the order in which they first appear in a flow."""
    nodes, numbers = body_nodes(body), dict[bytes, int]()
    names = [node for node in nodes if node.type == "identifier" and _is_variable(node)]
    starts = [name.start for name in names]

    def within(part: Node | None) -> list[int]:
        own = names[bisect_left(starts, part.start) : bisect_left(starts, part.end)] if part else ()
        return [numbers.setdefault(name.name, len(numbers)) for name in own]

    flows: Counter[Flow] = Counter()
    open_until: list[int] = []
    for node in (node for node in nodes if node.type in _FLOWS or node.type == "update_expression"):
        while open_until and open_until[-1] <= node.start:
            open_until.pop()
        open_until.append(node.end)
        if len(open_until) > _MOST_NESTED_FLOWS:
            continue
        if node.type == "update_expression":
            written = read = within(node)
        else:
            written, read = (within(node.child(role)) for role in _FLOWS[node.type])
            operator = node.child("operator")
            read += written if operator and operator.type != "=" else written[1:]
        flows.update((target, frozenset(read)) for target in written[:1])
    return flows


def _is_variable(name: Node) -> bool:
    """Return whether an identifier is a variable. Fields count, since many constructors only do `this.size = size`."""
    return can_name_a_variable(name) or bool(name.parent and name.parent.type in (*_FLOWS, "field_access"))
