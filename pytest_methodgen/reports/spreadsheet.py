"""results.csv: a row per generation."""

import csv
from collections.abc import Sequence
from dataclasses import asdict
from typing import TextIO

from pytest_methodgen.progress import printable
from pytest_methodgen.records import Provenance
from pytest_methodgen.reports.aggregate import METRICS
from pytest_methodgen.reports.values import plugin_scores
from pytest_methodgen.results import Result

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
)
"""These come last, and give way to a plugin's score of the same name."""


def write_csv(stream: TextIO, results: Sequence[Result], projects: Sequence[Provenance]) -> None:
    columns = list(dict.fromkeys([*COLUMNS, *plugin_scores(results), *_LATER_COLUMNS]))
    facts = {project.name: _facts(project) for project in projects}
    # Quoting all text keeps a `;=` inside a cell where the spreadsheet also splits at semicolons.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(stream).writerow(columns)
    for result in results:
        for number, generation in enumerate(result.generations):
            later = asdict(generation.effort) | {"labels": ", ".join(result.labels), "body_date": result.body_date}
            later |= {name: getattr(generation, name) for name in ("cause", "verbatim", "agreement", "accepted")}
            named = {**later, **generation.scores, **facts.get(result.project, {}), "generation": number}
            fields = {name: getattr(generation, name, getattr(result, name, None)) for name in COLUMNS} | named
            writer.writerow(_cell(fields.get(name)) for name in columns)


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
