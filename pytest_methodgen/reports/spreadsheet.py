"""results.csv: a row per generation."""

import csv
from collections.abc import Sequence
from typing import TextIO

from pytest_methodgen.progress import printable
from pytest_methodgen.records import Generation, Sample, UsedTests
from pytest_methodgen.reports.aggregate import METRICS

_METRICS = (*METRICS, "gen_token_count", "ref_token_count")
_TEST_COUNTS = ("tests_run", "tests_failed")
COLUMNS = (
    *("index", "method_id", "file_path", "mode", "oracle", "generation", "verdict", "reason", "cut_off"),
    *_METRICS,
    *_TEST_COUNTS,
    *("prompt_tokens", "prompt_trimmed", "finish_reason", "latency_ms", "judge_route", "judge_ms"),
    *("green_tests", "tests_left_out"),
)


def write_csv(stream: TextIO, samples: Sequence[Sample], tests: UsedTests | None = None) -> None:
    # Quoting all text keeps a `;=` inside a cell where the spreadsheet also splits at semicolons.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(stream).writerow(COLUMNS)
    counts = [tests.green, len(tests.left_out)] if tests else [None, None]
    for sample in samples:
        for number, generation in enumerate(sample.generations):
            writer.writerow(map(_cell, [*_row(sample, number, generation), *counts]))


def _row(sample: Sample, number: int, generation: Generation) -> list[object]:
    return [
        *(sample.index, sample.method_id, sample.file_path, sample.mode, sample.oracle),
        *(number, generation.verdict.value, generation.reason, generation.cut_off),
        *(getattr(generation.metrics, name) for name in _METRICS),
        *(getattr(generation.test_eval, name, None) for name in _TEST_COUNTS),
        *(sample.prompt_tokens, sample.prompt_trimmed),
        *(generation.llm_response.finish_reason, generation.llm_response.latency_ms),
        *(generation.judge_route, generation.judge_ms),
    ]


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    if not isinstance(value, str):
        return value
    text = printable(" ".join(value.replace("\0", " ").splitlines()).strip())
    # A reason can quote the model's code, and a spreadsheet runs a cell that starts like a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) else text
