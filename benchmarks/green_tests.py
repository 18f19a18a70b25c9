"""Our count of a project's green tests beside the plain build's, and the route that a few of its methods take.

    python benchmarks/green_tests.py PROJECT_DIR FOLDER [KEY=VALUE ...]

Each KEY=VALUE is a key of `project`.
The plain build runs in a copy under FOLDER, with no network, and its count is kept there.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import candidates
from plain_build import NO_NETWORK
from subjects import Subject

METHODS = 5
PLAIN = {
    "maven": ["mvn", "-B", "--fail-never", "-Dmaven.test.failure.ignore", "test"],
    "gradle": ["gradle", "--no-daemon", "--continue", "test"],
}


def plain_green_count(subject: Subject) -> int:
    project, copy = subject.experiment.project, subject.folder / "plain"
    command = [*PLAIN[project.model.tool.system], *project.tool.settings.build_args]
    environment = os.environ | {"JAVA_HOME": str(project.jdk.home)}
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(project.source, copy, symlinks=True)
    if command[0] == "mvn":  # This downloads the plugins that we leave out. Surefire's JVM ends before any test.
        subprocess.run([*command, "-Dmaven.surefire.debug=-version"], cwd=copy, env=environment, capture_output=True)
    with (subject.folder / "plain.log").open("w") as log:
        subprocess.run([*NO_NETWORK, *command, "--offline"], cwd=copy, env=environment, stdout=log, stderr=log)
    reports = [*copy.glob("**/surefire-reports/TEST-*.xml"), *copy.glob("**/test-results/test/TEST-*.xml")]
    cases = (case for report in reports for case in ElementTree.parse(report).iter("testcase"))
    return sum(not any(part.tag in ("failure", "error", "skipped") for part in case) for case in cases)


def main(source: Path, folder: Path, assignments: list[str]) -> None:
    keys = dict(assignment.removeprefix("project.").split("=", 1) for assignment in assignments)
    subject = Subject(source.name, {"path": str(source), "use_wrapper": "false"} | keys, METHODS, folder)
    if not (stored := subject.folder / "plain-count.txt").exists():
        stored.write_text(str(plain_green_count(subject)))
    tests = subject.preparation.baseline.used_tests
    with closing(subject.preparation.new_judge()) as judge:
        chosen = subject.chosen.values()
        judged = [judge.measure(subject.submission(one, candidates.harmless(one, 0))) for one in chosen]
    figures = {
        "project": source.name,
        "green": tests.green,
        "plain_green": int(stored.read_text()),
        "left_out": [one.kind for one in tests.left_out],
        "right_bodies": [f"{one.verdict} {one.route}" for one in judged],
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
