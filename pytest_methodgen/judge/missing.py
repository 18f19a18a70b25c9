"""Finding the files of the user's that a test or a build step asks for, and that the sandbox does not show."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pytest_methodgen.java.classfile import constants_in
from pytest_methodgen.judge.view import View
from pytest_methodgen.project.model import BuildModel

_WORD = re.compile(r"""[^\s"'`<>|:=,;()\[\]]*[/.][^\s"'`<>|:=,;()\[\]]+""")
_WITH_SPACES = re.compile(r"""(?<![\w.])/[^"'`<>|:=,;()\[\]\n]+""")
_PRIVATE_FOLDER = re.compile(r".*/workspaces/\d+/(home|tmp|copy/[^/]+)(?=/)")
_USES_FILES = (b"java/io/File", b"java/nio/file/")
_MOST_NAMED = 3


def missed_in(text: str, view: View) -> list[Path]:
    """Return the files that an error message names, which the user has and the sandbox lacks."""
    project = view.project
    places = {"home": view.homes[0], "tmp": Path("/tmp")}
    words = (word.strip().rstrip(".") for pattern in (_WORD, _WITH_SPACES) for word in pattern.findall(text))
    # Under Landlock, these folders have other paths than the user's.
    named = (_PRIVATE_FOLDER.sub(lambda found: str(places.get(found[1], project.top)), word) for word in words)
    return _lacking((module / name for name in dict.fromkeys(named) for module in _modules(view)), view)


def missed_by(constants: set[bytes], view: View) -> list[Path]:
    """Return the files that the sandbox lacks, and that a string among a test's constants may name."""
    texts = {os.fsdecode(text).replace("\x01", "") for text in constants if re.fullmatch(rb"[^\0\n;]{2,300}", text)}
    names = {text.rpartition("/")[2] for text in texts}
    found = [original for original in view.left_out_originals if original.name in names]
    if any(text.startswith(_USES_FILES) for text in constants):
        paths = [module / text for text in texts if text.startswith(("/", "../")) for module in _modules(view)]
        uses_home = not constants.isdisjoint((b"user.home", b"HOME"))
        paths += [home / text.lstrip("~/") for home in view.homes * uses_home for text in texts]
        found += _lacking(paths, view)
    return found


def advice(paths: Sequence[Path]) -> str:
    """Return a sentence to append to an error, or nothing if no path is missed."""
    listed = ", ".join(map(str, paths[:_MOST_NAMED])) + ", ..." * (len(paths) > _MOST_NAMED)
    return f" The sandbox does not show {listed}, which test_evaluation.readable would allow." if paths else ""


def constants_of_test(model: BuildModel, name: str) -> set[bytes]:
    """Return the constants of a test class, and of all the tests' code that it names, directly or not."""
    tests = model.class_names - model.main_class_names
    constants, pending, seen = set[bytes](), [name], {name}
    while pending:
        own = constants_in(model.class_file(pending.pop()))
        constants |= own
        named = {os.fsdecode(word).replace("/", ".") for text in own for word in (text, *re.findall(rb"L(.+?);", text))}
        pending += (new := (named & tests) - seen)
        seen |= new
    return constants


def _modules(view: View) -> Iterator[Path]:
    """Yield the user's folders in which tests may start."""
    return (view.project.source / name for name in {".", *(step.module for step in view.project.model.compilations)})


def _lacking(paths: Iterable[Path], view: View) -> list[Path]:
    found = []
    for path in dict.fromkeys(Path(os.path.normpath(path)) for path in paths):
        with suppress(OSError, ValueError):
            found += [path] if (path.is_file() or path.is_dir()) and view.lacks(path) else []
    return found
