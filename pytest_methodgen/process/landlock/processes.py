"""Keeping a sandbox's signals and limits to its own processes, which are the supervisor's descendants."""

import errno
import os
import signal
from contextlib import suppress
from pathlib import Path

from pytest_methodgen.process.landlock.seccomp import Syscall, failure


def _is_inside(pid: int) -> bool:
    with suppress(OSError):
        while pid > 1:
            if (pid := int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])) == os.getpid():
                return True
    return False


def _inside() -> list[int]:
    return [int(path.name) for path in Path("/proc").iterdir() if path.name.isdecimal() and _is_inside(int(path.name))]


def aim(call: Syscall) -> int | None:
    """Let a call through if the process that it names is in the sandbox. Any other does not seem to exist."""
    target, second = call.integers[:2]
    if call.name == "kill" and target <= 0:
        return _signal_group(-target or os.getpgid(call.thread), second)
    if call.name == "setpriority":
        target = second if target == os.PRIO_PROCESS else -1
    if target and not _is_inside(target):
        raise failure(errno.ESRCH)
    return None


def _signal_group(group: int, number: int) -> int:
    reached = False
    for pid in _inside():
        with suppress(ProcessLookupError):
            if group in (1, os.getpgid(pid)):
                os.kill(pid, number)
                reached = True
    if not reached:
        raise failure(errno.ESRCH)
    return 0


def kill_all() -> None:
    with suppress(ChildProcessError):  # None is left.
        while True:
            for pid in _inside():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()
