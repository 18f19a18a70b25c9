"""Putting a reply's method into its file, with the reply's parameter names, members and imports."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from pytest_methodgen.answers.answer import Answer, Tree
from pytest_methodgen.answers.bodies import Reading, Target
from pytest_methodgen.answers.imports import imports_in, wanted_imports, with_imports
from pytest_methodgen.answers.members import Member, calls_in, free_names, members_in
from pytest_methodgen.answers.signatures import with_names_of
from pytest_methodgen.answers.whole_files import frame_of, is_all_of
from pytest_methodgen.java.lexing import Lexed, lex
from pytest_methodgen.java.outline import Block, top_level_types
from pytest_methodgen.records import Task

_VISIBILITY = {"public", "protected", "private"}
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
        self._classes = [block.header.name for block in self._around if block.header.kind == "type"]
        self._home = self._around[0].open if self._around else -1

    def answer(self) -> Answer:
        task, body = self._task, self._reading.body
        new, replacing = self._chosen()
        files = {name: text for offer in list(new) for name, text in self._own_file(offer, new)}
        members = [offer.member.text for offer in new] + [member.text for member, _ in replacing]
        block, text = self._reading.found.block, self._reading.text
        declared = task.before[task.declaration_start :]
        renamed = with_names_of(declared, text[block.start : block.open]) if block else declared
        if block and self._target.header.parameters is None and block.header.parameters is not None:
            renamed = text[block.start : block.open].lstrip()  # A compact constructor is spelt out.
        changes = [(task.declaration_start, len(task.before) + len("{}"), f"{renamed}{{{body}}}")]
        changes += [(old.start, old.end, self._replacement(member, old)) for member, old in replacing]
        changes += self._insertions(new)
        file = self._file.text
        for start, end, part in sorted(changes, key=lambda change: change[:2], reverse=True):
            file = file[:start] + part + file[end:]
        offered = imports_in("\n".join(lex(one.text).code for one in (self._reading, *self._others)))
        imports = wanted_imports(offered, "\n".join([body, *members]), self._file.text)
        shown, own = dict(self._other_files()), lex(text)
        if not self._is_completion and is_all_of(own, self._file) and frame_of(own) != frame_of(lex(file)):
            file, imports = text.strip() + "\n", ()
        return Answer(
            {
                task.file_path: with_imports(file, imports),
                **files,
                **{path: text for path, text in shown.items() if text},
            },
            dropped=tuple(path for path, text in shown.items() if not text),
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
                is_a_mention = member.is_abridged and (offer.scope, member.key) in offers
                if not (is_a_mention or self._is_elsewhere(member)):
                    offers[offer.scope, member.key] = offer
            elif offer.may_replace and not member.is_abridged and not old.start <= len(self._task.before) < old.end:
                replacing[old.start] = member, old
        changed = [(member, old) for member, old in replacing.values() if _changes(member, old)]
        code = "\n".join([lex(self._reading.body).code, *(member.code for member, _ in changed)])
        waiting, fields = list(offers.values()), set[str]()
        while more := self._used_by(code, waiting, fields):
            waiting, code = (
                [offer for offer in waiting if offer not in more],
                "\n".join(one.member.code for one in more),
            )
            fields |= {name for one in more if one.member.kind == "field" for name in one.member.names}
        return [offer for offer in offers.values() if offer not in waiting], changed

    def _offers(self) -> Iterator[_Offer]:
        """Yield the members of all pieces in the reply's order, so that a later version of one wins."""
        for reading in sorted([self._reading, *self._others], key=lambda one: one.place):
            source, found, is_answer = lex(reading.text), reading.found, reading is self._reading
            may_replace = not self._is_completion and (is_answer or not found.declared)
            if is_answer and not found.declared:
                start = found.end + source.code.startswith("}", found.end)
                for piece, at in ((lex(reading.text[: found.start]), 0), (source, start)):
                    yield from self._members(piece, at, self._home, False, may_replace, top=True)
                continue
            levels = [
                block
                for block in _ancestors(found.block)
                if block.header.kind == "type" or (found.block and block is found.block.parent)
            ]
            is_meant = is_answer and not self._is_completion
            for block in levels:
                named = self._class_named(block.header.name)
                scope, is_ours = self._home if named is None else named, named is not None
                yield from self._members(
                    source, block.open + 1, scope, is_meant and is_ours, may_replace and is_ours, found.block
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
        for member in members_in(source, start, self._classes):
            is_constructor = member.kind == "method" and member.names[0] in self._classes
            home = (is_constructor and self._class_named(member.names[0])) or scope
            offer = _Offer(member, home, is_meant and not member.is_abridged, may_replace, top)
            if own and member.start <= own.open < member.end:
                continue
            if member.kind == "type" and (old := self._existing(offer)):
                yield from self._members(source, member.middle + 1, old.middle, is_meant, may_replace)
            elif not top or member.kind != "field" or member.modifiers & {"static", *_VISIBILITY}:
                yield offer
            else:  # The statements of an example look like fields.
                yield replace(offer, is_meant=False, may_replace=False)

    def _class_named(self, name: str) -> int | None:
        return next((block.open for block in self._around if block.header.name == name), None)

    def _read_members(self, scope: int) -> list[Member]:
        return list(members_in(self._file, scope + 1, self._classes))

    def _existing(self, offer: _Offer) -> Member | None:
        scopes = [*(block.open for block in self._around), -1] if offer.is_top_level else [offer.scope]
        member = offer.member
        found = ((scope, old) for scope in scopes for old in self._members_of(scope) if member.is_a_version_of(old))
        # A nested class may have a namesake of a member around it.
        return next(
            (
                old
                for scope, old in found
                if scope == offer.scope or member.kind == "type" or member.is_abridged or not _changes(member, old)
            ),
            None,
        )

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

    def _used_by(self, code: str, offers: Sequence[_Offer], fields: set[str]) -> set[_Offer]:
        """Return the offers that are meant, that some code uses, or that initialise one of these fields."""
        free, calls = free_names(code, self._classes), calls_in(code)
        of_objects = set(re.findall(r"(?:(?<![\w$])[a-z][\w$]*+|[)\]])\s*\.\s*([\w$]+)", code))

        def is_used(member: Member) -> bool:
            if member.kind == "initialiser":
                return not fields.isdisjoint(re.findall(r"[\w$]+", member.code))
            if self._words.isdisjoint(member.names):
                return not free.isdisjoint(member.names) or (
                    member.names[0] in of_objects and ("private" in member.modifiers or not self._is_completion)
                )
            name = member.names[0]
            takes_any = member.kind != "method" or f"::{name}" in code or "..." in member.code
            return name in free and (takes_any or (name, len(member.parameters or ())) in calls)

        return {offer for offer in offers if offer.is_meant or is_used(offer.member)}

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

    def _other_files(self) -> Iterator[tuple[str, str | None]]:
        """Yield each file of the project that the reply shows, with its text unless a member is missing or abridged."""
        for member in (offer.member for offer in self._offers() if offer.member.kind == "type"):
            path = self._path_of(member)
            text = self._tree.read(path) if path and path != self._task.file_path and self._tree.is_main(path) else None
            if not (path and isinstance(text, str)):
                continue
            yield path, member.source.text.strip() + "\n" if is_all_of(member.source, lex(text)) else None

    def _replacement(self, member: Member, old: Member) -> str:
        """A method keeps its comments and annotations, which a reply often leaves out."""
        if member.kind != "method" or _redeclares(member, old):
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
                words = set(re.findall(r"[\w$]+", " ".join(one.member.code for one in new)))
                names = {name for old in existing if old.kind == "field" for name in old.names} & words
                state = (old for old in existing if old.kind in ("field", "initialiser"))
                needed = [
                    old.end for old in state if not names.isdisjoint(old.names or re.findall(r"[\w$]+", old.code))
                ]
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


def _changes(member: Member, old: Member) -> bool:
    """A reply often repeats a member without its visibility or a field without its value."""
    is_field = member.kind == "field"
    if is_field and (len(member.names + old.names) > 2 or member.content == ";" != old.content):
        return False
    return member.content != old.content or _redeclares(member, old)


def _redeclares(member: Member, old: Member) -> bool:
    return member.header not in (old.header, [word for word in old.header if word not in _VISIBILITY])
