"""Other names for the project's own identifiers, which keep their meaning but not their spelling."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from itertools import count

from pytest_methodgen.java.lexing import KEYWORDS, lex
from pytest_methodgen.project.methods import Extraction
from pytest_methodgen.records import Task

_IDENTIFIER = re.compile(r"(?:(?<![\w$\\])|(?<=\\[tnrbfs]))(?:[^\W\d]|\$)[\w$]*")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NEVER_RENAMED = {
    "var",
    "yield",
    "record",
    "sealed",
    "permits",
    "when",
    "length",
    "value",
    "serialVersionUID",
    "org",
    "com",
}
_SYNONYMS = dict(
    pair.split(":")
    for pair in """get:fetch set:assign has:holds add:include append:attach remove:discard create:make build:assemble
    find:locate parse:decode print:emit write:output read:load handle:treat process:work check:verify validate:verify
    convert:turn format:render update:refresh init:prepare clear:wipe count:tally size:extent index:position
    value:datum values:data name:label names:labels type:kind default:standard max:largest min:smallest
    exception:failure builder:maker parser:decoder formatter:renderer handler:treater util:tools utils:tools
    text:wording line:row option:choice options:choices token:piece tokens:pieces""".split()  # noqa: SIM905
)

Replacement = tuple[int, int, str]


def own_names(extraction: Extraction, library: Set[str]) -> set[str]:
    """Return the names of the project's packages, classes, methods, fields and parameters that no `library` has.

    An accessor that a processor adds keeps its name, and so does its field, since only that shows the accessor. So
    does an enum's constant, whose name is also a value.
    """
    members = (*extraction.methods, *extraction.declarations)
    names = {part for kind in extraction.classes for part in kind.name.split(".") if "$" not in part}
    names |= {name for kind in extraction.classes for name, _ in kind.fields}
    names |= {one.name for one in members if one.name != "<init>"}
    names |= {name for one in members for name in re.findall(r"([\w$]+)[,)]", re.sub(r"<[^()]*?>", "", one.signature))}
    added = (one.name for one in extraction.declarations if not {"abstract", "native"} & set(one.modifiers))
    accessors = filter(None, (re.fullmatch(r"(?:get|set|is|with)([A-Z])(\w*)", name) for name in added))
    kept = {name for found in accessors for name in (found[0], found[1].lower() + found[2])}
    enums = (kind for kind in extraction.classes if any(one.startswith("java.lang.Enum") for one in kind.supertypes))
    kept |= {name for kind in enums for name, own in kind.fields if own == kind.name}
    return {name for name in names - kept - library - KEYWORDS - _NEVER_RENAMED if len(name) > 1}


class Renaming:
    """A renaming gives each of the project's own names a new one, which is none of the `taken` words."""

    def __init__(self, own: Collection[str], methods: Set[str], taken: Set[str]) -> None:
        self._new: dict[str, str] = {}
        used = {*taken, *own, *KEYWORDS}
        for name in sorted(own):
            self._new[name] = next(other for other in _alternatives(name, name in methods) if other not in used)
            used.add(self._new[name])
        self._old = {new: old for old, new in self._new.items()}

    def task(self, task: Task) -> Task:
        """Return a task as the model sees it. Its ids stay."""
        changes = list(self._replacements(task.before, self._new, {}))

        def moved(at: int) -> int:
            return at + sum(len(new) - (end - start) for start, end, new in changes if end <= at)

        texts = {name: self.forward(getattr(task, name)) for name in ("class_fqn", "method_name", "signature", "after")}
        places = {
            "declaration_start": moved(task.declaration_start),
            "class_headers": tuple((moved(start), moved(end)) for start, end in task.class_headers),
        }
        return task.model_copy(update={"before": _applied(task.before, changes), **texts, **places})

    def forward(self, code: str) -> str:
        """Rename code and its comments. Strings stay, since tests compare them."""
        return _applied(code, list(self._replacements(code, self._new, {})))

    def words_back(self, text: str) -> str:
        """Put the true names into any text, such as a whole prompt."""
        return _IDENTIFIER.sub(lambda found: self._old.get(found[0], found[0]), text)

    def undoing(self, prompt: str) -> Callable[[str], str]:
        """Return a function that puts the true names into an answer's code, and into its strings, which may name them.

        A true name for which the prompt showed another, as one from memory, becomes a name that does not exist. One
        that the prompt did not show may be a fair guess, and stays. No two names of the answer become one.
        """
        shown = set(_IDENTIFIER.findall(prompt))
        in_strings = {new: old for new, old in self._old.items() if new in shown}

        def back(code: str) -> str:
            used = set(_IDENTIFIER.findall(lex(code).code))
            names = {new: old for new, old in self._old.items() if old not in used}
            names |= in_strings | {old: new for new, old in in_strings.items()}
            return _applied(code, list(self._replacements(code, names, in_strings)))

        return back

    def _replacements(
        self, code: str, names: Mapping[str, str], in_strings: Mapping[str, str]
    ) -> Iterator[Replacement]:
        lexed = lex(code)
        for found in (found for found in _IDENTIFIER.finditer(code) if found[0] in names):
            kind = span.kind if (span := lexed.span_at(found.start())) else "code"
            is_a_name = kind == "comment" and (found[0] in self._old or not _is_prose(found))
            if kind == "code" or is_a_name or (kind != "comment" and found[0] in in_strings):
                yield found.start(), found.end(), names[found[0]]


def _is_prose(word: re.Match[str]) -> bool:
    """Tell whether a name in a comment is more likely a plain word."""
    before = word.string[max(word.start() - 20, 0) : word.start()]
    is_marked = re.search(r"(@(param|throws|exception|see|link\w*|code)\s+|#|\w\.)$", before)
    return not is_marked and re.fullmatch(r"[A-Z]?[a-z]+|[A-Z]+", word[0]) is not None


def _applied(text: str, changes: list[Replacement]) -> str:
    ends = [0, *(end for _, end, _ in changes)]
    return "".join(text[at:start] + new for at, (start, _, new) in zip(ends, changes, strict=False)) + text[ends[-1] :]


def _alternatives(name: str, is_method: bool) -> Iterator[str]:
    """Yield names in the style of `name`: with a synonym for one of its words, or else with a word before it."""
    for word in _WORD.finditer(name):
        if other := _SYNONYMS.get(word[0].lower()):
            other = other.upper() if word[0].isupper() else other.title() if word[0].istitle() else other
            yield name[: word.start()] + other + name[word.end() :]
    if name.isupper():
        longer = f"THE_{name}"
    else:
        longer = f"My{name}" if name[0].isupper() else ("do" if is_method else "the") + name[0].upper() + name[1:]
    yield longer
    yield from (f"{longer}{number}" for number in count(2))
