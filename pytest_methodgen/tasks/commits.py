"""Making a task of a commit: from its parent and its message to the point where its tests pass."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from pytest_methodgen.answers.answer import added_lines
from pytest_methodgen.answers.members import all_members
from pytest_methodgen.config.dates import is_after
from pytest_methodgen.config.settings import DatasetSettings
from pytest_methodgen.java.blocks import body_spans
from pytest_methodgen.java.lexing import lex
from pytest_methodgen.java.outline import top_level_types
from pytest_methodgen.java.tokens import normal_form
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.commits import Commit, changed_lines, parents_files
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Extraction, Method
from pytest_methodgen.records import Task
from pytest_methodgen.tasks.admission import Decision
from pytest_methodgen.tasks.declarations import new_declarations
from pytest_methodgen.tasks.filters import id_pattern
from pytest_methodgen.tasks.starting_tree import StartingTree

_OF_THE_TESTS = re.compile(r"(^|/)(src/(test\w*|[\w-]+[Tt]ests?|it)|tests?)/")
_TRAILER = re.compile(r"(?im)^(?:[\w-]+-by|change-id|git-svn-id): .*\n?")
_FEWEST_WORDS = 4
_MOST_FILES, _MOST_LINES = 20, 1000
_SHORTEST_QUOTE = 20


class Rejected(Exception):
    """A commit gives no task."""

    def __init__(self, step: str, reason: str) -> None:
        self.decision = Decision(filter=step, reason=reason)


def message_of(commit: Commit) -> str:
    """Return a commit's message without its trailers, which name people."""
    return _TRAILER.sub("", commit.message).strip()


def screen(project: Project, commit: Commit, dataset: DatasetSettings) -> None:
    """Raise Rejected for a commit that git alone shows to be no task. That costs no build."""
    message = message_of(commit)
    if dataset.changed_after and not is_after(commit.day, dataset.changed_after):
        raise Rejected("dataset.changed_after", f"it is of {commit.day}")
    if dataset.changed_before and commit.day >= dataset.changed_before:
        raise Rejected("dataset.changed_before", f"it is of {commit.day}")
    if len(commit.parents) > 1:
        raise Rejected("merge", "it is a merge")
    if not commit.parents:
        raise Rejected("no_parent", "it is the first commit, or a shallow clone ends there (`git fetch --unshallow`)")
    if re.match(r'Revert\b\W*"|revert[(:]', message) or re.search(r"(?m)^This reverts commit \w{7}", message):
        raise Rejected("revert", "it is a revert, so its message does not say what to write")
    changed = changed_lines(project.source, commit.hash)
    tests = {path for path in changed if "src/main/" not in path and _OF_THE_TESTS.search(path)}
    mains = {path: lines or 0 for path, lines in changed.items() if path.endswith(".java") and path not in tests}
    names = [*(commit.hash[:end] for end in range(7, len(commit.hash) + 1)), *map(_dotted, mains)]
    if dataset.include and not any(map(_pattern(dataset.include).fullmatch, names)):
        raise Rejected("dataset.include", "no pattern matches its hash or a class that it changes")
    if dataset.exclude and any(map(_pattern(dataset.exclude).fullmatch, names)):
        raise Rejected("dataset.exclude", "a pattern matches its hash or a class that it changes")
    if not mains:
        raise Rejected("no_main_change", "it changes no main Java source")
    if not tests:
        raise Rejected("no_test_change", "it changes no test")
    if len(mains) > _MOST_FILES or sum(mains.values()) > _MOST_LINES:
        raise Rejected("too_large", f"it changes {sum(mains.values())} lines in {len(mains)} main sources")
    if len(re.findall(r"\S*[^\W\d_]{2}\S*", re.sub(r"https?://\S+", "", message))) < _FEWEST_WORDS:
        raise Rejected("short_message", f"its message has fewer than {_FEWEST_WORDS} words")


def _dotted(path: str) -> str:
    return path.removesuffix(".java").rpartition("/java/")[2].replace("/", ".")


def _pattern(globs: Sequence[str]) -> re.Pattern[str]:
    return id_pattern([glob.removeprefix("commit-").partition("#")[0] for glob in globs])


def change_of(commit: Commit, project: Project) -> tuple[Task, tuple[str, ...], dict[str, tuple[str, str]]]:
    """Return a commit's task, the files that it adds, and both versions of its tests. The project is at that commit."""
    name = f"commit-{commit.hash[:12]}"
    tree = StartingTree(project, Task(kind="commit", method_id=name, file_path=""))
    test_sources = {path for step in project.model.compilations if step.is_test for path in step.sources}
    old, new, tests = dict[str, str](), dict[str, str](), dict[str, tuple[str, str]]()
    for path, data in parents_files(project.source).items():
        before, after = data if data is None else tree.decode(path, data), tree.read(path)
        if tree.is_main(path) and before != after:
            if isinstance(before, bytes) or isinstance(after, bytes):
                raise Rejected("binary_file", f"it changes {path}, which is no text")
            old |= {} if before is None else {path: before}
            new |= {} if after is None else {path: after}
        elif path in test_sources:
            tests[path] = str(before or ""), str(after)
    old_sources, new_sources = ({p: text for p, text in own.items() if p.endswith(".java")} for own in (old, new))
    sizes = Counter({path: len(added_lines(old.get(path), text)) for path, text in new_sources.items()})
    if not (main := next((path for path, _ in sizes.most_common(1)), next(iter(old_sources), None))):
        raise Rejected("no_main_change", "the build compiles none of the sources that it changes")
    message = message_of(commit)
    _check_quotes(message, old_sources, new_sources)
    used = {word for _, text in tests.values() for word in re.findall(r"[\w$]+", lex(text).code)}
    outlines = (f"```java\n// {path}\n{text}\n```" for path, text in new_declarations(old, new_sources, used).items())
    declarations = "\n\n".join(outlines)
    owner = f"{top_level_types((old | new)[main])[0]}.{PurePosixPath(main).stem}".lstrip(".")
    task = Task(
        kind="commit",
        task_id=name,
        commit=commit.hash,
        method_id=f"{owner}#{commit.hash[:12]}",
        file_path=main,
        class_fqn=owner,
        signature=message.partition("\n")[0],
        files=old,
        statement=f"Make the change that this commit message describes:\n\n{message}"
        + f"\n\nThe tests use these declarations, which are new or different:\n\n{declarations}" * bool(declarations),
    )
    return task, tuple(new.keys() - old.keys()), tests


def _check_quotes(message: str, old: Mapping[str, str], new: Mapping[str, str]) -> None:
    said = "".join(message.split())
    added = (line for path, text in new.items() for line in added_lines(old.get(path), text).splitlines())
    code = ["".join(line.split()) for line in added if line.rstrip().endswith((";", "{")) and "*" not in line[:12]]
    code = [line for line in code if len(line) >= _SHORTEST_QUOTE and not line.startswith(("import", "public"))]
    if code and sum(line.rstrip(";{") in said for line in code) * 2 >= len(code):
        raise Rejected("quotes_patch", "its message quotes the patch")


def changed_methods(project: Project, extraction: Extraction, tree: StartingTree) -> Iterator[Method]:
    """Yield the methods whose bodies the starting tree lacks."""
    for path, text in tree.start.items():
        known = {normal_form(text[start + 1 : end - 1]) for start, end in body_spans(text)} if text else set()
        own = (method for method in extraction.methods if method.file_path == path)
        yield from (method for method in own if normal_form(method.body(source_of(project, method))) not in known)


def written_tests(tests: Mapping[str, tuple[str, str]]) -> tuple[str, ...]:
    """Name the methods of the test classes that are new or have other code, each behind its top-level class."""
    names = []
    for path, (old, new) in tests.items():
        owner = f"{top_level_types(new)[0]}.{PurePosixPath(path).stem}".lstrip(".")
        known = {(member.key, member.content) for member in all_members(lex(old))}
        own = (one for one in all_members(lex(new)) if one.kind == "method" and (one.key, one.content) not in known)
        names += [f"{owner}.{member.names[0]}" for member in own]
    return tuple(names)
