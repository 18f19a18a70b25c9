import os
import signal
import sys
import threading

import pytest

from pytest_methodgen.process.child import run
from pytest_methodgen.process.cores import in_parallel
from pytest_methodgen.records import Reply
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.checksums import cached_folder


@pytest.mark.parametrize("script", ["kill -KILL $$", "exit 137", "exit 143"])
def test_a_killed_program_is_not_taken_at_its_word(tmp_path, script):
    with pytest.raises(ChildProcessError, match="mvn was killed"):
        run(["sh", "-c", script]).require_finished("mvn", tmp_path)
    run(["sh", "-c", "exit 1"]).require_finished("mvn", tmp_path)


def test_what_a_thread_computes_after_ctrl_c_is_not_cached(tmp_path):
    interrupted, threads = threading.Event(), []

    def compute():
        threads.append(threading.current_thread())
        os.kill(os.getpid(), signal.SIGINT)
        interrupted.wait(60)
        return Reply(text="from a JVM that was being closed")

    with pytest.raises(KeyboardInterrupt):
        in_parallel(lambda _: cached(tmp_path / "x.json", Reply, compute), [1])
    interrupted.set()
    threads[0].join()

    assert not (tmp_path / "x.json").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "deep/a").write_text("tow"),
        lambda folder: (folder / "deep/a").unlink(),
        lambda folder: folder.with_name("x.seal").write_text("{"),
    ],
)
def test_a_damaged_folder_is_filled_again(tmp_path, damage):
    fills = []

    def fill(folder):
        fills.append(folder)
        (folder / "deep").mkdir()
        (folder / "deep/a").write_text("two")
        (folder / (os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "café")).touch()

    folder = cached_folder(tmp_path / "x", fill)
    cached_folder(folder, fill)
    assert len(fills) == 1

    damage(folder)

    assert (cached_folder(folder, fill) / "deep/a").read_text() == "two"
    assert len(fills) == 2
