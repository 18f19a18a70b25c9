"""METHODGEN_TEST_KILLS sets how many faults strike."""

import itertools
import os
import random
import shutil
import signal
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.faults import Running, findings, mixed_answer, processes_using, undisturbed, wait_until
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("METHODGEN_TEST_KILLS", "4"))
FAULTS = ("a JVM", signal.SIGINT, signal.SIGKILL, signal.SIGTERM)


def slow_answer(request):
    time.sleep(0.2)
    return mixed_answer(request)


def strike(run, fault, chance):
    """Whether there was something to hit."""
    if run.has_ended:
        return False
    if fault == "a JVM":
        jvms = run.descendants("java")
        with suppress(psutil.Error, IndexError):
            chance.choice(jvms).kill()
        return bool(jvms)
    # A terminal sends Ctrl-C to the whole group, and `kill` reaches the controller alone.
    (os.killpg if fault == signal.SIGINT else os.kill)(run.process.pid, fault)
    return True


def disturb(run, server, faults, chance):
    """Strikes at random points until the run ends. A point follows the start of a step, or a request."""
    while faults and not run.has_ended:
        point = run.steps + len(server.posts) + chance.randint(1, 3)
        wait_until(lambda: run.has_ended or run.steps + len(server.posts) >= point)  # noqa: B023
        time.sleep(chance.uniform(0, 1.5))
        if strike(run, faults[0], chance):
            print("Struck", repr(fault := faults.pop(0)), "after:", run.lines[-1:])
            if fault != "a JVM":
                return


def test_a_run_that_is_killed_again_and_again_ends_like_an_undisturbed_one(lab):
    chance, cache = random.Random(KILLS), lab.path / "own cache"
    faults = list(itertools.islice(itertools.cycle(FAULTS), KILLS))
    with ScriptedServer(slow_answer) as server:
        lab.experiment(server=server)
        expected = undisturbed(lab)
        while faults:
            for folder in (cache, lab.results):
                shutil.rmtree(folder, ignore_errors=True)
            finished, code = [], None
            while code != 0:
                server.requests.clear()
                workers, disturbed = chance.choice((0, 0, 2)), bool(faults)
                run = Running(lab, cache, "-n", str(workers))
                disturb(run, server, faults, chance)
                code, output = run.finish()
                wait_until(lambda: not processes_using(cache), 60)

                assert "INTERNALERROR" not in output
                assert disturbed or code == 0, output
                assert not [request for request in server.posts if request in finished]
                finished += server.posts[: -max(workers, 1)]  # each worker may have had one in flight

            assert findings(lab.results) == expected
            assert not list(lab.results.rglob("*.partial"))


def test_a_killed_worker_costs_its_item_and_sigterm_leaves_the_reports(lab):
    runs, victims = [], iter([None, "worker", None, None, None, "controller"])

    def respond(request):
        if (victim := next(victims, None)) == "worker":
            next(child for child in runs[-1].descendants("python") if "-c" in child.cmdline()).kill()
        elif victim == "controller":
            runs[-1].process.terminate()
            runs[-1].process.wait(60)
        return mixed_answer(request)

    with ScriptedServer(respond) as server:
        lab.experiment(server=server)
        for arguments in (("-n", "1", "--junitxml=out.xml"), ()):
            runs.append(Running(lab, os.environ["METHODGEN_CACHE_DIR"], *arguments))
            code, output = runs[-1].finish()
            if arguments:
                assert code == pytest.ExitCode.INTERRUPTED, output
                assert [sample["verdict"] for sample in lab.samples().values()].count("not_measured") == 1
                assert (lab.results / "report.html").exists()
                assert "passed" in {case["outcome"] for case in lab.junit("out.xml").values()}

        assert code == 0
        assert findings(lab.results) == undisturbed(lab)
