"""The compiled and packed copies of the project's code that lie in its built copy, apart from javac's own output."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from pytest_methodgen.project.archives import UnreadError, parts_of
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.classes import Classes, simple_name, true_names
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import file_digest

_HISTORY = re.compile(r"(^|/)(\.svn/pristine|\.hg/store|\.bzr|\.jj|_darcs|\.history)/")


class Stray(Record):
    path: Path
    classes: frozenset[str] | None
    """These are the simple names of the project's classes in it. None stands for a file that we could not read."""
    origins: tuple[Path, ...] = ()
    """These files of the user's have the same content, by their paths under the top. If none has, the build made it."""

    def may_hold(self, name: str) -> bool:
        return self.classes is None or name in self.classes


class Strays(Record):
    """Every file is told by its content, so it does not matter what an IDE or a script calls its folders."""

    files: tuple[Stray, ...]
    needed: frozenset[Path]
    """The build reads these files of the user's as libraries."""

    @staticmethod
    def of(project: Project) -> "Strays":
        model = project.model

        def find() -> Strays:
            found = dict(_search(project))
            digests = {path: file_digest(path) for path in found}
            copied = {project.built_top / name for name in project.copied}
            users: dict[str, list[Path]] = {}
            for path in copied & found.keys():
                users.setdefault(digests[path], []).append(path.relative_to(project.built_top))
            libraries = {*model.products, *model.tool_libraries}
            files = (
                Stray(path=p, classes=names, origins=tuple(users.get(digests[p], ()))) for p, names in found.items()
            )
            needed = (path for path in copied & found.keys() if not libraries.isdisjoint((path, *path.parents)))
            return Strays(files=tuple(files), needed=frozenset(needed))

        return cached(
            project.cache / "strays.json", Strays, find, not_before=(project.cache / "model.json").stat().st_mtime
        )

    @property
    def made(self) -> list[Stray]:
        """Return those that the build makes, and so can make again from a candidate."""
        return [stray for stray in self.files if not stray.origins]

    def left_out(self, top: Path, readable: Collection[Path]) -> set[Path]:
        """Return those that no sandbox gets: the user's own, and the build's copies of them, unless they are listed."""
        listed = [path for path in map(Path.resolve, readable) if top in path.parents]
        return {
            stray.path
            for stray in self.files
            if stray.origins and stray.path not in self.needed
            if not any((top / origin).is_relative_to(path) for origin in stray.origins for path in listed)
        }


def _search(project: Project) -> Iterator[tuple[Path, frozenset[str] | None]]:
    model, top = project.model, project.built_top
    classes, loose = Classes(model.main_class_names), dict[Path, str]()
    outputs = [step.output for step in model.compilations if not step.is_test]
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != ".gradle"]
        for path in (path for name in names if (path := Path(folder, name)).is_file() and not path.is_symlink()):
            try:
                if _HISTORY.search(name := path.relative_to(top).as_posix()):
                    raise UnreadError(name)
                with path.open("rb") as stream:
                    held = [(true, part.depth) for part in parts_of(name, stream) for true in true_names(part)]
            except UnreadError:
                yield path, None
                continue
            if held and not held[0][1]:
                loose |= {} if any(output / held[0][0] == path for output in outputs) else {path: held[0][0]}
            elif classes.are_among(true for true, _ in held):
                yield path, frozenset(simple_name(true) for true, _ in held if classes.has_the_name(true))
    ours = classes.folders_among(list(loose.values()))
    for path, true in loose.items():
        if true.rpartition("/")[0] in ours and classes.has_the_name(true):
            yield path, frozenset([simple_name(true)])
