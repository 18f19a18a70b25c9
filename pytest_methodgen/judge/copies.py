"""Every file of the built project that holds a method's true body, and what a candidate makes of each."""

import functools
import io
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from pytest_methodgen.judge.build_command import Edits
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.classes import simple_name
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.strays import Stray, Strays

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
    def _made(self) -> list[Stray]:
        """Return the compiled and packed copies that the build made. Those of the user's are in no sandbox."""
        return Strays.of(self._project).made

    @functools.cached_property
    def built_archives(self) -> set[Path]:
        """Return the files into which the build has packed or copied classes of the project, relocated or not."""
        return {stray.path for stray in self._made}

    def with_sources(self, submission: Submission) -> Edits:
        """Return the edits that put a submission's files in their places, and in each copy with a true body."""
        edits = {self._root / path: data for path, data in submission.files.items()}
        for method in submission.methods:
            path, true_file = self._root / method.file_path, source_of(self._project, method)
            true_body = true_file.text[method.body_start : method.body_end].encode(true_file.encoding)
            copies = (copy for copy in self._namesakes[path.name] if copy.is_file() and true_body in copy.read_bytes())
            edits |= dict.fromkeys(copies, edits[path]) if path in edits else {}
        return edits

    def with_classes(self, edits: Edits, classes: Edits) -> Edits:
        """Add the candidate's class files, and replace or remove whatever else the build made of the true ones.

        A test that opens such a file is left to the build tool, so only those on a class path must stay.
        """
        model, others = self._project.model, dict[Path, bytes | None]()
        outputs = sorted({step.output for step in model.compilations}, key=lambda folder: -len(folder.parts))
        places = {path: next(filter(path.is_relative_to, outputs)) for path in classes}
        entries = {path.relative_to(places[path]).as_posix(): data for path, data in classes.items()}
        sources = {path.name for path in edits}
        simple_names = {*map(simple_name, entries), *map(simple_name, sources)}
        for path in (stray.path for stray in self._made if any(map(stray.may_hold, simple_names))):
            names = _names_in(path)
            held = {name.removesuffix(".class").partition("$")[0] for name in names}
            own = {
                name: data for name, data in entries.items() if name.removesuffix(".class").partition("$")[0] in held
            }
            packed = {name: None for name in names if PurePosixPath(name).name in sources}
            others[path] = (
                _repacked(path.read_bytes(), own | packed) if names and (own or path in model.products) else None
            )
        for path, output in places.items():
            name = path.relative_to(output)
            top = name.with_name(f"{simple_name(name.name)}.class")
            for other in (other for other in outputs if other != output and (other / top).is_file()):
                if (output / top).is_file() and (other / top).read_bytes() == (output / top).read_bytes():
                    others[other / name] = classes[path]
        return {**edits, **classes, **others}


def _names_in(archive: Path) -> list[str]:
    try:
        with zipfile.ZipFile(archive) as packed:
            return packed.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return []


def _repacked(archive: bytes, entries: Mapping[str, bytes | None]) -> bytes:
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(result, "w") as new:
        for name in dict.fromkeys([*old.namelist(), *entries]):
            if (data := entries[name] if name in entries else old.read(name)) is not None:
                new.writestr(name, data)
    return result.getvalue()
