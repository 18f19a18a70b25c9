"""Telling the user what a long step is doing: with a bar on a terminal, and with plain lines elsewhere."""

import logging
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from tqdm import tqdm

_log = logging.getLogger(__name__)

LINE_SECONDS = 30
_FRAME_SECONDS = 0.25
_WIDEST = 100


def printable(text: str) -> str:
    """Spell out control characters, with which a test's message or a reply could steer the user's terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))


class StatusLine:
    """A status line is redrawn below a terminal's output, and leaves no trace."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_shown = False

    @classmethod
    def on(cls, stream: TextIO) -> "StatusLine | None":
        """Return a status line on the stream, or None if it is not a terminal that can move its cursor."""
        return cls(stream) if stream.isatty() and os.environ.get("TERM") != "dumb" else None

    @property
    def width(self) -> int:
        return min(shutil.get_terminal_size().columns - 1, _WIDEST)

    def show(self, text: str, *, column: int = 0) -> None:
        """Draw the text, and put the cursor back at `column`, where the output had left it."""
        text = text[: self.width]
        self._send(f"\x1b[J\n{text}\r\x1b[A\x1b[{column}C" if column else f"\x1b[J{text}\r")
        self._is_shown = True

    def clear(self) -> None:
        if self._is_shown:
            self._send("\x1b[J")
            self._is_shown = False

    def _send(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()


class Meter:
    """A meter tracks how much work is done, and estimates the time left from the pace so far."""

    def __init__(self, unit: str = "") -> None:
        self._unit, self._started = unit, time.monotonic()
        self.done = 0
        self.total = 0
        """The total is 0 if the amount of work is unknown."""
        self.cost_done = self.cost_total = 0.0
        """A cost is the seconds that units are expected to take, beyond about one each."""

    def line(self) -> str:
        seconds = time.monotonic() - self._started
        if not self.total:
            return f"{tqdm.format_interval(seconds)} so far"
        count = f"{self.done} of {self.total} {self._unit}"
        if not self.done:
            return f"{count}, {tqdm.format_interval(seconds)} so far"
        share = (self.done + self.cost_done) / (self.total + self.cost_total)
        return f"{count}, about {tqdm.format_interval(seconds * max(1 - share, 0) / share)} left"

    def bar(self, width: int) -> str:
        if not self.total:
            return f"  {self.line()}"
        layout = "  {percentage:3.0f}% |{bar}| {desc}"
        return tqdm.format_meter(self.done, self.total, 0, width, self.line(), ascii=" #", bar_format=layout)


class Progress:
    """This reporter writes progress as whole lines, so that a CI log reads as well as a terminal."""

    def __init__(self, write: Callable[[str], None] = lambda line: None, status: StatusLine | None = None) -> None:
        self._write, self._status = write, status
        self._said: set[str] = set()
        self._writing = threading.Lock()
        self._meter = Meter()

    def say(self, line: str, *, once: str | None = None) -> None:
        """Write `line`, unless it, or another with the same `once`, was written before."""
        if (once or line) not in self._said:
            self._said.add(once or line)
            self._line(line)

    @contextmanager
    def step(self, title: str, unit: str = "") -> Iterator[None]:
        """Show that a step is running. It can say how many of its `unit` it has to do, with `expect` and `advance`."""
        started, finished, outer = time.monotonic(), threading.Event(), self._meter
        self._meter = meter = Meter(unit)

        def beat() -> None:
            while not finished.wait(_FRAME_SECONDS if self._status else LINE_SECONDS):
                if self._status is None:
                    self._line(f"  {meter.line()}")
                elif meter is self._meter:
                    with self._writing:
                        self._status.show(meter.bar(self._status.width))

        self._line(f"{title} ...")
        beating = threading.Thread(target=beat, daemon=True)
        beating.start()
        try:
            yield
        finally:
            finished.set()
            beating.join()
            self._meter = outer
            if self._status:
                self._status.clear()
        self._line(f"  done in {time.monotonic() - started:.1f} s")

    def expect(self, count: int, cost: float = 0.0) -> None:
        """Add to the work of the current step."""
        with self._writing:
            self._meter.total += count
            self._meter.cost_total += cost

    def advance(self, count: int = 1, cost: float = 0.0) -> None:
        with self._writing:
            self._meter.done += count
            self._meter.cost_done += cost

    def _line(self, text: str) -> None:
        _log.info("%s", text)
        with self._writing:
            if self._status:
                self._status.clear()
            self._write(f"methodgen: {printable(text)}")
