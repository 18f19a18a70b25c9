"""Judges the same candidates three times with default settings: in order, shuffled, and under load.

    python benchmarks/repeatability.py FOLDER [PROJECT [COUNT]]

The first two arguments are those of agreement.py, and the project is commons-cli by default. No verdict comes from the
cache. Each is noted in repeatability.jsonl as it is found, so the same command goes on where it stopped.
"""

import itertools
import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from agreement import Candidate, Notes, made_for
from subjects import Subject, own_copy, projects_named

from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.process.cores import core_count, in_parallel
from pytest_methodgen.records import Verdict
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.sampled import SampledMethod

ROUNDS = ("in order", "shuffled", "under load")
METHODS = 60
COMPARED = ("verdict", "behaviour", "agreement", "witness")


def key_of(candidate: Candidate) -> str:
    return fingerprint(candidate[0].method.method_id, candidate[1].strip())


def compiling(subject: Subject, count: int) -> list[Candidate]:
    """Take right bodies and mutants in turn. A loop that hangs is left out, as it costs minutes in each round."""
    made = itertools.chain(*itertools.zip_longest(*map(made_for, subject.chosen.values())))
    distinct = {key_of(candidate): candidate for candidate in made if candidate}.values()
    with closing(subject.preparation.new_judge()) as judge:

        def verdict(chosen: SampledMethod, body: str) -> Verdict:
            loops = re.search(r"\b(while|for)\b[^:{]*\{", body) is not None
            return judge.measure(subject.submission(chosen, body, tested=loops), is_stub=True).verdict

        found = (one for one in distinct if verdict(*one[:2]) not in (Verdict.COMPILE_ERROR, Verdict.TIMED_OUT))
        return list(itertools.islice(found, count))


def judge_all(subject: Subject, candidates: Sequence[Candidate], name: str, notes: Notes) -> None:
    experiment, started = subject.experiment, time.time()
    facts = (
        experiment.project,
        experiment.settings.test_evaluation,
        experiment.containment,
        subject.preparation.baseline,
        lambda: subject.preparation.coverage,
    )

    def work(own: Iterator[Candidate]) -> None:
        with closing(Judge(*facts, not_before=started)) as judge:
            for candidate in own:
                chosen, body, _ = candidate
                judged = judge.measure(submission := subject.submission(chosen, body))
                row = {"id": f"{name} {key_of(candidate)}", "method": chosen.method.method_id, "body": body}
                row |= judged.model_dump(mode="json", include={"verdict", "route", "duration_ms"})
                if judged.verdict is Verdict.PASSED:
                    check = judge.compare(submission)
                    row |= check.model_dump(mode="json", exclude={"witness"})
                    row["witness"] = check.witness and check.witness.text
                notes.add(row)

    with ExitStack() as load:
        for _ in range(core_count() * (name == "under load")):
            busy = load.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            load.callback(busy.kill)
        in_parallel(work, [one for one in candidates if f"{name} {key_of(one)}" not in notes.rows])


def main(folder: Path, project: str = "commons-cli", count: str = "300") -> bool:
    os.environ["METHODGEN_CACHE_DIR"] = str(folder / "cache")
    name, (given, _) = list(projects_named([project]).items())[-1]
    subject = Subject(name, own_copy(name, given, folder), METHODS, folder)
    candidates, notes = compiling(subject, int(count)), Notes(folder / "repeatability.jsonl")
    for at, turn in enumerate(ROUNDS):
        judge_all(subject, random.Random(at).sample(candidates, len(candidates)) if at else candidates, turn, notes)
    rounds = [[notes.rows[f"{turn} {key_of(one)}"] for turn in ROUNDS] for one in candidates]
    differing = [rows for rows in rounds if len({tuple(map(row.get, COMPARED)) for row in rows}) > 1]
    print(*(f"{row}\n" for rows in differing for row in rows), end="")
    print(f"{len(rounds) - len(differing)} of {len(rounds)} get the same {', '.join(COMPARED)} in all three rounds.")
    print(Counter(f"{rows[0]['verdict']} {rows[0]['route']} {rows[0].get('behaviour', '')}" for rows in rounds))
    return not differing


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1]).resolve(), *sys.argv[2:]))
