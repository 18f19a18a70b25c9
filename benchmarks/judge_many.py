"""The throughput of `judge_many` on one core and on two, over distinct bodies for methods of commons-cli.

    python benchmarks/judge_many.py FOLDER [BODIES]

Each measurement is a process that Linux holds to those cores, with its JVMs. Preparation is not in the times.
"""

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


def measure(folder: Path, count: int) -> float:
    """Give the bodies judged per second, JVM starts included. Two in three pass, and the rest do not compile."""
    subject, salt = Subject("commons-cli", CLI, METHODS, folder), time.time_ns()
    methods, kinds = list(subject.chosen.values()), (candidates.harmless, candidates.harmless, candidates.broken)
    turns = [(methods[at // 3 % len(methods)], kinds[at % 3], salt + at) for at in range(count)]
    with open_judge(subject.folder / "prepare.yaml") as judge:
        started = time.monotonic()
        judgements = judge.judge_many((one.task_id, make(one, number % 10**9)) for one, make, number in turns)
        seconds = time.monotonic() - started
    assert [one.verdict for one in judgements] == [("passed", "passed", "compile_error")[at % 3] for at in range(count)]
    return count / seconds


def main(folder: Path, count: int) -> None:
    Subject("commons-cli", CLI, METHODS, folder)
    rates = []
    for cores in (1, 2):
        allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
        command = ["taskset", "-c", allowed, sys.executable, __file__, folder, str(count), "measure"]
        rates.append(float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()[-1]))
    print(f"{count} bodies: {rates[0]:.2f} a second on one core, {rates[1]:.2f} on two: {rates[1] / rates[0]:.2f} x")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    top, bodies = Path(sys.argv[1]).resolve(), int(sys.argv[2] if sys.argv[2:] else 300)
    os.environ["METHODGEN_CACHE_DIR"] = str(top / "cache")
    print(measure(top, bodies)) if sys.argv[3:] else main(top, bodies)
