"""A results folder: its samples, and setting aside those of other settings."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import FORMAT_VERSION
from pytest_methodgen.results.layout import from_json, from_original, to_json
from pytest_methodgen.results.record import Result
from pytest_methodgen.store.files import read_json, write_json

_RUN_FILES = ("*.json", "*.jsonl", "*.txt", "*.md", "*.csv", "*.html", "*/aggregate.json")


def write_result(path: Path, result: Result) -> None:
    write_json(path, to_json(result))


def read_result(path: Path) -> Result | None:
    """Return the result in a file of ours or of the original pipeline, or None if the file is damaged."""
    try:
        fields = read_json(path)
        if (version := fields.get("format_version") or 0) > FORMAT_VERSION:
            raise ConfigError(f"{path} was written by a later pytest-methodgen (format {version}). Upgrade to read it.")
        return from_json(fields) if version else from_original(fields, int(path.stem.removeprefix("sample_")))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


class ResultsFolder:
    """A results folder stores a run's samples, and sets aside those that are stale.

    Creating one locks the folder until `close`, so only one run at a time can hold it.
    """

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path = path
        self.results: dict[tuple[str, int], Result] = {}
        """The current results without their texts, by mode and index."""
        self._progress = progress
        self.why_stale = "the settings or the sample changed"
        self._aside: Path | None = None
        self._lock = FileLock(path / ".lock")
        try:
            path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            for pattern in (".*.partial", "*/.*.partial", "*/samples/.*.partial"):  # of a run that was killed
                for leftover in path.glob(pattern):
                    leftover.unlink()
        except Timeout as error:
            raise ConfigError(f"Another run is writing to {path}. Wait for it, or use another output.dir.") from error
        except OSError as error:
            raise ConfigError(f"Cannot write to {path}: {error.strerror}. Choose another output.dir.") from error

    def file_of(self, mode: str, index: int) -> Path:
        return self.path / mode / "samples" / f"sample_{index:03d}.json"

    def is_complete(self, modes: Sequence[str], count: int, is_current: Callable[[Result], bool]) -> bool:
        paths = (self.file_of(mode, index) for mode in modes for index in range(count))
        results = (self._read(path) if path.exists() else None for path in paths)
        return all(result and result.is_final and is_current(result) for result in results)

    def keep_only(self, is_current: Callable[[Result], bool]) -> Iterator[Result]:
        """Yield the results that are current one by one, and set all others aside."""
        for path in sorted(self.path.glob("*/samples/sample_*.json")):
            result = self._read(path)
            if result and path == self.file_of(result.mode, result.task.index) and is_current(result):
                self.results[result.mode, result.task.index] = result.without_texts()
                yield result
            else:
                self._set_aside(path)

    def set_aside(self, mode: str, index: int) -> None:
        self.why_stale = "their prompts changed"
        self._set_aside(self.file_of(mode, index))
        del self.results[mode, index]

    def load(self, mode: str, index: int) -> Result:
        return from_json(read_json(self.file_of(mode, index)))

    def save(self, result: Result) -> None:
        item = result.mode, result.task.index
        old = self.results.get(item)
        if old and old.is_measured and old.prompt.fingerprint != result.prompt.fingerprint:
            self.set_aside(*item)
        write_result(self.file_of(*item), result)
        self.results[item] = result.without_texts()

    def _read(self, path: Path) -> Result | None:
        try:
            result = read_result(path)
        except ConfigError:  # A later release's file is set aside like any other that does not fit.
            return None
        if result is None:
            self._progress.say(f"{path} is damaged, so its item is measured again.")
        return result

    def _set_aside(self, path: Path) -> None:
        if self._aside is None:
            self._aside = self._new_aside()
        target = self._aside / path.relative_to(self.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
        (path.parent.parent / "aggregate.json").unlink(missing_ok=True)

    def _new_aside(self) -> Path:
        """Create a folder for stale samples.

        It gets the earlier run's settings and reports, so that it reads as a results folder.
        """
        aside = self.path / "set-aside" / time.strftime("%Y-%m-%d_%H-%M-%S")
        while aside.exists():
            aside = aside.with_name(f"{aside.name}+")
        for path in [path for pattern in _RUN_FILES for path in self.path.glob(pattern)]:
            (aside / path.relative_to(self.path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, aside / path.relative_to(self.path))
        self._progress.say(f"Earlier samples were set aside in {aside}, because {self.why_stale}.")
        return aside

    def close(self) -> None:
        self._lock.release()
