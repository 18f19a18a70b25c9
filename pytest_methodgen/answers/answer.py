"""An answer is a patch to the tree from which its task starts."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from pytest_methodgen.answers.imports import import_statements, with_imports
from pytest_methodgen.java.blocks import find_again
from pytest_methodgen.java.lexing import stays_inside_braces
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.records import STUB, Task

Content = str | bytes | None
"""A file holds text, or bytes if it is no text. None means that there is no such file."""

Patch = Mapping[str, Content]
"""A patch maps paths, from the build's folder, to their new content."""


class MalformedError(ValueError):
    """An answer cannot be read. The message names its shape, and says why."""


class Tree(Protocol):
    """A tree is the project as a task starts."""

    def is_main(self, path: str) -> bool:
        """Tell whether edits to this file count, because it is a main source or resource."""

    def read(self, path: str) -> Content:
        """Return a main file. Raise MalformedError if no file can have this path."""


def added_lines(old: Content, new: Content) -> str:
    before, after = (text.splitlines() if isinstance(text, str) else [] for text in (old, new))
    matcher = difflib.SequenceMatcher(None, [line.strip() for line in before], [line.strip() for line in after])
    changes = (change for change in matcher.get_opcodes() if change[0] != "equal")
    return "".join(f"{line}\n" for *_, start, end in changes for line in after[start:end])


@dataclass(frozen=True)
class Answer:
    patch: Patch = field(default_factory=dict)
    problem: str | None = None
    """This says why the answer is malformed. It then has no patch."""
    body: str | None = None
    """This is the text between the masked method's braces, unless the method is gone.

    For a feature or a commit, it is the lines that the patch adds.
    """
    imports: tuple[str, ...] = ()
    """These were added to the method's file."""
    dropped: tuple[str, ...] = ()
    """Edits to these files do not count."""
    reasoning: str | None = None
    declaration: str | None = None
    """This is the method's declaration, if the answer has given its parameters other names."""
    members: tuple[str, ...] = ()
    """A reply has these members beside the method."""

    @classmethod
    def of_body(cls, task: Task, body: str, imports: Sequence[str] = ()) -> Self:
        if not stays_inside_braces(body):
            return cls(problem="the body does not stay inside its braces")
        text = with_imports(f"{task.before}{{{body}}}{task.after}", imports)
        return cls({task.file_path: text}, body=body, imports=tuple(imports))

    @classmethod
    def of_patch(cls, task: Task, tree: Tree, patch: Patch, dropped: Sequence[str] = ()) -> Self:
        if task.kind != "method":
            added = "".join(added_lines(tree.read(path), patch[path]) for path in sorted(patch))
            return cls(patch, body=added, dropped=tuple(dict.fromkeys(dropped)))
        text = patch.get(task.file_path, task.starting_file)
        span = find_again(task.starting_file, len(task.before), text) if isinstance(text, str) else None
        body = text[span[0] + 1 : span[1] - 1] if span and isinstance(text, str) else None
        return cls(patch, body=body, dropped=tuple(dict.fromkeys(dropped)))

    def keeps_a_stub(self, task: Task) -> bool:
        if task.kind != "method":
            files = (self.patch.get(path, text) for path, text in task.files.items() if task.kind == "feature")
            return not self.patch or any(isinstance(text, str) and STUB in text for text in files)
        return self.body is not None and "TODO" in self.body and normal_form(self.body) == normal_form(STUB)

    def variants(self, task: Task) -> list[Self]:
        """Return the answer, and then the same without its imports, which counts if only that compiles."""
        text = self.patch.get(task.file_path)
        if not self.imports or not isinstance(text, str):
            return [self]
        plain = text.replace(import_statements(self.imports), "", 1)
        return [self, replace(self, patch={**self.patch, task.file_path: plain}, imports=())]
