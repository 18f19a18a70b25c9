"""A result and its stored file."""

import json

import pytest

from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.aggregate import summarize
from pytest_methodgen.reports.spreadsheet import flat_record
from pytest_methodgen.results.folder import ResultsFolder, read_result
from pytest_methodgen.results.layout import Sample, StoredGeneration, to_sample
from tests.support.results import CALL, generation, store

TEXT = "some text"
STEP = {"prompt": TEXT, "reply": TEXT, "prompt_tokens": 9, "completion_tokens": 2}
TURN = STEP | {"role": "programmer", "purpose": "write", "latency_ms": 7, "cut_off": False}
LOOP = {"strategy": "agentcoder", "max_rounds": 0, "stop": "accepted", "executor_ms": 1, "turns": [TURN]}
GENERATION = {
    **dict.fromkeys(["behaviour_reason", "patch", "normalized_generated", "reply", "reasoning"], TEXT),
    "reply_is_patch": True,
    **dict.fromkeys(["accepted", "comparison_lost", "unchecked_by_body", "verbatim", "cut_off"], True),
    **dict.fromkeys(["imports", "dropped", "warnings", "failing"], (TEXT,)),
    "typical_agreement": 0.25,
    **{"agreement": 0.5, "behaviour_ms": 1.0, "judge_ms": 2.0, "cost": 3.0, "scores": {"mine": 4.0}},
    **{"behaviour": "diverges", "judge_route": "fast", "cause": "throws", "reason": "one line"},
    "generated": f"{{ {TEXT} }}}}",
    "witness": {"call": TEXT, "where": "", "expected": "1", "actual": "2", "built_by": []},
    "unknown_name": {"name": "x", "right_name_in_prompt": True},
    "metrics": {"compile_errors": [TEXT], "lcs_length": 3},
    "llm_response": {"finish_reason": "length", "usage": {"prompt_tokens": 5}, "latency_ms": 6},
    "agent": LOOP | {"rounds": [{"body": TEXT, "answer": 0}], "tests": {"source": TEXT}},
    "coding_agent": {"stop": "exited", "exit_code": 0, "duration_ms": 5, "steps": [STEP], "output": TEXT, "diff": TEXT},
}
AROUND = {
    **{name: name for name in ("task_id", "project", "model", "approach", "body_date")},
    **dict.fromkeys(["method_signature", "normalized_ground_truth", "augmentation_block", "retrieval_query"], TEXT),
    **dict.fromkeys(["oracle", "renamed", "after_cutoff", "shuffle_differs", "retrieval_degraded"], True),
    **{"body_line": 7, "prompt_tokens": 8, "prompt_trimmed": True, "coverage_ratio": 0.1, "mutation_score": 0.2},
    **{"prompt": TEXT, "ground_truth": f"{TEXT}}}", "labels": ["unsealed"], "invocations_as_used": [CALL, CALL]},
    **{"kind": "feature", "method_ids": ["a.B#c()"], "commit": "abc", "cluster": "a.B"},
    **{"statement": TEXT, "true_patch": TEXT, "literals": [TEXT]},
    "test_file_paths": [TEXT],
    "line_coverage": [{"line": 3, "covered": True, "source": TEXT}],
    "direct_test_methods": [{"test_file": TEXT, "test_class": "T", "test_method": "t"}],
    "outline": {"imports": [TEXT], "fields": [], "supertypes": [], "has_javadoc": True, "project_calls": 1},
    "retrieval_results": [{"id": TEXT, "rank": 1, "filePath": "", "classFqn": "", "signature": ""}],
}


@pytest.fixture
def file(tmp_path):
    of_an_agent = generation("passed", **GENERATION | {"agent": None})
    store(tmp_path, 0, "a", generation("tests_failed", **GENERATION), of_an_agent, **AROUND)
    return tmp_path / "a/samples/sample_000.json"


def test_every_stored_field_comes_back_as_it_was(file):
    sample = Sample.model_validate_json(file.read_bytes())

    assert [name for name, value in sample if value == Sample.model_fields[name].default] == ["format_version"]
    assert to_sample(read_result(file)).model_dump_json() == sample.model_dump_json()


@pytest.mark.parametrize(
    ("verdict", "generated", "body"),
    [("passed", "if (a) {b();}}", "if (a) {b();}"), ("passed", "}", ""), ("malformed", "", ""), ("passed", None, None)],
)
def test_only_the_file_has_the_closing_brace(tmp_path, verdict, generated, body):
    store(tmp_path, 0, "a", StoredGeneration(verdict=verdict, generated=generated))
    result = read_result(tmp_path / "a/samples/sample_000.json")

    assert (result.generations[0].body, to_sample(result).generated) == (body, generated)


def test_a_folder_keeps_every_figure_in_memory_and_no_text(file, tmp_path):
    whole, folder = read_result(file), ResultsFolder(tmp_path, Progress())
    folder.save(whole)
    folder.close()
    (kept,) = folder.results.values()

    assert TEXT not in repr(kept)
    assert summarize([kept], ["a"], "a") == summarize([whole], ["a"], "a")
    assert flat_record(kept)["generations"][1] == flat_record(whole)["generations"][1]


@pytest.mark.parametrize("change", [{"generations": []}, {"format_version": "one"}, {"index": None}])
def test_a_file_that_lacks_what_a_result_needs_is_damaged(file, change):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | change))

    assert read_result(file) is None
