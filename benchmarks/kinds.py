"""Features and commits on a real project: their yield, what preparing them costs, and whether their verdicts hold.

    python benchmarks/kinds.py FOLDER KIND COUNT PROJECT [KEY=VALUE ...]

KIND is `feature` or `commit`. Costs are in clean builds with all tests, and need an empty cache. Each task gets three
answers: the true patch, the empty one, and the true one without its last hunk. `methodgen audit` then checks seven.
"""

import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import yaml
from plain_build import PlainBuild

from pytest_methodgen.cli.common import open_file
from pytest_methodgen.project.commits import Commit
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.tasks.commits import Rejected, screen


def sampling_seconds(file: Path, overrides: list[str]) -> float:
    """Time what follows the build and the survey, which methods and features share."""
    with open_file(file, overrides) as (experiment,):
        experiment.preparation.coverage, experiment.preparation.extraction  # noqa: B018
        started = time.monotonic()
        experiment.preparation.task_set  # noqa: B018
        return time.monotonic() - started


def commit_seconds(experiment: ProjectExperiment, commit: Commit) -> tuple[float, bool] | None:
    """Time a commit that needs a build, and tell whether it gives a task."""
    try:
        screen(experiment.project, commit, experiment.settings.dataset)
    except Rejected:
        return None
    started = time.monotonic()
    found = experiment.preparation.commits.decide(commit)
    return time.monotonic() - started, hasattr(found, "task_id")


def main(folder: Path, kind: str, count: int, project: str, overrides: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    keys = {"project": {"path": project, "use_wrapper": False}, "dataset": {"kind": kind, "sample_count": count}}
    keys["llm"] = {"replay_file": f"{kind}.jsonl", "num_generations": 3}
    (file := folder / f"{kind}.yaml").write_text(yaml.safe_dump(keys))
    with open_file(file, overrides) as (experiment,):
        plain = PlainBuild(experiment.project, experiment.settings.project.build_args, folder / "plain")
        print(f"One build takes {(build := plain.clean_seconds()):.1f} s", flush=True)
        if kind == "feature":
            methods, features = (
                sampling_seconds(file, [*overrides, f"dataset.kind={one}"]) for one in ("method", kind)
            )
            more = (features - methods) / build
            print(f"Sampling methods {methods:.1f} s, features {features:.1f} s: {more:+.1f} builds")
        else:
            times = []
            for commit in experiment.preparation.commits.commits()[0]:
                if sum(is_task for _, is_task in times) < count:
                    times += filter(None, [commit_seconds(experiment, commit)])
            further = statistics.median(seconds for seconds, is_task in times[1:] if is_task)
            print(f"A further commit takes {further:.1f} s, or {further / build:.1f} builds; {len(times)} were built")
        task_set = experiment.preparation.task_set
    tasks = task_set.tasks
    print("Funnel", task_set.funnel, "Sizes", Counter(len(task.shown.method_ids or task.methods) for task in tasks))
    print(f"Of {len(tasks)}, {sum(task.true_patch.count('diff --git') > 1 for task in tasks)} span files", end=", ")
    print(f"and {sum(bool(task.literals) for task in tasks)} state literals", flush=True)
    patches = ((task, (task.true_patch, "", task.true_patch.rpartition("\n@@")[0] + "\n")) for task in tasks)
    rows = (json.dumps({"task_id": task.task_id, "patch": patch}) for task, own in patches for patch in own)
    (folder / f"{kind}.jsonl").write_text("\n".join(rows))
    programs = Path(sys.executable).parent
    subprocess.run(
        [programs / "pytest", file, "-q", "-n2", *(f"--methodgen-set={key}" for key in overrides)], check=False
    )
    samples = [json.loads(path.read_bytes()) for path in folder.glob(f"results/{kind}/*/samples/*.json")]
    for at, name in enumerate(("True", "Empty", "Partial")):
        print(name, Counter(sample["generations"][at]["verdict"] for sample in samples), flush=True)
    subprocess.run(
        [programs / "methodgen", "audit", file, "--n=7", *(f"--set={key}" for key in overrides)], check=False
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], int(sys.argv[3]), sys.argv[4], sys.argv[5:])
