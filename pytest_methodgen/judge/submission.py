"""What the judge is given: files that differ from the true project, whatever task and solver they come from."""

import functools
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from pytest_methodgen.java.lexing import stays_inside_braces
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method


@dataclass(frozen=True)
class Submission:
    files: Mapping[str, bytes | None]
    """The paths start at the build's folder. None removes a file."""
    methods: tuple[Method, ...]
    """These are the task's methods. Their tests run even where the answer leaves their bytecode as it was."""
    tested: bool = True
    """Otherwise it is only compiled."""

    @classmethod
    def of_body(cls, project: Project, method: Method, body: str, *, tested: bool = True) -> Self:
        source = source_of(project, method).splice(method.body_start, method.body_end, body)
        return cls({method.file_path: source}, (method,), tested)

    def changes_only_a_body(self, project: Project) -> bool:
        if not self.methods:
            return False
        method = self.methods[0]
        empty = source_of(project, method).splice(method.body_start, method.body_end, "\0")
        (before, _, after), data = empty.rpartition(b"\0"), self.files.get(method.file_path) or b""
        if not (len(self.files) == 1 and data.startswith(before) and data.endswith(after)):
            return False
        return stays_inside_braces(data[len(before) : len(data) - len(after)].decode("latin-1"))

    @functools.cached_property
    def key(self) -> object:
        digests = {path: data is not None and hashlib.sha256(data).hexdigest() for path, data in self.files.items()}
        return sorted(digests.items()), [method.method_id for method in self.methods], self.tested
