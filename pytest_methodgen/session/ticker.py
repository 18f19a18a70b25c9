"""Showing how many items are done and how long the rest will take, beside pytest's own output."""

import time
from collections.abc import Generator

import pytest

from pytest_methodgen.progress import LINE_SECONDS, Meter, StatusLine
from pytest_methodgen.session.recorder import REUSED


class Ticker:
    """This plugin keeps a bar below pytest's line of dots on a terminal. Elsewhere it writes a line now and then."""

    def __init__(self, session: pytest.Session, terminal: pytest.TerminalReporter, status: StatusLine | None) -> None:
        self._session, self._terminal, self._status = session, terminal, status
        self._meter: Meter | None = None
        self._reused = 0
        self._last_line = time.monotonic()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logstart(self) -> Generator[None, None, None]:
        self._clear()
        yield
        self._meter = self._meter or Meter("items")
        self._show(self._meter)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        self._clear()
        yield
        if self._meter is None:
            return
        if report.when not in ("setup", "teardown"):
            # A stored sample takes no time, so it would make the rest look quicker than it is.
            is_reused = getattr(report, REUSED, False)
            self._reused += is_reused
            self._meter.done += not is_reused
        self._show(self._meter)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self._clear()

    def _show(self, meter: Meter) -> None:
        meter.total = self._session.testscollected - self._reused
        if meter.done >= meter.total:
            return
        if self._status:
            self._terminal.flush()
            column = self._session.config.get_terminal_writer().width_of_current_line
            self._status.show(meter.bar(self._status.width), column=column)
        elif time.monotonic() - self._last_line >= LINE_SECONDS:
            self._last_line = time.monotonic()
            if self._session.config.get_terminal_writer().width_of_current_line:
                self._terminal.line("")
            self._terminal.line(f"methodgen: {meter.line()}")
            self._terminal.flush()

    def _clear(self) -> None:
        if self._status:
            self._status.clear()
