"""Sharing the machine's cores, so that load never decides a verdict."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TypeVar

import psutil

from pytest_methodgen.store.cache import abandoned_threads, cache_dir, one_of

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8
"""Threads are capped because each has a copy of the project and two JVMs."""


@functools.cache
def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, quota_cores(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")) or cores)


def quota_cores(mount: Path, membership: Path) -> int | None:
    """Return how many cores the control groups allow, or None if they set no quota.

    A container sees all the host's cores, but may use only the quota of its control group and of those above it.
    """
    groups = {"/"}
    with suppress(OSError):
        groups |= {line.split(":", 2)[-1] for line in membership.read_text().splitlines()}
    quotas = []
    for group in {above for own in map(Path, groups) for above in (own, *own.parents)}:
        # Version 2 keeps both numbers in one file, and version 1 in two.
        for folder, files in ((mount, ["cpu.max"]), (mount / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])):
            with suppress(OSError, ValueError):
                texts = ((folder / group.relative_to("/") / file).read_text() for file in files)
                quota, period = map(int, " ".join(texts).split())
                quotas += [max(1, quota // period)] if quota > 0 else []
    return min(quotas, default=None)


def one_core() -> AbstractContextManager[int]:
    """Wait until fewer candidates are being judged on this host than it has cores."""
    return one_of(cache_dir("cores"), core_count())


def free_memory() -> int:
    """Return the bytes that are free on the machine, or a container's limit if that is lower."""
    limits = [psutil.virtual_memory().available]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)


def in_parallel(work: Callable[[Iterator[T]], None], items: Sequence[T], *, cap: int = _MOST_THREADS) -> None:
    """Call `work` on a thread per core, with an iterator that hands each of the `items` to one thread, in their order.

    The threads are daemons, so that Ctrl-C does not wait for their tests.
    """
    errors: list[BaseException] = []
    waiting = deque(items)

    def own_items() -> Iterator[T]:
        with suppress(IndexError):
            while True:
                yield waiting.popleft()

    def guarded() -> None:
        try:
            work(own_items())
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=guarded, daemon=True) for _ in range(min(len(items), core_count(), cap))]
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


def parallel_map(function: Callable[[T], R], items: Sequence[T], *, cap: int = _MOST_THREADS) -> list[R]:
    results: dict[int, R] = {}
    in_parallel(lambda own: results.update((at, function(items[at])) for at in own), range(len(items)), cap=cap)
    return [results[at] for at in range(len(items))]
