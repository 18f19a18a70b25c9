"""Every file of the built project that holds a method's true body, and what a candidate makes of each."""

import functools
import io
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from pytest_methodgen.judge.build_runner import Edits
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method

_ARCHIVES = (".jar", ".war", ".ear", ".zip")
_SOURCE_NAME = re.compile(r"[\w$]+\.java")
"""It is found inside such names as `Lexer.java.orig` and `.Lexer.java.swp` too."""
_TEST_DATA = re.compile(r"test|resources|fixture", re.IGNORECASE)


class Copies:
    """This class finds the files that hold a true body, and makes the edits that put a candidate in them.

    It scans the built project on first use and remembers what it found.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = project.model.root

    @functools.cached_property
    def _files(self) -> list[Path]:
        top = self._root.parents[self._project.depth - 1] if self._project.depth else self._root
        return [Path(folder, name) for folder, _, names in os.walk(top) for name in names]

    @functools.cached_property
    def _written(self) -> set[Path]:
        return {self._root / name for name in self._project.content}

    @functools.cached_property
    def _namesakes(self) -> dict[str, list[Path]]:
        """Map each source file's name to its backups and to the copies that the build made.

        Test data is left out, because it must stay what a test expects.
        """
        compiled = {self._root / source for step in self._project.model.compilations for source in step.sources}
        found = defaultdict(list)
        for path in self._files:
            if (name := _SOURCE_NAME.search(path.name)) and path not in compiled and not self._is_test_data(path):
                found[name[0]].append(path)
        return found

    def _is_test_data(self, path: Path) -> bool:
        return bool(_TEST_DATA.search(os.path.relpath(path.parent, self._root))) and not self._is_made(path, "main")

    def _is_made(self, path: Path, folder: str = "") -> bool:
        is_inside = path.is_relative_to(self._root)
        return is_inside and path not in self._written and (not folder or folder in path.relative_to(self._root).parts)

    @functools.cached_property
    def _entries(self) -> dict[Path, set[str]]:
        """Map each archive to the file names in it."""
        archives = (path for path in self._files if path.suffix in _ARCHIVES and ".gradle" not in path.parts)
        return {path: set(_names_in(path)) for path in archives if zipfile.is_zipfile(path)}

    @functools.cached_property
    def built_archives(self) -> set[Path]:
        """Return the archives into which the build has packed classes of the project, relocated or not."""
        outputs = (step.output for step in self._project.model.compilations if not step.is_test)
        classes = {path.name for output in outputs for path in output.rglob("*.class")} - {"module-info.class"}
        return {path for path, names in self._entries.items() if self._is_made(path) and not names.isdisjoint(classes)}

    def of_source(self, method: Method, source: bytes) -> Edits:
        """Return the edits that put `source` in the place of the method's file, and of each copy with its true body."""
        path, true_file = self._root / method.file_path, source_of(self._project, method)
        true_body = true_file.text[method.body_start : method.body_end].encode(true_file.encoding)
        copies = (copy for copy in self._namesakes[path.name] if copy.is_file() and true_body in copy.read_bytes())
        edits = dict.fromkeys([path, *copies], source)
        for archive in (one for one, names in self._entries.items() if path.name in names):
            if not self._is_test_data(archive):
                with zipfile.ZipFile(archive) as packed:
                    named = (name for name in packed.namelist() if PurePosixPath(name).name == path.name)
                    entries = {name: source for name in named if true_body in packed.read(name)}
                edits |= {archive: _repacked(archive.read_bytes(), entries)} if entries else {}
        return edits

    def with_classes(self, edits: Edits, method: Method, classes: Edits) -> Edits:
        """Add the candidate's class files, and the archives that the build would pack them into."""
        output = self._project.model.compilations[method.compilation].output
        entries = {path.relative_to(output).as_posix(): data for path, data in classes.items()}
        own, archives = f"{method.binary_class.replace('.', '/')}.class", {}
        for archive in (one for one in self.built_archives if PurePosixPath(own).name in self._entries[one]):
            with zipfile.ZipFile(archive) as packed:
                if own in packed.namelist():
                    archives[archive] = _repacked(edits.get(archive) or archive.read_bytes(), entries)
        return {**edits, **classes, **archives}


def _names_in(archive: Path) -> Iterator[str]:
    try:
        with zipfile.ZipFile(archive) as packed:
            yield from (PurePosixPath(name).name for name in packed.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return  # A project that reads archives may test itself on broken ones.


def _repacked(archive: bytes, entries: Mapping[str, bytes | None]) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(result, "w") as new:
        for name in dict.fromkeys([*old.namelist(), *entries]):
            if (data := entries[name] if name in entries else old.read(name)) is not None:
                new.writestr(name, data)
    return result.getvalue()
