"""The throughput of `judge_many` on one core and on two, over distinct bodies for methods of commons-cli.

    python benchmarks/judge_many.py FOLDER [BODIES]

Each measurement is a process that Linux holds to those cores, with its JVMs. Preparation is not in the times.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import candidates
from subjects import Subject

from pytest_methodgen import open_judge

CLI = {"artifact": "commons-cli:commons-cli:1.11.0"}
METHODS = 30
BATCHES = ("first", "second")


def measure(folder: Path, count: int) -> list[float]:
    """Give the bodies judged per second in two batches, of which the first starts the JVMs.

    Two bodies in three pass, and the rest do not compile.
    """
    subject, rates = Subject("commons-cli", CLI, METHODS, folder), []
    methods, kinds = list(subject.chosen.values()), (candidates.harmless, candidates.harmless, candidates.broken)
    with open_judge(subject.folder / "prepare.yaml") as judge:
        for _ in BATCHES:
            salt = time.time_ns() // 1000 % 10**9
            turns = [(methods[at // 3 % len(methods)], kinds[at % 3], salt + at) for at in range(count)]
            started = time.monotonic()
            judgements = judge.judge_many((one.task_id, make(one, number)) for one, make, number in turns)
            rates.append(count / (time.monotonic() - started))
            assert all((one.verdict == "passed") == (at % 3 < 2) for at, one in enumerate(judgements))
    return rates


def main(folder: Path, count: int) -> None:
    Subject("commons-cli", CLI, METHODS, folder)
    rates = []
    for cores in (1, 2):
        allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
        command = ["taskset", "-c", allowed, sys.executable, __file__, folder, str(count), "measure"]
        rates.append(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1]))
    for batch, one, two in zip(BATCHES, *rates, strict=True):
        print(f"{batch} batch of {count}: {one:.2f} a second on one core, {two:.2f} on two: {two / one:.2f} x")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    top, bodies = Path(sys.argv[1]).resolve(), int(sys.argv[2] if sys.argv[2:] else 270)
    os.environ["METHODGEN_CACHE_DIR"] = str(top / "cache")
    print(measure(top, bodies)) if sys.argv[3:] else main(top, bodies)
