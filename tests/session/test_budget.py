"""Estimating a run, holding it to a cost, and holding it against a baseline."""

import json
import shutil
import time

import pytest

from tests.support.java import write_files
from tests.support.lab import COUNT, right_answer
from tests.support.scripted_server import Completion, ScriptedServer

pytestmark = pytest.mark.slow

TEXT_ONLY = {"compilability": {"enabled": False}}
PRICE = {"price": {"input": 1000, "output": 0}}


def test_a_run_stops_at_its_cost_across_workers_and_resumes_as_estimated(lab):
    def respond(request):
        time.sleep(0.05)
        return Completion(right_answer(request), usage={"prompt_tokens": 1000, "completion_tokens": 20})

    with ScriptedServer(respond) as server:
        keys = {"server": server, "llm": PRICE | {"num_generations": 5, "temperature": 1}, **TEXT_ONLY}
        lab.experiment(**keys, experiment={"max_cost": 6})
        before = json.loads(lab.methodgen("estimate", "e.yaml", "--json").stdout.str())
        assert server.requests == []
        stopped, asked = lab.run("-n4"), len(server.posts)
        assert "experiment.max_cost" in (lab.results / "summary.md").read_text()
        lab.experiment(**keys)
        later = lab.methodgen("estimate", "e.yaml", "-nauto", "--set=llm.max_concurrent_requests=999")
        resumed = lab.run()

    assert 6 <= asked <= 6 + 3
    assert stopped.ret != 0
    stopped.stdout.fnmatch_lines(["*reaches experiment.max_cost (6)*"])
    assert resumed.ret == 0
    assert len(server.posts) == len({json.dumps(post) for post in server.posts}) > 30
    samples = lab.samples().values()
    assert (before["items"], before["prompt_tokens"]) == (9, 5 * sum(sample["prompt_tokens"] for sample in samples))
    assert before["cost"] == pytest.approx(before["prompt_tokens"] / 1000)
    later.stdout.fnmatch_lines(["All * 9 *", "3 tasks in 1 class are too few*", "*replies that are cached: *"])
    later.stdout.fnmatch_lines(["No other task is admitted*", "If you use * a mode that loses 6 tasks*"])
    later.stdout.fnmatch_lines(["There are too few for *", "The time is for 999 workers*"])
    assert lab.json("summary.json")["no_augmentation"]["effort"]["total_cost"] == 15


def test_the_gate_fails_a_worse_run_and_passes_an_equal_one(lab):
    files = {
        f"src/main/java/words/W{n}.java": f"package words; class W{n} {{ int f(int a) {{ a++; a--; return g(a); }}"
        " int g(int a) { return a; } }"
        for n in range(12)
    }
    write_files(lab.path / "maven", files)
    keys = {"test_evaluation": {"enabled": False}, "dataset": {"include": "*#f(*"}}
    keys["experiment"] = {"modes": ["no_augmentation"]}

    def run(body, *options):
        lab.experiment(replies=[(f"words.W{n}#f(int)", f"{body} }}") for n in range(12)], **keys)
        return lab.run(*options)

    run("return a;")
    shutil.copytree(lab.results, lab.path / "stored")

    assert run("return a;", "--methodgen-baseline=stored").ret == 0
    worse = run("return new ArrayList<>().size();", "--methodgen-baseline=stored")
    assert worse.ret == 1
    worse.stdout.fnmatch_lines(["Commonest failures: a missing import (12).", "*lost*words.W0#f(int)", "Worse than*"])
    assert "**Worse than the baseline" in (lab.results / "summary.md").read_text()
    shutil.copytree(lab.results, lab.path / "poor")
    blind = run("return a;", "--methodgen-baseline=poor")
    assert blind.ret == 1
    blind.stdout.fnmatch_lines(["*warning: The gate could never fire*", "The gate could never fire for no_aug*"])
    run("", "--methodgen-baseline=results/e").stderr.fnmatch_lines(["*Copy that folder*"])


def test_the_renamed_mode_hides_names_and_gives_them_back(lab):
    renamed = "return (int) theWord.chars().filter(c -> c == theLetter).count(); }"
    replies = [(COUNT, renamed, "renamed"), (COUNT, renamed.replace("theLetter", "letter"), "from_memory")]
    modes = {"from_memory": {"context": "renamed"}}
    lab.experiment(replies=replies, modes=modes, dataset={"include": COUNT}, experiment={"modes": ["renamed", *modes]})

    lab.run().assert_outcomes(passed=1, xfailed=1)

    sample, recalled = lab.samples()[COUNT, "renamed"], lab.samples()[COUNT, "from_memory"]
    assert "public static int count(String theWord, char theLetter) {" in sample["prompt"]
    assert ("class MyWords" in sample["prompt"], "theWord.isEmpty()" in sample["prompt"]) == (True, True)
    assert (sample["generated"].strip(), sample["renamed"]) == (renamed.replace("theW", "w").replace("theL", "l"), True)
    assert (recalled["cause"], sample["body_line"]) == ("invented_name", 19)
    assert recalled["unknown_name"] == {"name": "letter", "right_name": "theLetter", "right_name_in_prompt": True}
