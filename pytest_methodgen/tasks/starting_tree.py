"""The project as a task starts, to which an answer is a patch."""

import functools
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from pytest_methodgen.answers.answer import Content, MalformedError, Patch
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.tree import GRADLE_FILES
from pytest_methodgen.records import Task

_STEERS_THE_TESTS = re.compile(
    r"(junit|testng|mockito|surefire|cucumber|spock|assertj|archunit).*(?<!\.java)$|\.(class|jar)$"
    r"|META-INF/services/(javax\.(annotation|tools)|com\.sun\.source)",
    re.IGNORECASE,
)
"""The test tools and the compiler would load such a resource, so it counts as an edit to the tests."""

_LONGEST_NAME, _LONGEST_PATH = 255, 1024


class StartingTree:
    """This is the built project with the task's own files, and without those that the true patch has `added`."""

    def __init__(self, project: Project, task: Task, added: Iterable[str] = ()) -> None:
        self._project, self.task = project, task
        self.start: dict[str, str | None] = {**task.starting_files, **dict.fromkeys(added)}
        """In these files the tree differs from the project."""

    @functools.cached_property
    def true_patch(self) -> Patch:
        return {path: self._read_true(path) for path in sorted(self.start)}

    def is_main(self, path: str) -> bool:
        model, file = self._project.model, PurePosixPath(path)
        if path in self.start:
            return True
        if steps := [step for step in model.compilations if path in step.source_set]:
            return path in _own_files(self._project) and not all(step.is_test for step in steps)
        main, test = _main_folders(self._project), model.test_folders
        folder = next((str(one) for one in file.parents if str(one) in main or str(one) in test), "")
        is_main = folder in main and (folder not in test or "main" in folder.split("/"))
        return is_main and not _STEERS_THE_TESTS.search(str(file.relative_to(folder)))

    def read(self, path: str) -> Content:
        return self.start[path] if path in self.start else self._read_true(path)

    def _read_true(self, path: str) -> Content:
        file = self._project.model.root / path
        if len(path) > _LONGEST_PATH or any(len(os.fsencode(part)) > _LONGEST_NAME for part in file.parts):
            raise MalformedError(f"the patch has a path that is too long: {path[:200]}")
        if not file.resolve().is_relative_to(self._project.built_top.resolve()):
            raise MalformedError(f"the patch points outside the project, through a link: {path}")
        if file.is_dir() or any(map(Path.is_file, file.parents)):
            raise MalformedError(f"the patch does not apply: no file can have the path {path}")
        return self.decode(path, file.read_bytes()) if file.exists() else None

    def decode(self, path: str, data: bytes) -> str | bytes:
        if path.endswith(".java"):
            return SourceFile.decode(data, self._project.model.encoding_of(path)).text
        try:
            return data if b"\0" in data else data.decode()
        except UnicodeDecodeError:
            return data

    def files_of(self, patch: Patch) -> dict[str, bytes | None]:
        """Return the files in which the tree, after a patch, may differ from the true project."""
        files = {**self.start, **patch}
        return {path: self._encode(path, new) if isinstance(new, str) else new for path, new in files.items()}

    def _encode(self, path: str, text: str) -> bytes:
        model = self._project.model
        old = (model.root / path).read_bytes() if path.endswith(".java") and (model.root / path).is_file() else b""
        return text.encode(SourceFile.decode(old, model.encoding_of(path)).encoding, "java-escapes")


@functools.lru_cache(maxsize=4)
def _own_files(project: Project) -> frozenset[str]:
    return frozenset(project.content)


@functools.lru_cache(maxsize=4)
def _main_folders(project: Project) -> set[str]:
    """Return the folders of main sources and resources, without those that the build fills or that hold a build."""
    model, folders = project.model, set(map(PurePosixPath, project.model.main_folders))
    folders |= {folder.parent for folder in folders if folder.parent.parts[-2:] == ("src", "main")}
    written = {folder for name in project.content for folder in PurePosixPath(name).parents}
    return {
        str(folder)
        for folder in folders & written
        if not any((model.root / folder / name).exists() for name in ("pom.xml", *GRADLE_FILES))
    }
