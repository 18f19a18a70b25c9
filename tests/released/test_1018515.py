"""What release 1018515 left with its users: cached replies, coding agents' runs and a frozen task set.

That commit made the files in 1018515/, with the key `password`, by `pytest e.yaml` and `methodgen freeze e.yaml`.
Its model wrote RIGHT, and it stored the body of `strength` with `[key]` in place of the parameter.
"""

import shutil
from pathlib import Path

import pytest

from pytest_methodgen.store.cache import cache_dir
from tests.support.scripted_server import ScriptedServer

RELEASE = Path(__file__).parent / "1018515"
# The address and the JDK's major version are part of the stored keys.
PORT = 28418
JDK = Path(__file__).parents[2] / ".tools/jdk25/lib/jvm"
RIGHT = {
    "strength": "return Math.min(password.trim().length(), 12);",
    "triesLeft": "return Math.max(3 - failures[key], 0);",
}


def method_of(request):
    asked = request["prompt"].partition("<|fim_suffix|>")[0].splitlines()[-1] if "prompt" in request else str(request)
    return next(name for name in RIGHT if f" {name}(" in asked)


@pytest.mark.slow
def test_only_the_replies_and_runs_that_it_damaged_are_paid_for_again(lab, monkeypatch):
    shutil.copytree(RELEASE, lab.path, dirs_exist_ok=True)
    shutil.copytree(RELEASE / "replies", cache_dir("replies"), dirs_exist_ok=True)
    monkeypatch.setenv("MODEL_KEY", "password")
    options = [f"--methodgen-set={key}" for key in (f"project.java_home={JDK}", "dataset.frozen=tasks.json")]

    with ScriptedServer(lambda request: RIGHT[method_of(request)], port=PORT) as server:
        first = lab.run(*options)
        samples = lab.samples()
        # The results go, and the project is named by its POM, but the cache has everything now.
        shutil.rmtree(lab.results)
        second = lab.run(*options, "--methodgen-set=project.path=project/pom.xml")

    for result in (first, second):
        result.assert_outcomes(passed=4)
        assert "files differ" not in result.stdout.str()
    assert sorted((method_of(post), "prompt" in post) for post in server.posts) == [
        ("strength", False),
        ("strength", True),
    ]
    steps = {
        sample["task_id"]: sample["coding_agent"]["steps"] for sample in samples.values() if sample["coding_agent"]
    }
    assert {task: [step["reply"] for step in own] for task, own in steps.items()} == {
        "Rules.strength-6660a9fe4ff3": [RIGHT["strength"]],
        "Rules.triesLeft-d812a2ae03cd": [RIGHT["triesLeft"]],
    }
    warned = [one["task_id"] for one in samples.values() if any("only the body" in text for text in one["warnings"])]
    assert warned == ["Rules.triesLeft-d812a2ae03cd"]
