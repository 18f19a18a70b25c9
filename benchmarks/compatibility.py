"""Tries a project as a user would: init, 30 true and 30 subtly wrong bodies, and an audit of 10.

    python benchmarks/compatibility.py PROJECT_DIR FOLDER [KEY=VALUE ...]

Each KEY=VALUE is a key of `project` or `extraction`, such as project.build_system=gradle. JAVA_HOME chooses the JDK.
FOLDER gets the experiment, its results and its logs.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import yaml
from subjects import Subject

METHODGEN = Path(sys.executable).with_name("methodgen")
BODIES = 30
AUDITED = 10


def main(source: Path, folder: Path, assignments: list[str]) -> None:
    file = folder / source.name / "init.yaml"
    file.unlink(missing_ok=True)
    subprocess.run([METHODGEN, "init", source, "-o", file], check=True)
    sections = {"project": yaml.safe_load(file.read_bytes())["project"], "extraction": {}}
    for assignment in assignments:
        key, _, value = assignment.partition("=")
        sections[key.split(".")[0]][key.split(".")[1]] = value
    # Not every method has a mutant that compiles.
    subject = Subject(source.name, sections["project"], BODIES * 4 // 3, folder, extraction=sections["extraction"])
    wrong = [(method, body) for (method, part), body in subject.triples().items() if part == "wrong"][:BODIES]
    bodies = {(method, "true"): subject.chosen[method].body for method, _ in wrong}
    bodies |= {(method, "wrong"): body for method, body in wrong}
    started = time.monotonic()
    rows = subject.replay("replay", bodies)
    seconds = time.monotonic() - started
    samples = [json.loads(path.read_bytes()) for path in subject.folder.glob("results/replay/*/samples/*.json")]
    command = [METHODGEN, "audit", subject.folder / "replay.yaml", "--n", str(AUDITED), "--json"]
    audit = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    figures = {
        "project": source.name,
        "java": subject.experiment.project.jdk.version,
        "tool": subject.experiment.project.model.tool.model_dump(include={"system", "version"}),
        "admitted": f"{len(subject.chosen)} of {len(subject.chosen) + len(subject.preparation.task_set.rejected)}",
        "preparation_s": round(subject.preparation_seconds),
        **{mode: Counter(row["verdict"] for row in rows if row["mode"] == mode) for mode in ("true", "wrong")},
        "routes": Counter(sample["judge_route"] for sample in samples),
        "run_s": round(seconds),
        "item_s": round(fmean(row["seconds"] for row in rows), 2),
        "build_s": round(audit["build_ms"] / 1000, 1),
        "agreement": f"{audit['agreed']} of {audit['audited']}",
        "disagreements": [check for check in audit["checks"] if not check["agrees"]],
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
