"""YAML as a tree that remembers where each value was written.

Scalars stay text until the key's type is known. YAML's own guesses would turn `tag: 1.10` into 1.1,
`sandbox: off` into false and `seed: 010` into 8.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from pytest_methodgen.config.sniffing import UNICODE_SPACE
from pytest_methodgen.config.text import read_user_text
from pytest_methodgen.errors import ConfigError

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 50_000

_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value")}


@dataclass(frozen=True)
class Origin:
    """An origin says where a value was written, so that an error can name the file and line, or the option."""

    source: str
    folder: Path
    """Relative paths start from this folder."""
    line: int | None = None

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}:{self.line}"

    def error(self, key: str, problem: str) -> ConfigError:
        return ConfigError(f"{self}: {key}: {problem}" if key else f"{self}: {problem}")


@dataclass(frozen=True)
class Node:
    """A node is one value of the document, with its origin. A scalar is still text."""

    value: "dict[str, Node] | list[Node] | str | None"
    origin: Origin
    quoted: bool = False

    def origin_of(self, key: str) -> Origin:
        """Return where a dotted key was written, or else the closest section around it.

        A list item's name is its index.
        """
        name, _, rest = key.partition(".")
        if isinstance(self.value, dict) and name in self.value:
            return self.value[name].origin_of(rest)
        if isinstance(self.value, list) and name.isdecimal() and int(name) < len(self.value):
            return self.value[int(name)].origin_of(rest)
        return self.origin

    def merged(self, other: "Node") -> "Node":
        """Return this tree with `other` on top. Sections combine, and all else is replaced."""
        if not (isinstance(self.value, dict) and isinstance(other.value, dict)):
            return other
        added = {name: self.value[name].merged(new) if name in self.value else new for name, new in other.value.items()}
        return replace(self, value={**self.value, **added})


def read_document(path: Path) -> Node:
    text = read_user_text(path, max_bytes=MAX_BYTES)
    origin = Origin(str(path), path.parent.resolve())
    try:
        root = _Builder(origin, numbered=True).parse(text)
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, origin) from error
    if root.value is None:
        return Node({}, origin)
    if not isinstance(root.value, dict):
        raise root.origin.error(
            "", "an experiment file is a mapping. Start it with the sections `project:` and `llm:`."
        )
    return Node(root.value, origin)


def read_override(assignment: str) -> Node:
    """Parse `a.b=VALUE` into the tree `{a: {b: VALUE}}`."""
    origin = Origin("--methodgen-set", Path.cwd())
    key, equals, text = assignment.partition("=")
    names = key.strip().split(".")
    if not equals or not all(names) or len(names) > MAX_DEPTH:
        raise origin.error("", f"expected KEY=VALUE, such as llm.temperature=0.2, but got {key!r}.")
    try:
        node = _Builder(origin, numbered=False).parse(text)
    except yaml.YAMLError as error:
        if text.lstrip().startswith(("[", "{", '"', "'")):
            raise origin.error(key, "the value is not valid YAML. Close its brackets, or quote it whole.") from error
        # The shell has already taken the quotes that YAML wants around a pattern such as *Parser#*.
        node = Node(text, origin, quoted=True)
    for name in reversed(names):
        node = Node({name: node}, origin)
    return node


def _syntax_error(error: yaml.YAMLError, text: str, origin: Origin) -> ConfigError:
    if isinstance(error, yaml.reader.ReaderError):
        line = text.count("\n", 0, error.position) + 1
        return replace(origin, line=line).error(
            "", "YAML does not allow a control character. Delete it from this line."
        )
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return origin.error("", f"not valid YAML: {error}")
    problem = error.problem or ""
    if error.context_mark and error.context_mark.line != error.problem_mark.line:
        problem += f" ({error.context} from line {error.context_mark.line + 1})"
    if "'\\t'" in problem:
        remedy = "Use spaces instead of tabs."
    elif "'`'" in problem:
        remedy = "Delete the lines of a Markdown code fence, and quote a value that starts with a backtick."
    elif "alias" in f"{error.context} {problem}":
        remedy = "Quote a value that starts with `*`."
    elif "double-quoted" in (error.context or ""):
        remedy = "Close the quote, and put text with backslashes in single quotes."
    else:
        remedy = "Check the indentation and the space after each colon, and quote values that hold `: ` or brackets."
    return replace(origin, line=error.problem_mark.line + 1).error("", f"not valid YAML: {problem}. {remedy}")


def _with_plain_spaces(text: str, scalars: list[slice]) -> str:
    """Return the text with a plain space for each Unicode space, except between the words of a scalar."""
    characters = list(UNICODE_SPACE.sub(" ", text))
    for scalar in scalars:
        for words in re.compile(r"\S(.*\S)?").finditer(text, scalar.start, scalar.stop):
            characters[words.start() : words.end()] = words[0]
    return "".join(characters)


class _Builder:
    def __init__(self, origin: Origin, *, numbered: bool) -> None:
        self._origin = origin
        self._numbered = numbered
        self._values = 0

    def parse(self, text: str) -> Node:
        # PyYAML composes by recursion, so the depth is checked on its flat events first.
        depth, scalars = 0, []
        for count, event in enumerate(yaml.parse(UNICODE_SPACE.sub(" ", text), Loader=yaml.SafeLoader)):
            if isinstance(event, yaml.ScalarEvent) and event.start_mark and event.end_mark and not event.anchor:
                scalars.append(slice(event.start_mark.index, event.end_mark.index))
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            self._check_limits(depth, count // 2, event.start_mark.line if event.start_mark else 0)
        text = _with_plain_spaces(text, scalars)
        nodes = [self._build(node, "", 0) for node in yaml.compose_all(text, Loader=yaml.SafeLoader)]
        documents = [node for node in nodes if node.value is not None]
        if len(documents) > 1:
            raise documents[1].origin.error("", "a second YAML document starts here. Keep one experiment in a file.")
        return documents[0] if documents else Node(None, self._origin)

    def _at(self, line: int) -> Origin:
        return replace(self._origin, line=line + 1) if self._numbered else self._origin

    def _check_limits(self, depth: int, values: int, line: int) -> None:
        if depth > MAX_DEPTH:
            raise self._at(line).error("", f"nested more than {MAX_DEPTH} deep. Flatten it; no alias may hold itself.")
        if values > MAX_VALUES:
            raise self._at(line).error("", f"more than {MAX_VALUES:,} values, with aliases expanded. Use fewer.")

    def _build(self, node: yaml.Node, key: str, depth: int) -> Node:
        self._values += 1
        self._check_limits(depth, self._values, node.start_mark.line)
        origin = self._at(node.start_mark.line)
        if node.tag not in _PLAIN_TAGS:
            raise origin.error(key, f"the YAML tag {node.tag} is not supported. Write a plain or a quoted value.")
        if isinstance(node, yaml.ScalarNode):
            text = None if node.tag == _TAG + "null" else node.value
            return Node(text, origin, quoted=node.style is not None)
        if isinstance(node, yaml.SequenceNode):
            return Node([self._build(item, key, depth + 1) for item in node.value], origin)
        return Node(self._entries(node, key, depth + 1), origin)

    def _entries(self, mapping: yaml.Node, section: str, depth: int) -> dict[str, Node]:
        own: dict[str, Node] = {}
        inherited: dict[str, Node] = {}
        for name, value in mapping.value:
            origin = self._at(name.start_mark.line)
            if not isinstance(name, yaml.ScalarNode):
                raise origin.error(section, "a key must be a name. Quote a value that starts with a bracket.")
            if name.tag == _TAG + "merge":
                merged = self._build(value, section, depth)
                for source in merged.value if isinstance(merged.value, list) else [merged]:
                    if not isinstance(source.value, dict):
                        raise origin.error(section, "`<<` takes a mapping. Point its alias at one.")
                    inherited = {**source.value, **inherited}
                continue
            key = f"{section}.{name.value}" if section else name.value
            if name.value in own:
                first = own[name.value].origin.line
                raise origin.error(key, f"given twice{f', first on line {first}' if first else ''}. Keep one.")
            own[name.value] = replace(self._build(value, key, depth), origin=origin)
        return {**inherited, **own}
