"""Judges for several threads. Each has a copy of the project and JVMs of its own, so it serves one thread at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.process.cores import core_count, free_memory

_BYTES_PER_JUDGE = 1 << 30
"""A judge's JVMs take half of this on a small library, and more than this with several Spring contexts."""


class JudgePool:
    """The pool lends each thread a judge. It makes judges on demand, and keeps them warm until `close`.

    It has at most one for each core, and fewer if memory is short.
    """

    def __init__(self, new_judge: Callable[[], Judge]) -> None:
        self._new_judge = new_judge
        self.size = max(1, min(core_count(), free_memory() // _BYTES_PER_JUDGE))
        self._places = threading.Semaphore(self.size)
        self._lock = threading.Lock()
        self._idle: list[Judge] = []
        self._closings = 0

    @contextmanager
    def borrow(self) -> Iterator[Judge]:
        """Lend the judge that was used last, whose JVMs are the warmest. Wait if all are busy."""
        with self._places, self._lent() as judge:
            yield judge

    @contextmanager
    def _lent(self) -> Iterator[Judge]:
        with self._lock:
            judge, closings = self._idle.pop() if self._idle else self._new_judge(), self._closings
        try:
            yield judge
        finally:
            with self._lock:
                self._idle.append(judge) if closings == self._closings else judge.close()

    def close(self) -> None:
        """End the JVMs of each judge as soon as it is idle. The pool can still be used, and then starts new ones."""
        with self._lock:
            self._closings += 1
            while self._idle:
                self._idle.pop().close()
