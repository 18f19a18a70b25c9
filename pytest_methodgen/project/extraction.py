"""Extracting a built project's methods with the JDK's compiler."""

import functools
import os
import re
import tempfile
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from pytest_methodgen.java.jvm import Jvm
from pytest_methodgen.java.lexing import Lexed, lex
from pytest_methodgen.java.names import unqualified
from pytest_methodgen.java.source import SourceFile, utf16_to_index
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.classify import classify
from pytest_methodgen.project.methods import Declaration, Extraction, JavaClass, Method
from pytest_methodgen.project.model import CLASS_PATH_OPTIONS, MODULE_PATH_OPTIONS, Compilation, without_options
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint

D = TypeVar("D", bound=Declaration)

# As Java 8 spells it, and as later versions do. Each ignores the other's.
_PAST_ERRORS = ("-XDshouldStopPolicyIfError=FLOW", "-XDshould-stop.ifError=FLOW")
_MODULE_OPTIONS = (*MODULE_PATH_OPTIONS, "--patch-module", "--add-reads", "--module-version")
_BRACKET = re.compile(r'//.*|/\*[\s\S]*?\*/|"""(?:\\[\s\S]|[^\\])*?"""|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\'|([(){])')


def extract(project: Project, *, include_tests: bool = False) -> Extraction:
    key = fingerprint(project.fingerprint, include_tests, code_digest("project", "java"))
    return cached(project.cache / f"methods-{key}.json", Extraction, lambda: _extract(project, include_tests))


def source_of(project: Project, method: Declaration) -> SourceFile:
    encoding = project.model.compilations[method.compilation].encoding
    return SourceFile.read(project.model.root / method.file_path, encoding)


def with_bodies(project: Project, extraction: Extraction) -> Iterator[tuple[Method, str]]:
    """Yield each method with its body, braces included. A file's methods are neighbours, so it is read once."""
    for _, group in groupby(extraction.methods, key=lambda method: method.file_path):
        methods = list(group)
        text = source_of(project, methods[0]).text
        yield from ((method, text[method.body_start : method.body_end]) for method in methods)


def _extract(project: Project, include_tests: bool) -> Extraction:
    steps, written = project.model.compilations, set(project.content)
    # A file that the build compiles twice ends up as its last compilation leaves it.
    owners = {path: at for at, step in enumerate(steps) for path in step.sources if include_tests or not step.is_test}
    members: list[Declaration] = []
    classes: list[JavaClass] = []
    imports: dict[str, tuple[str, ...]] = {}
    started = time.monotonic()
    with project.progress.step("Extracting methods"):
        for at, step in enumerate(steps):
            paths = [path for path in step.sources if owners.get(path) == at and Path(path).name != "module-info.java"]
            for path, text, facts in _analyse(project, step, paths):
                imports[path] = tuple(name.removesuffix(".*") for name in facts["imports"])
                classes += [JavaClass.model_validate({**kind, "file_path": path}) for kind in facts["classes"]]
                members += _members(path, text, facts["classes"], step, at, generated=path not in written)
    order = {path: at for at, path in enumerate(imports)}
    methods = sorted((m for m in members if isinstance(m, Method)), key=lambda m: (order[m.file_path], m.body_start))
    return Extraction(
        methods=_with_unique_ids(methods, steps),
        declarations=_with_unique_ids([one for one in members if not isinstance(one, Method)], steps),
        classes=tuple(classes),
        imports=imports,
        seconds=time.monotonic() - started,
    )


def _analyse(project: Project, step: Compilation, paths: list[str]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    if not paths:
        return
    root = project.model.root
    texts = {str(root / path): SourceFile.read(root / path, step.encoding).text for path in paths}
    with (
        tempfile.TemporaryDirectory(dir=project.cache) as scratch,
        closing(Jvm.for_javac(project.jdk_of(step), "Extractor", cwd=Path(scratch))) as jvm,
    ):
        jvm.send(sources=texts, options=[*_analysis_options(step), "-d", scratch, "-s", scratch])
        while facts := jvm.receive():
            yield Path(facts["path"]).relative_to(root).as_posix(), texts[facts["path"]], facts


def _analysis_options(step: Compilation) -> list[str]:
    """Return the step's javac options without the module system and the checkers.

    Types resolve alike without modules, and checkers could only stop the analysis.
    """
    kept = without_options(step.options, *CLASS_PATH_OPTIONS, *_MODULE_OPTIONS)
    options = [
        option for option in kept if not option.startswith(("-Xplugin:ErrorProne", "-Xep", "-Werror", "-Xdoclint"))
    ]
    if any(Path(path).name == "module-info.java" for path in step.sources) or "--patch-module" in step.options:
        options = list(without_options(options, "--add-modules"))
    class_path = os.pathsep.join([str(step.output), *step.class_path])
    return [*options, "-classpath", class_path, "-sourcepath", "", *_PAST_ERRORS]


def _members(
    path: str, text: str, classes: list[dict[str, Any]], step: Compilation, compilation: int, *, generated: bool
) -> Iterator[Declaration]:
    index = utf16_to_index(text)
    line_ends = [match.start() for match in re.finditer(r"\r\n?|\n", text)]

    def declared(kind: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
        return facts | {
            "method_id": f"{kind['name']}#{facts['name']}({','.join(facts['erased_parameter_types'])})",
            "file_path": path,
            "line": bisect_left(line_ends, index(facts["start"])) + 1,
            "module": step.module,
            "compilation": compilation,
            "class_fqn": kind["name"],
            "binary_class": kind["binary_name"],
            "signature": facts["signature"] or _implied_signature(kind["name"], facts),
            "resolved_signature": facts["resolved_signature"] or f"UNRESOLVED<{facts['name']}>",
            "javadoc": facts["javadoc"] or "",
        }

    for kind in classes:
        enclosing = [outer for outer in classes if outer["start"] <= kind["start"] and kind["end"] <= outer["end"]]
        headers = tuple((index(outer["start"]), _header_end(text, index(outer["start"]))) for outer in enclosing)
        annotations = [name for outer in enclosing for name in outer["annotations"]]
        yield from (Declaration.model_validate(declared(kind, facts)) for facts in kind["declarations"])
        for facts in kind["methods"]:
            start, body_start, body_end = (index(facts[name]) for name in ("start", "body_start", "body_end"))
            if text[body_start] + text[body_end - 1] != "{}":
                continue  # a brace written as a \u escape could be neither masked nor spliced
            ours = {
                "category": classify(facts, annotations, in_tests=step.is_test, generated=generated),
                "declaration_start": start if facts["javadoc"] is None else _javadoc_start(text, start),
                "body_start": body_start,
                "body_end": body_end,
                "call_ends": [index(end) for end in facts["call_ends"]],
                "class_headers": headers,
            }
            yield Method.model_validate(declared(kind, facts) | ours)


def _implied_signature(owner: str, facts: dict[str, Any]) -> str:
    parameters = ", ".join(map(" ".join, zip(facts["parameter_types"], facts["parameter_names"], strict=True)))
    name = f"{facts['return_type']} {facts['name']}" if facts["return_type"] else owner.rpartition(".")[2]
    return unqualified(" ".join([*facts["modifiers"], f"{name}({parameters})"]))


def _header_end(text: str, start: int) -> int:
    depth = 0
    for match in _BRACKET.finditer(text, start):
        if match[1] == "{" and depth <= 0:
            return match.end()
        depth += {"(": 1, ")": -1}.get(match[1], 0)
    return start


@functools.lru_cache(maxsize=1)
def _lexed(text: str) -> Lexed:
    return lex(text)


def _javadoc_start(text: str, declaration: int) -> int:
    above = text[:declaration].rstrip()
    start = declaration
    while (line := above.rpartition("\n")[2].lstrip()).startswith("//"):  # Markdown Javadoc, or a remark below it
        start = len(above) - len(line)
        above = above[:start].rstrip()
    if not above.endswith("*/"):
        return start
    # A comment may itself hold `/**`, as the pattern `/api/**` does.
    comments = (span.start for span in _lexed(text).spans if span.end == len(above))
    return next((at for at in comments if text.startswith("/**", at)), start)


def _with_unique_ids(methods: list[D], steps: tuple[Compilation, ...]) -> tuple[D, ...]:
    overall = Counter(method.method_id for method in methods)
    in_module = Counter((method.method_id, method.module) for method in methods)

    def unique(method: D) -> D:
        if overall[method.method_id] == 1:
            return method
        place = method.module
        if in_module[method.method_id, place] > 1:  # a multi-release jar compiles a class once per release
            place += f":{steps[method.compilation].name}"
        return method.model_copy(update={"method_id": f"{method.method_id}@{place.replace(' ', '_')}"})

    return tuple(map(unique, methods))
