"""Putting the code blocks of a reply into the files of a feature or a commit."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from pytest_methodgen.answers.answer import Content, Tree
from pytest_methodgen.answers.diffs import inside_the_project
from pytest_methodgen.answers.edits import full_name
from pytest_methodgen.answers.imports import imports_in, with_imports, without_imports
from pytest_methodgen.answers.members import Member, all_members, constants_in, constants_of, members_in, members_of
from pytest_methodgen.answers.whole_files import is_all_of
from pytest_methodgen.java.lexing import Lexed, lex
from pytest_methodgen.java.outline import top_level_types
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.records import STUB, Task

_WORD = re.compile(r"[\w$]+")
_VISIBILITY = {"public", "protected", "private"}
_DEEPEST_TYPE = 8


class FilesOfAReply:
    """Blocks are taken in order, so that a later version of a member wins."""

    def __init__(self, task: Task, tree: Tree, reply: str) -> None:
        self._task, self._tree, self._reply = task, tree, reply
        self.patch: dict[str, Content] = {}
        self.dropped: list[str] = []
        self.found_code = False

    def add(self, name: str | None, text: str) -> None:
        """Take a code block, for the file that the reply has named if it has."""
        source = lex(text)
        if name and not name.endswith(".java"):
            self._write(full_name(name, self._task, self._tree), text.lstrip("\r\n"))
            return
        members = list(members_in(source, classes=[PurePosixPath(path).stem for path in self._task.files]))
        types = [one for one in members if one.kind == "type" and not one.modifiers & {"private", "static"}]
        named = name and full_name(name, self._task, self._tree)
        if named and "/" in named and not self._tree.is_main(named):
            self.dropped.append(named)
        elif "@Test" in source.code and not named:
            return
        elif named and "/" in named and self._text(named) is None:
            self._write(named, text.strip() + "\n" if types else None)
        else:
            homes: dict[str, list[Member]] = {named: members} if named and "/" in named else self._homes(members)
            for path, own in homes.items():
                self._merge(path, source, own)

    def _text(self, path: str) -> str | None:
        text = self.patch[path] if path in self.patch else self._tree.read(path) if self._tree.is_main(path) else None
        return text if isinstance(text, str) else None

    def _write(self, path: str, text: str | None) -> None:
        if not self._tree.is_main(path):
            self.dropped.append(path)
        elif text is not None:
            self.found_code, self.patch[path] = True, text

    def _homes(self, members: Sequence[Member]) -> dict[str, list[Member]]:
        """Find the file of each member of a block that names none. A new member goes with the known ones before it."""
        paths = [path for path in dict.fromkeys([*self._task.files, *self.patch]) if path.endswith(".java")]
        known = {path: list(all_members(lex(self._text(path) or ""))) for path in paths}

        def home(member: Member) -> str | None:
            holders = [(path, old) for path, own in known.items() for old in own if member.key == old.key]
            stubs = [pair for pair in holders if STUB in pair[1].text]
            files = {path for path, _ in stubs or holders}
            return files.pop() if len(files) == 1 else None if files else self._file_of_a_type(member)

        found = [home(member) for member in members]
        last = next(filter(None, found), None) or next(reversed(self.patch), paths[0] if len(paths) == 1 else None)
        homes: dict[str, list[Member]] = {}
        for member, own in zip(members, found, strict=True):
            # The statements and classes of an example look like members.
            is_meant = member.modifiers & {"private", "protected"} or self._is_used(member)
            if path := own or (last if is_meant and (member.kind != "field" or member.modifiers) else None):
                homes.setdefault(last := path, []).append(member)
        return homes

    def _is_used(self, member: Member) -> bool:
        around = f"{self._task.statement} {self._reply.replace(member.text, '')}"
        return member.kind == "initialiser" or (member.names[0] != "main" and member.names[0] in _WORD.findall(around))

    def _file_of_a_type(self, member: Member) -> str | None:
        """Return the file of a top-level type that the task does not show, by the statement or by its package."""
        if member.kind != "type" or member.modifiers & {"private", "static", "protected"}:
            return None
        name, package = f"{member.names[0][:200]}.java", top_level_types(member.source.text)[0]
        if said := re.search(rf"(?m)^// (\S+/{re.escape(name)})$", self._task.statement):
            return said[1]
        own = self._task.class_fqn.rpartition(".")[0].replace(".", "/")
        root = str(PurePosixPath(self._task.file_path).parent).removesuffix(own)
        path = inside_the_project(str(PurePosixPath(root, package.replace(".", "/") or own, name)))
        return path if self._text(path) is not None or (package and "public" in member.modifiers) else None

    def _merge(self, path: str, source: Lexed, members: Sequence[Member]) -> None:
        if (text := self._text(path)) is None:
            self._write(path, source.text.strip() + "\n")
            return
        file = lex(text)
        if _is_whole(source, file):
            text = source.text.strip() + "\n"
        else:
            for member in members:
                text = _with_top_level(text, member, PurePosixPath(path).stem)
        outdated = set(self._outdated(file, lex(text), imports_in(source.code)))
        text = without_imports(text, outdated)
        present = imports_in(lex(text).code)
        taken = {name.rpartition(".")[2] for name in present if not name.startswith("static ")} - {"*"}
        used = {"*", *_WORD.findall(lex(text).code)} - taken
        offered = dict.fromkeys(name for one in (source, file) for name in imports_in(one.code) if name not in outdated)
        new = [name for name in offered if name not in present and name.rpartition(".")[2] in used]
        self._write(path, with_imports(text, new) if members or new else None)

    def _outdated(self, old: Lexed, new: Lexed, offered: Sequence[str]) -> Iterator[str]:
        """Yield the imports that the change has left unused, and those of a class that the reply moves."""
        before, after = (_WORD.findall(one.code) for one in (old, new))
        moved = {name.rpartition(".")[2] for name in offered if f"{name.replace('.', '/')}.java" in self._reply}
        for name in imports_in(new.code):
            word = name.rpartition(".")[2]
            if before.count(word) > after.count(word) == 1 or (word in moved and name not in offered):
                yield name


def _is_whole(shown: Lexed, file: Lexed) -> bool:
    """An enum that has only constants is whole if none is missing."""
    members, old = list(all_members(shown)), list(all_members(file))
    given, known = ({name for one in own if one.kind == "type" for name in constants_in(one)} for own in (members, old))
    is_abridged = any(one.is_abridged and one.content != "{}" for one in members)
    return is_all_of(shown, file) and not is_abridged and (given >= known or any(one.kind != "type" for one in old))


def _with_top_level(text: str, member: Member, stem: str) -> str:
    """Put a member of a block's top level into the class that has one like it, or else into the file's main class."""
    file = lex(text)
    types = [one for one in all_members(file) if one.kind == "type"]
    if member.kind == "type" and (same := next((one for one in types if one.key == member.key), None)):
        return _with_type(text, same, member, 0)
    holders = [(kind, old) for kind in types for old in members_of(file, kind) if member.is_a_version_of(old)]
    holders.sort(key=lambda pair: STUB not in pair[1].text)
    main = [kind for kind in types if kind.names[0] == stem] or types
    if member.kind == "type" and not member.modifiers & {"private", "static", "protected"}:
        return f"{text.rstrip()}\n\n{re.sub(r'public ', '', member.text, count=1)}\n"
    return _with_members(text, holders[0][0] if holders else main[0], [member], 0) if types else text


def _with_type(text: str, old: Member, new: Member, depth: int) -> str:
    """A reply often shortens a class's header, so that counts only if it has a word that the old one lacks."""
    text = _with_members(text, old, list(members_of(new.source, new)), depth + 1)
    known_constants, given = constants_in(old), constants_in(new)
    # A list of all the constants also gives their order.
    constants = given if given.keys() >= known_constants.keys() else known_constants | given
    if list(map(normal_form, constants.values())) != list(map(normal_form, known_constants.values())):
        start, end = constants_of(old)
        text = text[:start] + "".join(f"\n    {one}," for one in constants.values())[:-1] + ";" + text[end:]
    header, known = (set(_WORD.findall(one.source.code[one.start : one.middle])) for one in (new, old))
    if header - known - _VISIBILITY or (header - known and depth):
        text = text[: old.start] + new.source.text[new.start : new.middle] + text[old.middle :]
    return text


def _with_members(text: str, owner: Member, members: Sequence[Member], depth: int) -> str:
    """Replace or add members. Nothing changes before the end of the owner's header, or of its constants."""
    for member in members:
        file = lex(text)
        owner = next((one for one in all_members(file) if one.start == owner.start), owner)
        existing = list(members_of(file, owner))
        old = next((one for one in existing if member.is_a_version_of(one)), None)
        is_a_mention = member.is_abridged and (member.content != "{}" or bool(old and "/" in member.text[-80:]))
        if old and member.kind == "type" and depth < _DEEPEST_TYPE:
            text = _with_type(text, old, member, depth)
        elif is_a_mention or STUB in member.text or (old and len(old.names) > 1 and member.names != old.names):
            continue
        elif old:
            text = text[: old.start] + _replacement(member, old) + text[old.end :]
        else:
            at, line = _place_for(member, owner, existing), "\r\n" if "\r\n" in text else "\n"
            is_open = constants_of(owner)[1] == owner.end - 1 and "enum" in owner.header
            text = text[:at] + f"{line};" * is_open + f"{line}{line}    {member.text}" + text[at:]
    return text


def _replacement(member: Member, old: Member) -> str:
    """A member keeps its comments and annotations if the reply gives none, and a field its value."""
    if member.kind == "field" and member.content == ";" and member.header == old.header:
        return old.text
    lead = re.compile(r"(?:\s|@\s*[\w.]+\s*(?:\((?:[^()]|\([^()]*\))*\))?)*")
    ends = [found.end() if (found := lead.match(one.source.code, one.start)) else one.start for one in (old, member)]
    is_annotated = "@" in member.source.code[member.start : ends[1]]
    keeps = not is_annotated and (ends[1] == member.start or "@" in old.source.code[old.start : ends[0]])
    return old.source.text[old.start : ends[0]] + member.source.text[ends[1] : member.end] if keeps else member.text


def _place_for(member: Member, owner: Member, existing: Sequence[Member]) -> int:
    """A field comes as early as what it uses allows, since the class's initialisers may use it."""
    words = set(_WORD.findall(member.code))

    def needed() -> Iterator[int]:
        for old in existing:
            is_state = old.kind in ("field", "initialiser")
            names = old.names or [
                name for one in existing if one.kind == "field" for name in one.names if name in old.code
            ]
            if member.kind not in ("field", "initialiser") or (is_state and not words.isdisjoint(names)):
                yield old.end

    return max([constants_of(owner)[1], *needed()])
