import csv
import json
from dataclasses import replace

import pytest

from pytest_methodgen.reports.aggregate import summarize
from pytest_methodgen.reports.files import write_reports


def written(folder, samples):
    write_reports(folder, summarize(samples, ["a", "b"], "a"), samples)
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in folder.rglob("*.*")}


def csv_rows(files):
    return list(csv.DictReader(files["results.csv"].splitlines()))


def test_the_files_have_the_original_s_layout_and_fields(tmp_path, sample):
    files = written(tmp_path, [sample(0, "a", "passed", es=1 / 3)])
    assert set(files) == {
        *("a/aggregate.json", "b/aggregate.json", "summary.json", "summary.md"),
        *("comparison_table.txt", "report.md", "results.csv", "records.jsonl"),
    }
    aggregate = json.loads(files["a/aggregate.json"])
    assert json.loads(files["summary.json"]) == {"a": aggregate, "b": {}}
    assert aggregate["sample_count"] == 1
    assert aggregate["es"] == {"mean": 0.3333, "median": 0.3333, "std": 0.0, "interval": None}
    assert aggregate["verdicts"] == {"passed": 1}
    assert [aggregate[name] for name in ("codebleu", "lcs_no_ident_ratio", "mrr")] == [None] * 3


def test_a_mode_in_which_nothing_was_measured_still_has_its_count(tmp_path, sample):
    aggregate = json.loads(written(tmp_path, [sample(0, "a", "not_measured")])["a/aggregate.json"])
    assert (aggregate["sample_count"], aggregate["not_measured"], aggregate["test_pass"]) == (0, 1, None)


def test_the_order_in_which_samples_finished_changes_nothing(tmp_path, sample):
    samples = [sample(i, mode, "passed", "crashed", es=i / 7) for i in range(7) for mode in "ab"]
    assert written(tmp_path / "1", samples) == written(tmp_path / "2", samples[::-1])


def test_only_the_spreadsheet_and_the_records_hold_timings(tmp_path, sample):
    def taking(ms):
        result = sample(0, "a", "passed", route="fast", duration_ms=ms)
        return replace(result, generations=(replace(result.generations[0], latency_ms=ms),))

    fast, slow = (written(tmp_path / str(ms), [taking(ms)]) for ms in (1, 900))
    assert sorted(name for name in fast if fast[name] != slow[name]) == ["records.jsonl", "results.csv"]


def test_the_spreadsheet_has_a_row_per_generation(tmp_path, sample):
    rows = csv_rows(written(tmp_path, [sample(0, "a", "passed", "crashed"), sample(0, "unlisted", "passed")]))
    assert [(row["method_id"], row["generation"], row["verdict"], row["test_pass"], row["mrr"]) for row in rows] == [
        ("shop.Cart#m0(int,int)", "0", "passed", "1", ""),
        ("shop.Cart#m0(int,int)", "1", "crashed", "0", ""),
    ]


@pytest.mark.parametrize("reason", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1+1", "\r\n=1+1"])
def test_no_cell_can_run_as_a_formula(tmp_path, sample, reason):
    (row,) = csv_rows(written(tmp_path, [sample(0, "a", "crashed", reason=reason)]))
    assert row["reason"] == "'" + reason.strip()


def test_the_markdown_report_gives_each_method_s_verdicts(tmp_path, sample):
    report = written(tmp_path, [sample(0, "a", "passed"), sample(0, "b", "passed", "crashed", oracle=True)])[
        "report.md"
    ]
    assert "| `shop.Cart#m0(int,int)` | passed | 1 passed, 1 crashed |" in report
    assert "| b against a | 1 | 0.5000, 1.0000 | -50.0 [-100.0, +100.0] | 1.000 | 0/1/0 |" in report
