"""What git knows about a method's body: when it last changed, and whether it has changed since a ref."""

import datetime
import functools
import os
import re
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
from pytest_methodgen.project.repository import git_folders, git_output
from pytest_methodgen.records import Record
from pytest_methodgen.store.cache import cached, load
from pytest_methodgen.store.files import file_digest, fingerprint, write_text

_BLAMED = re.compile(
    r"(?m)^(\w{40,64}) \d.*\n.*\n.*\nauthor-time (-?\d+)\n(?:(?!previous |filename ).*\n)*"
    r"(?:previous (.*)\n)?filename (.*)"
)
_LOGGED = re.compile(r"(?m)^(\w{40,64}) (-?\d+)\n\n(.+)")


class _Line(Record):
    """This record says where a line of a file comes from."""

    commit: str
    time: int
    path: str
    previous: str
    """This is the commit before, and the file's path there, with a space between them. It is empty for a new file."""


class _Day(Record):
    day: str | None


class _Blame(Record):
    lines: tuple[_Line, ...] = ()


def _text_at(folder: Path, commit: str, path: str, encoding: str | None) -> str:
    """Return a file's text in a commit, which is empty if the file is not there."""
    return SourceFile.decode(git_output(folder, "show", f"{commit}:{path}") or b"", encoding).text


_tokens_of = functools.lru_cache(maxsize=1 << 13)(normal_form)
"""The versions of a file share most of their bodies."""


@functools.lru_cache(maxsize=256)
def _bodies_in(text: str) -> dict[str, tuple[int, str]]:
    """Map the tokens of each body in a file to where it starts, and to its text."""
    bodies = ((start, text[start + 1 : end - 1]) for start, end in body_spans(text))
    return {_tokens_of(body): (start, body) for start, body in bodies}


class History:
    """A history answers for the methods of one project, and reads each file's past once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._blame = functools.cache(self._blame_at)
        self._text = functools.cache(_text_at)
        self._top = functools.cache(
            lambda folder: Path(os.fsdecode(git_output(folder, "rev-parse", "--show-toplevel") or b"").strip())
        )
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
            for place in filter(None, map(self._place_of, paths)):
                self._blame(*place, None)

        in_parallel(work, sorted({method.file_path for method in methods}))

    def _place_of(self, path: str) -> tuple[Path, str] | None:
        """Return the work tree that holds a file, which may be a submodule, and the file's path in it."""
        file = (self._project.source / path).resolve()
        top = self._top(file.parent) if self._project.provenance.commit and file.is_file() else None
        return (top, str(file.relative_to(top))) if top and file.is_relative_to(top) else None

    def date_of(self, method: Method) -> str | None:
        """Return the day on which a body's code last changed, as YYYY-MM-DD."""
        if not (place := self._place_of(method.file_path)):
            return None
        key = fingerprint(
            self._project.provenance.commit,
            self._shallow,
            file_digest(place[0] / place[1]),
            method.body_start,
            datetime.date.today().isoformat(),
        )
        (folder := self._project.cache / "blame").mkdir(exist_ok=True, parents=True)
        return cached(folder / f"day-{key}.json", _Day, lambda: _Day(day=self._date_of(method, *place))).day

    def _date_of(self, method: Method, top: Path, path: str) -> str | None:
        source = source_of(self._project, method)
        text, start, body, commit = source.text, method.body_start, method.body(source), None
        while lines := self._blame(top, path, commit).lines:
            first, code = text.count("\n", 0, start), lex(body).code.split("\n")
            own = [line for line, words in zip(lines[first:], code, strict=False) if words.strip()] or lines[first:][:1]
            newest = max(
                own, key=lambda line: (not line.commit.strip("0"), line.commit not in self._shallow, line.time)
            )
            tokens, is_committed = normal_form(body), newest.commit.strip("0")
            if is_committed and not self._holds(top, newest.commit, newest.path, tokens, source.encoding):
                # Blame sees neither a deleted line nor other spaces in a string.
                return self._first_day(top, commit, path, tokens, newest.time, source.encoding)
            # If that commit only wrapped the line or commented on it, the same tokens stand in the version before.
            commit, _, path = newest.previous.partition(" ")
            text = self._text(top, commit, path, source.encoding) if commit else ""
            if not (same := _bodies_in(text).get(tokens)):
                return self._day(newest.commit, newest.time)
            start, body = same
        return None

    def _holds(self, top: Path, commit: str, path: str, tokens: str, encoding: str | None) -> bool:
        return tokens in _bodies_in(self._text(top, commit, path, encoding))

    def _first_day(
        self, top: Path, until: str | None, path: str, tokens: str, since: int, encoding: str | None
    ) -> str | None:
        """Return the first day from `since` on which a file held this body. If only a merge made it, there is none."""
        if not (until or self._holds(top, "HEAD", path, tokens, encoding)):
            return datetime.date.today().isoformat()
        log = git_output(top, "log", "--follow", "--format=%H %at", "--name-only", until or "HEAD", "--", path) or b""
        versions = ((int(time), own, name) for own, time, name in _LOGGED.findall(log.decode(errors="replace")))
        for time, commit, name in sorted(versions):
            if time >= since and self._holds(top, commit, name, tokens, encoding):
                return self._day(commit, time)
        return None

    def _day(self, commit: str, time: int) -> str | None:
        if not commit.strip("0"):
            return datetime.date.today().isoformat()
        day = datetime.datetime.fromtimestamp(time, datetime.UTC).date()
        return None if commit in self._shallow else day.isoformat()

    def _blame_at(self, top: Path, path: str, commit: str | None) -> _Blame:
        """Blame a file in a commit, or in the working tree. Lines that were moved or indented keep their origin."""
        state = commit or (self._project.provenance.commit, file_digest(top / path))
        file = self._project.cache / "blame" / f"{fingerprint(state, self._shallow, top, path)}.json"
        if known := load(file, _Blame):
            return known
        options = ("--line-porcelain", "--no-ignore-revs-file", "-w", "-M", "-C", "-C", *filter(None, [commit]))
        if (output := git_output(top, "blame", *options, "--", path)) is None:
            if git_output(top, "ls-files", "--", path):
                self._project.progress.say(f"warning: `git blame {path}` fails, so its methods have no date.")
            return _Blame()
        found = _BLAMED.findall(output.decode(errors="replace"))
        blame = _Blame(
            lines=tuple(_Line(commit=own, time=time, previous=before, path=name) for own, time, before, name in found)
        )
        write_text(file, blame.model_dump_json())
        return blame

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
        if ref.startswith("-") or not (found := git_output(project.source, "merge-base", ref, "HEAD")):
            raise ConfigError(
                f"dataset.changed_since: git finds no commit that {ref!r} and HEAD share in {project.source}. "
                "Check the ref, and fetch the whole history."
            )
        base = found.decode().strip()
        listed = git_output(project.source, "diff", "--relative", "--name-only", "-z", "--no-renames", base, "--")
        untracked = git_output(project.source, "ls-files", "-z", "--others", "--exclude-standard")
        if listed is None or untracked is None:
            raise ConfigError(f"dataset.changed_since: git cannot compare with {ref!r}. Fetch the whole history.")
        changed = {path for path in os.fsdecode(listed + untracked).split("\0") if path.endswith(".java")}
        encoding = next((step.encoding for step in project.model.compilations), None) if project.is_built else None
        texts = (_text_at(project.source, base, f"./{path}", encoding) for path in changed)
        return changed, {tokens for text in texts for tokens in _bodies_in(text)}
