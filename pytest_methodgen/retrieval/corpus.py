"""A project's methods as documents."""

import functools
from collections import defaultdict

from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import extract, with_bodies
from pytest_methodgen.project.methods import Declaration, JavaClass, Method
from pytest_methodgen.records import Record


class Document(Declaration):
    """A document is a method or constructor that can be retrieved."""

    is_test: bool = False
    body: str | None = None
    """The body includes its braces. It is None if the source has none, or if it is masked."""
    calls: tuple[str, ...] = ()
    call_ends: tuple[int, ...] = ()
    """Each offset tells where in `body` a callee's name ends."""
    used_types: tuple[str, ...] = ()
    span: tuple[int, int] | None = None
    """The span is the start and end of the body in its file."""

    def masked(self) -> "Document":
        return Document(**{name: getattr(self, name) for name in Declaration.model_fields})


class Corpus(Record):
    """A corpus holds a project's documents, classes and imports. A document's position is its index in `documents`."""

    documents: tuple[Document, ...]
    """The documents are sorted by file and line."""
    classes: dict[str, JavaClass]
    imports: dict[str, tuple[str, ...]]
    """The imports are keyed by file, and every file has an entry."""

    @functools.cached_property
    def position_of(self) -> dict[str, int]:
        return {document.method_id: at for at, document in enumerate(self.documents)}

    @functools.cached_property
    def in_file(self) -> dict[str, list[int]]:
        return self._grouped("file_path")

    @functools.cached_property
    def in_class(self) -> dict[str, list[int]]:
        return self._grouped("class_fqn")

    @functools.cached_property
    def declaring(self) -> dict[str, list[int]]:
        """Map each resolved signature to the positions of its declarations.

        Several modules may declare the same one.
        """
        return self._grouped("resolved_signature")

    def _grouped(self, field: str) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for at, document in enumerate(self.documents):
            groups[getattr(document, field)].append(at)
        return dict(groups)


def corpus_of(project: Project, *, with_tests: bool) -> Corpus:
    extraction, steps = extract(project, include_tests=with_tests), project.model.compilations

    def document(method: Method, body: str) -> Document:
        own = {
            "is_test": method.category == "TEST",
            "body": body,
            "call_ends": [offset - method.body_start for offset in method.call_ends],
            "span": (method.body_start, method.body_end),
        }
        return Document.model_validate(dict(method) | own)

    # A bodyless member of a local class would give away part of the body around it, and nobody else can call it.
    reachable = (member for member in extraction.declarations if not member.is_local)
    documents = [document(method, body) for method, body in with_bodies(project, extraction)]
    documents += [Document(**dict(member), is_test=steps[member.compilation].is_test) for member in reachable]
    return Corpus(
        documents=tuple(sorted(documents, key=lambda one: (one.file_path, one.line))),
        classes={kind.name: kind for kind in extraction.classes},
        imports=extraction.imports,
    )
