"""Choosing features: methods that call each other, and that the same tests run."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from pytest_methodgen.answers.members import all_members
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.judge.coverage import CoverageIndex
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Extraction, Method
from pytest_methodgen.records import STUB, Task
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.masking import masked


@dataclass(frozen=True)
class Feature:
    stubs: tuple[Method, ...]
    """These keep their declarations. The first is the *lead*, from which the feature has grown."""
    helpers: tuple[Method, ...]
    """These private methods go altogether, since nothing else uses them."""

    @property
    def methods(self) -> tuple[Method, ...]:
        return (*self.stubs, *self.helpers)


def can_be_masked(method: Method) -> bool:
    """A constructor's stub may not compile, and a local class goes with the body around it."""
    return method.return_type is not None and not method.is_local


def can_lead(method: Method) -> bool:
    return can_be_masked(method) and "private" not in method.modifiers


class FeatureGraph:
    """The calls between a project's methods, and the tests that run each."""

    def __init__(
        self, project: Project, extraction: Extraction, coverage: CoverageIndex, quoted: Collection[str]
    ) -> None:
        self._project, self._quoted = project, quoted
        self._methods = {method.method_id: method for method in extraction.methods}
        self._tests = functools.cache(lambda method_id: coverage.tests_entering(self._methods[method_id]))
        self._words_outside_bodies = functools.cache(self._read_words_outside_bodies)
        self._callers, self._callees = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        targets = defaultdict[tuple[int, str], list[str]](list)
        for method in extraction.methods:
            own = method.method_id.partition("@")[0]
            targets[method.compilation, own].append(method.method_id)
            targets[method.compilation, own.partition("#")[2]].append(method.method_id)
        # A call of an abstract method may reach any method with its name and parameters.
        abstract = {one.method_id.partition("@")[0] for one in extraction.declarations if "abstract" in one.modifiers}
        for method in extraction.methods:
            for callee in method.callees:
                for target in targets[method.compilation, callee.partition("#")[2] if callee in abstract else callee]:
                    self._callees[method.method_id].add(target)
                    self._callers[target].add(method.method_id)

    def grown(
        self, lead: Method, size: int, may_join: Callable[[Method], bool], is_preferred: Callable[[Method], bool]
    ) -> Feature:
        """Add neighbours to the lead, one at a time, while one test class runs them all."""
        feature, members, own = self.feature_of([lead]), [lead], self._tests(lead.method_id)
        classes = {key for key, _ in own}

        def rank(method: Method) -> tuple[bool, bool, float, str]:
            tests, files = self._tests(method.method_id), {one.file_path for one in feature.stubs}
            stays_in_one_file = len(feature.stubs) > 1 and len(files | {method.file_path}) == 1
            weight = method.statement_count * len(own & tests) / len(own | tests)
            return stays_in_one_file, not is_preferred(method), -weight, method.method_id

        while len(feature.stubs) < size:
            near = (one for one in self._neighbours(feature) if can_be_masked(one) and may_join(one))
            shared = (one for one in near if any(key in classes for key, _ in self._tests(one.method_id)))
            if (best := min(shared, key=rank, default=None)) is None:
                break
            classes &= {key for key, _ in self._tests(best.method_id)}
            feature = self.feature_of(members := [*members, best])
        return feature

    def _neighbours(self, feature: Feature) -> Iterator[Method]:
        """Yield the callers and callees, and those that only a delegator lies between."""

        def around(ids: Collection[str]) -> set[str]:
            return {other for one in ids for other in self._callers[one] | self._callees[one]}

        own = {method.method_id for method in feature.methods}
        near = around(own)
        near |= around([one for one in near if self._methods[one].category == "DELEGATOR"])
        return (self._methods[one] for one in near - own)

    def feature_of(self, members: Sequence[Method]) -> Feature:
        """Return the feature of these methods. A private one among them that nothing else calls is a helper."""
        stubs = {one.method_id for one in members if not self._may_vanish(one)}
        waiting, reached = [one.method_id for one in members], {one.method_id for one in members}
        while waiting:
            found = {one for one in self._callees[waiting.pop()] - reached if self._may_vanish(self._methods[one])}
            reached |= found
            waiting += found
        kept, helpers = {one.method_id for one in members}, reached - stubs
        while shared := {one for one in helpers if not self._callers[one] or self._callers[one] - kept - helpers}:
            helpers -= shared
        return Feature(
            tuple(one for one in members if one.method_id not in helpers),
            tuple(self._methods[one] for one in sorted(helpers)),
        )

    def _may_vanish(self, method: Method) -> bool:
        """Tell whether a method is known to be reached only by the calls that the graph has."""
        if "private" not in method.modifiers or not can_be_masked(method) or method.name in self._quoted:
            return False
        header = lex(source_of(self._project, method).text[method.declaration_start : method.body_start]).code
        is_annotated = re.search(
            r"@(?!SuppressWarnings|SafeVarargs|Deprecated|N[ou]\w*[Nn]?ull)", header.partition("(")[0]
        )
        return not is_annotated and method.name not in self._words_outside_bodies(method.file_path, method.compilation)

    def _read_words_outside_bodies(self, path: str, compilation: int) -> set[str]:
        """Return the words of a file's fields, initialisers, enum constants and strings."""
        method = next(one for one in self._methods.values() if (one.file_path, one.compilation) == (path, compilation))
        file = lex(source_of(self._project, method).text)
        code = file.code
        for member in (member for member in all_members(file) if member.kind == "method"):
            code = code[: member.start] + " " * (member.end - member.start) + code[member.end :]
        strings = (file.text[span.start + 1 : span.end - 1] for span in file.spans if span.kind == "string")
        return {*re.findall(r"[\w$]+", code), *strings}

    def task_of(self, feature: Feature) -> Task:
        lead, files, texts = feature.stubs[0], dict[str, str](), list[str]()
        for path, method in {one.file_path: one for one in feature.methods}.items():
            texts.append(text := source_of(self._project, method).text)
            stubs, helpers = ([one for one in own if one.file_path == path] for own in (feature.stubs, feature.helpers))
            files[path] = masked(text, stubs, helpers, self._quoted)
        method_ids = tuple(one.method_id for one in feature.stubs)
        listed = "\n".join(
            f"- `{' '.join(one.signature.split())}` of the class {one.class_fqn}, in {one.file_path}"
            for one in sorted(feature.stubs, key=lambda one: (one.file_path, one.body_start))
        )
        digest = fingerprint(method_ids, [text.replace("\r\n", "\n") for text in texts])
        return Task(
            kind="feature",
            task_id=f"feature.{lead.short_name.rpartition('-')[0]}-{digest[:12]}",
            method_id=f"{lead.method_id}+{len(method_ids) - 1}",
            method_ids=method_ids,
            file_path=lead.file_path,
            class_fqn=lead.class_fqn,
            method_name=lead.name,
            signature=lead.signature,
            files=files,
            statement=f"Implement these methods, which work together. Each body is now `{STUB}`.\n{listed}\n"
            "The private helpers, constants and imports that only they used are gone too.",
        )
