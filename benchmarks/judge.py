"""Times the fast judge and the preparation against the project's own build.

    python benchmarks/judge.py FOLDER [PROJECT ...]

A PROJECT is a further project's folder, with any `,KEY=VALUE` of the section `project` after it. Naming some of
commons-cli, commons-csv and commons-lang3 leaves out the others. FOLDER gets the cache, the logs and figures.md, and
must not hold the same project yet. Needs bubblewrap.
"""

import os
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import fmean, median
from typing import Any

import candidates
from candidates import PARTS
from plain_build import PlainBuild
from subjects import Bodies, Subject, own_copy, projects_named

from pytest_methodgen.judge.fast.runner import Runner
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.tasks.sampled import SampledMethod

QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SHORT_RUN = 40
MEMORY_CANDIDATES = 2000
SLOW_SECONDS = 1
Rows = list[dict[str, Any]]


def report(subject: Subject, line: str) -> None:
    print(f"{subject.name}: {line}", flush=True)
    with (subject.folder.parent / "figures.md").open("a") as figures:
        print(f"- {subject.name}: {line}", file=figures)


def ratio(ours: float, theirs: float) -> str:
    return f"{ours:.3f} s against {theirs:.1f} s: {theirs / ours:.0f} x"


def against_the_build(subject: Subject, plain: PlainBuild, bodies: Bodies, rows: Rows) -> None:
    name = next(iter(bodies))[0]
    # Maven recompiles everything after an edit, so the clean run is also the run for a candidate. A wrong body runs
    # the whole suite just as a harmless one does.
    whole, refused = (plain.seconds(subject.chosen[name], bodies[name, part]) for part in ("harmless", "broken"))
    seconds = subject.preparation_seconds
    report(subject, f"the build takes {whole:.1f} s, or {refused:.1f} s if the body does not compile")
    report(subject, f"preparation of {len(subject.chosen)} methods: {seconds:.0f} s, or {seconds / whole:.2f} builds")
    for part in PARTS:
        own = [row["seconds"] for row in rows if row["mode"] == part]
        verdicts = dict(Counter(row["verdict"] for row in rows if row["mode"] == part))
        report(subject, f"{part}: mean {fmean(own):.3f} s, median {median(own):.3f} s, {verdicts}")
    passing = [row["seconds"] for row in rows if row["verdict"] == "passed"]
    report(subject, f"mean of {len(passing)} passing candidates: {ratio(fmean(passing), whole)}")
    report(
        subject, f"mean of all {len(rows)}: {ratio(fmean(row['seconds'] for row in rows), (2 * whole + refused) / 3)}"
    )
    slowest = sorted(rows, key=lambda row: -row["seconds"])[:6]
    share = sum(row["seconds"] for row in slowest) / sum(row["seconds"] for row in rows)
    report(
        subject,
        f"the six slowest take {share:.0%}: {[(row['method_id'], round(row['seconds'], 1)) for row in slowest]}",
    )


def against_the_tests(subject: Subject, rows: Rows) -> None:
    """The limit is the best of three runs, in one loader, of the tests that enter the method."""
    baseline = subject.preparation.baseline
    isolated = {green.key: green.isolated for green in baseline.classes if green.isolated}

    def limit(chosen: SampledMethod, runner: Runner) -> float:
        total = 0.0
        for key, places in (pair for pair in subject.covering(chosen).entering if pair[0] in isolated and pair[1]):
            units = [isolated[key].units[at] for at in places]
            known, ids = sum(unit.seconds for unit in units), [unit.id for unit in units]
            runs = (runner.run(key[0], units=ids, expected=0, limit=600, ignore=isolated[key].ignore) for _ in range(3))
            total += known if known > SLOW_SECONDS else min(run.seconds for run in runs)
        return total

    with (
        closing(Sandbox(subject.experiment.project, subject.experiment.containment)) as sandbox,
        closing(Runner(sandbox, baseline.launches)) as runner,
    ):
        passes = [(row["seconds"], subject.chosen[row["method_id"]]) for row in rows if row["verdict"] == "passed"]
        pairs = [(ours, limit(chosen, runner)) for ours, chosen in passes]
    report(
        subject,
        f"the median pass takes {median(ours for ours, _ in pairs):.3f} s, "
        f"and its tests {median(p[1] for p in pairs):.3f} s; "
        f"the median of a pass over (1.5 x its tests + 50 ms) is {median(o / (1.5 * t + 0.05) for o, t in pairs):.2f}",
    )


def short_run(subject: Subject, plain: PlainBuild, bodies: Bodies) -> None:
    first = dict([(key, body) for key, body in bodies.items() if key[1] == "harmless"][:SHORT_RUN])
    ours, (name, _) = fmean(row["seconds"] for row in subject.replay("short", first)), next(iter(first))
    chosen, body = subject.chosen[name], first[name, "harmless"]
    theirs = plain.seconds(chosen, body, maven_options=QUICK_JVM)
    report(subject, f"a run of {len(first)} passing candidates, against Maven on a quick JVM: {ratio(ours, theirs)}")
    best = plain.seconds(
        chosen, body, best=[name for _, name in subject.covering(chosen).classes], maven_options=QUICK_JVM
    )
    report(subject, f"the same against one file and its covering classes there: {ratio(ours, best)}")


def beside_pit(subject: Subject, plain: PlainBuild, rows: Rows) -> None:
    mutants, seconds = plain.pit(sorted({one.method.binary_class for one in subject.chosen.values()}))
    ours = fmean(row["seconds"] for row in rows if row["mode"] == "wrong")
    report(
        subject, f"PIT takes {seconds / mutants:.3f} s for each of {mutants} covered mutants, and we take {ours:.3f} s"
    )


def memory(subject: Subject, bodies: Bodies, rows: Rows) -> None:
    """Without the bodies that hang, since each would hand the test a new JVM. No two have the same bytecode."""
    hanging = {row["method_id"] for row in rows if row["verdict"] == "timed_out"}
    methods = [method for method in dict.fromkeys(method for method, _ in bodies) if method not in hanging]
    many = {}
    for number in range(1, 2 + MEMORY_CANDIDATES // (3 * len(methods))):
        for method in methods:
            chosen = subject.chosen[method]
            wrong = chosen.model_copy(update={"body": bodies[method, "wrong"]})
            many[method, f"harmless{number}"] = candidates.harmless(chosen, number)
            many[method, f"wrong{number}"] = candidates.harmless(wrong, number)
            many[method, f"broken{number}"] = candidates.broken(chosen, number)
    sizes = [row["memory"] / 2**20 for row in subject.replay("memory", many)]
    quarters = [sizes[len(sizes) * at // 4 : len(sizes) * (at + 1) // 4] for at in range(4)]
    report(subject, f"peak MiB in each quarter of {len(sizes)} candidates: {[round(max(q)) for q in quarters]}")


def after_an_edit(subject: Subject, keys: dict[str, str], methods: int) -> None:
    """The leaf is the sampled method's class that the fewest test classes load."""
    leaf = min(subject.chosen.values(), key=lambda chosen: len(subject.covering(chosen).neighbours))
    method, project = leaf.method, subject.experiment.project
    path, edited = project.source / method.file_path, candidates.harmless(leaf, 0)
    untouched = path.read_bytes()
    path.write_bytes(source_of(project, method).splice(method.body_start, method.body_end, edited))
    seconds = Subject(f"{subject.name}-edited", keys, methods, subject.folder.parent).preparation_seconds
    path.write_bytes(untouched)
    share = seconds / subject.preparation_seconds
    report(subject, f"preparation after an edit of {method.class_fqn}: {seconds:.0f} s, or {share:.2f} of the first")


def main(folder: Path, arguments: list[str]) -> None:
    os.environ["METHODGEN_CACHE_DIR"] = str(folder / "cache")
    for name, (given, methods) in projects_named(arguments).items():
        if (folder / name).exists():
            sys.exit(f"{folder} holds {name} already, so its preparation cannot be timed.")
        subject = Subject(name, keys := own_copy(name, given, folder), methods, folder)
        bodies = subject.triples()
        rows = subject.replay("speed", bodies)
        experiment = subject.experiment
        plain = PlainBuild(experiment.project, experiment.settings.project.build_args, subject.folder / "plain")
        against_the_build(subject, plain, bodies, rows)
        against_the_tests(subject, rows)
        after_an_edit(subject, keys, methods)
        if name == "commons-cli":
            short_run(subject, plain, bodies)
            beside_pit(subject, plain, rows)
            memory(subject, bodies, rows)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
