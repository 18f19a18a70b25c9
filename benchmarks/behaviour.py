"""Measures how well the comparison with the true body tells wrong passes from right ones, and what it costs.

    python benchmarks/behaviour.py FOLDER [PROJECT ...]

The arguments are those of judge.py. Each result is noted in FOLDER/behaviour.jsonl as it is found, so the same command
goes on where it stopped. behaviour-bodies.jsonl, beside this file, holds the bodies by their kind:

- `harmless` stands for the true body with an unused variable, for each task of a sample.
- `wrong` and `equivalent` name a mutant that passes its tests, by its number. They are model-labelled. One that
  changes only a message, a capacity or a hash code counts as equivalent.
- `rewrite` holds a right body that a model wrote.
"""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean, median
from typing import Any

import candidates
from agreement import Notes
from subjects import own_copy, projects_named

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.process.cores import in_parallel
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.records import Verdict
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.extensions import Extensions
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.sampled import SampledMethod

BODIES = Path(__file__).with_name("behaviour-bodies.jsonl")
Row = dict[str, Any]


class Bench:
    def __init__(self, name: str, project: dict[str, str], folder: Path) -> None:
        own = project | {"build_args": project.get("build_args", "").split()}
        keys = {"project": own, "llm": {"replay_file": folder / "none"}, "output": {"dir": folder / "none"}}
        settings = Settings.model_validate(keys)
        self._experiment = ProjectExperiment(folder / "none", settings, Extensions(), Progress(print))
        self._name, self._notes = name, Notes(folder / "behaviour.jsonl")
        self._preparation = self._experiment.preparation
        self.methods = {method.method_id: method for method in self._preparation.extraction.methods}

    def compare(self, rows: Sequence[Row], *, must_pass: bool, threads: int = 2) -> list[Row]:
        def work(own: Iterator[Row]) -> None:
            with closing(self._preparation.new_judge()) as judge:
                for row in own:
                    self._notes.add(row | self._compared(judge, row, must_pass=must_pass))

        rows, _ = [row | {"id": fingerprint(self._name, row)} for row in rows], self._preparation.coverage
        in_parallel(work, [row for row in rows if row["id"] not in self._notes.rows], cap=threads)
        return [self._notes.rows[row["id"]] for row in rows]

    def _compared(self, judge: Judge, row: Row, *, must_pass: bool) -> Row:
        method = self.methods[row["method_id"]]
        true_body = method.body(source_of(self._experiment.project, method))
        chosen = SampledMethod(
            task_id="", method=method, body=true_body, outline=self._preparation.extraction.outline(method)
        )
        body = list(candidates.mutants(chosen))[row["mutant"]] if "mutant" in row else row.get("body")
        body = candidates.harmless(chosen, 0) if body is None else body
        submission = Submission.of_body(self._experiment.project, method, body)
        if must_pass and (verdict := judge.judge(submission).verdict) is not Verdict.PASSED:
            return {"behaviour": verdict}
        check = judge.compare(submission)
        found = check.model_dump(mode="json", exclude={"witness"})
        if witness := check.witness:
            found |= {"witness": witness.text, "has_test": bool(witness.test_source)}
            found["repeats"] = judge.rerun(submission, witness) is not None
        return found


def summarise(name: str, rows: Sequence[Row]) -> None:
    for kind in dict.fromkeys(row["kind"] for row in rows):
        own = [row for row in rows if row["kind"] == kind]
        times = [row["behaviour_ms"] / 1000 for row in own if row.get("behaviour_ms")] or [0]
        counts = dict(Counter(row["behaviour"] for row in own))
        print(f"{name}, {kind}: {counts}; median {median(times):.2f} s, mean {fmean(times):.2f} s")
    found = [row for row in rows if "witness" in row]
    repeating, tests = (sum(row[key] for row in found) for key in ("repeats", "has_test"))
    print(f"{name}: of {len(found)} witnesses, {repeating} repeat and {tests} have a test", flush=True)


def main(folder: Path, arguments: list[str]) -> None:
    os.environ["METHODGEN_CACHE_DIR"] = str(folder / "cache")
    bodies, done = [json.loads(line) for line in BODIES.read_text().splitlines()], []
    for name, (given, _) in projects_named(arguments).items():
        bench, own = Bench(name, own_copy(name, given, folder), folder), [r for r in bodies if r["project"] == name]
        # The harmless bodies give the times, so they run alone.
        rows = bench.compare([row for row in own if row["kind"] == "harmless"], must_pass=False, threads=1)
        rows += bench.compare([row for row in own if row["kind"] == "rewrite"], must_pass=True)
        rows += bench.compare([row for row in own if "mutant" in row], must_pass=False)
        summarise(name, rows)
        done += rows
    summarise("All", done)
    for row in (row for row in done if "witness" in row and row["kind"] != "wrong"):
        print(f"Labelled {row['kind']}, and diverges: {row['method_id']}\n{row['witness']}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
