"""What git knows about a method's body: when it last changed, and whether it has changed since a ref."""

import datetime
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.java.blocks import body_spans
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.process.cores import in_parallel
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.project.repository import git_folders
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import file_digest, fingerprint

_NOT_COMMITTED = "not committed"


class _Blame(Record):
    dates: tuple[str | None, ...] = ()
    """Each line has the day on which it was written, or None where the history ends before that."""


def _git(folder: Path, *arguments: str) -> bytes | None:
    """Return git's output, or None if it fails. It may not fetch, since that would write to the user's repository."""
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "protocol.allow=never", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True) if shutil.which("git") else None
    return done.stdout if done and done.returncode == 0 else None


class History:
    """A history answers for the methods of one project, and reads each file's past once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._blames: dict[str, _Blame] = {}
        self._changes = functools.cache(self._changes_since)

    @functools.cached_property
    def _shallow(self) -> list[str]:
        """List the commits at which a shallow clone ends."""
        source = self._project.source
        files = (git_folders(top)[1] / "shallow" for top in (source, *source.parents) if (top / ".git").exists())
        return file.read_text().split() if (file := next(files, None)) and file.is_file() else []

    @property
    def why_undated(self) -> str | None:
        """Say why bodies may have no date."""
        if not self._project.provenance.commit:
            return "is no git checkout, so its methods have no date"
        return "is a shallow clone, so older bodies have no date (`git fetch --unshallow`)" if self._shallow else None

    def read(self, methods: Iterable[Method]) -> None:
        """Read the past of these methods' files, on every core."""

        def work(paths: Iterator[str]) -> None:
            self._blames.update((path, self._blame(path)) for path in paths)

        in_parallel(work, sorted({method.file_path for method in methods} - self._blames.keys()))

    def date_of(self, method: Method) -> str | None:
        """Return the day on which the newest line of a body's code was written, as YYYY-MM-DD."""
        if method.file_path not in self._blames:
            self.read([method])
        if not (dates := self._blames[method.file_path].dates):
            return None
        source = source_of(self._project, method)
        first, lines = source.text.count("\n", 0, method.body_start), lex(method.body(source)).code.split("\n")
        own = {dates[at] for at, line in enumerate(lines, first) if line.strip() and at < len(dates)} or {dates[first]}
        return datetime.date.today().isoformat() if _NOT_COMMITTED in own else max(filter(None, own), default=None)

    def _blame(self, path: str) -> _Blame:
        project, file = self._project, self._project.source / path
        if not project.provenance.commit or not file.is_file():
            return _Blame()

        def blame() -> _Blame:
            # Code that was only moved, copied or indented keeps its date.
            output = _git(
                file.resolve().parent, "blame", "--line-porcelain", "-w", "-M", "-C", "--", file.resolve().name
            )
            lines = re.findall(rb"(?m)^([0-9a-f]{40,64}) \d.*\n.*\n.*\nauthor-time (-?\d+)", output or b"")
            return _Blame(dates=tuple(self._day(commit.decode(), int(time)) for commit, time in lines))

        key = fingerprint(project.provenance.commit, self._shallow, path, file_digest(file))
        return cached(project.cache / "blame" / f"{key}.json", _Blame, blame)

    def _day(self, commit: str, time: int) -> str | None:
        if not commit.strip("0"):
            return _NOT_COMMITTED
        return (
            None if commit in self._shallow else datetime.datetime.fromtimestamp(time, datetime.UTC).date().isoformat()
        )

    def has_changed(self, method: Method, ref: str) -> bool:
        """Tell whether a body's code is new since the commit at which this checkout left `ref`."""
        changed, old_bodies = self._changes(ref)
        return (
            method.file_path in changed and normal_form(method.body(source_of(self._project, method))) not in old_bodies
        )

    def _changes_since(self, ref: str) -> tuple[set[str], set[str]]:
        """Return the files that differ from the common commit, and the bodies that they had there."""
        project = self._project
        if not project.provenance.commit:
            raise ConfigError(
                f"dataset.changed_since needs git, but {project.name} is no git checkout. Remove the key."
            )
        if ref.startswith("-") or not (found := _git(project.source, "merge-base", ref, "HEAD")):
            raise ConfigError(
                f"dataset.changed_since: git finds no commit that {ref!r} and HEAD share in {project.source}. "
                "Check the ref, and fetch the whole history."
            )
        base = found.decode().strip()
        listed = _git(project.source, "diff", "--relative", "--name-only", "-z", "--no-renames", base, "--")
        untracked = _git(project.source, "ls-files", "-z", "--others", "--exclude-standard")
        if listed is None or untracked is None:
            raise ConfigError(f"dataset.changed_since: git cannot compare with {ref!r}. Fetch the whole history.")
        changed = {path for path in os.fsdecode(listed + untracked).split("\0") if path.endswith(".java")}
        encoding = next((step.encoding for step in project.model.compilations), None) if project.is_built else None
        files = (
            SourceFile.decode(_git(project.source, "show", f"{base}:./{path}") or b"", encoding) for path in changed
        )
        return changed, {
            normal_form(one.text[start + 1 : end - 1]) for one in files for start, end in body_spans(one.text)
        }
