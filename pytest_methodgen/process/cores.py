"""Sharing the machine's cores, so that load never decides a verdict."""

import functools
import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from pytest_methodgen.store.cache import abandoned_threads, cache_dir, one_of

_MOST_THREADS = 8
"""Each has a copy of the project and two JVMs."""


@functools.cache
def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container sees all the host's cores, but may use only its quota
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, max(1, quota // period))
    return cores


def one_core() -> AbstractContextManager[int]:
    """Wait until fewer candidates are being judged on this host than it has cores."""
    return one_of(cache_dir("cores"), core_count())


def in_parallel(work: Callable[[], None], *, most: int) -> None:
    """Call `work` on a thread per core. The threads are daemons, so that Ctrl-C does not wait for their tests."""
    errors: list[BaseException] = []

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=guarded, daemon=True) for _ in range(min(most, core_count(), _MOST_THREADS))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except BaseException:
        abandoned_threads.update(threads)
        raise
    if errors:
        raise errors[0]
