"""Keeping the controller's memory from growing with the items. pytest holds three reports of each until the end."""

import sys
from collections.abc import Generator, Iterable

import pytest


class LeanReports:
    """The plugin that lets go of what the terminal's summary will not need, once every other plugin has seen it."""

    def __init__(self, config: pytest.Config, terminal: pytest.TerminalReporter, files: Iterable[str]) -> None:
        self._terminal = terminal
        self._files = tuple(files)
        self._times_every_phase = config.option.durations is not None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        yield
        if not report.nodeid.partition("::")[0].endswith(self._files):
            return
        # A report from a worker brings its own copy of every text, though most are the same in all items.
        report.user_properties = [(sys.intern(name), _shared(value)) for name, value in report.user_properties]
        report.keywords = {sys.intern(word): value for word, value in report.keywords.items()}
        uneventful = self._terminal.stats.get("", [])
        if uneventful and uneventful[-1] is report and not (report.sections or self._times_every_phase):
            uneventful.pop()


def _shared(value: object) -> object:
    return sys.intern(value) if type(value) is str else value
