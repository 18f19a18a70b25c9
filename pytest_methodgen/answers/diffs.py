"""Unified diffs, as git writes them: reading, applying and writing."""

import base64
import codecs
import difflib
import hashlib
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pytest_methodgen.answers.answer import Answer, Content, MalformedError, Patch, Tree
from pytest_methodgen.records import Task

LARGEST_FILE = 16 << 20

_CONTEXT = 3
_HUNK = re.compile(r"@@(?: -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@)?")
# A name may hold spaces, and is then the same on both sides unless further lines give it.
_GIT_HEADER = re.compile(r'diff --git (?:(a/(.+)) (b/\2)|("[^"]+"|\S+) (.+))$')
_MOVE = re.compile(r"(rename|copy) (from|to) (.+)")
_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_NO_NEWLINE = "\n\\ No newline at end of file\n"


@dataclass(frozen=True)
class Hunk:
    old: tuple[str, ...]
    new: tuple[str, ...]
    """These are lines with their endings, context included."""
    place: int | None = None
    """The hunk says that this many lines stand before it."""


@dataclass
class FileDiff:
    source: str | None
    target: str | None
    """Either is None if the file is new, or removed. Both are empty if a reply names no file."""
    hunks: list[Hunk] = field(default_factory=list)
    binary: bytes | None = None
    keeps_source: bool = False


def answer_of_diff(diff: str, task: Task, tree: Tree) -> Answer:
    patch, dropped = dict[str, Content](), list[str]()
    try:
        if not (files := parse_diff(diff)) and diff.strip():
            raise MalformedError("the patch is no unified diff")
        for file in files:
            names = [name for name in (file.source, file.target) if name is not None]
            if not all(names):
                raise MalformedError("the patch has a hunk that names no file")
            dropped += [name for name in names if not tree.is_main(name)]
            if any(map(tree.is_main, names)):
                patch |= _applied(file, patch, tree)
    except MalformedError as error:
        return Answer(problem=str(error))
    return Answer.of_patch(task, tree, {path: new for path, new in patch.items() if new != tree.read(path)}, dropped)


def _applied(file: FileDiff, patch: Patch, tree: Tree) -> Patch:
    source, target = file.source, file.target
    old, existing = (name and tree.is_main(name) and patch.get(name, tree.read(name)) for name in (source, target))
    if source is not None and not isinstance(old, str | bytes):
        raise MalformedError(f"the patch does not apply: there is no main file {source}")
    if source != target and isinstance(existing, str | bytes):
        raise MalformedError(f"the patch does not apply: {target} exists already")
    new = file.binary if file.binary is not None else old or ""
    if file.hunks:
        if not isinstance(new, str):
            raise MalformedError(f"the patch does not apply: {source} is no text in its encoding")
        new = _with_hunks(new, file.hunks, source or target or "")
    assert not isinstance(new, bool)
    if target is None and new and file.hunks:
        raise MalformedError(f"the patch does not apply: it removes {source}, which has further lines")
    gone = {source: None} if source and source != target and not file.keeps_source else {}
    return {**gone, **({target: new} if target and tree.is_main(target) else {})}


def _with_hunks(text: str, hunks: list[Hunk], name: str) -> str:
    """As in git, a hunk may have moved, but all its lines must be there. Their endings need not match."""
    lines, parts, passed = lines_of(text), list[str](), 0
    bare = [line.rstrip("\r\n") for line in lines]
    for hunk in hunks:
        old, said = [line.rstrip("\r\n") for line in hunk.old], hunk.place or 0
        near = sorted(range(passed, len(lines) - len(old) + 1), key=lambda at: abs(at - said))
        places = (at for at in near if not old or (bare[at] == old[0] and bare[at : at + len(old)] == old))
        if (at := next(places, None)) is None:
            raise MalformedError(f"the patch does not apply: {name} lacks the lines of the hunk at line {said + 1}")
        has_lost_them = "\r\n" in text and tuple(lines[at : at + len(old)]) != hunk.old
        parts += [*lines[passed:at], *(re.sub(r"\r?\n", "\r\n", line) if has_lost_them else line for line in hunk.new)]
        passed = at + len(old)
    return "".join([*parts, *lines[passed:]])


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def parse_diff(diff: str, *, counted: bool = True) -> list[FileDiff]:
    """Read a diff, and pass over the text around it. Unless `counted`, the numbers of lines in hunks are ignored."""
    diff = diff.removeprefix("\ufeff")
    diff = diff.replace("\r\n", "\n") if diff.partition("\n")[0].endswith("\r") else diff
    lines, files, at, has_header = lines_of(diff if diff.endswith("\n") else f"{diff}\n"), list[FileDiff](), 0, False
    while at < len(lines):
        line, at = lines[at].rstrip("\n"), at + 1
        if header := _GIT_HEADER.match(line):
            files.append(FileDiff(_path(header[1] or header[4]), _path(header[3] or header[5])))
            has_header = True
        elif _starts_a_file(lines, at - 1):
            files += [] if has_header else [FileDiff("", "")]
            files[-1].source, files[-1].target = _path(line[4:]), _path(lines[at][4:].rstrip("\n"))
            at, has_header = at + 1, False
        elif numbers := _HUNK.match(line):
            files, has_header = files or [FileDiff("", "")], False
            hunk, at = _hunk(lines, at, numbers, counted=counted)
            files[-1].hunks.append(hunk)
        elif has_header:
            _read_header(line, files[-1], lines[at:] if line.startswith("literal ") else [])
    return files


def _read_header(line: str, file: FileDiff, rest: list[str]) -> None:
    if re.fullmatch(r"(new file mode|new mode|index \S+) 1[26]0000", line):
        raise MalformedError(f"the patch makes {file.target} a link, which could point outside the project")
    if line.startswith(("new file mode", "deleted file mode")):
        file.source, file.target = (None, file.target) if line.startswith("new") else (file.source, None)
    elif move := _MOVE.fullmatch(line):
        setattr(file, "source" if move[2] == "from" else "target", _path(move[3], prefixed=False))
        file.keeps_source = move[1] == "copy"
    elif file.binary is None and line.startswith("literal "):
        try:
            rows = rest[: rest.index("\n")] if "\n" in rest else rest
            packed = b"".join(base64.b85decode(row[1:].strip())[: _LENGTHS.index(row[0]) + 1] for row in rows)
            file.binary = zlib.decompressobj().decompress(packed, LARGEST_FILE)
        except (ValueError, zlib.error) as error:
            raise MalformedError(f"the patch has damaged binary data for {file.target}") from error
        if line != f"literal {len(file.binary)}":
            raise MalformedError(f"the patch has damaged or too much binary data for {file.target}")
    elif file.binary is None and line.startswith(("delta ", "Binary files ")):
        file.binary, file.hunks = b"", [Hunk((), ())]  # It cannot apply, but may still be dropped.


def _starts_a_file(lines: list[str], at: int) -> bool:
    return [line[:4] for line in lines[at : at + 2]] == ["--- ", "+++ "]


def _hunk(lines: list[str], at: int, numbers: re.Match[str], *, counted: bool) -> tuple[Hunk, int]:
    sizes, old, new = [int(numbers[2] or 1), int(numbers[3] or 1)], list[str](), list[str]()
    while at < len(lines) and lines[at][0] in " +-\n\\":
        if lines[at][0] != "\\" and ([len(old), len(new)] == sizes if counted else _starts_a_file(lines, at)):
            break
        mark, text = lines[at][0], lines[at][1:] or "\n"
        text = text[:-1] if lines[at + 1 : at + 2] and lines[at + 1].startswith("\\") else text
        old += [text] * (mark in " -\n")
        new += [text] * (mark in " +\n")
        at += 1
    goes_on = at < len(lines) and lines[at][0] in "+-" and lines[at] != "-- \n" and not _starts_a_file(lines, at)
    if counted and ([len(old), len(new)] != sizes or goes_on or not numbers[1]):
        raise MalformedError(f"the patch is damaged: the hunk `{numbers[0]}` has another number of lines than it says")
    return Hunk(tuple(old), tuple(new), int(numbers[1]) - bool(old) if numbers[1] else None), at


def _path(text: str, *, prefixed: bool = True) -> str | None:
    name = text.partition("\t")[0].strip()
    if name == "/dev/null":
        return None
    if name.startswith('"'):
        try:
            name = codecs.decode(name.strip('"').encode(), "unicode-escape").encode("latin-1").decode()
        except UnicodeError as error:
            raise MalformedError(f"the patch has a path that cannot be read: {name}") from error
    return inside_the_project(re.sub(r"^[ab]/", "", name) if prefixed else name)


def inside_the_project(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not name.isprintable():
        raise MalformedError(f"the patch points outside the project: {name[:200]!r}")
    return str(path)


def diff_of(patch: Patch, read: Callable[[str], Content]) -> str:
    return "".join(line for path, new in patch.items() for line in _diff_lines(path, read(path), new))


def _diff_lines(path: str, old: Content, new: Content) -> Iterator[str]:
    if old == new:
        return
    yield f"diff --git a/{path} b/{path}\n"
    yield from [f"{'new' if old is None else 'deleted'} file mode 100644\n"] * (old is None or new is None)
    if isinstance(old, bytes) or isinstance(new, bytes):
        before, after = (one.encode() if isinstance(one, str) else one for one in (old, new))
        packed = zlib.compress(after or b"")
        yield f"index {_blob_id(before)}..{_blob_id(after)}\nGIT binary patch\nliteral {len(after or b'')}\n"
        rows = (packed[at : at + len(_LENGTHS)] for at in range(0, len(packed), len(_LENGTHS)))
        yield from (*(f"{_LENGTHS[len(row) - 1]}{base64.b85encode(row, pad=True).decode()}\n" for row in rows), "\n")
        return
    a, b = lines_of(old or ""), lines_of(new or "")
    # difflib takes long over a large file, of which most is the same.
    start = max(_same_lines(a, b) - _CONTEXT, 0)
    end = max(_same_lines(a[start:][::-1], b[start:][::-1]) - 2 * _CONTEXT, 0)
    name = f"{path}\t" if " " in path else path
    source, target = "/dev/null" if old is None else f"a/{name}", "/dev/null" if new is None else f"b/{name}"
    for line in difflib.unified_diff(a[start : len(a) - end], b[start : len(b) - end], source, target):
        moved = re.sub(r"(?<=[-+])\d+", lambda found: str(int(found[0]) + start), line) if line[0] == "@" else line
        yield moved if moved.endswith("\n") else moved + _NO_NEWLINE


def _same_lines(a: list[str], b: list[str]) -> int:
    return next((at for at, (one, other) in enumerate(zip(a, b, strict=False)) if one != other), min(len(a), len(b)))


def _blob_id(data: bytes | None) -> str:
    return "0" * 40 if data is None else hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()
