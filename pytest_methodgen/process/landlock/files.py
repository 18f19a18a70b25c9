"""Changing a file's mode, owner and times on a sandbox's behalf, where the sandbox may write."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pytest_methodgen.process.landlock.seccomp import Syscall, checked, failure, libc

CURRENT_FOLDER = -100
_NO_FOLLOW = 0x100


class Files:
    """Each file is opened first, then checked, then changed through that descriptor, so no swap of links helps."""

    def __init__(self, writable: Sequence[Path]) -> None:
        self._writable = writable

    @contextmanager
    def opened(self, call: Syscall, folder: int, name: str, *, follow: bool = True) -> Iterator[str]:
        """Yield a stable path for a file as the caller names it. Raise unless the file lies where it may write."""
        own = f"/proc/{call.thread}"
        start = f"{own}/cwd" if folder == CURRENT_FOLDER else f"{own}/fd/{folder}"
        path = re.sub(r"^/proc/(thread-)?self(?=/)", own, name) if name.startswith("/") else f"{start}/{name}"
        descriptor = os.open(path if name else start, os.O_PATH | (0 if follow or not name else os.O_NOFOLLOW))
        try:
            stable = Path(f"/proc/self/fd/{descriptor}")
            if not any(map(stable.readlink().is_relative_to, self._writable)):
                raise failure(errno.EACCES)
            yield str(stable)
        finally:
            os.close(descriptor)

    def change(self, call: Syscall) -> int:
        numbers = call.integers
        if call.name in ("fchmod", "fchown"):
            folder, name, rest = numbers[0], "", numbers[1:]
        elif call.name in ("chmod", "chown", "lchown"):
            folder, name, rest = CURRENT_FOLDER, call.text(0), numbers[1:]
        else:
            folder, name, rest = numbers[0], call.text(1) if call.pointers[1] else "", numbers[2:]
        flags = {"lchown": _NO_FOLLOW, "fchownat": numbers[4], "utimensat": numbers[3]}.get(call.name, 0)
        with self.opened(call, folder, name, follow=not flags & _NO_FOLLOW) as path:
            if "chmod" in call.name:
                Path(path).chmod(rest[0])
            elif "chown" in call.name:
                os.chown(path, rest[0], rest[1])
            else:
                times = call.read(2, 32).ljust(32, b"\0") if call.pointers[2] else None
                checked(libc.utimensat(CURRENT_FOLDER, os.fsencode(path), times, 0))
        return 0
