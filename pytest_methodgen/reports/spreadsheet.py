"""The flat files for other tools: results.csv with a row per generation, and records.jsonl with one per result."""

import csv
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, TextIO

from pytest_methodgen.progress import printable
from pytest_methodgen.records import Provenance
from pytest_methodgen.reports.aggregate import METRICS
from pytest_methodgen.reports.values import plugin_scores
from pytest_methodgen.results.record import Generation, Result

COLUMNS = (
    *("index", "method_id", "file_path", "mode", "oracle", "generation", "verdict", "reason", "cut_off"),
    *(*METRICS, "gen_token_count", "ref_token_count", "tests_run", "tests_failed"),
    *("prompt_tokens", "prompt_trimmed", "finish_reason", "latency_ms", "judge_route", "judge_ms"),
    *("green_tests", "tests_left_out", "task_id", "project", "revision", "model"),
    *("strict_pass", "behaviour", "mutation_score"),
)
"""The scores of plugins follow these columns, and cannot have their names."""
_LATER_COLUMNS = (
    "labels",
    "steps",
    "input_tokens",
    "output_tokens",
    "cost",
    "solver_ms",
    "cause",
    "verbatim",
    "body_date",
    "agreement",
    "accepted",
    "kind",
    "commit",
    "target_pass",
)
"""These come last, and give way to a plugin's score of the same name."""


def write_csv(stream: TextIO, results: Sequence[Result], projects: Sequence[Provenance]) -> None:
    columns = list(dict.fromkeys([*COLUMNS, *plugin_scores(results), *_LATER_COLUMNS]))
    facts = {project.name: _facts(project) for project in projects}
    # Quoting all text keeps a `;=` inside a cell where the spreadsheet also splits at semicolons.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(stream).writerow(columns)
    for record in map(flat_record, results):
        for number, one in enumerate(record["generations"]):
            named = {"generation": number, "labels": ", ".join(record["labels"]), **facts.get(record["project"], {})}
            fields = record | one | one["effort"] | named
            row = {name: fields.get(name) for name in (*COLUMNS, *_LATER_COLUMNS)} | one["scores"]
            writer.writerow(_cell(row.get(name)) for name in columns)


def flat_record(result: Result) -> dict[str, Any]:
    task, prompt = result.task, result.prompt
    return {
        **{
            name: getattr(task, name) for name in ("task_id", "project", "index", "method_id", "file_path", "body_date")
        },
        **{name: getattr(task, name) for name in ("kind", "method_ids", "commit")},
        **{name: getattr(result, name) for name in ("mode", "model", "approach", "labels", "after_cutoff")},
        **{name: getattr(prompt, name) for name in ("oracle", "renamed", "shuffle_differs", "retrieval_degraded")},
        **{f"prompt_{name}": getattr(prompt, name) for name in ("tokens", "trimmed", "fingerprint")},
        **asdict(task.features),
        "generations": list(map(_flat_generation, result.generations)),
    }


def _flat_generation(one: Generation) -> dict[str, Any]:
    judgement, tests = one.judgement, one.judgement.test_eval
    judged = {"verdict", "reason", "behaviour", "agreement", "accepted", "comparison_lost"}
    return {
        **judgement.model_dump(mode="json", include=judged),
        **{
            name: getattr(one, name)
            for name in ("scores", "cut_off", "finish_reason", "latency_ms", "cause", "verbatim")
        },
        "tests_run": tests and tests.tests_run,
        "tests_failed": tests and tests.tests_failed,
        "judge_route": judgement.route,
        "judge_ms": judgement.duration_ms if judgement.route else None,
        "agent": one.agent and one.agent.model_dump(mode="json"),
        "effort": asdict(one.usage),
        "right_name_in_prompt": one.unknown_name and one.unknown_name.right_name_in_prompt,
    }


def _facts(project: Provenance) -> dict[str, object]:
    tests = project.tests
    counts = {"green_tests": tests.green, "tests_left_out": len(tests.left_out)} if tests else {}
    return {"revision": project.revision, **counts}


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    if not isinstance(value, str):
        return value
    text = printable(" ".join(value.replace("\0", " ").splitlines()).strip())
    # A reason can quote the model's code, and a spreadsheet runs a cell that starts like a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) else text
