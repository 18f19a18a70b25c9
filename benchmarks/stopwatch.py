"""A pytest plugin that notes each item's time, and the memory in use after it."""

import json
import os
import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import pytest

_rows: list[dict[str, Any]] = []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    started = time.perf_counter()
    result = yield
    seconds, memory = time.perf_counter() - started, 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.Error):
            memory += process.memory_info().rss
    _rows.append({**dict(item.user_properties), "seconds": seconds, "memory": memory})
    return result


def pytest_unconfigure() -> None:
    Path(os.environ["STOPWATCH_FILE"]).write_text(json.dumps(_rows))
