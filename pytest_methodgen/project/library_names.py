"""The names that the JDK and the project's dependencies offer."""

import os
from contextlib import closing
from pathlib import Path

from pytest_methodgen.java.jvm import Jvm
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.methods import Extraction
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint


class LibraryNames(Record):
    classes: tuple[str, ...]
    """These names are qualified."""
    members: tuple[str, ...]


def library_names(project: Project, extraction: Extraction, *, with_members: bool) -> LibraryNames:
    """List the classes that the main code could use. Of the JDK outside `java`, only the imported packages count."""

    def find() -> LibraryNames:
        model = project.model
        entries = (entry for step in model.compilations if not step.is_test for entry in step.class_path)
        jars = dict.fromkeys(entry for entry in entries if not _is_the_projects(Path(entry), project))
        imported = (name.split(".") for names in extraction.imports.values() for name in names)
        packages = {"java", *(".".join(parts[:2]) for parts in imported if parts[0] in ("javax", "org", "jdk"))}
        options = ["-proc:none", "-classpath", os.pathsep.join(jars) or os.devnull + "/none"]
        with closing(Jvm.for_javac(project.jdk, "LibraryNames")) as jvm:
            jvm.send(options=options, jdk_packages=sorted(packages), members=with_members)
            return LibraryNames.model_validate(jvm.receive())

    key = fingerprint(project.fingerprint, with_members, code_digest("project", "java"))
    return cached(project.cache / f"names-{key}.json", LibraryNames, find)


def _is_the_projects(entry: Path, project: Project) -> bool:
    return (
        entry.is_relative_to(project.built_top)
        and entry.relative_to(project.built_top).as_posix() not in project.copied
    )
