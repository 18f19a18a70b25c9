"""The one test function. Each experiment file is collected as if it were this module."""

import pytest

from pytest_methodgen.records import Verdict
from pytest_methodgen.session.cases import FailedProject, TaskCase


def test_method(case: TaskCase | FailedProject, request: pytest.FixtureRequest) -> None:
    """Generate a body, compile it, run the project's tests and record the metrics."""
    status = case.evaluate(request.node)
    if status.verdict is Verdict.NOT_MEASURED or (status.verdict.is_wrong and request.config.option.methodgen_strict):
        pytest.fail(status.message, pytrace=False)
    if status.verdict.is_wrong:
        pytest.xfail(status.message)
