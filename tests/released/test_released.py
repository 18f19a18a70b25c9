"""What the first release, 3c442a2, left with its users: results, a reply cache, and the examples of its manual."""

import json
import shutil
from pathlib import Path

import pytest

from pytest_methodgen.migration import project_digest
from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.results.layout import to_json
from pytest_methodgen.store.cache import cache_dir
from tests.support.lab import right_answer
from tests.support.scripted_server import ScriptedServer

HERE = Path(__file__).parent
PORT = 28417
"""The endpoint's address is part of each stored reply's key."""


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


def test_its_results_open_whole():
    said = []
    run = StoredRun(HERE / "results", Progress(said.append))

    assert (len(run.results), said) == (4, [])
    assert all(is_within(json.loads(path.read_bytes()), to_json(run.read(path))) for path in run.paths)
    stored = json.loads((HERE / "results/summary.json").read_bytes())
    assert {name: mode.pass_at_1 for name, mode in run.summary().modes.items()} == {
        name: mode["test_pass"]["mean"] for name, mode in stored.items()
    }


def test_its_digest_of_all_files_stands_for_todays_of_the_same_project():
    run = json.loads((HERE / "results/run.json").read_bytes())
    stored = run["project_digest"]

    assert project_digest(run, "today", lambda _: stored) == "today"
    assert project_digest(run, "today", lambda _: "of a changed project") == stored
    assert project_digest(run | {"project": {}}, "today", lambda _: pytest.fail("hashed again")) == stored


@pytest.mark.slow
def test_a_rerun_asks_for_none_of_its_replies_and_keeps_every_field(lab):
    shutil.copytree(HERE / "results", lab.results)
    shutil.copytree(HERE / "replies", cache_dir("replies"), dirs_exist_ok=True)
    old = lab.samples()

    with ScriptedServer(lambda request: "return 0; }", port=PORT) as server:
        lab.experiment(server=server, experiment={"modes": ["no_augmentation", "ordered_augmentation"]})
        lab.run().assert_outcomes(passed=2, xfailed=2)

    assert [post for post in server.posts if "fim_suffix" in post["prompt"]] == []
    for key, sample in lab.samples().items():
        assert (sample["verdict"], sample["prompt"]) == (old[key]["verdict"], old[key]["prompt"])
        assert sample.keys() >= old[key].keys()
        assert sample["metrics"].items() >= old[key]["metrics"].items()


@pytest.mark.slow
def test_the_examples_of_its_manual_run_unchanged(lab):
    lab.pytester.makeconftest((HERE / "extending.txt").read_text())
    with ScriptedServer(right_answer) as server:
        lab.experiment(server=server, llm={"backend": "always_null"}, experiment={"modes": ["careful"]})
        result = lab.run("-s", "-k", "capitalize")

    result.stdout.fnmatch_lines(["*words.Words#capitalize(java.lang.String) careful tests_failed*"])
