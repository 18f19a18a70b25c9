"""Asking Linux which files were changed or opened, which is far quicker than looking at each."""

import os
import sys
from collections import Counter
from contextlib import suppress

from inotify_simple import INotify, flags, masks

CHANGES: int = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | masks.MOVE | flags.CREATE | flags.DELETE
READS: int = flags.OPEN | flags.CLOSE_NOWRITE  # With a closing between them, two openings are not merged into one.


class Watcher:
    """A watcher collects inotify events for the folders given to `watch`, until it is closed.

    Off Linux, or once the user's quota of watches is spent, its queries return None.
    """

    def __init__(self, kinds: int = CHANGES) -> None:
        self._inotify: INotify | None = None
        self._kinds = kinds
        self._folders: dict[int, str] = {}
        if sys.platform == "linux":
            with suppress(OSError):  # the user's quota of instances is spent
                self._inotify = INotify(nonblocking=True, closefd=False)

    def watch(self, folder: str) -> None:
        if self._inotify:
            try:
                self._folders[self._inotify.add_watch(folder, self._kinds)] = folder
            except OSError:  # the user's quota of watches is spent
                self.close()

    def touched(self) -> set[str] | None:
        """Return the paths touched since the last call, with their folders, or None if that is unknown."""
        events = self._events()
        return None if events is None else {path for _, folder, file in events for path in (folder, file)}

    def opened(self) -> Counter[str] | None:
        """Count how often each path was opened since the last call, or return None if that is unknown."""
        events = self._events()
        return None if events is None else Counter(file for kind, _, file in events if kind & flags.OPEN)

    def _events(self) -> list[tuple[int, str, str]] | None:
        if not self._inotify:
            return None
        events = []
        while more := self._inotify.read(timeout=0):
            events += more
        if any(event.mask & flags.Q_OVERFLOW for event in events):
            return None
        return [
            (one.mask, folder, folder + os.sep + one.name) for one in events if (folder := self._folders.get(one.wd))
        ]

    def close(self) -> None:
        if self._inotify:
            os.close(self._inotify.fileno())
            self._inotify = None
