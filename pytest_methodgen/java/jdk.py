"""Finding a JDK."""

import functools
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pytest_methodgen.errors import ToolError
from pytest_methodgen.process.child import run

OLDEST = 8
_INSTALL = "Install one (`sudo apt-get install default-jdk` or `brew install openjdk`), or set project.java_home."


@dataclass(frozen=True)
class Jdk:
    """A JDK is an installed Java development kit, known by its home folder and its version."""

    home: Path
    version: str

    @property
    def major(self) -> int:
        return int(re.findall(r"\d+", self.version.removeprefix("1."))[0])

    @property
    def compiler_jars(self) -> tuple[Path, ...]:
        """Return the jars that a program needs on its class path to use the compiler. From Java 9 on there are none."""
        return (self.home / "lib/tools.jar",) if self.major < 9 else ()

    def tool(self, name: str) -> Path:
        return self.home / "bin" / name


@functools.cache
def jdk_at(home: Path) -> Jdk | None:
    """Return the JDK, of any version, that `home/bin/java` belongs to, or None if there is none."""
    home = home.resolve()
    if not (home / "bin/java").is_file():
        return None
    if home.name == "jre" and (home.parent / "bin/javac").is_file():  # Java 8 names this folder as its home.
        return jdk_at(home.parent)
    if (home / "release").is_file():
        version = re.search(r'JAVA_VERSION="(\d[^"]*)"', (home / "release").read_text(errors="replace"))
    else:
        settings = run([home / "bin/java", "-XshowSettings:properties", "-version"], timeout=120).output
        real = re.search(r"java\.home = (.+)", settings)
        if real and Path(real[1]).resolve() not in (home, home / "jre"):
            return jdk_at(Path(real[1]))  # It was a launcher, such as macOS's /usr/bin/java or a version manager's.
        version = re.search(r"java\.version = (\d\S*)", settings)
    return Jdk(home, version[1]) if version and (home / "bin/javac").is_file() else None


def find_jdk(java_home: Path | None = None) -> Jdk:
    """Return the JDK at `java_home`, else the one at JAVA_HOME, else the one on the PATH."""
    if java_home:
        home, origin = java_home, "project.java_home"
    elif os.environ.get("JAVA_HOME"):
        home, origin = Path(os.environ["JAVA_HOME"]), "JAVA_HOME"
    elif javac := shutil.which("javac"):
        home, origin = Path(javac).resolve().parent.parent, "the PATH"
    else:
        raise ToolError(f"No JDK was found; version {OLDEST} or later is needed. {_INSTALL}")
    jdk = jdk_at(home)
    if jdk is None:
        raise ToolError(f"{home}, from {origin}, is not a JDK: it needs bin/java and bin/javac. {_INSTALL}")
    if jdk.major < OLDEST:
        raise ToolError(f"{home}, from {origin}, is Java {jdk.version}; {OLDEST} or later is needed. {_INSTALL}")
    return jdk
