"""Applying the edits in a reply: unified diffs, and SEARCH/REPLACE blocks.

A model miscounts lines and indents as it likes, and does not know what stands in the masked body. So only the text of
an edit must match, apart from white space, and any placeholder matches the masked body.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from pytest_methodgen.answers.answer import Content, MalformedError, Patch, Tree
from pytest_methodgen.answers.diffs import FileDiff, Hunk, inside_the_project, lines_of, parse_diff
from pytest_methodgen.java.lexing import first_unquoted, lex
from pytest_methodgen.records import HOLE, Task

_SEARCH = re.compile(r"^[ \t]*<{5,9} ?SEARCH[ \t>]*\r?\n", re.M)
_REST_OF_A_BLOCK = re.compile(r"(.*?)^[ \t]*={5,9}[ \t]*\r?\n(.*?)^[ \t]*>{5,9} ?REPLACE", re.M | re.S)
_FILE_NAME = re.compile(r"^[#*`/\s]*?(?:(?:file|path):\s*[*`]*)?([\w./$-]+\.\w+)[*`:\s]*$", re.I)
_DIFF = re.compile(r"^(?:diff --git |--- .*\n\+\+\+ |@@ .*\n[ +-]|@@\r?\n[ +-])", re.M)
_PLACEHOLDER = re.compile(r"(\.\.\.|throw new \w*(Unsupported|NotImplemented)\w*\(\"*\);|return (null|0|false);)?")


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
        name = next((inside_the_project(found[1]) for line in above if (found := _FILE_NAME.match(line[:500]))), name)
        hunk, passed = Hunk(tuple(lines_of(rest[1])), tuple(lines_of(rest[2]))), rest.end()
        edits.append(Edit("SEARCH/REPLACE block", opening.start(), [FileDiff(name, name, [hunk])]))
    return edits


def diff_in(text: str, start: int, *, is_labelled: bool) -> Edit | None:
    """Return the diff that a piece of a reply is. One that is labelled as a diff needs no header."""
    found = _DIFF.search(text) if is_labelled else first_unquoted(_DIFF, text)
    if not (found or is_labelled):
        return None
    files = parse_diff(text[found.start() :] if found else "@@\n" + text.strip("\r\n"), counted=False)
    return Edit("unified diff", start, files)


def applied(edit: Edit, patch: Patch, task: Task, tree: Tree) -> tuple[Patch, list[str]]:
    """Return `patch` after an edit, and the files whose edits are dropped.

    An edit that applies only to the file as it starts takes the place of the earlier ones, which were drafts.
    """
    patch, dropped = dict(patch), []
    for file in edit.files:
        name = file.target or file.source or ""
        name = task.file_path if not name or f"/{task.file_path}".endswith(f"/{name}") else name
        is_own = PurePosixPath(name).name == PurePosixPath(task.file_path).name
        name = task.file_path if is_own and not (tree.is_main(name) and tree.read(name)) else name
        if not tree.is_main(name):
            dropped.append(name)
        elif file.target is None:
            patch[name] = None
        else:
            starts: list[Content] = (
                [None] if file.source is None else [patch.get(name, tree.read(name)), tree.read(name)]
            )
            starts[1:1] = _with_placeholders(starts[0], file.hunks, task) if name == task.file_path else []
            starts += _with_placeholders(task.starting_file, file.hunks, task) if name == task.file_path else []
            results = (_with_hunks(text or "", file.hunks, task) for text in starts if not isinstance(text, bytes))
            if not file.hunks or (result := next((one for one in results if one is not None), None)) is None:
                raise MalformedError(f"the reply's {edit.shape} does not apply to {name}")
            patch[name] = result
    return patch, dropped


def _with_placeholders(text: Content, hunks: list[Hunk], task: Task) -> Iterator[str]:
    """Yield a file whose stub still stands, with each placeholder that the model may have meant."""
    stub = task.starting_file[len(task.before) : len(task.starting_file) - len(task.after)]
    if isinstance(text, str) and text.count(stub) == 1:
        removed = ("".join(line for line in hunk.old if line not in hunk.new) for hunk in hunks)
        inside = (own for hunk in hunks for own in re.findall(r"\{([^{}]*)\}", "".join(hunk.old)))
        for placeholder in dict.fromkeys([HOLE, "", *removed, *inside]):
            if _PLACEHOLDER.fullmatch(" ".join(lex(placeholder).code.split())):
                yield text.replace(stub, f"{{\n{placeholder.strip()}\n}}")


def _with_hunks(text: str, hunks: list[Hunk], task: Task) -> str | None:
    for hunk in hunks:
        if (span := _place_of(hunk, text, task)) is None:
            return None
        new, rest = "".join(hunk.new), text[span[1] :]
        new = new.strip() if span[0] < span[1] else new
        would_hide_code = "//" in new.rpartition("\n")[2] and rest.partition("\n")[0].strip()
        text = text[: span[0]] + new + "\n" * bool(would_hide_code) + rest
    return text


def _place_of(hunk: Hunk, text: str, task: Task) -> tuple[int, int] | None:
    """Of several places with the hunk's old text, take the one at the line that it names, or else the only one."""
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    said = None if hunk.place is None else starts[max(0, min(hunk.place, len(starts) - 1))]
    if not (old := "".join("".join(hunk.old).split())):
        return (0, 0) if not text else None if said is None else (said, said)
    places = [at for at, one in enumerate(text) if not one.isspace()]
    found = re.finditer(re.escape(old), "".join(text.split()))
    spans = [(places[one.start()], places[one.end() - 1] + 1) for one in found]
    spans = [span for span in spans if not any(at and re.fullmatch(r"\w\w", text[at - 1 : at + 1]) for at in span)]
    if said is not None:
        return min(spans, key=lambda span: abs(span[0] - said), default=None)
    return spans[0] if len(spans) == 1 else None
