"""Selection, exit codes and hooks. Text metrics suffice for these, so no candidate is built."""

import json

import pytest

from tests.support.lab import CAPITALIZE, COUNT, REVERSE, RIGHT, right_answer
from tests.support.scripted_server import ScriptedServer, fault

pytestmark = pytest.mark.slow

MODES = ["no_augmentation", "ordered_augmentation", "shuffled_augmentation"]
TEXT_ONLY = {"compilability": {"enabled": False}, "experiment": {"modes": MODES}}


def test_collect_only_lists_items_without_a_request_or_a_result(lab):
    with ScriptedServer(right_answer) as server:
        lab.experiment(server=server, **TEXT_ONLY)
        result = lab.run("--collect-only", "-q")

    result.stdout.re_match_lines([r"e.yaml::test_method\[Words.count-[0-9a-f]{12}-ordered_augmentation\]", "9 tests"])
    assert server.requests == []
    assert not lab.results.exists()


def test_the_header_names_the_project_model_seeds_and_funnel(lab):
    with ScriptedServer(right_answer, models=["another"]) as server:
        lab.experiment(server=server, dataset={"random_seed": 7, "sample_count": 1}, **TEXT_ONLY)
        result = lab.run()

    result.stdout.fnmatch_lines(
        [
            "methodgen: warning: *qwen2.5-coder-7b*another*",
            "methodgen: Funnel: 4 methods, -1 min_statements, -2 dataset.sample_count; 1 sampled",
            "  project: maven *",
            "  sample:  1 method, random_seed 7*",
            "*shuffle_seed 42",
            "  model:   qwen2.5-coder-7b *temperature 0.0, max_tokens 512 then 2048, seed 42*",
        ]
    )


def test_selected_runs_add_up_in_one_report(lab):
    lab.experiment(replies=RIGHT.items(), **TEXT_ONLY)

    lab.run("-k", "no_augmentation and count").assert_outcomes(passed=1, deselected=8)
    lab.run("-m", "ordered_augmentation").assert_outcomes(passed=3, deselected=6)
    lab.run("--methodgen-set=experiment.modes=[shuffled_augmentation]").assert_outcomes(passed=3)

    counts = {mode: aggregate["sample_count"] for mode, aggregate in lab.json("summary.json").items()}
    assert counts == {"no_augmentation": 1, "ordered_augmentation": 3, "shuffled_augmentation": 3}


def test_selection_that_misleads_gets_a_hint(lab):
    lab.experiment(
        "no_augmentation_study.yaml", replies=RIGHT.items(), **TEXT_ONLY | {"experiment": {"modes": MODES[:2]}}
    )

    result = lab.pytest(
        "no_augmentation_study.yaml",
        "--collect-only",
        "-k",
        "no_augmentation or shuffled_augmentation or no_augmentaton",
    )

    result.stdout.fnmatch_lines(
        [
            "*does not list the mode shuffled_augmentation*",
            "*Did you mean no_augmentation?",
            "*also picks*-m no_augmentation.",
        ]
    )


def test_x_stops_at_an_unmeasured_item_and_lf_repeats_only_those(lab):
    broken = {"count"}

    def respond(request):
        return fault(500) if broken and right_answer(request) == RIGHT[COUNT] else right_answer(request)

    with ScriptedServer(respond) as server:
        lab.experiment(server=server, **TEXT_ONLY)
        assert lab.run("-x").parseoutcomes()["failed"] == 1
        whole = lab.run()
        whole.assert_outcomes(passed=6, failed=3)
        summary = lab.json("summary.json")["no_augmentation"]
        broken.clear()
        again = lab.run("--lf")

    assert whole.ret == 1
    assert "Traceback" not in whole.stdout.str()
    assert (summary["sample_count"], summary["not_measured"]) == (2, 1)
    assert again.parseoutcomes()["passed"] == 3
    assert lab.json("summary.json")["no_augmentation"]["not_measured"] == 0


def test_an_empty_reply_is_an_xfail_unless_strict(lab):
    lab.experiment(replies=[(COUNT, "")], dataset={"include": [COUNT]}, **TEXT_ONLY)

    lab.run().assert_outcomes(xfailed=3)
    lab.run("--methodgen-strict").assert_outcomes(failed=3)

    sample = lab.samples()[COUNT, "no_augmentation"]
    assert (sample["verdict"], sample["generated"], sample["metrics"]["es"]) == ("malformed", "", 0)


def test_fail_under_sets_the_exit_code(lab):
    lab.experiment(replies=[(COUNT, RIGHT[COUNT]), (CAPITALIZE, "")], experiment={"modes": MODES[:1]})

    assert lab.run("--methodgen-fail-under=0.5").ret == 0
    result = lab.run("--methodgen-fail-under=0.51")

    assert result.ret == 1
    result.stdout.fnmatch_lines(["pass@1 of no_augmentation is 0.5000*"])
    assert "## Why the run fails\n\n- **pass@1 of no_augmentation is 0.5000" in (lab.results / "summary.md").read_text()


def test_a_refused_key_stops_the_run_with_one_message(lab):
    with ScriptedServer(lambda request: fault(401, "bad key")) as server:
        lab.experiment(server=server, **TEXT_ONLY)
        result = lab.run()

    result.assert_outcomes(failed=1)
    assert len(server.posts) == 1


def test_an_endpoint_that_is_down_stops_the_run_before_any_build(lab):
    with ScriptedServer(right_answer) as server:
        lab.experiment(server=server)
    (lab.path / "maven/never-built-before").touch()

    result = lab.run()

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert server.base_url.removesuffix("/v1") in result.stderr.str()
    assert "Building" not in result.stdout.str()


def test_the_filter_that_leaves_nothing_is_named(lab):
    lab.experiment(replies=RIGHT.items(), extraction={"min_statements": 50}, **TEXT_ONLY)

    result = lab.run()

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*No method is left: extraction.min_statements dropped the last*"])


def test_experiments_are_found_in_their_folder_and_other_yaml_is_left_alone(lab):
    lab.experiment("experiments/one.yaml", replies=RIGHT.items(), project={"path": "../maven"}, **TEXT_ONLY)
    (lab.path / "experiments/sweep.yaml").write_text("project: vision\nllm:\n  model_name: other\n")

    lab.pytest("-n2").assert_outcomes(passed=9)


PLUGIN = f"""
from pytest_methodgen import Reply

class Canned:
    def __init__(self, settings): pass
    def identity(self): return "canned"
    def check(self): return []
    def context_window(self): return None
    def close(self): pass
    def generate(self, request): return Reply(text={RIGHT!r}[request.method_id])

def pytest_methodgen_backends():
    return {{"canned": Canned}}

def pytest_methodgen_modes():
    return {{"hinted": lambda task: f"// Think about {{task.method_name}}."}}

def pytest_methodgen_result(sample):
    with open("heard.txt", "a") as log:
        print(sample.method_id, sample.verdict, file=log)
"""


def test_a_plugin_adds_a_back_end_a_mode_and_a_listener(lab):
    lab.pytester.makeconftest(PLUGIN)
    llm = {"backend": "canned", "prompt_format": "qwen"}
    lab.experiment(llm=llm, **TEXT_ONLY | {"experiment": {"modes": ["hinted"]}})

    lab.run("-n2", "-m", "hinted").assert_outcomes(passed=3)

    assert "// Think about count." in lab.samples()[COUNT, "hinted"]["prompt"]
    heard = sorted((lab.path / "heard.txt").read_text().splitlines())
    assert heard == [f"{method} scored" for method in (CAPITALIZE, COUNT, REVERSE)]
    shown = json.loads(lab.methodgen("inspect", "e.yaml", "--json").stdout.str())
    assert "// Think about" in shown[0]["prompts"]["hinted"]["prompt"]


def test_a_worker_that_dies_leaves_its_item_not_measured(lab):
    lab.pytester.makeconftest(
        "import os\n"
        "def pytest_methodgen_modes():\n"
        "    return {'deadly': lambda task: os._exit(1) if task.method_name == 'count' else None}\n"
    )
    lab.experiment(replies=RIGHT.items(), **TEXT_ONLY | {"experiment": {"modes": ["deadly"]}})

    lab.run("-n1").assert_outcomes(passed=2, failed=1)

    assert lab.samples()[COUNT, "deadly"]["verdict"] == "not_measured"


def test_a_worker_that_dies_in_one_experiment_leaves_the_other_alone(lab):
    lab.pytester.makeconftest(
        "import os\n"
        "def pytest_methodgen_modes():\n"
        "    return {'deadly': lambda task: os._exit(1) if 'dummy' in os.environ['PYTEST_CURRENT_TEST'] else None}\n"
    )
    for name in ("my.yaml", "dummy.yaml"):
        keys = TEXT_ONLY | {"experiment": {"modes": ["deadly"]}, "dataset": {"include": [COUNT]}}
        lab.experiment(name, replies=RIGHT.items(), **keys)

    lab.pytest("my.yaml", "dummy.yaml", "-n1").assert_outcomes(passed=1, failed=1)

    verdicts = [lab.samples(lab.path / "results" / name)[COUNT, "deadly"]["verdict"] for name in ("my", "dummy")]
    assert verdicts == ["scored", "not_measured"]


def test_a_selected_run_after_a_change_of_the_prompt_mixes_no_samples(lab):
    lab.experiment(replies=RIGHT.items(), **TEXT_ONLY | {"experiment": {"modes": ["hinted"]}})
    for hint, selection in (("Old", "hinted"), ("Newer", "count")):
        lab.pytester.makeconftest(f"def pytest_methodgen_modes(): return {{'hinted': lambda task: '// {hint}'}}")
        result = lab.run("-k", selection)

    assert list(lab.samples()) == [(COUNT, "hinted")]
    assert lab.json("summary.json")["hinted"]["sample_count"] == 1
    result.stdout.fnmatch_lines(["*set aside*their prompts changed*"])


def test_an_answer_that_is_not_to_be_saved_is_in_no_file(lab):
    lab.experiment(replies=[(COUNT, "return privately; }")], output={"save_responses": False}, **TEXT_ONLY)

    lab.run("-k", "count").assert_outcomes(passed=3)

    assert not [path for path in lab.results.rglob("*.*") if b"privately" in path.read_bytes()]


def test_an_empty_experiment_file_is_told_what_it_lacks(lab):
    (lab.path / "e.yaml").write_text("# to do\n")

    lab.run().stderr.fnmatch_lines(["*e.yaml*project*"])


def test_an_export_warns_that_its_prompts_hold_each_others_answers(lab):
    lab.experiment(replies=[], **TEXT_ONLY)

    lab.methodgen("export", "e.yaml", "-o", "t.jsonl").stderr.fnmatch_lines(["*3 of the true bodies stand in*"])


def test_a_solver_or_a_scorer_that_raises_is_not_the_models_fault(lab):
    lab.pytester.makeconftest(
        "def pytest_methodgen_solvers(): return {'broken': lambda task, tools: 1 / 0}\n"
        "def pytest_methodgen_scorers(): return {'odd': lambda task, true_body, body: float('nan')}\n"
    )
    lab.experiment(replies=RIGHT.items(), **TEXT_ONLY | {"experiment": {"modes": ["no_augmentation", "broken"]}})

    result = lab.run("-k", "count")

    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        ["*The solver broken raised ZeroDivisionError*conftest.py:1*", "*scorer odd gave no score*"]
    )
