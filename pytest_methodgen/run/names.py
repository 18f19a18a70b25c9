"""The names that exist around a project: those that an import could supply, and those that `renamed` may change."""

import functools
import re
from collections.abc import Callable

from pytest_methodgen.java.names import simple_name
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.library_names import library_names
from pytest_methodgen.project.methods import Extraction, is_unresolved, owner_of
from pytest_methodgen.prompts.renaming import Renaming, own_names


class ProjectNames:
    """This object finds each set of names when it is first needed, since that takes a JVM."""

    def __init__(self, project: Project, extraction: Callable[[], Extraction]) -> None:
        self._project, self._extraction = project, extraction

    def is_a_class(self, name: str) -> bool:
        return name in self._classes

    def is_a_method(self, name: str) -> bool:
        return name in self._methods

    @functools.cached_property
    def _methods(self) -> set[str]:
        return {one.name for one in (*self._extraction().methods, *self._extraction().declarations)}

    @functools.cached_property
    def _classes(self) -> set[str]:
        extraction = self._extraction()
        library = library_names(self._project, extraction, with_members=False)
        return set(map(simple_name, (*library.classes, *(kind.name for kind in extraction.classes))))

    @functools.cached_property
    def renaming(self) -> Renaming:
        extraction, root = self._extraction(), self._project.model.root
        library, own = library_names(self._project, extraction, with_members=True), {c.name for c in extraction.classes}
        calls = (call for method in extraction.methods for call in method.calls)
        outside = (call.partition("(")[0] for call in calls if is_unresolved(call) or owner_of(call) not in own)
        foreign = {*library.members, *re.findall(r"[\w$]+", " ".join([*library.classes, *outside]))}
        texts = (SourceFile.read(root / path, None).text for path in extraction.imports)
        written = {word for text in texts for word in re.findall(r"[\w$]+", text)}
        return Renaming(own_names(extraction, foreign), self._methods, foreign | written)
