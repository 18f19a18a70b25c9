import io
import threading

import pytest

from pytest_methodgen import progress
from pytest_methodgen.progress import Meter, Progress, StatusLine


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "left" in text:
            self.drawn.set()
        return super().write(text)


def test_the_time_left_follows_the_pace_so_far(monkeypatch):
    monkeypatch.setattr("time.monotonic", iter([0, 5, 10, 30, 30, 30]).__next__)
    meter = Meter("items")
    assert meter.line() == "00:05 so far"
    meter.total = 8
    assert meter.line() == "0 of 8 items, 00:10 so far"
    meter.done = 2
    assert meter.line() == "2 of 8 items, about 01:30 left"
    assert meter.bar(50) == "   25% |##        | 2 of 8 items, about 01:30 left"
    meter.cost_done = meter.cost_total = 4
    assert meter.line() == "2 of 8 items, about 00:30 left"


def test_on_a_terminal_a_step_draws_a_bar_and_takes_it_away(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    terminal = Terminal()
    shown = Progress(lambda line: terminal.write(f"{line}\n"), StatusLine.on(terminal))
    with shown.step("Checking", "methods"):
        shown.expect(4)
        shown.advance()
        assert terminal.drawn.wait(60)
    *_, bar, end = terminal.getvalue().split("\x1b[J")
    assert bar.startswith("   25% |#")
    assert end.startswith("methodgen:   done in")


def test_elsewhere_a_step_writes_plain_lines(monkeypatch):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0.01)
    log = Terminal()
    shown = Progress(lambda line: log.write(f"{line}\n"))
    with shown.step("Checking", "methods"):
        shown.expect(4)
        shown.advance()
        assert log.drawn.wait(60)
    assert "methodgen:   1 of 4 methods, about " in log.getvalue()
    assert not set("\x1b\r") & set(log.getvalue())


@pytest.mark.parametrize(("stream", "kind"), [(io.StringIO(), "xterm"), (Terminal(), "dumb")])
def test_a_file_or_a_dumb_terminal_gets_no_bar(monkeypatch, stream, kind):
    monkeypatch.setenv("TERM", kind)
    assert StatusLine.on(stream) is None
