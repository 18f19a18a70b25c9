"""Measures the fast judge against the build tool: speed, preparation, agreement, memory and overhead.

    python benchmarks/judge.py FOLDER

FOLDER must be new: it gets an empty cache, the logs, and figures.md. Needs bubblewrap, and Gradle on the PATH.
"""

import os
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import fmean, median
from typing import Any

import candidates
from candidates import PARTS
from subjects import Bodies, Subject

from pytest_methodgen.experiment.audit import agree, second_opinion
from pytest_methodgen.records import Verdict

PROJECTS = {
    "commons-cli": ({"artifact": "commons-cli:commons-cli:1.11.0"}, 100),
    "commons-csv": ({"artifact": "org.apache.commons:commons-csv:1.14.1"}, 12),
    "gradle-fixture": ({"path": str(Path(__file__).resolve().parent.parent / "tests/projects/gradle")}, 2),
    "commons-lang3": ({"artifact": "org.apache.commons:commons-lang3:3.20.0"}, 100),
}
AUDITED = {"commons-lang3": 1, "commons-cli": 138, "commons-csv": 12, "gradle-fixture": 4}
"""Compiling candidates that the build judges too. Each costs a whole suite."""
QUICKER_MAVEN = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote "
    "-Dmaven.antrun.skip=true -Dmaven.buildNumber.skip=true -Dremoteresources.skip=true "
    "-Dmaven.compiler.useIncrementalCompilation=false -Djacoco.skip=true -Denforcer.skip=true"
)
"""For those builds. They still compile the changed file and run every test."""
MEMORY_CANDIDATES = 2000
Rows = list[dict[str, Any]]


def report(line: str) -> None:
    print(line, flush=True)
    with Path(sys.argv[1], "figures.md").open("a") as figures:
        print(f"- {line}", file=figures)


def own_times(subject: Subject, rows: Rows) -> None:
    report(
        f"{subject.name}: preparation {subject.preparation_seconds:.0f} s for {len(subject.chosen)} admitted methods"
    )
    for part in PARTS:
        seconds = [row["seconds"] for row in rows if row["mode"] == part]
        verdicts = dict(Counter(row["verdict"] for row in rows if row["mode"] == part))
        report(f"{subject.name}, {part}: mean {fmean(seconds):.3f} s, median {median(seconds):.3f} s, {verdicts}")
    ours = [row["ours"] * 1000 for row in rows]
    report(f"{subject.name}: own overhead per item: mean {fmean(ours):.1f} ms, median {median(ours):.1f} ms")


def against_maven(subject: Subject, bodies: Bodies, rows: Rows) -> None:
    methods = sorted({method for method, _ in bodies}, key=lambda name: subject.covering_seconds(subject.chosen[name]))
    middle = [subject.chosen[methods[len(methods) * tenth // 10]] for tenth in (5, 4, 6)]
    name = middle[0].method.method_id
    subject.fresh_copy()
    # Maven recompiles everything after an edit, so the clean run is also the run for a candidate. A wrong body runs
    # the whole suite just as a harmless one does.
    whole, refused = (subject.maven_seconds(middle[0], bodies[name, part]) for part in ("harmless", "broken"))
    theirs, ours = (2 * whole + refused) / 3, fmean(row["seconds"] for row in rows)
    report(f"{subject.name}: mvn test {whole:.1f} s, or {refused:.1f} s if the body does not compile")
    report(f"{subject.name}: mean per candidate {ours:.3f} s against {theirs:.1f} s: {theirs / ours:.0f} x")
    report(f"{subject.name}: preparation is {subject.preparation_seconds / whole:.2f} x one clean mvn test")
    subject.maven_seconds(middle[0], middle[0].body, best=True)  # the refused build has deleted the classes
    for part in PARTS:
        best = median(
            subject.maven_seconds(chosen, bodies[chosen.method.method_id, part], best=True) for chosen in middle
        )
        ours = median(row["seconds"] for row in rows if row["mode"] == part)
        report(
            f"{subject.name}, {part}: median {ours:.3f} s against Maven at its best {best:.1f} s: {best / ours:.1f} x"
        )


def against_the_tests(subject: Subject, rows: Rows) -> None:
    pairs = [
        (row["seconds"], subject.covering_seconds(subject.chosen[row["method_id"]]))
        for row in rows
        if row["verdict"] == "passed"
    ]
    within = sum(ours <= 1.5 * tests + 0.2 for ours, tests in pairs)
    ours, tests = max(pairs, key=lambda pair: pair[0] / (1.5 * pair[1] + 0.2))
    report(
        f"{subject.name}: {within} of {len(pairs)} passing candidates are within 1.5 x their covering classes + 0.2 s; "
        f"the worst takes {ours:.2f} s for {tests:.2f} s; the means are {fmean(p[0] for p in pairs):.2f} s "
        f"and {fmean(p[1] for p in pairs):.2f} s"
    )


def agreement(subject: Subject, bodies: Bodies, rows: Rows, workers: int) -> None:
    audited = [row for row in rows if row["mode"] != "broken"][: AUDITED[subject.name]]

    def check(row: dict[str, Any]) -> tuple[Verdict, float]:
        method, body = subject.chosen[row["method_id"]].method, bodies[row["method_id"], row["mode"]]
        with closing(subject.preparation.new_judge()) as judge:
            judgement, seconds = second_opinion(judge, method, body, Verdict(row["verdict"]), tested=True)
        if judgement.verdict != row["verdict"]:
            report(
                f"{subject.name}: {row['method_id']} ({row['mode']}): fast {row['verdict']}, build {judgement.verdict}"
            )
        return judgement.verdict, seconds

    with ThreadPoolExecutor(workers) as pool:
        builds = list(pool.map(check, audited))
    pairs = [(Verdict(row["verdict"]), verdict) for row, (verdict, _) in zip(audited, builds, strict=True)]
    report(
        f"{subject.name}: {sum(agree(*pair) for pair in pairs)} of {len(pairs)} verdicts agree with the build's, "
        f"{sum(one is other for one, other in pairs)} by name too; {dict(Counter(str(pair[1]) for pair in pairs))}"
    )
    if workers == 1:
        ours, theirs = fmean(row["seconds"] for row in audited), fmean(seconds for _, seconds in builds)
        report(
            f"{subject.name}: mean per compiling candidate {ours:.2f} s against {theirs:.1f} s: {theirs / ours:.0f} x"
        )


def memory(subject: Subject, bodies: Bodies, rows: Rows) -> None:
    """Without the bodies that hang, since each would hand the test a new JVM."""
    hanging = {row["method_id"] for row in rows if row["verdict"] == "timed_out"}
    methods = [method for method in dict.fromkeys(method for method, _ in bodies) if method not in hanging]
    many = {}
    for number in range(1, 2 + MEMORY_CANDIDATES // (3 * len(methods))):
        for method in methods:
            many[method, f"harmless{number}"] = candidates.harmless(subject.chosen[method], number)
            many[method, f"wrong{number}"] = f"/* {number} */{bodies[method, 'wrong']}"
            many[method, f"broken{number}"] = candidates.broken(subject.chosen[method], number)
    sizes = [row["memory"] / 2**20 for row in subject.replay("memory", many)]
    quarters = [sizes[len(sizes) * at // 4 : len(sizes) * (at + 1) // 4] for at in range(4)]
    report(f"{subject.name}: peak MiB in each quarter of {len(sizes)} candidates: {[round(max(q)) for q in quarters]}")


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    os.environ["METHODGEN_CACHE_DIR"] = str(folder / "cache")
    measured = {}
    for name, (project, methods) in PROJECTS.items():
        subject = Subject(name, project, methods, folder)
        bodies = subject.triples()
        rows = subject.replay("speed", bodies)
        measured[name] = subject, bodies, rows
        own_times(subject, rows)
        if name == "commons-csv":
            against_the_tests(subject, rows)
        elif name == "gradle-fixture":
            agreement(*measured.pop(name), workers=1)
        else:
            against_maven(subject, bodies, rows)
    report("Nothing below is timed, so it shares the cores")
    os.environ["MAVEN_OPTS"] = QUICKER_MAVEN
    beside = threading.Thread(target=memory, args=measured["commons-cli"])
    beside.start()
    for results in reversed(measured.values()):
        agreement(*results, workers=2)
    beside.join()


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
