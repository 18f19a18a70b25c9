import json

import pytest

from pytest_methodgen.config.loading import load_experiment
from tests.support.java import snapshot
from tests.support.lab import CAPITALIZE, COUNT, RIGHT, right_answer
from tests.support.scripted_server import ScriptedServer

TEXT_ONLY = {"compilability": {"enabled": False}, "experiment": {"modes": ["no_augmentation", "ordered_augmentation"]}}


def test_init_writes_an_experiment_and_never_overwrites(lab):
    assert lab.methodgen("init", "maven", "-o", "studies/my.yaml").ret == 0
    assert load_experiment(lab.path / "studies/my.yaml").settings.project.path == lab.path / "maven"

    again = lab.methodgen("init", "maven", "-o", "studies/my.yaml")

    assert again.ret == 1
    again.stderr.fnmatch_lines(["Error: *exists already*"])


def test_init_above_the_project_names_the_folder_to_use(lab):
    result = lab.methodgen("init", ".")

    result.stderr.fnmatch_lines(["Error: *no pom.xml*such as maven, or *subfolder."])


@pytest.mark.slow
def test_extract_writes_the_original_format(lab):
    before = snapshot(lab.path / "maven")

    lab.methodgen("extract", "maven", "-o", "some.json")
    lab.methodgen("extract", "maven", "-o", "all.json", "--all-methods", "--min-statements", "0", "--include-tests")

    some, everything = lab.json("some.json", lab.path), lab.json("all.json", lab.path)
    assert [method["methodName"] for method in some["methods"]] == ["capitalize", "count", "reverse"]
    assert [method["category"] for method in everything["methods"]] == ["NORMAL"] * 4 + ["TEST"] * 2
    first = some["methods"][0]
    assert first["fileContent"][first["bodyStartOffset"] : first["bodyEndOffset"]] == first["methodBody"]
    assert (first["methodId"], first["imports"], len(first["siblingMethods"])) == (CAPITALIZE, ["java.util.Locale"], 3)
    assert first["invocations"][0] == {
        "signature": "java.lang.String::isEmpty() -> boolean",
        "resolutionMode": "EXACT",
        "orderIndex": 0,
        "calleeId": "java.lang.String#isEmpty()",
    }
    assert snapshot(lab.path / "maven") == before


@pytest.mark.slow
def test_inspect_shows_the_method_and_each_prompt_without_a_request(lab):
    with ScriptedServer(right_answer) as server:
        lab.experiment(server=server, dataset={"include": ["*#count(*"]}, **TEXT_ONLY)
        result = lab.methodgen("inspect", "e.yaml")
        beyond = lab.methodgen("inspect", "e.yaml", "--index", "1")

    result.stdout.fnmatch_lines(
        [
            "Signature:  public static int count(String word, char letter)",
            "*True body*",
            "*int count = 0;",
            "  1  EXACT       java.lang.String::charAt(int) -> char",
            "-- Prompt of no_augmentation: * tokens*",
            "-- Prompt of ordered_augmentation: * tokens*",
            "* 2. java.lang.String::charAt(int) -> char *",
        ]
    )
    beyond.stderr.fnmatch_lines(["Error: --index is 1, but the sample has 1 methods*"])
    assert server.requests == []


@pytest.mark.slow
def test_exported_tasks_come_back_as_a_replay_file(lab):
    lab.experiment(llm={"replay_file": "done.jsonl"}, **TEXT_ONLY)
    assert lab.methodgen("export", "e.yaml", "-o", "tasks.jsonl").ret == 0
    rows = [json.loads(line) for line in (lab.path / "tasks.jsonl").read_text().splitlines()]
    (lab.path / "done.jsonl").write_text("\n".join(json.dumps(r | {"completion": right_answer(r)}) for r in rows))

    lab.run().assert_outcomes(passed=6)

    samples = lab.samples()
    assert all(samples[row["method_id"], row["mode"]]["prompt"] == row["prompt"] for row in rows)
    assert samples[COUNT, "no_augmentation"]["generated"] == RIGHT[COUNT]


def test_export_never_overwrites_generations(lab):
    lab.experiment(replies=RIGHT.items())
    before = (lab.path / "replies.jsonl").read_bytes()

    result = lab.methodgen("export", "e.yaml", "-o", "replies.jsonl")

    result.stderr.fnmatch_lines(["Error: replies.jsonl holds completions*"])
    assert (lab.path / "replies.jsonl").read_bytes() == before
