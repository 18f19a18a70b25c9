import os
import subprocess
import sys
import threading
import uuid
from contextlib import closing

import pytest

from pytest_methodgen.judge import pool
from pytest_methodgen.process.sharing import SharedFunction

SERVER = """
import os, sys
from pytest_methodgen.process.sharing import SharedFunction
print(SharedFunction(lambda dies: os._exit(0) if dies else os.getpid(), sys.argv[1]).serve(), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def server():
    secret = uuid.uuid4().hex
    command = [sys.executable, "-c", SERVER, secret]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "True\n"
        yield process, secret


def test_the_first_process_serves_and_another_takes_over_when_it_dies_in_a_call(server):
    process, secret = server
    with closing(SharedFunction(lambda dies: os.getpid(), secret)) as shared:
        assert [shared(dies) for dies in (False, True, False)] == [process.pid, os.getpid(), os.getpid()]


def test_another_run_has_a_pool_of_its_own(server):
    with closing(SharedFunction(lambda dies: os.getpid(), "another secret")) as shared:
        assert shared(False) == os.getpid()


def test_one_that_closes_hands_over():
    secret = uuid.uuid4().hex
    first, second = SharedFunction(lambda: 1, secret), SharedFunction(lambda: 2, secret)
    with closing(first), closing(second):
        assert (first(), second()) == (1, 1)
        first.close()
        assert (second(), first()) == (2, 2)


@pytest.mark.parametrize(("cores", "gigabytes", "size"), [(2, 64, 2), (16, 3.5, 3), (4, 0.2, 1)])
def test_the_pool_fits_the_cores_and_the_memory(monkeypatch, cores, gigabytes, size):
    monkeypatch.setattr(pool, "core_count", lambda: cores)
    monkeypatch.setattr(pool, "free_memory", lambda: int(gigabytes * 2**30))

    assert pool.JudgePool(None).size == size


def test_a_pool_closes_a_busy_judge_only_when_it_returns(monkeypatch):
    monkeypatch.setattr(pool, "core_count", lambda: 1)
    judges = pool.JudgePool(lambda: type("Judge", (threading.Event,), {"close": threading.Event.set})())
    with judges.borrow() as judge:
        judges.close()
        assert not judge.is_set()
    assert judge.is_set()
