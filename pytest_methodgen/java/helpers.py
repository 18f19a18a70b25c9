"""Compiling the Java helpers, which ship as source, into the cache."""

import functools
import os
import tempfile
import zipfile
from pathlib import Path

from pytest_methodgen.errors import ToolError
from pytest_methodgen.java.jdk import OLDEST, Jdk
from pytest_methodgen.process.child import run
from pytest_methodgen.store.cache import cache_dir, lock_for, mark_used
from pytest_methodgen.store.checksums import is_sound_jar
from pytest_methodgen.store.files import file_digest, fingerprint

SOURCES = Path(__file__).parent / "helper"

# These run inside the build's own JVMs, which a toolchain may hold at an older Java than the one that compiles them.
_FOR_ANY_JVM = ("agent", "bytecode", "guard", "maven")


def _files(*parts: str) -> list[Path]:
    return sorted(path for part in parts for path in (SOURCES / part).rglob("*") if path.is_file())


@functools.cache
def source_digest(*parts: str) -> str:
    """Return a digest of these helpers' sources, so that nothing that they computed is reused after they change."""
    return fingerprint([file_digest(path) for path in _files("common", *parts)])


def helper_jar(part: str, jdk: Jdk, class_path: tuple[Path, ...] = ()) -> Path:
    """Return the cached jar of `helper/<part>` and `helper/common`, compiling it against `class_path` if needed."""
    jar = cache_dir("helpers") / f"{part}-{fingerprint(source_digest(part), jdk.home, jdk.version, class_path)}.jar"
    with lock_for(jar):
        if not is_sound_jar(jar):
            _build(part, jdk, class_path, jar)
    return mark_used(jar)


def _build(part: str, jdk: Jdk, class_path: tuple[Path, ...], jar: Path) -> None:
    # The guard goes on the boot class path, where it would hide every other helper's common classes.
    files = _files(part) if part == "guard" else _files("common", part)
    with tempfile.TemporaryDirectory(dir=jar.parent) as scratch:
        classes, partial = Path(scratch, "classes"), Path(scratch, jar.name)
        classes.mkdir()
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-nowarn", "-d", str(classes)]
        options += ["--release", str(OLDEST)] if part in _FOR_ANY_JVM and jdk.major > OLDEST else []
        options += ["--add-exports=jdk.compiler/com.sun.tools.javac.platform=ALL-UNNAMED"] if part == "release" else []
        options += ["-cp", os.pathsep.join(map(str, (classes, *jdk.compiler_jars, *class_path)))]
        javac = run([jdk.tool("javac"), *options, *(path for path in files if path.suffix == ".java")])
        javac.require_finished("javac", jar.parent)
        if javac.code != 0:
            raise ToolError(
                f"The JDK in {jdk.home} cannot compile our `{part}` helper. Try another with project.java_home.\n"
                + javac.output[-2000:]
            )
        with zipfile.ZipFile(partial, "w") as archive:
            for path in files:
                if path.suffix != ".java":
                    archive.write(path, path.relative_to(SOURCES / part))
            for path in classes.rglob("*.class"):
                archive.write(path, path.relative_to(classes))
        partial.replace(jar)
