"""Asking Linux which files were changed or opened, which is far quicker than looking at each."""

import ctypes
import os
import struct
import sys
from collections import Counter
from contextlib import suppress

_EVENT = struct.Struct("iIII")
CHANGES = 0x3CE  # IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE and IN_DELETE
_OPEN = 0x20
READS = _OPEN | 0x10  # With IN_CLOSE_NOWRITE between them, two openings of a file are not merged into one.
_OVERFLOW = 0x4000


class Watcher:
    """A watcher collects inotify events for the folders given to `watch`, until it is closed.

    Off Linux, or once the user's quota of watches is spent, its queries return None.
    """

    def __init__(self, kinds: int = CHANGES) -> None:
        self._libc = ctypes.CDLL(None)
        self._fd: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if sys.platform == "linux" else -1
        self._kinds = kinds
        self._folders: dict[int, str] = {}

    @property
    def works(self) -> bool:
        return self._fd >= 0

    def watch(self, folder: str) -> None:
        if self.works:
            number = self._libc.inotify_add_watch(self._fd, os.fsencode(folder), self._kinds)
            self._folders[number] = folder
            if number < 0:  # the user's quota of watches is spent
                self.close()

    def touched(self) -> set[str] | None:
        """Return the paths touched since the last call, with their folders, or None if that is unknown."""
        events = self._events()
        return None if events is None else {path for _, folder, file in events for path in (folder, file)}

    def opened(self) -> Counter[str] | None:
        """Count how often each path was opened since the last call, or return None if that is unknown."""
        events = self._events()
        return None if events is None else Counter(file for kind, _, file in events if kind & _OPEN)

    def _events(self) -> list[tuple[int, str, str]] | None:
        if not self.works:
            return None
        found, complete = [], True
        with suppress(BlockingIOError):
            while events := os.read(self._fd, 1 << 16):
                at = 0
                while at < len(events):
                    number, kind, _, length = _EVENT.unpack_from(events, at)
                    at += _EVENT.size + length
                    complete &= not kind & _OVERFLOW
                    if folder := self._folders.get(number):
                        name = os.fsdecode(events[at - length : at].rstrip(b"\0"))
                        found.append((kind, folder, folder + os.sep + name))
        return found if complete else None

    def close(self) -> None:
        if self.works:
            os.close(self._fd)
            self._fd = -1
