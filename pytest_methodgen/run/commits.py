"""A project at each of its commits, of which only a few are kept open."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from pytest_methodgen.config.settings import DatasetSettings, Settings
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.commits import checkout, git_top

T = TypeVar("T")


def settings_at(settings: Settings, project: Project, commit: str) -> Settings:
    """Return the settings of a checkout at a commit. What the user has made readable in the project is so there."""
    top = git_top(project)
    folder, below = checkout(top, commit), project.source.resolve().relative_to(top.resolve())

    def moved(path: Path) -> Path:
        is_inside = path.resolve().is_relative_to(top.resolve())
        return folder / path.resolve().relative_to(top.resolve()) if is_inside else path

    place = {"path": folder, "subfolder": str(below)} if settings.project.subfolder else {"path": folder / below}
    readable = tuple(filter(Path.exists, map(moved, settings.test_evaluation.readable)))
    return settings.model_copy(
        update={
            "project": settings.project.model_copy(update={"repo": None, "tag": None, **place}),
            "dataset": DatasetSettings(),
            "test_evaluation": settings.test_evaluation.model_copy(update={"readable": readable}),
        }
    )


class OpenCommits(Generic[T]):
    """An LRU cache with a place for each core, since each commit has a survey in memory and JVMs of its own."""

    def __init__(self, open_commit: Callable[[str], T], close: Callable[[T], None]) -> None:
        self._open, self._close = open_commit, close
        self._kept: dict[str, T] = {}
        self._lock = threading.Lock()

    def __getitem__(self, commit: str) -> T:
        with self._lock:
            self._kept[commit] = self._kept.pop(commit) if commit in self._kept else self._open(commit)
            for oldest in list(self._kept)[: -core_count()]:
                self._close(self._kept.pop(oldest))
            return self._kept[commit]

    def close(self) -> None:
        with self._lock:
            while self._kept:
                self._close(self._kept.popitem()[1])
