"""Putting a reply's method into its file, with the reply's parameter names, members and imports."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pytest_methodgen.answers.answer import Answer, Tree
from pytest_methodgen.answers.bodies import Reading, Target
from pytest_methodgen.answers.imports import imports_in, wanted_imports, with_imports
from pytest_methodgen.answers.members import Member, free_names, members_in
from pytest_methodgen.answers.signatures import with_names_of
from pytest_methodgen.java.lexing import Lexed, lex
from pytest_methodgen.java.outline import Block, top_level_types
from pytest_methodgen.records import Task

_Change = tuple[int, int, str]


@dataclass(frozen=True, eq=False)
class _Offer:
    """A member of the reply, and the class of the file that it would go into."""

    member: Member
    scope: int
    """This is the place of that class's opening brace."""
    is_meant: bool
    """The reply shows it as part of its answer, so it counts even if nothing uses it."""
    may_replace: bool
    is_top_level: bool = False


def merged(task: Task, tree: Tree, answer: Reading, others: Sequence[Reading], *, is_completion: bool) -> Answer:
    return _Merge(task, tree, answer, others, is_completion).answer()


class _Merge:
    def __init__(
        self, task: Task, tree: Tree, reading: Reading, others: Sequence[Reading], is_completion: bool
    ) -> None:
        self._task, self._tree, self._reading, self._others = task, tree, reading, others
        self._is_completion = is_completion
        self._target = Target(task)
        self._file = self._target.file
        self._members_of = functools.cache(self._read_members)
        self._words = set(re.findall(r"[\w$]+", self._file.code))
        self._around = list(_ancestors(self._target.block))
        """These blocks of the file hold the method, the innermost first."""
        self._home = self._around[0].open if self._around else -1

    def answer(self) -> Answer:
        task, body = self._task, self._reading.body
        new, replacing = self._chosen()
        files = {name: text for offer in list(new) for name, text in self._own_file(offer, new)}
        members = [offer.member.text for offer in new] + [member.text for member, _ in replacing]
        block, text = self._reading.found.block, self._reading.text
        declared = task.before[task.declaration_start :]
        renamed = with_names_of(declared, text[block.start : block.open]) if block else declared
        changes = [(task.declaration_start, len(task.before) + len("{}"), f"{renamed}{{{body}}}")]
        changes += [(old.start, old.end, self._replacement(member, old)) for member, old in replacing]
        changes += self._insertions(new)
        file = self._file.text
        for start, end, part in sorted(changes, key=lambda change: change[:2], reverse=True):
            file = file[:start] + part + file[end:]
        offered = imports_in("\n".join(lex(one.text).code for one in (self._reading, *self._others)))
        imports = wanted_imports(offered, "\n".join([body, *members]), self._file.text)
        return Answer(
            {task.file_path: with_imports(file, imports), **files},
            body=body,
            imports=imports,
            declaration=None if renamed == declared else renamed,
            members=tuple(members),
        )

    def _chosen(self) -> tuple[list[_Offer], list[tuple[Member, Member]]]:
        """Return the new members that count, and each changed one with the file's own."""
        offers, replacing = dict[object, _Offer](), dict[int, tuple[Member, Member]]()
        for offer in self._offers():
            member, old = offer.member, self._existing(offer)
            if old is None:
                offers[offer.scope, member.key] = offer
            elif offer.may_replace and not member.is_abridged and not old.start <= len(self._task.before) < old.end:
                replacing[old.start] = member, old
        changed = [(member, old) for member, old in replacing.values() if member.content != old.content]
        code = "\n".join([lex(self._reading.body).code, *(member.code for member, _ in changed)])
        waiting, kept = [offer for offer in offers.values() if not self._is_elsewhere(offer.member)], list[_Offer]()
        while more := [offer for offer in waiting if offer.is_meant or self._is_used(offer.member, code, kept)]:
            kept, waiting = kept + more, [offer for offer in waiting if offer not in more]
            code += "\n".join(["", *(offer.member.code for offer in more)])
        return [offer for offer in offers.values() if offer in kept], changed

    def _offers(self) -> Iterator[_Offer]:
        """Yield the members of all pieces in the reply's order, so that a later version of one wins."""
        for reading in sorted([self._reading, *self._others], key=lambda one: one.place):
            source, found, is_answer = lex(reading.text), reading.found, reading is self._reading
            may_replace = not self._is_completion and (is_answer or not found.declared)
            if is_answer and not found.declared:
                start = found.end + source.code.startswith("}", found.end)
                yield from self._members(source, start, self._home, False, may_replace, top=True)
                continue
            levels = [
                block
                for block in _ancestors(found.block)
                if block.header.kind == "type" or (found.block and block is found.block.parent)
            ]
            is_meant = is_answer and not self._is_completion
            for block in levels:
                named = self._class_named(block.header.name)
                scope = self._home if named is None else named
                yield from self._members(
                    source, block.open + 1, scope, is_meant and named is not None, may_replace, found.block
                )
            yield from self._members(source, 0, self._home, is_meant and not levels, may_replace, found.block, top=True)

    def _members(
        self,
        source: Lexed,
        start: int,
        scope: int,
        is_meant: bool,
        may_replace: bool,
        own: Block | None = None,
        *,
        top: bool = False,
    ) -> Iterator[_Offer]:
        for member in members_in(source, start, self._target.simple_class_name):
            offer = _Offer(member, scope, is_meant, may_replace, top)
            if own and member.start <= own.open < member.end:
                continue
            if member.kind == "type" and (old := self._existing(offer)):
                yield from self._members(source, member.middle + 1, old.middle, is_meant, may_replace)
            # A block without the method may be an example of its use, whose statements look like fields.
            elif (
                own
                or not top
                or member.kind != "field"
                or member.modifiers & {"private", "static", "protected", "public"}
            ):
                yield offer

    def _class_named(self, name: str) -> int | None:
        return next((block.open for block in self._around if block.header.name == name), None)

    def _read_members(self, scope: int) -> list[Member]:
        return list(members_in(self._file, scope + 1, self._target.simple_class_name))

    def _existing(self, offer: _Offer) -> Member | None:
        scopes = [*(block.open for block in self._around), -1] if offer.is_top_level else [offer.scope]
        return next((old for scope in scopes for old in self._members_of(scope) if old.key == offer.member.key), None)

    def _is_elsewhere(self, member: Member) -> bool:
        """Tell whether a reply only repeats a type that the project has in another file."""
        if member.kind != "type" or member.modifiers & {"private", "static"}:
            return False
        sibling = str(PurePosixPath(self._task.file_path).with_name(f"{member.names[0][:200]}.java"))
        return member.names[0] in self._words or any(
            self._tree.is_main(path) and self._tree.read(path) is not None
            for path in (sibling, self._path_of(member))
            if path
        )

    def _is_used(self, member: Member, code: str, kept: Sequence[_Offer]) -> bool:
        if member.kind == "initialiser":
            return any(
                not free_names(member.code).isdisjoint(one.member.names) for one in kept if one.member.kind == "field"
            )
        is_new_word = self._words.isdisjoint(member.names)
        may_follow_a_dot = is_new_word and bool(member.modifiers & {"private", "static"})
        if free_names(code, qualified=may_follow_a_dot).isdisjoint(member.names):
            return False
        if member.kind != "method" or is_new_word or "..." in member.source.code[member.start : member.middle]:
            return True
        return len(member.parameters or ()) in _argument_counts(member.names[0], code)

    def _path_of(self, member: Member) -> str | None:
        """Return the file of a type that the reply shows in a block of its own, with a package."""
        package, types = top_level_types(member.source.text)
        own, folder = top_level_types(self._file.text)[0], PurePosixPath(self._task.file_path).parent
        is_alone = member.source.text != self._reading.text and types[:1] == [member.names[0]]
        if not (is_alone and re.fullmatch(r"\w+(\.\w+)*", package)):
            return None
        root = PurePosixPath(*folder.parts[: len(folder.parts) - len(own.split(".")) * bool(own)])
        return str(root / package.replace(".", "/") / f"{member.names[0]}.java")

    def _own_file(self, offer: _Offer, new: list[_Offer]) -> Iterator[tuple[str, str]]:
        if offer.member.kind == "type" and (path := self._path_of(offer.member)) and self._tree.is_main(path):
            new[:] = [one for one in new if one.member.source.text != offer.member.source.text]
            yield path, offer.member.source.text.strip() + "\n"

    def _replacement(self, member: Member, old: Member) -> str:
        """A method keeps its comments, annotations and modifiers, which a reply often leaves out."""
        if member.kind != "method":
            return member.text
        header = with_names_of(
            self._file.text[old.start : old.middle], member.source.text[member.start : member.middle]
        )
        return header + member.source.text[member.middle : member.end]

    def _insertions(self, new: Sequence[_Offer]) -> Iterator[_Change]:
        groups = defaultdict[tuple[int, bool], list[str]](list)
        for offer in new:
            member, text = offer.member, offer.member.text
            scope = self._around[-1].open if offer.is_top_level and self._must_be_outermost(member) else offer.scope
            if (
                offer.is_top_level
                and member.kind == "type"
                and not member.modifiers & {"private", "static", "protected"}
            ):
                text = f"static {text}"
            groups[scope, member.kind in ("field", "initialiser")].append(text)
        for (scope, is_state), texts in groups.items():
            existing, added = self._members_of(scope), "\n\n    " + "\n\n    ".join(texts)
            if is_state:
                # The class's own initialisers may run the method, so its fields come as early as they can.
                names = free_names(lex(added).code, qualified=True)
                needed = [old.end for old in existing if old.kind == "field" and not names.isdisjoint(old.names)]
                at = max([*needed, self._first_place(scope)])
            else:
                at = max([*(old.end for old in existing), self._first_place(scope)])
            yield at, at, added.replace("\n", "\r\n").replace("\r\r", "\r") if "\r\n" in self._file.text else added

    def _must_be_outermost(self, member: Member) -> bool:
        """Before Java 16, an inner class can have no static member."""
        is_static = "static" in member.modifiers or (member.kind == "type" and "private" not in member.modifiers)
        headers = (self._file.code[block.start : block.open] for block in self._around[:-1][:1])
        return is_static and any(not re.search(r"\b(static|enum|interface|record)\b", header) for header in headers)

    def _first_place(self, scope: int) -> int:
        """Return where a class's members start, which in an enum is after its constants."""
        code, depth = self._file.code, 0
        if re.search(r"\benum\s+[\w$]+[^;{}]*$", code[max(0, scope - 1000) : max(0, scope)]):
            for mark in re.compile(r"[{}();]").finditer(code, scope + 1):
                depth += (mark[0] in "({") - (mark[0] in ")}")
                if depth == 0 and mark[0] == ";":
                    return mark.end()
        return scope + 1


def _ancestors(block: Block | None) -> Iterator[Block]:
    while block and (block := block.parent):
        yield block


def _argument_counts(name: str, code: str) -> Iterator[int]:
    for call in re.finditer(rf"(?<![\w$]){re.escape(name)}\s*\(\s*(\))?", code):
        depth, commas = 1, 0
        for mark in () if call[1] else re.compile(r"[(){},]").finditer(code, call.end()):
            depth += (mark[0] in "({") - (mark[0] in ")}")
            commas += mark[0] == "," and depth == 1
            if depth == 0:
                break
        yield 0 if call[1] else commas + 1
