"""YAML as a tree that remembers where each value was written.

Scalars stay text until the key's type is known. YAML's own guesses would turn `tag: 1.10` into 1.1,
`sandbox: off` into false and `seed: 010` into 8.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from pytest_methodgen.config.sniffing import UNICODE_SPACE
from pytest_methodgen.config.text import read_user_bytes
from pytest_methodgen.errors import ConfigError

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 50_000

_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value")}
_NOT_UTF8 = "this is not UTF-8 text. Save the file as UTF-8."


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
class ConfigNode:
    """A node is one value of the document, with its origin. A scalar is still text."""

    value: "dict[str, ConfigNode] | list[ConfigNode] | str | None"
    origin: Origin
    quoted: bool = False

    @property
    def entries(self) -> "dict[str, ConfigNode]":
        """Return a section's values by key. Any other node has none."""
        return self.value if isinstance(self.value, dict) else {}

    def child(self, name: str) -> "ConfigNode":
        """Return the value of a key, which is empty if the key is missing."""
        return self.entries.get(name, ConfigNode(None, self.origin))

    def pop(self, name: str) -> "ConfigNode":
        return self.entries.pop(name, ConfigNode(None, self.origin))

    def error(self, key: str, problem: str) -> ConfigError:
        return self.origin_of(key).error(key, problem)

    def origin_of(self, key: str) -> Origin:
        """Return where a dotted key was written, or else the closest section around it.

        A list item's name is its index.
        """
        name, _, rest = key.partition(".")
        if name in self.entries:
            return self.entries[name].origin_of(rest)
        if isinstance(self.value, list) and name.isdecimal() and int(name) < len(self.value):
            return self.value[int(name)].origin_of(rest)
        return self.origin

    def merged(self, other: "ConfigNode") -> "ConfigNode":
        """Return this tree with `other` on top. Sections combine, and all else is replaced."""
        if not (isinstance(self.value, dict) and isinstance(other.value, dict)):
            return other
        added = {name: self.value[name].merged(new) if name in self.value else new for name, new in other.value.items()}
        return replace(self, value={**self.value, **added})


class _Decoder(yaml.reader.Reader):
    """Decodes bytes as YAML prescribes: UTF-16 after its byte-order mark, and else UTF-8."""

    def check_printable(self, data: str) -> None:
        """Leave control characters to the parser, whose error can be given a line."""


def read_document(path: Path) -> ConfigNode:
    data = read_user_bytes(path, MAX_BYTES)
    origin = Origin(str(path), path.parent.resolve())
    try:
        text = _Decoder(data).buffer.removesuffix("\0")
    except yaml.reader.ReaderError as error:
        raise replace(origin, line=data.count(b"\n", 0, error.position) + 1).error("", _NOT_UTF8) from error
    try:
        root = _TreeBuilder(origin, numbered=True).parse(text)
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, origin) from error
    if root.value is None:
        return ConfigNode({}, origin)
    if not isinstance(root.value, dict):
        raise root.origin.error(
            "", "an experiment file is a mapping. Start it with the sections `project:` and `llm:`."
        )
    return ConfigNode(root.value, origin)


def read_override(assignment: str) -> ConfigNode:
    """Parse `a.b=VALUE` into the tree `{a: {b: VALUE}}`."""
    origin = Origin("--methodgen-set", Path.cwd())
    key, equals, text = assignment.partition("=")
    names = key.strip().split(".")
    if not equals or not all(names) or len(names) > MAX_DEPTH:
        raise origin.error("", f"expected KEY=VALUE, such as llm.temperature=0.2, but got {key!r}.")
    try:
        node = _TreeBuilder(origin, numbered=False).parse(text)
    except yaml.YAMLError as error:
        if text.lstrip().startswith(("[", "{", '"', "'")):
            raise origin.error(key, "the value is not valid YAML. Close its brackets, or quote it whole.") from error
        # The shell has already taken the quotes that YAML wants around a pattern such as *Parser#*.
        node = ConfigNode(text, origin, quoted=True)
    for name in reversed(names):
        node = ConfigNode({name: node}, origin)
    return node


def _syntax_error(error: yaml.YAMLError, text: str, origin: Origin) -> ConfigError:
    if isinstance(error, yaml.reader.ReaderError):
        line = text.count("\n", 0, error.position) + 1
        control = "YAML does not allow a control character. Delete it from this line."
        return replace(origin, line=line).error("", control if error.character else _NOT_UTF8)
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
        for words in re.compile(r"\S([^\r\n]*\S)?").finditer(text, scalar.start, scalar.stop):
            characters[words.start() : words.end()] = words[0]
    return "".join(characters)


class _TreeBuilder:
    def __init__(self, origin: Origin, *, numbered: bool) -> None:
        self._origin = origin
        self._numbered = numbered
        self._values = 0

    def parse(self, text: str) -> ConfigNode:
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
        return documents[0] if documents else ConfigNode(None, self._origin)

    def _at(self, line: int) -> Origin:
        return replace(self._origin, line=line + 1) if self._numbered else self._origin

    def _check_limits(self, depth: int, values: int, line: int) -> None:
        if depth > MAX_DEPTH:
            raise self._at(line).error("", f"nested more than {MAX_DEPTH} deep. Flatten it; no alias may hold itself.")
        if values > MAX_VALUES:
            raise self._at(line).error("", f"more than {MAX_VALUES:,} values, with aliases expanded. Use fewer.")

    def _build(self, node: yaml.Node, key: str, depth: int) -> ConfigNode:
        self._values += 1
        self._check_limits(depth, self._values, node.start_mark.line)
        origin = self._at(node.start_mark.line)
        if node.tag not in _PLAIN_TAGS:
            raise origin.error(key, f"the YAML tag {node.tag} is not supported. Write a plain or a quoted value.")
        if isinstance(node, yaml.ScalarNode):
            text = None if node.tag == _TAG + "null" else node.value
            return ConfigNode(text, origin, quoted=node.style is not None)
        if isinstance(node, yaml.SequenceNode):
            return ConfigNode([self._build(item, key, depth + 1) for item in node.value], origin)
        return ConfigNode(self._entries(node, key, depth + 1), origin)

    def _entries(self, mapping: yaml.Node, section: str, depth: int) -> dict[str, ConfigNode]:
        own: dict[str, ConfigNode] = {}
        inherited: dict[str, ConfigNode] = {}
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
