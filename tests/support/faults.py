"""Disturbing a run of the Maven fixture, and comparing what it leaves with an undisturbed run."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

from tests.support.lab import right_answer

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", "-p", "no:cacheprovider"]
# Which test is the first to fail follows their measured times.
_MAY_DIFFER = ("llm_response", "judge_ms", "behaviour_ms", "test_eval", "reason", "generations")


def mixed_answer(request):
    """The same for the same prompt: right in the plain mode, and otherwise failing its tests."""
    is_plain = "Method invocations" not in request["prompt"]
    return right_answer(request) if is_plain else f'throw new IllegalStateException("{len(request["prompt"])}"); }}'


def findings(folder):
    """All that two runs of one experiment must have in common."""
    found = {"dataset": json.loads((folder / "dataset.json").read_bytes())}
    for path in folder.glob("*/samples/*"):
        sample = json.loads(path.read_bytes())
        found[str(path.relative_to(folder))] = {key: sample[key] for key in sample.keys() - _MAY_DIFFER}
    return found | {"table": (folder / "comparison_table.txt").read_text()}


def undisturbed(lab):
    assert lab.run("--methodgen-output-dir=undisturbed").ret == 0
    found = findings(lab.path / "undisturbed")
    assert {sample["verdict"] for name, sample in found.items() if "samples" in name} == {"passed", "tests_failed"}
    return found


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "this never happened"
        time.sleep(0.02)


def processes_using(cache):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("METHODGEN_CACHE_DIR") == str(cache) or str(cache) in " ".join(process.cmdline()):
                found.append(process)
    return found


class Running:
    """pytest on e.yaml, in the background."""

    def __init__(self, lab, cache, *arguments):
        self.lines = []
        self.process = subprocess.Popen(
            [*PYTEST, "e.yaml", *arguments],
            cwd=lab.path,
            env={**os.environ, "METHODGEN_CACHE_DIR": str(cache)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as stream:
            for line in stream:
                self.lines.append(line.rstrip())

    @property
    def has_ended(self):
        return self.process.poll() is not None

    @property
    def steps(self):
        return sum(line.endswith(" ...") for line in self.lines)

    def descendants(self, word):
        """Those whose program has `word` in its name."""
        found = []
        with suppress(psutil.Error):
            for child in psutil.Process(self.process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    found += [child] if word in child.name() else []
        return found

    def finish(self):
        """The exit code and the output."""
        code = self.process.wait(600)
        self._reader.join(60)
        return code, "\n".join(self.lines)
