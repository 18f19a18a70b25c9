"""A pass that differs from the true body, in each kind of report."""

import csv
import json

import pytest
from playwright.sync_api import expect

from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.failures import FailureSet
from pytest_methodgen.reports.files import write_reports
from pytest_methodgen.reports.latex import latex_tables, summary_tables
from pytest_methodgen.reports.markdown import markdown_report
from pytest_methodgen.reports.pages.results import write_results_page
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.screen import screen_lines
from pytest_methodgen.reports.table import behaviour_rows, mean_rows, terminal_lines
from tests.support.results import generation, store, store_verdicts


def passing(behaviour, accepted=False):
    agreement = {"same": 1, "diverges": 0.5}.get(behaviour)
    metrics = {"strict_pass": accepted or behaviour != "diverges"}
    return generation("passed", behaviour=behaviour, agreement=agreement, accepted=accepted, metrics=metrics)


@pytest.fixture
def run(tmp_path):
    failing = generation("tests_failed", metrics={"strict_pass": False})
    store(tmp_path, 0, "a", passing("diverges"), passing("diverges"), mutation_score=0.25)
    store(tmp_path, 1, "a", passing("same"), failing, mutation_score=1)
    store(tmp_path, 0, "b", passing("unchecked"), passing("same"), mutation_score=0.25)
    store(tmp_path, 1, "b", passing("same"), passing("diverges"), mutation_score=1)
    return StoredRun(tmp_path, Progress())


def test_the_strict_rate_leaves_out_the_passes_that_differ(run):
    a, b = run.summary().modes.values()

    assert [a.pass_at_k[k].mean for k in (1, 2)] == [0.75, 1]
    assert [a.strict_pass_at_k[k].mean for k in (1, 2)] == [0.25, 0.5]
    assert [b.strict_pass_at_k[k].mean for k in (1, 2)] == [0.75, 1]
    assert (a.checked_share, b.checked_share) == (1, 0.75)
    assert [one.difference for one in run.summary().comparisons["strict_pass"]] == [0.5]


def test_the_first_screen_counts_the_differences_and_has_no_strict_rate(run, tmp_path):
    write_reports(tmp_path, run.summary(), list(run.results.values()))

    for text in ("\n".join(screen_lines(run.summary())), (tmp_path / "summary.md").read_text()):
        assert "strict" not in text.lower()
        assert ("Passes that differ from the true body: 3 of 7; 1 not compared; agreement 75.0%.") in text
        assert "Either body may be the right one." in text


def test_the_strict_rate_stays_in_the_files_and_the_verbose_tables(run):
    summary = run.summary()
    markdown = markdown_report(summary, list(run.results.values()))

    assert [row[0] for row in mean_rows(summary)][-4:] == ["test_pass", "strict_pass", "pass@2", "strict pass@2"]
    assert any(line.startswith("| strict_pass ") for line in terminal_lines(summary))
    assert "2 passed (differs)" in markdown
    assert "Paired strict pass@1" in markdown
    assert r"{}strict pass@2 (\%) & 50.0" in latex_tables(summary_tables(summary), "")


def test_a_difference_is_no_failure(run):
    failures = FailureSet()
    failures.collect(run)

    assert [row["verdict"]["verdict"] for row in failures.rows] == ["tests_failed"]
    assert run.summary().causes["b"].counts == {}


def test_accepted_differences_and_lost_comparisons_are_counted_apart(tmp_path):
    store(tmp_path, 0, "a", passing("diverges", accepted=True))
    store(tmp_path, 1, "a", generation("passed", behaviour="diverges", agreement=0.9999))
    store(tmp_path, 0, "b", generation("passed", behaviour="unchecked", comparison_lost=True))
    run = StoredRun(tmp_path, Progress())
    write_reports(tmp_path, run.summary(), list(run.results.values()))

    screen = " ".join(" ".join(screen_lines(run.summary())).split())
    assert "differ from the true body: 1 of 3; 1 more accepted; 1 not compared" in screen
    assert "that were lost: 1. Run again" in screen
    assert behaviour_rows(run.summary())[1:] == [
        ["a", "2", "0", "1", "1", "0", "75.0%"],
        ["b", "1", "0", "0", "0", "1", "N/A"],
    ]
    stored = json.loads((tmp_path / "summary.json").read_text())
    assert (stored["a"]["accepted"], stored["b"]["lost_comparisons"], stored["b"]["strict_pass"]) == (1, 1, None)
    rows = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert [(row["agreement"], row["accepted"]) for row in rows] == [("0.5", "1"), ("", "0"), ("0.9999", "0")]


@pytest.mark.slow
def test_the_page_shows_a_difference_with_its_agreement_and_blames_nobody(tmp_path, page):
    witness = {"call": "m(0, 0);", "where": "", "expected": "returns 0", "actual": "exits", "built_by": ["T#t"]}
    for index, accepted in enumerate([False, True]):
        one = generation("passed", behaviour="diverges", agreement=0.875, accepted=accepted, witness=witness)
        store(tmp_path, index, "a", one.model_copy(update={"metrics": passing("diverges", accepted).metrics}))
        store(tmp_path, index, "b", passing("same"))
    run = StoredRun(tmp_path, Progress())
    write_results_page(tmp_path / "report.html", run, run.summary())

    page.goto((tmp_path / "report.html").as_uri())
    assert "differ from the true body: 1 of 4; 1 more accepted; agreement 93.8%" in page.inner_text("#rates")
    assert not any("strict" in page.text_content(part).lower() for part in ("#rates", "#behaviours", "#differences"))
    page.get_by_role("link", name="Those that differ").click()
    expect(page.locator("#witness")).to_contain_text("They agree on 87.5% of the compared calls.")
    expect(page.locator("#witness")).to_contain_text("--accept")
    assert (page.inner_text("#count"), page.locator("#detail .bad").count()) == ("1 of 2", 0)
    page.select_option("#behaviour", "accepted")
    expect(page.locator("#witness h3")).to_contain_text("accepted difference")


def test_agreement_reads_100_percent_only_if_no_call_differs(tmp_path):
    store(tmp_path, 0, "a", generation("passed", behaviour="diverges", agreement=0.9999))

    assert behaviour_rows(StoredRun(tmp_path, Progress()).summary())[1][-1] == "99.9%"


def test_graded_tasks_are_sliced_by_their_grade(run):
    slices = {one.name: one.modes["a"].mean for one in run.summary().slices if "mutants" in one.name}

    assert slices == {"under half of mutants caught": 1, "all mutants caught": 0.5}


def test_results_that_were_not_compared_show_no_strict_rate(tmp_path):
    run = StoredRun(store_verdicts(tmp_path, a="10", b="11"), Progress())

    assert "strict" not in markdown_report(run.summary(), list(run.results.values())).lower()
    assert "strict" not in "".join(screen_lines(run.summary())).lower()
