"""Applying the edits in a reply: unified diffs, and SEARCH/REPLACE blocks.

A model miscounts lines and indents as it likes, and does not know what stands in the masked body. So only the text of
an edit must match, apart from white space, and any placeholder matches the masked body.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from pytest_methodgen.answers.answer import Answer, MalformedError, Patch, Tree
from pytest_methodgen.answers.bodies import is_placeholder
from pytest_methodgen.answers.diffs import FileDiff, Hunk, inside_the_project, lines_of, parse_diff
from pytest_methodgen.java.lexing import first_unquoted, lex
from pytest_methodgen.records import HOLE, Task

_SEARCH = re.compile(r"^[ \t]*[<-]{5,9} ?SEARCH[ \t>]*\r?\n", re.M)
_REST_OF_A_BLOCK = re.compile(r"(.*?)^[ \t]*={5,9}[ \t]*\r?\n(.*?)^[ \t]*[>+]{5,9} ?REPLACE", re.M | re.S)
_FILE_NAME = re.compile(r"^[#*`/\s]*?(?:(?:file|path):\s*[*`]*)?([\w.$-]*/[\w./$-]+\.\w+|[\w$-]+\.java)[*`:\s]*$", re.I)
_DIFF = re.compile(r"^(?:diff --git |--- .*\n\+\+\+ |@@ .*\n[ +-]|@@\r?\n[ +-])", re.M)
_ADDED = re.compile(r"^\+(?:  |\t)", re.M)
_UNMARKED = re.compile(r"^(?=[^-+@ \\\n].*[{};]\r?$|@\w|}|/\*|//)", re.M)
"""A line of code that has no mark is context."""


@dataclass(frozen=True)
class Edit:
    """An edit is one piece of a reply, in one of the two shapes."""

    shape: str
    start: int
    files: list[FileDiff]


def search_blocks(reply: str) -> list[Edit]:
    """Return each SEARCH/REPLACE block. It is for the file that was last named on a line of its own."""
    edits, name, passed = [], "", 0
    for opening in _SEARCH.finditer(reply) if first_unquoted(_SEARCH, reply) else ():
        if not (rest := _REST_OF_A_BLOCK.match(reply, opening.end())) or _SEARCH.search(rest[0]):
            raise MalformedError("the reply has a SEARCH/REPLACE block that does not end")
        above = [line for line in reply[passed : opening.start()].splitlines() if line.strip()][-2:]
        name = next(filter(None, map(file_named_by, above)), name)
        hunk, passed = Hunk(tuple(lines_of(rest[1])), tuple(lines_of(rest[2]))), rest.end()
        edits.append(Edit("SEARCH/REPLACE block", opening.start(), [FileDiff(name, name, [hunk])]))
    return edits


def is_marked(block: str) -> bool:
    """Tell whether a code block has a diff's marks in its margin, as no Java has."""
    return first_unquoted(_ADDED, block) is not None and all(line[:1] in " +-\t}" for line in block.splitlines()[1:])


def diff_in(text: str, start: int, *, is_labelled: bool) -> Edit | None:
    """Return the diff that a piece of a reply is. One that is labelled as a diff needs no header."""
    found = _DIFF.search(text) if is_labelled else first_unquoted(_DIFF, text)
    if not (found or is_labelled):
        return None
    diff = text[found.start() :] if found else "@@\n" + text.strip("\r\n")
    files = parse_diff(_UNMARKED.sub(" ", diff), counted=False)
    return Edit("unified diff", start, files)


def without_own_file(edit: Edit, task: Task, tree: Tree) -> Edit:
    return replace(edit, files=[file for file in edit.files if _name_of(file, task, tree) != task.file_path])


def new_texts_in_own_file(edit: Edit, task: Task, tree: Tree) -> list[str]:
    own = (file for file in edit.files if _name_of(file, task, tree) == task.file_path)
    return ["".join(hunk.new) for file in own for hunk in file.hunks]


def applied(edits: Sequence[Edit], patch: Patch, task: Task, tree: Tree) -> Answer:
    """Apply edits to the files of `patch`. One that fits only an earlier version of its file undoes the drafts."""
    versions, dropped = {name: [tree.read(name), text] for name, text in patch.items()}, []
    for shape, file in ((edit.shape, file) for edit in edits for file in edit.files):
        if not tree.is_main(name := _name_of(file, task, tree)):
            dropped.append(name)
            continue
        own = versions.setdefault(name, [tree.read(name)])
        source = full_name(file.source, task, tree) if file.source and file.target else name
        is_moved = source != name and own[-1] is None and tree.is_main(source)
        if is_moved:
            own.append((former := versions.setdefault(source, [tree.read(source)]))[-1])
            former += [] if file.keeps_source else [None]
        texts = (
            text or "" for text in ([None] if file.source is None else reversed(own)) if not isinstance(text, bytes)
        )
        results = (result for text in texts for result in _edited(text, file.hunks, task))
        own.append(next(results, None) if file.target is not None and (file.hunks or is_moved) else None)
        if file.target is not None and own[-1] is None:
            raise MalformedError(f"the reply's {shape} does not apply to {name}")
    return Answer.of_patch(task, tree, {name: own[-1] for name, own in versions.items()}, dropped)


def _name_of(file: FileDiff, task: Task, tree: Tree) -> str:
    fitting = (path for path, text in task.files.items() if _with_hunks(text, file.hunks) is not None)
    return full_name(file.target or file.source or next(fitting, task.file_path), task, tree)


def full_name(name: str, task: Task, tree: Tree) -> str:
    """Return the path of the task's file that a reply names in short, or else the name as it is."""
    ending = PurePosixPath(name).name if task.kind == "method" else name
    own = [path for path in task.starting_files if f"/{path}".endswith(f"/{ending}")]
    return own[0] if len(own) == 1 and not (tree.is_main(name) and tree.read(name)) else name


def file_named_by(line: str) -> str | None:
    found = _FILE_NAME.match(line[:500])
    return inside_the_project(found[1]) if found else None


def _edited(text: str, hunks: list[Hunk], task: Task) -> Iterator[str]:
    """Yield the results of an edit: with each placeholder that the model may have meant, and on the text as it is."""
    stub = task.starting_file[len(task.before) : len(task.starting_file) - len(task.after)]
    removed = ("".join(line for line in hunk.old if line not in hunk.new) for hunk in hunks)
    inside = (own for hunk in hunks for own in re.findall(r"\{([^{}]*)\}", "".join(hunk.old)))
    for placeholder in (
        dict.fromkeys([HOLE, "", *removed, *inside]) if task.kind == "method" and text.count(stub) == 1 else ()
    ):
        if is_placeholder(code := lex(placeholder).code) or re.fullmatch(r"\s*return (null|0|false);\s*", code):
            result = _with_hunks(text.replace(stub, block := f"{{\n{placeholder.strip()}\n}}"), hunks)
            if result is not None and block not in result:
                yield result
    if (result := _with_hunks(text, hunks)) is not None:
        yield result


def _with_hunks(text: str, hunks: list[Hunk]) -> str | None:
    shift = 0
    for hunk in hunks:
        if (span := _place_of(hunk, text, shift)) is None:
            return None
        shift += len(hunk.new) - len(hunk.old)
        new, rest = "".join(hunk.new), text[span[1] :]
        new = new.strip() if span[0] < span[1] else new
        would_hide_code = "//" in new.rpartition("\n")[2] and rest.partition("\n")[0].strip()
        text = text[: span[0]] + new + "\n" * bool(would_hide_code) + rest
    return text


def _place_of(hunk: Hunk, text: str, shift: int) -> tuple[int, int] | None:
    """Of several places with the hunk's old text, take the one at the line that it names, or else the only one."""
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    said = None if hunk.place is None else starts[max(0, min(hunk.place + shift, len(starts) - 1))]
    if not (old := "".join("".join(hunk.old).split())):
        return (0, 0) if not text else None if said is None else (said, said)
    places = [at for at, one in enumerate(text) if not one.isspace()]
    found = re.finditer(re.escape(old), "".join(text.split()))
    spans = [(places[one.start()], places[one.end() - 1] + 1) for one in found]
    spans = [span for span in spans if not any(at and re.fullmatch(r"\w\w", text[at - 1 : at + 1]) for at in span)]
    if said is not None:
        return min(spans, key=lambda span: abs(span[0] - said), default=None)
    return spans[0] if len(spans) == 1 else None
