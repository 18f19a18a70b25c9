"""Checks the fast judge's verdicts against those of a new loader with whole classes, and some against the build's.

    python benchmarks/agreement.py FOLDER [PROJECT ...]

The arguments are those of judge.py, whose FOLDER saves the preparation. Each verdict is noted in agreement.jsonl as it
is found, so the same command goes on where it stopped.
"""

import itertools
import json
import os
import random
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import candidates
from subjects import Subject, own_copy, projects_named

from pytest_methodgen.answers.replies import read_reply
from pytest_methodgen.audit.verdicts import agree, second_opinion
from pytest_methodgen.process.cores import in_parallel
from pytest_methodgen.records import Verdict
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.sampled import SampledMethod
from pytest_methodgen.tasks.stubs import trivial_bodies

STUDY = Path(__file__).parent.parent / "experiments/commons-cli-study.jsonl"
QUOTAS = {
    "commons-cli": (100, 92),
    "commons-csv": (30, 20),
    "commons-lang3": (100, 4),
    "geohash-java": (400, 380),
    "spring-petclinic": (10, 10),
}
"""These count the compiling candidates of each project, and those of them that the build judges too."""
USUAL_QUOTA = (200, 10)
QUICKER_MAVEN = (
    "-XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Dmaven.antrun.skip=true "
    "-Dmaven.buildNumber.skip=true -Dremoteresources.skip=true -Dmaven.compiler.useIncrementalCompilation=false "
    "-Djacoco.skip=true -Denforcer.skip=true"
)
"""The builds still compile the changed file and run every test."""
Candidate = tuple[SampledMethod, str, str]
Row = dict[str, Any]


def study_answers(subject: Subject) -> Iterator[Candidate]:
    for row in map(json.loads, STUDY.read_text().splitlines()):
        chosen = subject.chosen.get(row["method_id"])
        tree = chosen and chosen.tree(subject.experiment.project)
        if tree and (body := read_reply(row["completion"], tree.task, tree, chat=False).body):
            yield chosen, body, "model"


def made_for(chosen: SampledMethod) -> list[Candidate]:
    """Right bodies, with and without a lambda, take turns with changed and trivial ones."""
    wrong = [
        *itertools.islice(candidates.mutants(chosen), 12),
        *dict(trivial_bodies(chosen.method, chosen.body)).values(),
    ]
    right = [make(chosen, number) for number in (1, 2) for make in (candidates.harmless, candidates.with_lambda)]
    made = [*((chosen, body, "changed") for body in wrong), *((chosen, body, "right") for body in right)]
    return random.Random(chosen.method.method_id).sample(made, len(made))


def candidates_of(subject: Subject) -> Iterator[Candidate]:
    yield from study_answers(subject)
    yield from filter(None, itertools.chain(*itertools.zip_longest(*map(made_for, subject.chosen.values()))))


class Notes:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self.rows = {row["id"]: row for row in map(json.loads, path.read_text().splitlines() if path.exists() else ())}

    def add(self, row: Row) -> None:
        with self._lock, self._path.open("a") as file:
            self.rows[row["id"]] = row
            print(json.dumps(row), file=file)

    def compiling(self, project: str | None = None) -> list[Row]:
        return [row for row in list(self.rows.values()) if "new_loader" in row and project in (None, row["project"])]


def against_new_loaders(subject: Subject, notes: Notes, quota: int) -> None:
    def work(own: Iterator[Candidate]) -> None:
        with closing(subject.preparation.new_judge()) as judge, closing(subject.preparation.new_judge()) as reference:
            for chosen, body, kind in itertools.takewhile(lambda _: len(notes.compiling(subject.name)) < quota, own):
                method, row = chosen.method, {"project": subject.name, "body": body, "kind": kind}
                if (key := fingerprint(subject.name, method.method_id, body.strip())) not in notes.rows:
                    row |= {
                        "id": key,
                        "method": method.method_id,
                        "fast": judge.judge(subject.submission(chosen, body)).verdict,
                    }
                    if row["fast"] is not Verdict.COMPILE_ERROR:
                        row["new_loader"] = reference.measure(subject.submission(chosen, body), "nothing").verdict
                    notes.add(row)

    in_parallel(work, list(candidates_of(subject)))


def against_the_build(subject: Subject, notes: Notes, quota: int) -> None:
    """Passes and failures take turns, since a short cut risks a wrong pass. A hanging build takes minutes."""
    rows = sorted(notes.compiling(subject.name), key=lambda row: (row["kind"] == "right", row["id"]))
    by_verdict = ([row for row in rows if row["fast"] == verdict] for verdict in ("passed", "tests_failed"))
    chosen = list(filter(None, itertools.chain(*itertools.zip_longest(*by_verdict))))[:quota]

    def work(own: Iterator[Row]) -> None:
        with closing(subject.preparation.new_judge()) as judge:
            for row in own:
                submission, fast = subject.submission(subject.chosen[row["method"]], row["body"]), Verdict(row["fast"])
                notes.add(row | {"build": second_opinion(judge, submission, fast)[0].verdict})

    in_parallel(work, [row for row in chosen if "build" not in row])


def summarise(name: str, rows: list[Row]) -> None:
    for other in ("new_loader", "build"):
        own = [row for row in rows if other in row]
        differing = [row for row in own if not agree(Verdict(row["fast"]), Verdict(row[other]))]
        counts = dict(Counter(f"{row['kind']} {row['fast']}" for row in own))
        same = sum(row["fast"] == row[other] for row in own)
        print(
            f"{name}, {other}: {len(own) - len(differing)} of {len(own)} agree, {same} by name too; {counts}",
            flush=True,
        )
        print(*(f"  {json.dumps(row)}\n" for row in differing), end="")


def main(folder: Path, arguments: list[str]) -> None:
    os.environ["METHODGEN_CACHE_DIR"] = str(folder / "cache")
    notes = Notes(folder / "agreement.jsonl")
    for name, (given, methods) in projects_named(arguments).items():
        os.environ.pop("MAVEN_OPTS", None)
        quotas, wanted = QUOTAS.get(name, USUAL_QUOTA), "all" if name == "commons-cli" else methods
        subject = Subject(name, own_copy(name, given, folder), wanted, folder, test_evaluation={"timeout_seconds": 2})
        against_new_loaders(subject, notes, quotas[0])
        os.environ["MAVEN_OPTS"] = QUICKER_MAVEN
        against_the_build(subject, notes, quotas[1])
        summarise(name, notes.compiling(name))
    summarise("All", notes.compiling())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
