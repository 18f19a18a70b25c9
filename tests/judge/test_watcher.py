import sys
from contextlib import closing
from pathlib import Path

from pytest_methodgen.judge.watcher import READS, Watcher


def test_each_change_is_reported_once_with_its_folder(tmp_path):
    (tmp_path / "old").touch()
    with closing(Watcher()) as watcher:
        watcher.watch(str(tmp_path))
        (tmp_path / "old").rename(tmp_path / "größe")

        assert watcher.touched() == {str(tmp_path / name) for name in ("", "old", "größe")}
        assert watcher.touched() == set()


def test_openings_are_counted_and_are_unknown_after_an_overflow(tmp_path):
    (file := tmp_path / "data").touch()
    with closing(Watcher(READS)) as watcher:
        watcher.watch(str(tmp_path))

        def opened(times):
            for _ in range(times):
                file.read_bytes()
            return watcher.opened()

        assert opened(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2 + 1) is None
        assert opened(3) == {str(file): 3}


def test_nothing_is_known_once_a_folder_cannot_be_watched(tmp_path):
    watcher = Watcher()
    for folder in (tmp_path, tmp_path / "gone", tmp_path):
        watcher.watch(str(folder))

    assert watcher.touched() is None


def test_nothing_is_known_off_linux(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with closing(Watcher()) as watcher:
        watcher.watch(str(tmp_path))

        assert (watcher.touched(), watcher.opened()) == (None, None)
