"""The copies of the project's code that lie in its built copy, apart from what javac reads and writes."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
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
            found, sources = _search(project)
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
            # A source that only the build has copied is replaced by the candidate's instead.
            kept = (one for one in files if one.origins or one.path not in sources)
            return Strays(files=tuple(kept), needed=frozenset(needed))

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


def _search(project: Project) -> tuple[dict[Path, frozenset[str] | None], set[Path]]:
    """Return the classes that each copy holds, and which of the copies are plain sources."""
    model, found = project.model, dict[Path, frozenset[str] | None]()
    classes, loose, texts = Classes(model.main_class_names), dict[Path, str](), dict[Path, list[str]]()
    outputs = [step.output for step in model.compilations if not step.is_test]
    for path in _files(project.built_top):
        try:
            if _HISTORY.search(name := path.relative_to(project.built_top).as_posix()):
                raise UnreadError(name)
            with path.open("rb") as stream:
                held = {true: part.depth for part in parts_of(name, stream) for true in true_names(part)}
        except UnreadError:
            found[path] = None
            continue
        first = next(iter(held), "")
        if any(held.values()):
            found |= {path: _own(held, classes)} if classes.are_among(held) else {}
        elif first.endswith(".java"):
            texts[path] = list(held)
        elif first and all(output / first != path for output in outputs):
            loose[path] = first
    ours = classes.folders_among(list(loose.values()))
    relocated = (path for path, true in loose.items() if true.rpartition("/")[0] in ours and classes.has_the_name(true))
    found |= {path: _own([loose[path]], classes) for path in relocated}
    sources = set(_spare_sources(project, texts))
    return found | {path: _own(texts[path], classes) for path in sources}, sources


def _files(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != ".gradle"]
        yield from (path for name in names if (path := Path(folder, name)).is_file() and not path.is_symlink())


def _own(paths: Iterable[str], classes: Classes) -> frozenset[str]:
    return frozenset(map(simple_name, filter(classes.has_the_name, paths)))


def _spare_sources(project: Project, texts: Mapping[Path, list[str]]) -> Iterator[Path]:
    """Yield the files that declare a class which the user wrote elsewhere. What a build may need is not among them."""
    model, content = project.model, set(project.content)
    compiled = {(model.root / name).resolve() for step in model.compilations for name in step.sources}
    written = (name for step in model.compilations if not step.is_test for name in step.sources if name in content)
    declared = {true for name in written for true in texts.get((model.root / name).resolve(), ())}
    mains = {model.root / step.module / "src/main" for step in model.compilations}
    for path, names in texts.items():
        if path not in compiled and mains.isdisjoint(path.parents) and not declared.isdisjoint(names):
            yield path
