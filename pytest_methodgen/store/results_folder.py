"""A results folder: its samples, and setting aside those of other settings."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.progress import Progress
from pytest_methodgen.records import FORMAT_VERSION, MethodCoverage, Sample
from pytest_methodgen.results import Result
from pytest_methodgen.store.files import read_json, write_json

_ONLY_WHEN_SET = (
    "prompt",
    "generated",
    "test_eval",
    "retrieval_query",
    "retrieval_results",
    *MethodCoverage.model_fields,
)
_RUN_FILES = ("*.json", "*.jsonl", "*.txt", "*.md", "*.csv", "*.html", "*/aggregate.json")


def stored_project_digest(folder: Path) -> str | None:
    """Return the digest of the project that the last run into `folder` measured, or None if none is stored."""
    return read_json(folder / "run.json").get("project_digest")


def write_sample(path: Path, sample: Sample) -> None:
    fields = sample.model_dump(mode="json")
    write_json(path, {key: value for key, value in fields.items() if value is not None or key not in _ONLY_WHEN_SET})


def damaged_files(folder: Path) -> list[Path]:
    """List those of a run's own JSON files that are there but cannot be read."""
    return [path for path in (folder / "run.json", folder / "dataset.json") if path.exists() and not read_json(path)]


class ResultsFolder:
    """A results folder stores a run's samples, and sets aside those that are stale.

    Creating one locks the folder until `close`, so only one run at a time can hold it.
    """

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path = path
        self.results: dict[tuple[str, int], Result] = {}
        """This holds the small record of each current sample, by mode and index."""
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
        for file in damaged_files(path):
            progress.say(f"{file} is damaged, and is written again.")

    def file_of(self, mode: str, index: int) -> Path:
        return self.path / mode / "samples" / f"sample_{index:03d}.json"

    def is_complete(self, modes: Sequence[str], count: int, is_current: Callable[[Sample], bool]) -> bool:
        paths = (self.file_of(mode, index) for mode in modes for index in range(count))
        samples = (self._read(path) if path.exists() else None for path in paths)
        return all(sample and sample.is_final and is_current(sample) for sample in samples)

    def keep_only(self, is_current: Callable[[Sample], bool]) -> Iterator[Sample]:
        """Yield the samples that are current one by one, and set all others aside."""
        for path in sorted(self.path.glob("*/samples/sample_*.json")):
            sample = self._read(path)
            if sample and path == self.file_of(sample.mode, sample.index) and is_current(sample):
                self._remember(sample)
                yield sample
            else:
                self._set_aside(path)

    def set_aside(self, mode: str, index: int) -> None:
        self.why_stale = "their prompts changed"
        self._set_aside(self.file_of(mode, index))
        del self.results[mode, index]

    def load(self, mode: str, index: int) -> Sample:
        return Sample.model_validate(read_json(self.file_of(mode, index)))

    def save(self, sample: Sample) -> None:
        path, old = self.file_of(sample.mode, sample.index), self.results.get((sample.mode, sample.index))
        if old and old.is_measured and old.prompt_fingerprint != sample.prompt_fingerprint:
            self.set_aside(sample.mode, sample.index)
        write_sample(path, sample)
        self._remember(sample)

    def _remember(self, sample: Sample) -> None:
        self.results[sample.mode, sample.index] = Result.of(sample)

    def _read(self, path: Path) -> Sample | None:
        fields = read_json(path)
        if fields.get("format_version") != FORMAT_VERSION and "method_id" in fields:
            return None  # the original pipeline's, or a later version's
        try:
            return Sample.model_validate(fields)
        except ValueError:
            self._progress.say(f"{path} is damaged, so its item is measured again.")
            return None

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
