"""The one place where child processes start."""

import atexit
import functools
import itertools
import logging
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from pytest_methodgen.errors import ToolError
from pytest_methodgen.process import reaper
from pytest_methodgen.store.cache import require_space

_log = logging.getLogger(__name__)

_OWNER = uuid.uuid4().hex
_ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)
_serial = itertools.count()
_withheld: set[str] = set()


def withhold(variable: str) -> None:
    """Keep a variable's value from every process started from now on. One may get a stand-in under its name."""
    _withheld.add(variable)


def _without_secrets(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _withheld or value != os.environ.get(name)}


@functools.cache
def _start_reaper() -> None:
    process = subprocess.Popen(
        [sys.executable, "-P", reaper.__file__, _OWNER],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=_without_secrets(os.environ),
        start_new_session=True,
    )
    atexit.register(process.communicate)


class Child:
    """A child is a running process whose whole tree can be killed.

    It starts when it is created, and its owner must call `kill`. Only the last `keep` bytes of its output are held.
    """

    def __init__(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
        keep: int = 1 << 20,
    ) -> None:
        _start_reaper()
        self._mark = f"{_OWNER}:{next(_serial)}:"
        self._keep = keep
        self._output = bytearray()
        try:
            self._process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=_without_secrets(os.environ if env is None else env) | {reaper.MARK: self._mark},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except OSError as error:
            raise ToolError(f"Cannot start {argv[0]}: {error.strerror}. Check that it is installed.") from error
        _log.debug("Started process %d: %s", self._process.pid, argv[0])
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self._output += chunk
                del self._output[: -self._keep]

    @property
    def output(self) -> str:
        return self._output.decode(errors="replace")

    @property
    def memory(self) -> int:
        """Return the process's resident memory in bytes, or 0 if that cannot be read."""
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def wait(self, timeout: float | None) -> int | None:
        """Return the exit code, or None if the process still runs after `timeout` seconds."""
        try:
            return self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            return None

    def kill(self) -> None:
        """End the process and all that it started."""
        if self._process.poll() is None:
            descendants = []
            with suppress(psutil.Error):
                descendants = psutil.Process(self._process.pid).children(recursive=True)
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            for descendant in descendants:
                with suppress(psutil.Error):
                    descendant.kill()
        reaper.kill_marked(self._mark)
        self._process.wait()
        self._reader.join(timeout=2)


@dataclass(frozen=True)
class Finished:
    code: int | None
    """The exit code is None after a time-out."""
    output: str
    seconds: float

    def require_finished(self, name: str, folder: Path) -> None:
        """Raise OSError if the machine cut the program short. No fallback takes that error for the project's fault."""
        require_space(folder)
        # A shell, bubblewrap and a JVM report a signal as 128 plus its number.
        if self.code is not None and (self.code < 0 or self.code - 128 in _ENDING_SIGNALS):
            raise ChildProcessError(f"{name} was killed, perhaps for lack of memory")


def run(
    argv: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    keep: int = 1 << 22,
) -> Finished:
    """Run a program to its end or its time limit. Nothing that it started survives the call."""
    started = time.monotonic()
    child = Child(argv, cwd=cwd, env=env, keep=keep)
    try:
        code = child.wait(timeout)
    finally:
        child.kill()
    return Finished(code, child.output, time.monotonic() - started)
