"""Several projects in one experiment, frozen task sets, and the judge as a library."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pytest_methodgen import ConfigError, open_judge
from tests.support.java import write_files
from tests.support.lab import CAPITALIZE, COUNT, REVERSE, RIGHT

pytestmark = pytest.mark.slow

MODES = ["no_augmentation", "ordered_augmentation"]
TEXT_ONLY = {"compilability": {"enabled": False}, "experiment": {"modes": MODES[:1]}}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_projects_are_reported_each_and_pooled_and_a_broken_one_is_named(lab, page):
    shutil.copytree(lab.path / "maven", lab.path / "twin/maven")
    write_files(lab.path / "broken", {"pom.xml": "<project>"})
    projects = [{"path": "maven", "name": "left"}, {"path": "broken"}, {"path": "twin/maven", "name": "right"}]
    keys = {"projects": projects, "llm": {"replay_file": "r.jsonl", "label": "small"}, "experiment": {"modes": MODES}}
    (lab.path / "e.yaml").write_text(yaml.safe_dump(keys))
    write_rows(lab.path / "r.jsonl", [{"method_id": COUNT, "completion": ""}])
    lab.methodgen("export", "e.yaml", "-o", "tasks.jsonl")
    rows = [json.loads(line) for line in (lab.path / "tasks.jsonl").read_text().splitlines()]
    answers = [
        {"task_id": row["task_id"]} if row["project"] == "left" else {"method_id": row["method_id"], "project": "right"}
        for row in rows
    ]
    for row, answer in zip(rows, answers, strict=True):
        is_right = row["project"] == "left" or row["mode"] == MODES[1]
        answer |= {"mode": row["mode"], "completion": RIGHT[row["method_id"]] if is_right else "return missing; }"}
    write_rows(lab.path / "r.jsonl", answers)

    result = lab.run("-n2", "-v", "--junitxml=out.xml")

    result.assert_outcomes(passed=6, xfailed=2, failed=1)
    result.stdout.fnmatch_lines(
        ["*the project broken is left out*", "*too few classes*", "Results of small on left (*"]
    )
    cases = lab.junit("out.xml").values()
    assert {case["project"] for case in cases} == {"left", "right", "broken"}
    assert len({case.get("task_id") for case in cases}) == 5
    first_items = {}
    for worker, project in re.findall(r"\[(gw\d)].*test_method\[(\w+)/", result.stdout.str()):
        first_items.setdefault(worker, project)
    assert sorted(first_items.values()) == ["left", "right"]
    plain = lab.json("summary.json")[MODES[0]]
    assert plain["test_pass"]["mean"] == 0.5
    assert {name: own["test_pass"]["mean"] for name, own in plain["by_project"].items()} == {"left": 1, "right": 0}
    table = list(csv.DictReader((lab.results / "results.csv").read_text().splitlines()))
    assert {(row["project"], row["model"]) for row in table} == {("left", "small"), ("right", "small")}
    before = lab.json("summary.json")
    assert lab.methodgen("report", "results/e").ret == 0
    assert lab.json("summary.json") == before
    page.goto((lab.results / "report.html").as_uri())
    assert page.locator("#projects tbody tr td:first-child").all_inner_texts() == ["left", "right", "pooled"]
    assert page.locator(".forest circle").count() == 3
    page.keyboard.press("s")
    page.fill("#search", "right")
    assert page.inner_text("#count") == "2 of 4"

    write_rows(lab.path / "r.jsonl", [{"method_id": COUNT, "completion": RIGHT[COUNT]}])
    ambiguous = lab.run("-k", "left and count")
    ambiguous.assert_outcomes(failed=2)
    ambiguous.stdout.fnmatch_lines(["*several projects have*"])


def test_a_frozen_set_gives_the_same_ids_and_verdicts_elsewhere_and_says_what_differs(lab, monkeypatch):
    replies = [(COUNT, RIGHT[COUNT]), (CAPITALIZE, "return word; }")]
    lab.experiment(replies=replies, experiment={"modes": MODES[:1]})
    assert lab.methodgen("freeze", "e.yaml", "-o", "tasks.json").ret == 0
    lab.run().assert_outcomes(passed=1, xfailed=1)
    verdicts = {sample["task_id"]: sample["verdict"] for sample in lab.samples().values()}
    shutil.move(lab.path / "maven", lab.path / "elsewhere")
    shutil.rmtree(lab.results)
    monkeypatch.setenv("METHODGEN_CACHE_DIR", str(lab.path / "empty cache"))
    frozen = {"frozen": "tasks.json", "sample_count": 1}
    lab.experiment(replies=replies, project={"path": "elsewhere"}, dataset=frozen, experiment={"modes": MODES[:1]})

    result = lab.run()

    assert {sample["task_id"]: sample["verdict"] for sample in lab.samples().values()} == verdicts
    assert "as it was frozen" not in result.stdout.str()
    (lab.path / "elsewhere/README.md").write_text("Words.")
    text = (lab.path / "tasks.json").read_text()
    lab.run().stdout.fnmatch_lines(["Stored samples reused: 2*"])
    (lab.path / "tasks.json").write_text(re.sub(r'"jdk": ".*"', '"jdk": "11.0.2"', text))
    lab.run("--co").stdout.fnmatch_lines(["*not as it was frozen: the JDK was 11.0.2*"])
    (lab.path / "tasks.json").write_text(text.replace('"body_digest": "', '"body_digest": "0', 1))
    lab.run("--co").stderr.fnmatch_lines(["*differs from the frozen task set in 1 of its tasks*has another body*"])


def test_a_patch_release_of_the_jdk_redoes_nothing(lab):
    real = Path(shutil.which("javac")).resolve().parents[1]
    (patched := lab.path / "jdk").mkdir()
    for entry in (entry for entry in real.iterdir() if entry.name != "release"):
        (patched / entry.name).symlink_to(entry)
    (patched / "release").write_text(re.sub(r'(JAVA_VERSION="\d+)[^"]*', r"\1.0.99", (real / "release").read_text()))
    lab.experiment(replies=RIGHT.items(), project={"java_home": str(real)}, experiment={"modes": MODES[:1]})
    lab.run().assert_outcomes(passed=2)

    result = lab.run("--methodgen-set", "project.java_home=jdk")

    result.stdout.fnmatch_lines(["Stored samples reused: 2*"])
    assert " ..." not in result.stdout.str().partition("test session starts")[0]
    assert lab.json("run.json")["versions"]["java"].endswith(".0.99")


def test_the_judge_needs_neither_pytest_nor_a_model(lab):
    (lab.path / "j.yaml").write_text("project: {path: maven}")
    right = RIGHT[COUNT].removesuffix("}")
    listed = "return Collections.frequency(word.chars().boxed().toList(), (int) letter);"

    with open_judge("j.yaml") as judge:
        (count,) = (task.task_id for task in judge.tasks if task.method_id == COUNT)
        judgements = judge.judge_many(
            [(count, body) for body in (right, "return 1;", listed, f"{right} }} void f() {{")]
        )
        assert judge.judge(count, listed, imports=["import java.util.Collections;"]).verdict == "passed"
        assert judge.judge(count, right, imports=["java.util.List; class Other {}"]).verdict == "malformed"
        with pytest.raises(ConfigError, match="Did you mean"):
            judge.judge(count[:-1], right)
        assert judge.judge(count, None).verdict == "not_measured"
    with pytest.raises(ConfigError, match="closed"):
        judge.judge(count, right)

    assert [one.verdict for one in judgements] == ["passed", "tests_failed", "compile_error", "malformed"]
    assert "words.WordsTest" in judgements[1].reason
    command = [Path(sys.executable).with_name("methodgen"), "judge", "j.yaml"]
    rows = [{"task_id": count, "completion": RIGHT[COUNT], "mine": 1}, {"method_id": REVERSE, "completion": ""}, []]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        answers = []
        for row in rows:  # Each verdict must come before the next row is sent.
            print(json.dumps(row), file=process.stdin, flush=True)
            answers.append(json.loads(process.stdout.readline()))
    assert [answer["verdict"] for answer in answers] == ["passed", "not_measured", "not_measured"]
    assert (answers[0]["mine"], process.returncode) == (1, 1)


def test_why_says_what_kept_each_method_out(lab):
    (lab.path / "j.yaml").write_text("project: {path: maven}\ndataset: {max_per_class: 1}")

    lines = "\n".join(lab.methodgen("why", "j.yaml", "Words#").stdout.lines)

    assert lines.count(" is the task Words.") == lines.count("dataset.max_per_class was reached") == 1
    assert f"{REVERSE} is not a task: no test runs it" in lines


def test_a_results_folder_is_audited_alone(lab):
    lab.experiment(
        replies=[(COUNT, "return missing; }")], dataset={"include": [COUNT]}, experiment={"modes": MODES[:1]}
    )
    lab.run()
    (lab.path / "e.yaml").unlink()

    lab.methodgen("audit", "results/e").stdout.fnmatch_lines(["Agreement: 1 of 1"])


def test_a_chat_prompt_takes_the_users_wording(lab):
    prompt = {"system": "Be brief.", "user": "Fill in {signature}:\n{file}"}
    lab.experiment(replies=RIGHT.items(), llm={"api": "chat"}, prompt=prompt, **TEXT_ONLY)

    lab.run("-k", "count")

    shown = lab.samples()[COUNT, MODES[0]]["prompt"]
    assert re.match(
        r"\[system]\nBe brief\.\s+\[user]\nFill in .*count\(String word, char letter\):\npackage words;", shown
    )
    assert "Reply with" not in shown
