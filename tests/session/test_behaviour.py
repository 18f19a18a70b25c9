"""Behaviour beyond the tests, from a run to its reports, its page and a rerun of its witness."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_methodgen import open_judge
from tests.support.lab import CAPITALIZE, COUNT, RIGHT

pytestmark = pytest.mark.slow

IGNORES_CASE = "return (int) word.toLowerCase().chars().filter(c -> c == letter).count(); }"
REPLIES = [*RIGHT.items(), (COUNT, IGNORES_CASE, "ordered_augmentation")]
LOSES_COMPARISONS = """
from pytest_methodgen.java.jvm import Jvm

def send_and_kill(jvm, send=Jvm.send, **request):
    send(jvm, **request)
    if request.get("op") == "search":
        jvm._child.kill()

Jvm.send = send_and_kill
"""


def test_a_pass_that_differs_stays_a_pass_and_has_a_witness(lab, page):
    lab.experiment(replies=REPLIES, extraction={"mutants": 3})
    result = lab.run("--junitxml=out.xml")

    result.assert_outcomes(passed=6)
    result.stdout.fnmatch_lines(["Passes that differ from the true body: 1 of 6;*"])
    sample = lab.samples()[COUNT, "ordered_augmentation"]
    assert (sample["verdict"], sample["behaviour"], sample["mutation_score"]) == ("passed", "diverges", 1)
    assert 0.5 < sample["agreement"] < 1
    assert "Words.count(" in sample["witness"]["test_source"]
    assert sorted(case["behaviour"] for case in lab.junit("out.xml").values()) == ["diverges", *["same"] * 5]
    rows = csv.DictReader((lab.results / "results.csv").read_text().splitlines())
    assert {(row["behaviour"], row["strict_pass"]) for row in rows} == {("same", "1"), ("diverges", "0")}

    rerun = lab.methodgen("witness", "results/e", sample["task_id"], "--mode", "ordered_augmentation")
    assert rerun.ret == 0
    rerun.stdout.fnmatch_lines([f"{COUNT} in *: repeats", "*True body: result is *", "Repeated in a new JVM: 1 of 1"])
    lab.methodgen("witness", "e.yaml", "capitalize").stderr.fnmatch_lines(["*has no witness for that task*"])

    page.goto((lab.results / "report.html").as_uri())
    page.get_by_role("link", name="Those that differ").click()
    assert page.inner_text("#count") == "1 of 2"
    assert sample["witness"]["call"] in page.inner_text("#witness")

    path = next(p for p in lab.results.glob("ordered*/samples/*.json") if json.loads(p.read_text())["witness"])
    sample["generations"][0] |= {"generated": RIGHT[COUNT], "patch": None}
    path.write_text(json.dumps(sample))
    rerun = lab.methodgen("witness", "e.yaml")
    assert rerun.ret == 1
    rerun.stdout.fnmatch_lines(["*DOES NOT REPEAT"])


def test_an_accepted_difference_is_a_strict_pass_until_it_is_withdrawn(lab):
    other = (COUNT, IGNORES_CASE.replace("toLowerCase", "trim"), "shuffled_augmentation")
    lab.experiment(replies=[*REPLIES, other])
    lab.run("-k", "count", "--junitxml=out.xml")
    item = next(name for name in lab.junit("out.xml") if "-ordered" in name)

    def strict():
        rows = csv.DictReader((lab.results / "results.csv").read_text().splitlines())
        return {row["mode"].partition("_")[0] for row in rows if row["strict_pass"] == "1"}

    assert strict() == {"no"}
    lab.methodgen("witness", "e.yaml", "--accept").stderr.fnmatch_lines(["*--accept needs a task*"])
    lab.methodgen("witness", "results/e", item, "--accept").stderr.fnmatch_lines(["*Name the experiment file*"])
    lab.methodgen("witness", "e.yaml", item, "--accept").stdout.fnmatch_lines(
        ["*: accepted", "Accepted as no error: 1*"]
    )
    assert strict() == {"no", "ordered"}

    shutil.rmtree(lab.results)
    lab.run("-k", "count").stdout.fnmatch_lines(["Passes that differ from the true body: 1 of 3; 1 more accepted*"])
    sample = lab.samples()[COUNT, "ordered_augmentation"]
    assert (sample["behaviour"], sample["accepted"], sample["metrics"]["strict_pass"]) == ("diverges", True, True)

    (lab.path / "e.accepted.json").write_text("[")
    broken = lab.run()
    assert broken.ret == pytest.ExitCode.USAGE_ERROR
    assert "e.accepted.json cannot be read" in broken.stdout.str() + broken.stderr.str()
    (lab.path / "e.accepted.json").unlink()
    lab.run("-k", "count")
    assert strict() == {"no"}


def test_a_lost_comparison_is_no_strict_pass_and_is_measured_on_resume(lab):
    lab.experiment(replies=[(COUNT, "/* lost */" + IGNORES_CASE)])
    (lab.path / "conftest.py").write_text(LOSES_COMPARISONS)
    lab.run("-k", "count and no_augmentation").assert_outcomes(passed=1)
    (sample,) = lab.samples().values()
    assert (sample["verdict"], sample["behaviour"], sample["metrics"]["strict_pass"]) == ("passed", "unchecked", None)

    (lab.path / "conftest.py").unlink()
    lab.run("-k", "count and no_augmentation").assert_outcomes(passed=1)
    (sample,) = lab.samples().values()
    assert (sample["behaviour"], sample["comparison_lost"]) == ("diverges", False)


def test_the_library_compares_unless_it_is_turned_off(lab):
    lab.experiment(replies=REPLIES)
    found = {}
    for setting in ("true", "false"):
        with open_judge(lab.path / "e.yaml", overrides=[f"test_evaluation.differential={setting}"]) as judge:
            (task,) = (task for task in judge.tasks if task.method_id == COUNT)
            found[setting] = judge.judge(task.task_id, IGNORES_CASE.removesuffix("}"))
            assert judge.judge(task.task_id, "return 9;").behaviour is None

    assert (found["true"].verdict, found["true"].behaviour) == ("passed", "diverges")
    assert found["true"].witness.built_by == ("words.WordsTest#counts",)
    assert (found["false"].verdict, found["false"].behaviour) == ("passed", None)


def test_tasks_whose_tests_miss_mutants_can_be_left_out(lab):
    source = lab.path / "maven/src/main/java/words/Words.java"
    source.write_text(source.read_text().replace("int count = 0;", "int count = word.length() > 99 ? 1 : 0;"))
    lab.experiment(replies=REPLIES, extraction={"min_mutation_score": 1, "mutants": 20})

    with open_judge(lab.path / "e.yaml") as judge:
        assert [task.method_id for task in judge.tasks] == [CAPITALIZE]
    lab.methodgen("why", "e.yaml", "count").stdout.fnmatch_lines(["*its tests catch *% of the small changes*"])


def test_the_judge_command_takes_replies_and_patches(lab):
    lab.experiment("j.yaml", replies=REPLIES, llm={"api": "chat"})
    lab.methodgen("export", "j.yaml", "--solutions", "-o", "true.jsonl")
    (solution,) = (json.loads(row) for row in (lab.path / "true.jsonl").read_text().splitlines() if COUNT in row)
    helper = "public static int count(String text, char c) { return one(); }\nstatic int one() { return 1; }"
    as_assertj = 'throw new AssertionError("\\nexpected: 2\\n but was: 1"); }'
    rows = [{"completion": helper}, {"completion": as_assertj}, solution, {"patch": ""}, {"patch": "x"}]
    command = [Path(sys.executable).with_name("methodgen"), "judge", "j.yaml"]

    lines = "".join(json.dumps({"method_id": COUNT} | row) + "\n" for row in rows)
    done = subprocess.run(command, input=lines, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    judged = list(map(json.loads, done.stdout.splitlines()))
    assert [row["verdict"] for row in judged] == ["tests_failed", "tests_failed", "passed", "tests_failed", "malformed"]
    assert judged[1]["reason"].endswith(": expected: 2 but was: 1")

    (lab.path / "rows.jsonl").write_text(
        "".join(json.dumps(solution | {"patch": one}) + "\n" for one in ("", solution["patch"]))
    )
    lab.experiment(llm={"replay_file": "rows.jsonl", "num_generations": 2}, dataset={"include": COUNT})
    lab.run("-k", "no_augmentation")
    stub, true = lab.samples()[COUNT, "no_augmentation"]["generations"]
    assert (stub["patch"], stub["metrics"]["compilable"]) == ("", False)
    assert (true["patch"], true["metrics"]["em"], true["verdict"]) == (solution["patch"], True, "passed")
