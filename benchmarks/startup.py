"""Measures what the plugin adds to an unrelated pytest run, in the environment of the Python that runs this.

python benchmarks/startup.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

PAIRS = 40


def milliseconds(folder: str, *arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "pytest", "-q", *arguments], cwd=folder, capture_output=True, check=True)
    return (time.perf_counter() - started) * 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_one.py").write_text("def test_one():\n    assert 1 + 1 == 2\n")
        Path(folder, "experiments").mkdir()
        Path(folder, "experiments/sweep.yaml").write_text("project: vision\nepochs: 3\n")
        pairs = [(milliseconds(folder), milliseconds(folder, "-p", "no:pytest_methodgen.plugin")) for _ in range(PAIRS)]
    added, base = median(on - off for on, off in pairs), median(off for _, off in pairs)
    print(f"The plugin adds {added:.1f} ms to a run of {base:.0f} ms: the medians of {PAIRS} pairs")


if __name__ == "__main__":
    main()
