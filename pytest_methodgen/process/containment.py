"""Limits on processes that run the project's tests, and so run generated code."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, get_args

from pytest_methodgen.config.settings import TestEvaluationSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.process.mounts import Mounts, SandboxKind
from pytest_methodgen.process.proof import fault_of, refusal

_HARMLESS = re.compile(r"PATH|HOME|HOSTNAME|USER|LOGNAME|SHELL|TZ|LANG|LANGUAGE|LC_[A-Z]+|(JAVA|JDK)\w*_HOME\w*|JDK\d+")
JVM_OPTIONS = ("MAVEN_OPTS", "GRADLE_OPTS", "JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
_CREDENTIAL = re.compile(r"pass|secret|token|key|credential|auth|proxy", re.IGNORECASE)
_LARGEST_FILE_BLOCKS = 1 << 21


def private_folders(env: Mapping[str, str], tmp: Path, home: Path) -> dict[str, str]:
    """Add the variables that lead programs to these folders. A JVM ignores TMPDIR and HOME."""
    options = f'{env.get("JAVA_TOOL_OPTIONS", "")} "-Djava.io.tmpdir={tmp}" "-Duser.home={home}"'
    return {**env, "TMPDIR": str(tmp), "HOME": str(home), "JAVA_TOOL_OPTIONS": options.strip()}


@dataclass(frozen=True)
class Containment:
    """Containment holds the user's limits on processes that run generated code.

    `of` makes it from the settings, and each sandbox applies it.
    """

    kind: SandboxKind | None
    """This is None if the sandbox is off."""
    allow_network: bool = False
    pass_env: tuple[str, ...] = ()
    readable: tuple[Path, ...] = ()
    """The user lets the tests read these folders outside the project."""
    secret: tuple[Path, ...] = field(default=(), repr=False)
    """These files of the experiment hold true bodies or answers."""

    @classmethod
    def of(cls, settings: TestEvaluationSettings, secret: Sequence[Path] = ()) -> Self:
        """Take the first sandbox that the settings allow and that proves itself. Raise ConfigError if none does."""
        kinds: tuple[SandboxKind, ...] = get_args(SandboxKind)
        allowed = [kind for kind in kinds if settings.sandbox in (kind, "auto", "required")]
        kind = next((kind for kind in allowed if fault_of(kind) is None), None)
        if kind is None and settings.sandbox != "off":
            raise ConfigError(refusal({kind: str(fault_of(kind)) for kind in allowed}))
        return cls(kind, settings.allow_network, settings.pass_env, settings.readable, tuple(secret))

    @property
    def sandboxed(self) -> bool:
        return self.kind is not None

    @property
    def can_mount(self) -> bool:
        """Tell whether a folder can be shown at another path than its own."""
        return self.kind == "bubblewrap"

    @property
    def identity(self) -> object:
        """Return all that decides what a contained process can see and do."""
        return self.kind, self.allow_network, self.readable

    def environment(self) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if _HARMLESS.fullmatch(name)}
        for name in JVM_OPTIONS:
            if name in os.environ:
                env[name] = " ".join(word for word in os.environ[name].split() if not _CREDENTIAL.search(word))
        return env | {name: os.environ[name] for name in self.pass_env if name in os.environ}

    def command(self, argv: Sequence[str | Path], mounts: Mounts, folder: Path) -> list[str | Path]:
        """Return `argv` with a cap on file size and, unless the sandbox is off, wrapped to start in it, in `folder`."""
        capped: list[str | Path] = ["/bin/sh", "-c", f'ulimit -f {_LARGEST_FILE_BLOCKS}; exec "$@"', "sh", *argv]
        return [*mounts.command(self.kind, folder, allow_network=self.allow_network), *capped] if self.kind else capped
