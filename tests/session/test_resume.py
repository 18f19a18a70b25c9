import itertools
import json

import pytest

from tests.support.lab import CAPITALIZE, COUNT, RIGHT, right_answer
from tests.support.scripted_server import Completion, ScriptedServer, fault, in_turn

pytestmark = pytest.mark.slow

ONE_MODE = {"compilability": {"enabled": False}, "experiment": {"modes": ["no_augmentation"]}}
ONE_ITEM = {**ONE_MODE, "dataset": {"include": [COUNT]}}


@pytest.mark.parametrize("change", ["llm.model_name=qwen2.5-coder-14b", "llm.temperature=0.5", "llm.seed=1"])
def test_other_settings_reuse_nothing_and_lose_nothing(lab, change):
    numbers = itertools.count(1)
    with ScriptedServer(lambda request: f"return {next(numbers)}; }}") as server:
        lab.experiment(server=server, **ONE_ITEM)
        lab.run()
        result = lab.run("--methodgen-set", change)

    result.stdout.fnmatch_lines(["methodgen: Earlier samples * set aside in *set-aside*"])
    (aside,) = (lab.results / "set-aside").iterdir()
    assert lab.samples()[COUNT, "no_augmentation"]["generated"] == "return 2; }"
    assert lab.samples(aside)[COUNT, "no_augmentation"]["generated"] == "return 1; }"
    assert lab.json("run.json", aside)["settings"]["llm"] != lab.json("run.json")["settings"]["llm"]


def test_five_interrupted_generations_take_five_distinct_requests(lab):
    answered, limit = [], [2]

    def respond(request):
        if len(answered) >= limit[0]:
            return fault(401)
        answered.append(request["seed"])
        return RIGHT[COUNT] if request["seed"] == 42 else ""

    with ScriptedServer(respond) as server:
        llm = {"num_generations": 5, "temperature": 0.8}
        lab.experiment(server=server, llm=llm, dataset={"include": [COUNT]}, experiment=ONE_MODE["experiment"])
        assert lab.run().ret != 0
        limit[0] = 99
        assert lab.run().ret == 0

    assert answered == [42, 43, 44, 45, 46]
    aggregate = lab.json("no_augmentation/aggregate.json")
    assert [aggregate[f"pass@{k}"]["mean"] for k in (1, 2, 5)] == [0.2, 0.4, 1.0]


def test_raising_the_sample_count_only_adds(lab):
    with ScriptedServer(right_answer) as server:
        lab.experiment(server=server, **ONE_MODE)
        lab.run("--methodgen-set=dataset.sample_count=2")
        first = lab.json("dataset.json")["methods"]
        result = lab.run("--methodgen-set=dataset.sample_count=all")

    result.stdout.fnmatch_lines(["Stored samples reused: 2*"])
    assert lab.json("dataset.json")["methods"][:2] == first
    assert len(server.posts) == 3


def test_a_changed_project_is_measured_again(lab):
    lab.experiment(replies=RIGHT.items(), **ONE_ITEM)
    lab.run()
    source = lab.path / "maven/src/main/java/words/Words.java"
    source.write_text(source.read_text().replace("int count = 0;", "int count = 1 - 1;"))

    lab.run().stdout.fnmatch_lines(["*set aside*because the project's files changed."])

    assert "1 - 1" in lab.samples()[COUNT, "no_augmentation"]["ground_truth"]


def test_a_damaged_sample_is_named_and_measured_again(lab):
    lab.experiment(replies=RIGHT.items(), **ONE_ITEM)
    lab.run()
    (lab.results / "no_augmentation/samples/sample_000.json").write_text('{"format_version": 1, "ind')
    for name in ("run.json", "dataset.json"):
        (lab.results / name).write_text("{")

    result = lab.run()

    result.stdout.fnmatch_lines(["*run.json is damaged*", "*dataset.json is damaged*", "*sample_000.json is damaged*"])
    assert lab.samples()[COUNT, "no_augmentation"]["verdict"] == "scored"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_sample_that_an_editor_saved_is_reused(lab, encoding):
    lab.experiment(replies=RIGHT.items(), **ONE_ITEM)
    lab.run()
    file = lab.results / "no_augmentation/samples/sample_000.json"
    file.write_text(file.read_text(), encoding=encoding)

    lab.run().stdout.fnmatch_lines(["Stored samples reused: 1.*", "*1 passed*"])


def test_a_cut_off_reply_is_judged_recorded_and_counted(lab):
    reply = Completion("return 1;", finish_reason="length", reasoning="Let me count.")
    with ScriptedServer(lambda request: reply) as server:
        llm = {"endpoint_url": server.chat_url, "max_tokens": 64}
        lab.experiment(server=server, llm=llm, output={"save_prompts": False}, **ONE_ITEM)
        lab.run().assert_outcomes(passed=1)

    sample = lab.samples()[COUNT, "no_augmentation"]
    assert (sample["cut_off"], sample["reasoning"], sample["generated"]) == (True, "Let me count.", "return 1;}")
    assert "prompt" not in sample
    assert lab.json("summary.json")["no_augmentation"]["cut_off"] == 1


def test_a_prompt_that_the_server_finds_too_long_is_trimmed_and_recorded(lab):
    def respond(request):
        too_long = "backwards" in request["prompt"]
        return fault(400, "the request exceeds the available context size") if too_long else RIGHT[CAPITALIZE]

    with ScriptedServer(respond) as server:
        lab.experiment(server=server, **ONE_MODE, dataset={"include": [CAPITALIZE]})
        result = lab.run()

    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["warning (1x): A prompt was trimmed further, since the server refused it*"])
    sample = lab.samples()[CAPITALIZE, "no_augmentation"]
    assert sample["prompt_trimmed"]
    assert sample["prompt"] == server.posts[-1]["prompt"]


def test_exported_replies_replay_to_the_same_samples(lab):
    replies = in_turn(
        Completion("return 1", "length", "Hmm.", {"prompt_tokens": 5, "completion_tokens": 2}), fault(400)
    )
    with ScriptedServer(replies) as server:
        lab.experiment(server=server, llm={"max_tokens": 2}, **ONE_MODE, dataset={"include": [COUNT, CAPITALIZE]})
        lab.run().assert_outcomes(passed=1, failed=1)
    assert lab.methodgen("export", "e.yaml", "--replies", "-o", "rows.jsonl").ret == 0
    lab.run("--methodgen-set=llm.replay_file=rows.jsonl", "--methodgen-output-dir=again")

    def essentials(samples):
        fields, response = ("verdict", "reply", "reasoning", "cut_off"), ("finish_reason", "usage", "latency_ms")
        return {
            key: [*(sample[field] for field in fields), *(sample["llm_response"][field] for field in response)]
            for key, sample in samples.items()
        }

    assert essentials(lab.samples(lab.path / "again")) == essentials(lab.samples())


def test_a_patch_row_is_exported_as_a_patch(lab):
    lab.experiment(replies=[], **ONE_MODE, dataset={"include": [COUNT]})
    (lab.path / "replies.jsonl").write_text(json.dumps({"method_id": COUNT, "patch": ""}))
    lab.run().assert_outcomes(xfailed=1)

    assert lab.methodgen("export", "e.yaml", "--replies", "-o", "rows.jsonl").ret == 0

    row = json.loads((lab.path / "rows.jsonl").read_text())
    assert (row["patch"], "completion" in row) == ("", False)
