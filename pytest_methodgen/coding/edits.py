"""Reading the copy in which an agent has worked into a patch."""

import os
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.answers.answer import Answer, Content, MalformedError
from pytest_methodgen.answers.diffs import LARGEST_FILE, diff_of
from pytest_methodgen.coding.sealing import STUB_OF_A_COPY
from pytest_methodgen.java.blocks import body_spans, find_again
from pytest_methodgen.records import STUB
from pytest_methodgen.tasks.starting_tree import StartingTree

_LONGEST_DIFF = 200_000
_OUTPUT = {"target", "build", ".gradle", ".git", ".kotlin", "node_modules", "__pycache__"}


@dataclass(frozen=True)
class AgentsCopy:
    """This is a sealed copy as it was made, and as an agent has `left` it. The build lies `below` both."""

    sealed: Path
    left: Path
    below: str
    tree: StartingTree

    def read(self) -> tuple[Answer, str]:
        """Return the answer, and a diff of all edits, the dropped ones included."""
        before, after = dict[str, Content](), dict[str, Content]()
        for name in sorted(self._names()):
            old, new = (_plain_file(top, name) for top in (self.sealed, self.left))
            if old != new or os.path.lexists(self.sealed / name) != os.path.lexists(self.left / name):
                path = os.path.relpath(name, self.below).encode(errors="replace").decode()
                before[path], after[path] = (one if one is None else self.tree.decode(path, one) for one in (old, new))
        diff = diff_of(dict(sorted(after.items(), key=lambda file: not self.tree.is_main(file[0]))), before.get)
        shown = diff if len(diff) <= _LONGEST_DIFF else f"{diff[:_LONGEST_DIFF]}\n[The rest is left out.]\n"
        dropped = tuple(path for path in after if not self.tree.is_main(path))
        try:
            patch = {path: self._counted(path, new) for path, new in after.items() if path not in dropped}
        except MalformedError as error:
            return Answer(problem=str(error), dropped=dropped), shown
        return Answer.of_patch(self.tree.task, self.tree, patch, dropped), shown

    def _names(self) -> set[str]:
        """Return the files of both copies. New build output does not count."""
        names = set()
        for top in (self.sealed, self.left):
            for folder, folders, files in os.walk(top):
                here = Path(folder).relative_to(top)
                output = (
                    set()
                    if "src" in here.parts
                    else {name for name in _OUTPUT if not (self.sealed / here / name).is_dir()}
                )
                folders[:] = [name for name in folders if name not in output]
                names |= {str(here / name) for name in files}
        return names

    def _counted(self, path: str, new: Content) -> Content:
        """Return a main file's new content, with each body that sealing stubbed and the agent left alone put back."""
        if new is None and os.path.lexists(self.left / self.below / path):
            raise MalformedError(f"the agent left {path} as a link, or as a file that is too large or cannot be read")
        if isinstance(old := self.tree.read(path), str) and isinstance(text := new, str) and STUB_OF_A_COPY in text:
            passed = len(text)
            for start, end in reversed(body_spans(text)):
                is_a_stub = end <= passed and text[start + 1 : end - 1].strip().endswith(STUB_OF_A_COPY)
                if is_a_stub and (span := find_again(text, start, old)) and STUB not in old[slice(*span)]:
                    new, passed = str(new)[:start] + old[slice(*span)] + str(new)[end:], start
        return new


def _plain_file(top: Path, name: str) -> bytes | None:
    """Read a file that an agent may have replaced. A link is not followed, since outside it may lead to the truth."""
    path = top / name
    is_plain = os.path.realpath(path) == str(top.resolve() / name) and os.access(path, os.R_OK) and path.is_file()
    return path.read_bytes() if is_plain and path.stat().st_size <= LARGEST_FILE else None
