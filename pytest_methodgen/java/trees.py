"""Tolerant syntax trees of Java. The grammar lags behind the language, so an error here proves nothing."""

import functools
import time
from collections.abc import Set
from dataclasses import dataclass, field

import tree_sitter
import tree_sitter_java

JAVA = tree_sitter.Language(tree_sitter_java.language())
_CHUNK_BYTES = 1 << 16
# Java takes about a microsecond of the processor's time per byte.
_SPARE_SECONDS = 0.2
_SECONDS_PER_BYTE = 3e-6


@dataclass(slots=True, eq=False)
class Node:
    """A node is a copy of a tree-sitter node that knows its parent.

    Tree-sitter's own nodes find theirs only by walking down from the root.
    """

    type: str
    role: str | None
    """The role is what the node is to its parent, such as `name` or `body`."""
    start: int
    end: int
    is_named: bool
    """Keywords and punctuation are not named."""
    is_missing: bool
    parent: "Node | None"
    children: list["Node"] = field(default_factory=list)
    name: bytes = b""
    """The name is an identifier's text, and is empty for other nodes."""
    _enclosing: dict[Set[str], "Node | None"] | None = None

    def child(self, role: str) -> "Node | None":
        return next((child for child in self.children if child.role == role), None)

    def enclosing(self, types: frozenset[str]) -> "Node | None":
        """Find the nearest ancestor of one of these types. The nodes on the way remember it, as a tree may be deep."""
        passed, found = [], self.parent
        while found and found.type not in types:
            if found._enclosing and types in found._enclosing:
                found = found._enclosing[types]
                break
            passed.append(found)
            found = found.parent
        for node in passed:
            node._enclosing = (node._enclosing or {}) | {types: found}
        return found


def parse(source: bytes) -> tree_sitter.Node:
    """Parse the source within a time limit.

    Text that is too far from Java gives a tree of one error, since the parser can take minutes on it.
    """
    deadline = time.thread_time() + _SPARE_SECONDS + len(source) * _SECONDS_PER_BYTE

    def read(at: int, _: object) -> bytes:
        return source[at : at + _CHUNK_BYTES]

    def gives_up(*_: object) -> bool:
        return time.thread_time() > deadline

    try:
        return tree_sitter.Parser(JAVA).parse(read, progress_callback=gives_up).root_node
    except ValueError:
        return tree_sitter.Parser(JAVA).parse(b"#").root_node


@functools.lru_cache(maxsize=2)  # Several metrics look at a body and at the true one, in turn.
def nodes_of(source: bytes) -> list[Node]:
    """List all nodes in source order, each before its children."""
    cursor, nodes = parse(source).walk(), list[Node]()
    parent: Node | None = None
    while own := cursor.node:
        node = Node(own.type, cursor.field_name, own.start_byte, own.end_byte, own.is_named, own.is_missing, parent)
        if node.type == "identifier":
            node.name = source[node.start : node.end]
        nodes.append(node)
        if parent:
            parent.children.append(node)
        if cursor.goto_first_child():
            parent = node
            continue
        while not cursor.goto_next_sibling():
            if parent is None:
                return nodes
            cursor.goto_parent()
            parent = parent.parent
    return nodes
