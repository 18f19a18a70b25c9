"""A copy of the project in which no file holds a task's true code."""

import functools
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pytest_methodgen.coding.leaks import TrueBody, contents, letters, squeezed
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.java.blocks import body_spans, constructor_call, find_again
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.project.archives import UnreadError
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.classes import Classes
from pytest_methodgen.project.commits import parents_files
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.strays import Strays
from pytest_methodgen.records import STUB, block_with
from pytest_methodgen.retrieval.near_duplicates import NearDuplicates
from pytest_methodgen.tasks.sampled import Sampled

STUB_OF_A_COPY = STUB.replace("TODO", "not available")
_TESTS = re.compile(r"(^|/)src/(test\w*|[\w-]+[Tt]ests?|it)/")
_HISTORY = re.compile(r"(^|/)(\.svn|\.hg|\.bzr|\.jj|_darcs|\.history|[^/]+\.git)/")
_OF_THE_BUILD = re.compile(r"(^|/)(pom\.xml|[^/]*\.gradle(\.kts)?|gradle\.properties|(gradle|\.mvn|buildSrc)/.*)$")
_NAMESAKE = re.compile(r"([\w$]+)\.java(?!$)")

Span = tuple[int, int]


class Sealer:
    """A sealer makes the sealed copies of one project. It reads the project for the first, and remembers it.

    Outside the method's own file, a body that holds the share `threshold` of the true one counts as a copy.
    """

    def __init__(self, project: Project, *, shows_tests: bool, threshold: float) -> None:
        self._project, self._shows_tests, self._threshold = project, shows_tests, threshold
        self._below = PurePosixPath(project.source.relative_to(project.top))

    def name_of(self, path: str) -> str:
        """Return the path under the copy's top of a file that is named from the build's own folder."""
        return str(self._below / path)

    @functools.cached_property
    def _files(self) -> dict[str, bytes]:
        """Return the letters of each file that a copy may hold."""
        model, top = self._project.model, self._project.built_top
        classes, files = Classes(model.class_names), dict[str, bytes]()
        strays = {stray.path for stray in Strays.of(self._project).files}
        for name in self._project.copied:
            is_document = name.endswith(".pdf") and "/resources/" not in name  # We cannot read its text.
            if self._is_hidden_test(name) or is_document or _HISTORY.search(name) or not (top / name).is_file():
                continue
            is_needed = top / name in self._needed_archives
            try:
                with (top / name).open("rb") as stream:
                    parts = list(contents(name, stream))
            except UnreadError:
                files |= {name: b""} if is_needed else {}
                continue
            if is_needed or not (top / name in strays or classes.are_among(one for own, _ in parts for one in own)):
                files[name] = b" ".join(found for _, found in parts)
        return files

    @functools.cached_property
    def _needed_archives(self) -> set[Path]:
        """Return the jars inside the project that its build reads."""
        model = self._project.model
        return {path for path in (*model.products, *model.tool_libraries) if path.suffix == ".jar"}

    def needed_releases(self) -> Iterator[Path]:
        """Yield the user's paths of the needed jars that hold classes of the project, or that we cannot read."""
        project = self._project
        needed = Strays.of(project).needed & self._needed_archives
        return (project.top / path.relative_to(project.built_top) for path in sorted(needed))

    @functools.cached_property
    def _main_sources(self) -> set[str]:
        return self._sources(tests=False)

    @functools.cached_property
    def _test_sources(self) -> set[str]:
        return self._sources(tests=True)

    def _is_hidden_test(self, name: str) -> bool:
        model = self._project.model
        folders = tuple(f"{self.name_of(folder)}/" for folder in model.test_folders if folder not in model.main_folders)
        is_test = (
            name in self._test_sources or _TESTS.search(name) or (name.endswith(".java") and name.startswith(folders))
        )
        return bool(is_test) and not self._shows_tests and name not in self._main_sources

    def _sources(self, *, tests: bool) -> set[str]:
        steps = (step for step in self._project.model.compilations if step.is_test == tests)
        return {self.name_of(path) for step in steps for path in step.sources}

    @functools.cached_property
    def _encodings(self) -> dict[str, str | None]:
        return {self.name_of(path): step.encoding for step in self._project.model.compilations for path in step.sources}

    def _source(self, name: str) -> SourceFile:
        return SourceFile.read(self._project.built_top / name, self._encodings.get(name))

    @functools.cached_property
    def _bodies(self) -> tuple[list[tuple[str, Span]], NearDuplicates]:
        texts = {name: self._source(name).text for name in self._files if name.endswith(".java")}
        places = [(name, span) for name, text in texts.items() for span in body_spans(text)]
        return places, NearDuplicates.build(texts[name][start:end] for name, (start, end) in places)

    def seal(self, sampled: Sampled, top: Path) -> None:
        """Write the copy for a task into the new folder `top`."""
        for folder in {(top / name).parent for name in self._files}:
            folder.mkdir(parents=True, exist_ok=True)
        if sampled.commit:
            self._seal_commit(top)
            return
        start = {self.name_of(path): text for path, text in sampled.task(self._project).starting_files.items()}
        truths, twins = list[TrueBody](), defaultdict[str, set[Span]](set, {name: set() for name in start})
        for method in sampled.methods:
            if self.name_of(method.file_path) not in self._files:
                raise ProjectError(
                    f"{method.file_path} is made by the build, so it cannot be sealed. Exclude its methods."
                )
            source = source_of(self._project, method)
            truths.append(truth := self._truth(method))
            for name, span in self._twins(source.text[method.body_start : method.body_end], truth, start):
                own = (one for one in sampled.methods if self.name_of(one.file_path) == name)
                if not any(_overlap(span, (one.body_start, one.body_end)) for one in own):
                    twins[name].add(span)
        for name, found in self._files.items():
            held = [truth for truth in truths if truth.is_among(found)]
            if name in twins or (held and name.endswith(".java")):
                file = self._source(name)
                text, spans = start.get(name, file.text), sorted(_innermost(twins.get(name, set())))
                spans = (
                    sorted(filter(None, (find_again(file.text, at, text) for at, _ in spans)))
                    if name in start
                    else spans
                )
                text = _stubbed(functools.reduce(_without_quotes, held, text), spans)
                if any(truth.stands_in(text) for truth in truths if truth.is_distinctive or len(truths) == 1):
                    raise ProjectError(f"{name} holds a copy of the body that cannot be taken out. Exclude the method.")
                (top / name).write_bytes(text.encode(file.encoding))
            elif not (held or _is_backup(name, twins)):
                shutil.copy(self._project.built_top / name, top / name)

    def _truth(self, method: Method) -> TrueBody:
        source = source_of(self._project, method)
        header = source.text[source.text.rfind(method.name, 0, method.body_start) : method.body_start]
        return TrueBody(f"{header}{{", method.body(source))

    def check_added(self, sampled: Sampled, path: Path) -> None:
        """Raise if a file or a folder that the user gives an agent may hold a task's true code."""
        truths, classes = list(map(self._truth, sampled.methods)), Classes(self._project.model.class_names)
        for file in filter(Path.is_file, (Path(folder, name) for folder, names in _walk(path) for name in names)):
            with suppress(UnreadError), file.open("rb") as stream:
                parts = list(contents(file.name, stream))
                is_held = any(truth.is_among(found) for _, found in parts for truth in truths)
                if not (is_held or classes.are_among(one for own, _ in parts for one in own)):
                    continue
            raise ProjectError(f"{file} may hold this task's true code. Take it out of agent.files.")

    def _seal_commit(self, top: Path) -> None:
        """Write the parent's files. The build's own files are the commit's, since only its dependencies are at hand."""
        project = self._project
        earlier = {name: data for name, data in parents_files(project.top).items() if not _OF_THE_BUILD.search(name)}
        for name in self._files.keys() - earlier.keys():
            shutil.copy(project.built_top / name, top / name)
        for name, data in earlier.items():
            if data is not None and (name in self._files or not self._is_hidden_test(name)):
                (top / name).parent.mkdir(parents=True, exist_ok=True)
                (top / name).write_bytes(data)
        for folder in sorted(filter(Path.is_dir, top.rglob("*")), reverse=True):
            if not any(folder.iterdir()):  # Its name may be that of a new package.
                folder.rmdir()

    def _twins(self, body: str, truth: TrueBody, shown: Collection[str]) -> Iterator[tuple[str, Span]]:
        """Yield the other bodies to stub out. In the files that prompts have `shown`, only whole copies go."""
        places, copies = self._bodies
        whole = set(copies.of(body, 1.0).tolist())
        for at in copies.of(body, self._threshold).tolist() if truth.is_distinctive else whole:
            name, span = places[at]
            is_copy = truth.is_distinctive or squeezed(self._source(name).text[slice(*span)]) == squeezed(body)
            if is_copy and (name not in shown or at in whole):
                yield name, span


def _walk(path: Path) -> list[tuple[str, list[str]]]:
    """Links are followed, as they are when the files are copied."""
    return [(str(path.parent), [path.name]), *((one[0], one[2]) for one in os.walk(path, followlinks=True))]


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _innermost(spans: set[Span]) -> Iterator[Span]:
    return (span for span in spans if not any(span[0] < other[0] < span[1] for other in spans))


def _is_backup(name: str, sources: dict[str, set[Span]]) -> bool:
    """Tell whether a file is such as `Cart.java.orig`, which may hold another version of the body."""
    found = _NAMESAKE.search(PurePosixPath(name).name)
    return found is not None and any(PurePosixPath(source).stem == found[1] for source in sources)


def _stubbed(text: str, spans: list[Span]) -> str:
    for start, end in reversed(spans):
        text = text[:start] + block_with(_stub_of_twin(text[start + 1 : end - 1]), text[:start]) + text[end:]
    return text


def _stub_of_twin(body: str) -> str:
    """Keep a constructor's call of another, which it may need to compile, unless that is most of the body."""
    call, stub = constructor_call(body).strip(), STUB_OF_A_COPY
    return f"{call} {stub}" if 0 < len(letters(call)) <= len(letters(body)) / 2 else stub


def _without_quotes(text: str, truth: TrueBody) -> str:
    """Blank the comments that quote the body, if together they hold it. Every position stays as it was."""
    comments = [span for span in lex(text).spans if span.kind == "comment"]
    found = [letters(text[span.start : span.end]) for span in comments]
    if not truth.is_among(b"".join(found)):
        return text
    for span, own in zip(comments, found, strict=True):
        if text.startswith("//", span.start) or truth.is_among(own) or any(line in own for line in truth.lines):
            text = text[: span.start] + re.sub(r"\S", " ", text[span.start : span.end]) + text[span.end :]
    return text
