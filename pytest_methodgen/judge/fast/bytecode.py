"""The helpers that rewrite classes, and the library that they need."""

import functools
from pathlib import Path

from pytest_methodgen.java.helpers import helper_jar
from pytest_methodgen.java.jdk import Jdk
from pytest_methodgen.project.build import Project

ASM = tuple(f"org.ow2.asm:{part}:9.11.1" for part in ("asm", "asm-commons", "asm-tree"))


@functools.lru_cache(maxsize=8)
def bytecode_jars(project: Project, jdk: Jdk) -> tuple[Path, ...]:
    """Return the class path from which a helper JVM on `jdk` loads those in `helper/bytecode`."""
    libraries = tuple(project.fetch(ASM))
    return helper_jar("bytecode", jdk, libraries), *libraries
