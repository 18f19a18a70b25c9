"""Limits on processes that run the project's tests, and so run generated code."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pytest_methodgen.config.settings import TestEvaluationSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.process.mounts import Mounts, bubblewrap_works
from pytest_methodgen.progress import Progress

_HARMLESS = re.compile(r"PATH|HOME|USER|LOGNAME|SHELL|TZ|LANG|LANGUAGE|LC_[A-Z]+|(JAVA|JDK)\w*_HOME\w*|JDK\d+")
JVM_OPTIONS = ("MAVEN_OPTS", "GRADLE_OPTS", "JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")
_CREDENTIAL = re.compile(r"pass|secret|token|key|credential|auth|proxy", re.IGNORECASE)
_LARGEST_FILE_BLOCKS = 1 << 21
HOW_TO_INSTALL = "Install it (`sudo apt-get install bubblewrap`) and allow user namespaces"


@dataclass(frozen=True)
class Containment:
    """Containment holds the user's limits on processes that run generated code.

    `of` makes it from the settings, and each sandbox applies it. `sandboxed` says whether bubblewrap is used.
    """

    sandboxed: bool
    allow_network: bool = False
    pass_env: tuple[str, ...] = ()
    readable: tuple[Path, ...] = ()
    """The user lets the tests read these folders outside the project."""
    secret: tuple[Path, ...] = field(default=(), repr=False)
    """These files of the experiment hold true bodies or answers."""

    @classmethod
    def of(cls, settings: TestEvaluationSettings, progress: Progress, secret: Sequence[Path] = ()) -> Self:
        sandboxed = settings.sandbox != "off" and bubblewrap_works()
        if settings.sandbox == "required" and not sandboxed:
            raise ConfigError(
                f"test_evaluation.sandbox is `required`, but bubblewrap does not work here. "
                f"{HOW_TO_INSTALL}, or use `auto`."
            )
        if settings.sandbox == "auto" and not sandboxed:
            progress.say(
                "warning: bubblewrap does not work here, so generated code can use the network, read the true bodies "
                f"and write to your files. {HOW_TO_INSTALL}, or set test_evaluation.sandbox to `off` to accept that."
            )
        return cls(sandboxed, settings.allow_network, settings.pass_env, settings.readable, tuple(secret))

    @property
    def identity(self) -> object:
        """Return all that decides what a contained process can see and do."""
        return self.sandboxed, self.allow_network, self.readable

    def environment(self) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if _HARMLESS.fullmatch(name)}
        for name in JVM_OPTIONS:
            if name in os.environ:
                env[name] = " ".join(word for word in os.environ[name].split() if not _CREDENTIAL.search(word))
        return env | {name: os.environ[name] for name in self.pass_env if name in os.environ}

    def command(self, argv: Sequence[str | Path], mounts: Mounts, folder: Path) -> list[str | Path]:
        """Return `argv` with a cap on file size and, if bubblewrap is used, wrapped to start under it in `folder`."""
        capped: list[str | Path] = ["/bin/sh", "-c", f'ulimit -f {_LARGEST_FILE_BLOCKS}; exec "$@"', "sh", *argv]
        if not self.sandboxed:
            return capped
        network = [] if self.allow_network else ["--unshare-net"]
        return [*mounts.command(), *network, "--chdir", folder, "--", *capped]
