import os
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from pytest_methodgen.cli import main

OLD, NEW = "a" * 24, "b" * 24
FILES = {
    f"projects/{OLD}/built/ancient/A.class": 40,
    f"projects/{NEW}/built/recent/A.class": 2,
    f"projects/{NEW}/workspaces/0/A.class": 2,
    "projects/thesis/chapter.txt": 99,
    "replies/aa/old.json": 40,
    "replies/v2-aa/new.json": 2,
    "in-use.lock": 0,
}
"""With the days since their last use."""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("METHODGEN_CACHE_DIR", str(tmp_path))
    for name, days in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(os.urandom(1_000_000))
        for path in (tmp_path / name, tmp_path.joinpath(*name.split("/")[:2])):
            os.utime(path, (time.time() - days * 86400 - 60,) * 2)
    return tmp_path


def cache(*arguments):
    return CliRunner().invoke(main, ["cache", *arguments])


def test_the_cache_shows_each_kind_and_each_project(root):
    cache("prune", "--days=50")

    pytest.LineMatcher(cache().output.splitlines()).fnmatch_lines_random(
        [f"* 4.? MB  {root}", "* 2.? MB * projects: *", "* 1.? MB * recent, used 2 days ago", "*ancient, used 40 days*"]
    )


@pytest.mark.parametrize(
    ("arguments", "gone"),
    [
        ((), ["ancient", "workspaces"]),
        (("--replies",), ["ancient", "workspaces", "old.json"]),
        (("--days=0",), [OLD, NEW]),
        (("--days=0", "--replies"), [OLD, NEW, "replies"]),
    ],
)
def test_pruning_removes_what_is_old_and_ours_and_replies_only_on_request(root, arguments, gone):
    result = cache("prune", *arguments)

    left = [name for name in FILES if (root / name).exists()]
    assert left == [name for name in FILES if not any(word in name for word in gone)]
    assert f"Freed {len(FILES) - len(left)}." in result.output


def test_pruning_reaches_every_kind_of_entry(root):
    for name in ("jars/org.jacoco.core-0.8.16.jar", f"digests/{OLD}.json", f"endpoints/{OLD}.json"):
        (root / name).parent.mkdir()
        (root / name).touch()

    cache("prune", "--days=0")

    assert [path for kind in ("jars", "digests", "endpoints") for path in (root / kind).iterdir()] == []


def test_a_cache_that_is_in_use_is_not_pruned(root):
    user = "from pytest_methodgen.store.cache import cache_dir; print(cache_dir(), flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", user], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        result = cache("prune", "--days=0")
        process.communicate(b"\n")

    assert result.exit_code == 1
    assert "A run is using" in result.output
    assert all((root / name).exists() for name in FILES)
