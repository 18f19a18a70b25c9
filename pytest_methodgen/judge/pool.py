"""Judges for several threads. Each has a copy of the project and JVMs of its own, so it serves one thread at a time."""

import queue
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_methodgen.judge.judge import Judge


class JudgePool:
    """The pool lends each thread a judge. It makes judges on demand, and keeps them warm until `close`."""

    def __init__(self, new_judge: Callable[[], Judge]) -> None:
        self._new_judge = new_judge
        self._all: list[Judge] = []
        self._idle: queue.LifoQueue[Judge] = queue.LifoQueue()

    @contextmanager
    def borrow(self) -> Iterator[Judge]:
        """Lend the judge that was used last, whose JVMs are the warmest, or a new one if all are busy."""
        try:
            judge = self._idle.get_nowait()
        except queue.Empty:
            self._all.append(judge := self._new_judge())
        try:
            yield judge
        finally:
            self._idle.put(judge)

    def close(self) -> None:
        """End all JVMs. The pool can still be used, and then starts new ones."""
        self._idle = queue.LifoQueue()
        while self._all:
            self._all.pop().close()
