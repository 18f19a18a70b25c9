"""Times the judge and the preparation, with default settings, against `mvn test` on a quick JVM. Prints a table.

    python benchmarks/judge.py FOLDER [PROJECT ...]

A PROJECT is commons-cli, commons-csv, commons-lang3, or a further project's folder with any `,KEY=VALUE` of the
section `project`, or `,tasks=N`, after it. FOLDER gets the cache, the logs and the table, figures.md, and must
not hold the same project yet. Needs bubblewrap, and an idle machine.
"""

import os
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import fmean, median
from typing import Any

import candidates
from plain_build import PlainBuild
from subjects import Subject, own_copy, projects_named

from pytest_methodgen.answers.diffs import diff_of
from pytest_methodgen.judge.fast.runner import Runner
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.tasks.sampled import SampledMethod

QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
QUICKSTART = Path(__file__).resolve().parents[1] / "experiments/quickstart"
METHODS = 40
SLOW_SECONDS = 1
SLOW_BUILD_SECONDS = 30
Rows = list[dict[str, Any]]


def report(subject: Subject, work: str, *cells: str) -> None:
    with (subject.folder.parent / "figures.md").open("a") as figures:
        print("|", " | ".join([subject.name, work, *cells]), "|", file=figures)


def mean_seconds(rows: Rows, verdict: str) -> float:
    return fmean(row["seconds"] for row in rows if row["verdict"] == verdict)


def build_seconds(subject: Subject, plain: PlainBuild) -> float:
    """Time the build after an edit. A short one is the median of three."""
    chosen, times = next(iter(subject.chosen.values())), list[float]()
    while len(times) < 3 and sum(times[:1]) < SLOW_BUILD_SECONDS:
        times.append(plain.seconds(chosen, candidates.harmless(chosen, len(times)), QUICK_JVM))
    return median(times)


def limits(subject: Subject) -> list[float]:
    """A method's limit is the best of three runs, in one loader, of the tests that enter it.

    Slow tests count with their time in the survey, and a class that only the build can run with its time there.
    """
    baseline = subject.preparation.baseline
    classes = {green.key: green for green in baseline.classes}

    def limit(chosen: SampledMethod, runner: Runner) -> float:
        covering = subject.covering(chosen)
        total = sum(classes[key].seconds for key in covering.classes if not classes[key].isolated)
        for key, places in covering.entering:
            if places and (kind := classes[key].isolated):
                known, ids = sum(kind.units[at].seconds for at in places), [kind.units[at].id for at in places]
                runs = (runner.run(key[0], units=ids, expected=0, limit=600, ignore=kind.ignore) for _ in range(3))
                total += known if known > SLOW_SECONDS else min(run.seconds for run in runs)
        return total

    with (
        closing(Sandbox(subject.experiment.project, subject.experiment.containment)) as sandbox,
        closing(Runner(sandbox, baseline.launches)) as runner,
    ):
        return [limit(chosen, runner) for chosen in subject.chosen.values()]


def passes(subject: Subject, build: float) -> float:
    """Time one right body for each task as pytest items, the start of the JVMs included."""
    rows = subject.replay("passes", {(name, "m"): candidates.harmless(one, 0) for name, one in subject.chosen.items()})
    mean, middle = mean_seconds(rows, "passed"), median(row["seconds"] for row in rows)
    print(subject.name, Counter(row["verdict"] for row in rows), flush=True)
    own = limits(subject)
    against = f"a build, {build:.1f} s"
    limit = f"{fmean(own):.3f} s, median {median(own):.3f}" if any(own) else "no test is seen to enter"
    report(
        subject, f"The mean of {len(rows)} passes", f"{mean:.2f} s, median {middle:.2f}", against,
        f"{build / mean:.1f} x as fast", limit,
    )  # fmt: skip
    return mean


def preparation(subject: Subject, keys: dict[str, str], build: float) -> None:
    """The edit is to the sampled method whose class the fewest test classes load."""
    leaf = min(subject.chosen.values(), key=lambda chosen: len(subject.covering(chosen).neighbours))
    method, project = leaf.method, subject.experiment.project
    path, edited = project.source / method.file_path, candidates.harmless(leaf, 0)
    untouched = path.read_bytes()
    path.write_bytes(source_of(project, method).splice(method.body_start, method.body_end, edited))
    again = Subject(f"{subject.name}-edited", keys, METHODS, subject.folder.parent)
    path.write_bytes(untouched)
    for work, one in ((f"Preparing {len(subject.chosen)} tasks", subject), ("The same after an edit", again)):
        seconds = one.preparation_seconds
        report(subject, work, f"{seconds:.0f} s", f"a build, {build:.1f} s", f"{seconds / build:.1f} builds", "")


def beside_pit(subject: Subject, plain: PlainBuild) -> None:
    wrong = {key: body for key, body in subject.triples().items() if key[1] == "wrong"}
    ours = mean_seconds(subject.replay("wrong", wrong, ("test_evaluation.timeout_seconds=2",)), "tests_failed")
    mutants, seconds = plain.pit(sorted({one.method.binary_class for one in subject.chosen.values()}))
    against = f"a mutant in PIT, {seconds / mutants:.2f} s"
    report(subject, "A wrong body that ends", f"{ours:.2f} s", against, f"{ours * mutants / seconds:.1f} x as long", "")


def three_files(subject: Subject, one_body: float) -> None:
    """Each answer also changes the next two tasks' methods that lie in other files."""
    tasks, project, patches = list(subject.chosen.values()), subject.experiment.project, {}
    for at, task in enumerate(tasks):
        files: dict[str, str] = {}
        for one in (*tasks[at:], *tasks[:at]):
            if len(files) < 3:
                method, body = one.method, candidates.harmless(one, 1)
                spliced = source_of(project, method).splice(method.body_start, method.body_end, body)
                files.setdefault(method.file_path, spliced.decode())
        patches[task.method.method_id, "m"] = diff_of(files, task.tree(project).read)
    ours = mean_seconds(subject.replay("patches", patches, are_patches=True), "passed")
    against = f"one body, {one_body:.2f} s"
    report(subject, "A patch of three files", f"{ours:.2f} s", against, f"{ours / one_body:.1f} x as long", "")


def memory(subject: Subject, keys: dict[str, str]) -> None:
    """Compare the peak memory of pytest and all its JVMs, over a tenth of the project's tasks and over all."""
    every = Subject(f"{subject.name}-all", keys, "all", subject.folder.parent)
    bodies = [((name, "m"), candidates.harmless(one, 2)) for name, one in every.chosen.items()]
    few, many = (every.replay(f"memory{step}", dict(bodies[::step])) for step in (10, 1))
    small, large = (max(row["memory"] for row in rows) >> 20 for rows in (few, many))
    against = f"{len(few)} tasks, {small} MiB"
    report(subject, f"Memory at {len(many)} tasks", f"{large} MiB", against, f"{large / small:.2f} x as much", "")


def main(folder: Path, arguments: list[str]) -> None:
    os.environ["METHODGEN_CACHE_DIR"] = str(folder / "cache")
    # A cache compiles our helpers and indexes the machine's archives once, for all projects.
    started = time.monotonic()
    Subject("quickstart", {"path": str(QUICKSTART)}, 1, folder)
    print(f"Warming the cache took {time.monotonic() - started:.0f} s", flush=True)
    for name, (given, count) in projects_named(arguments).items():
        if (folder / name).exists():
            sys.exit(f"{folder} holds {name} already, so its preparation cannot be timed.")
        subject = Subject(name, keys := own_copy(name, given, folder), min(count, METHODS), folder)
        experiment = subject.experiment
        plain = PlainBuild(experiment.project, experiment.settings.project.build_args, subject.folder / "plain")
        one_body = passes(subject, build := build_seconds(subject, plain))
        if name == "commons-cli":
            preparation(subject, keys, build)
            beside_pit(subject, plain)
            three_files(subject, one_body)
            memory(subject, keys)
    print("| Project | Work | Ours | Against | Result | Limit: the tests that enter |\n|---|---|---|---|---|---|")
    print((folder / "figures.md").read_text())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
