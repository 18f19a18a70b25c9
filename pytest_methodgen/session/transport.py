"""Carrying an item's result from the process that ran it to the controller, inside its test report."""

from collections.abc import Generator

import pytest

_ATTRIBUTE = "methodgen_result"
_outgoing = pytest.StashKey[tuple[str, str]]()


def send(item: pytest.Item, kind: str, payload: str) -> None:
    """Put a result on the item's next report. It is one ASCII string, which xdist can always send."""
    item.stash[_outgoing] = kind, payload


def receive(report: pytest.TestReport, kind: str) -> str | None:
    """Take a result of this kind off a report. The terminal keeps every report, so it must not stay there."""
    if getattr(report, _ATTRIBUTE, [None])[0] != kind:
        return None
    payload: str = report.__dict__.pop(_ATTRIBUTE)[1]
    return payload


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if _outgoing in item.stash:
        setattr(report, _ATTRIBUTE, item.stash[_outgoing])
        del item.stash[_outgoing]
    return report
