"""Judges generated patches of several files, and compares each verdict with that of the project's plain build.

    python benchmarks/patches.py FOLDER COUNT PROJECT [PROJECT ...]

The projects are given as for agreement.py, and each gets COUNT patches. The build runs from clean on a copy of its own,
with nothing of ours in it. Each result is noted in patches.jsonl, so the same command goes on where it stopped.
"""

import itertools
import os
import random
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from agreement import Notes
from plain_build import PlainBuild
from subjects import Subject, own_copy, projects_named

from pytest_methodgen.audit.verdicts import agree
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.process.cores import in_parallel
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Verdict
from pytest_methodgen.tasks.mutants import mutants

METHODS = 12
_CONSTANT = re.compile(r'static final (?:int|char|String) \w+ = (\d+|"[^"\\]*"|\'.\');')
_FIELD = re.compile(r"\b(?:int|boolean) \w+ = (\d+|true|false);")


class Draft:
    """A draft collects the edits of one patch, at most one for each file. Each method below makes one kind of edit."""

    def __init__(self, subject: Subject, chance: random.Random) -> None:
        self._project, self._chance = subject.experiment.project, chance
        self.files: dict[str, bytes | None] = {}

    def _put(self, method: Method, start: int, end: int, new: str) -> bool:
        source = source_of(self._project, method)
        self.files[method.file_path] = (source.text[:start] + new + source.text[end:]).encode(source.encoding)
        return True

    def _body(self, method: Method) -> str:
        return method.body(source_of(self._project, method))

    def _with(self, method: Method, statement: str, member: str = "") -> bool:
        return self._put(method, method.body_start, method.body_end, f"{{ {statement}{self._body(method)}}} {member}")

    def _header(self, method: Method, old: str, new: str) -> bool:
        text = source_of(self._project, method).text[method.declaration_start : method.body_start]
        found = list(re.finditer(old, text))[-1:]
        at = method.declaration_start
        return any(self._put(method, at + one.start(), at + one.end(), one.expand(new)) for one in found)

    def _literal(self, method: Method, pattern: re.Pattern[str]) -> bool:
        if not (found := list(pattern.finditer(source_of(self._project, method).text))):
            return False
        old = (one := self._chance.choice(found))[1]
        swaps = {"true": "false", "false": "true"}
        new = str(int(old) + 1) if old.isdigit() else swaps.get(old) or ("'~'" if old[0] == "'" else f'{old[:-1]}x"')
        return self._put(method, *one.span(1), new)

    def helper(self, method: Method) -> bool:
        return self._with(method, "help();", "private void help(int n) { } private static void help() { }")

    def public_helper(self, method: Method) -> bool:
        return self._with(method, "help();", "public static void help() { }")

    def field(self, method: Method) -> bool:
        return self._with(method, "String.valueOf(SEEN);", "private static final Object SEEN = new Object();")

    def local_class(self, method: Method) -> bool:
        return self._with(method, "new Runnable() { public void run() { } }.run();")

    def new_class(self, method: Method) -> bool:
        name = f"Added{len(self.files)}"
        text = f"package {method.package}; final class {name} {{ static void help() {{ }} }}"
        self.files[str(Path(method.file_path).with_name(f"{name}.java"))] = text.encode()
        return self._with(method, f"{name}.help();")

    def mutant(self, method: Method) -> bool:
        bodies = itertools.islice(mutants(self._body(method), str(self._chance.random())), 1)
        return any(self._put(method, method.body_start + 1, method.body_end - 1, body) for body in bodies)

    def constant(self, method: Method) -> bool:
        return self._literal(method, _CONSTANT)

    def initial_value(self, method: Method) -> bool:
        return self._literal(method, _FIELD)

    def overload(self, method: Method) -> bool:
        """A call with a string may now go to a method that throws."""
        types = ["String" if name == "java.lang.Object" else name for name in method.erased_parameter_types]
        if tuple(types) == method.erased_parameter_types:
            types = ["Object" if "." in name else name for name in types]
        listed = ", ".join(f"{name.replace('$', '.')} p{at}" for at, name in enumerate(types))
        member = f"public static {method.return_type} {method.name}({listed}) {{ throw new IllegalStateException(); }}"
        return tuple(types) != method.erased_parameter_types and self._with(method, "", member)

    def hidden(self, method: Method) -> bool:
        return self._header(method, r"\b(public|protected) (?=[^*\n]*\()", "")

    def renamed(self, method: Method) -> bool:
        return self._header(method, rf"\b{method.name}\(", f"{method.name}Again(")

    def removed(self, method: Method) -> bool:
        return self._put(method, method.declaration_start, method.body_end, "")

    def resource(self, method: Method) -> bool:
        self.files[f"{method.file_path.partition('src/')[0]}src/main/resources/added.txt"] = b"added"
        return True


HARMLESS: list[Callable[[Draft, Method], bool]] = [
    *(Draft.helper, Draft.public_helper, Draft.field, Draft.local_class, Draft.new_class)
]
RISKY = [
    *[Draft.mutant] * 6,
    *[Draft.constant, Draft.initial_value, Draft.overload, Draft.hidden] * 2,
    *(Draft.renamed, Draft.removed, Draft.resource),
]


def patch_of(subject: Subject, seed: int) -> tuple[Submission, list[str]]:
    """The task's method and one or two other files get a harmless edit. Four in five patches have a risky one too."""
    chance, methods = random.Random(f"{subject.name} {seed}"), subject.preparation.extraction.methods
    draft, task = Draft(subject, chance), chance.choice([one.method for one in subject.chosen.values()])
    plain = [one for one in methods if one.return_type and "$" not in one.binary_class and one.category != "generated"]
    kinds = [*[chance.choice(RISKY)] * (seed % 5 > 0), *chance.choices(HARMLESS, k=chance.randint(1, 2))]
    names = [Draft.local_class.__name__] * (task.return_type is not None and Draft.local_class(draft, task))
    for kind in kinds:
        others = (
            one for one in chance.sample(plain, len(plain)) if one.file_path not in (*draft.files, task.file_path)
        )
        names += [kind.__name__] * any(kind(draft, one) for one in others)
    return Submission(draft.files, (task,)), names


def measure(subject: Subject, count: int, notes: Notes) -> None:
    project, numbers, lock = subject.experiment.project, itertools.count(), threading.Lock()

    def work(own: Iterator[int]) -> None:
        with lock:
            build = PlainBuild(project, project.tool.settings.build_args, subject.folder / f"plain{next(numbers)}")
        with closing(subject.preparation.new_judge()) as judge:
            for seed in own:
                submission, kinds = patch_of(subject, seed)
                row = judge.judge(submission).model_dump(
                    mode="json", include={"verdict", "route", "duration_ms", "warnings"}
                )
                row |= {"id": f"{subject.name} {seed}", "kinds": kinds, "files": len(submission.files)}
                notes.add(row | {"build": build.verdict(submission.files)})

    in_parallel(work, [seed for seed in range(count) if f"{subject.name} {seed}" not in notes.rows])


def main(folder: Path, count: int, arguments: list[str]) -> bool:
    os.environ["METHODGEN_CACHE_DIR"] = str(folder / "cache")
    notes, names = Notes(folder / "patches.jsonl"), {Path(one.partition(",")[0]).name for one in arguments}
    for name, (given, _) in projects_named(arguments).items():
        if name in names:
            measure(Subject(name, own_copy(name, given, folder), METHODS, folder), count, notes)
    rows = list(notes.rows.values())
    differing = [row for row in rows if not agree(Verdict(row["verdict"]), Verdict(row["build"]))]
    print(*differing, f"{len(rows) - len(differing)} of {len(rows)} get the plain build's verdict.", sep="\n")
    print(Counter(f"{row['verdict']} {row['route']}" for row in rows), Counter(row["files"] for row in rows))
    return not differing


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), sys.argv[3:]))
