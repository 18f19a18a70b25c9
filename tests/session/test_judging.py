"""The fast judge under pytest: workers, kills, cached verdicts, and the audit."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from pytest_methodgen.process.cores import core_count
from tests.support.lab import CAPITALIZE, COUNT, RIGHT, right_answer
from tests.support.scripted_server import ScriptedServer

pytestmark = pytest.mark.slow

ONE_MODE = {"experiment": {"modes": ["no_augmentation"]}}


def test_a_sample_carries_its_coverage(lab):
    lab.experiment(replies=RIGHT.items(), **ONE_MODE)

    lab.run().assert_outcomes(passed=2)

    sample = lab.samples()[COUNT, "no_augmentation"]
    assert (sample["coverage_ratio"], sample["test_file_paths"]) == (1.0, ["src/test/java/words/WordsTest.java"])
    assert sample["line_coverage"][0] == {"line": 20, "covered": True, "source": "        int count = 0;"}
    assert [test["test_method"] for test in sample["direct_test_methods"]] == ["counts"]
    assert lab.json("dataset.json")["methods"][0]["coverage_ratio"] == 1.0


def test_changing_the_judge_costs_no_request(lab):
    with ScriptedServer(right_answer) as server:
        lab.experiment(server=server, dataset={"include": [COUNT]}, **ONE_MODE)
        lab.run().assert_outcomes(passed=1)
        lab.run("--methodgen-set=test_evaluation.judge=build").assert_outcomes(passed=1)

    assert len(server.posts) == 1
    assert lab.samples()[COUNT, "no_augmentation"]["judge_route"] == "build"


def test_n_auto_feeds_the_endpoint_and_judges_each_body_once_on_a_free_core(lab):
    lab.pytester.makeconftest(
        """
        import time, pytest
        from pytest_methodgen.judge.judge import Judge
        from pytest_methodgen.process import cores

        fast = Judge._fast

        def watched(*arguments, **options):
            start = time.monotonic()
            result = fast(*arguments, **options)
            with open("judged.txt", "a") as log:
                print(start, time.monotonic(), file=log)
            return result

        @pytest.hookimpl(trylast=True)
        def pytest_sessionstart(session):
            if not hasattr(session.config, "workerinput"):  # The controller judges for all its workers.
                Judge._fast, cores.core_count = watched, lambda: 1
        """
    )
    modes, workers = [f"m{number}" for number in range(4)], core_count() + 2
    replies = [
        (method, f"/* {mode == 'm0'} */" + RIGHT[method], mode) for method in (COUNT, CAPITALIZE) for mode in modes
    ]
    lab.experiment(
        replies=replies,
        llm={"max_concurrent_requests": workers},
        modes={m: {} for m in modes},
        experiment={"modes": modes},
    )

    result = lab.run("-n", "auto", "--methodgen-fresh")

    result.assert_outcomes(passed=8)
    result.stdout.fnmatch_lines([f"{workers} workers *"])
    spans = [tuple(map(float, line.split())) for line in (lab.path / "judged.txt").read_text().splitlines()]
    assert len(spans) == 4
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == 1


def test_no_jvm_outlives_a_killed_pytest(lab):
    lab.experiment(replies=[(COUNT, "while (true); }")], dataset={"include": [COUNT]}, **ONE_MODE)
    lab.run("--collect-only")
    command = [sys.executable, "-m", "pytest", "e.yaml", "--methodgen-fresh"]
    with subprocess.Popen(command, cwd=lab.path, stdout=subprocess.DEVNULL) as run:
        jvms = []
        while len(jvms) < 2 and run.poll() is None:  # the compiler's and the tests'
            time.sleep(0.2)
            jvms = [
                p for p in psutil.Process(run.pid).children(recursive=True) if p.is_running() and p.name() == "java"
            ]
        run.kill()

    assert len(jvms) == 2
    alive = psutil.wait_procs(jvms, timeout=30)[1]
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def test_the_audit_agrees_and_finds_a_verdict_that_was_tampered_with(lab):
    lab.experiment(replies=[(COUNT, RIGHT[COUNT]), (CAPITALIZE, "return word; }")], **ONE_MODE)
    lab.methodgen("audit", "e.yaml").stderr.fnmatch_lines(["Error: *holds no judged body*"])
    lab.run().assert_outcomes(passed=1, xfailed=1)

    honest = lab.methodgen("audit", "e.yaml", "--json")

    assert honest.ret == 0
    assert {key: json.loads(honest.stdout.str())[key] for key in ("audited", "agreed")} == {"audited": 2, "agreed": 2}

    for path in lab.results.glob("*/samples/*.json"):
        path.write_text(path.read_text().replace('"tests_failed",', '"passed",'))
    tampered = lab.methodgen("audit", "e.yaml")

    assert tampered.ret == 1
    tampered.stdout.fnmatch_lines(
        [
            "DISAGREEMENT on words.Words#capitalize*generation 1): stored passed, build tests_failed",
            "Agreement: 1 of 2",
            "Mean time*",
        ]
    )
