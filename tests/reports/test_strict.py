"""Strict pass@k in each kind of report."""

import pytest

from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.latex import latex_tables, summary_tables
from pytest_methodgen.reports.markdown import markdown_report
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.screen import screen_lines
from pytest_methodgen.reports.table import mean_rows
from tests.support.results import generation, store, store_verdicts


def passing(behaviour):
    return generation("passed", behaviour=behaviour, metrics={"strict_pass": behaviour != "diverges"})


@pytest.fixture
def run(tmp_path):
    failing = generation("tests_failed", metrics={"strict_pass": False})
    store(tmp_path, 0, "a", passing("diverges"), passing("diverges"), mutation_score=0.25)
    store(tmp_path, 1, "a", passing("same"), failing, mutation_score=1)
    store(tmp_path, 0, "b", passing("unchecked"), passing("same"), mutation_score=0.25)
    store(tmp_path, 1, "b", passing("same"), passing("diverges"), mutation_score=1)
    return StoredRun(tmp_path, Progress())


def test_only_a_diverging_pass_counts_as_wrong(run):
    a, b = run.summary().modes.values()

    assert [a.pass_at_k[k].mean for k in (1, 2)] == [0.75, 1]
    assert [a.strict_pass_at_k[k].mean for k in (1, 2)] == [0.25, 0.5]
    assert [b.strict_pass_at_k[k].mean for k in (1, 2)] == [0.75, 1]
    assert (a.checked_share, b.checked_share) == (1, 0.75)
    assert [one.difference for one in run.summary().comparisons["strict_pass"]] == [0.5]


def test_every_report_sets_the_strict_rate_beside_the_plain_one(run):
    summary = run.summary()
    screen, markdown = screen_lines(summary), markdown_report(summary, list(run.results.values()))

    assert screen[0].split()[-4:] == ["Strict", "pass@2", "Strict@2", "Compiles"]
    assert "Compared with the true body: 6 of 7 passes (86%); 3 diverge: see `methodgen witness`." in screen
    assert [row[0] for row in mean_rows(summary)][-4:] == ["test_pass", "strict_pass", "pass@2", "strict pass@2"]
    assert "2 passed but diverges" in markdown
    assert "Paired strict pass@1" in markdown
    assert r"{}strict pass@2 (\%) & 50.0" in latex_tables(summary_tables(summary), "")


def test_graded_tasks_are_sliced_by_their_grade(run):
    slices = {one.name: one.modes["a"].mean for one in run.summary().slices if "mutants" in one.name}

    assert slices == {"under half of mutants caught": 1, "all mutants caught": 0.5}


def test_results_that_were_not_compared_show_no_strict_rate(tmp_path):
    run = StoredRun(store_verdicts(tmp_path, a="10", b="11"), Progress())

    assert "strict" not in markdown_report(run.summary(), list(run.results.values())).lower()
    assert "strict" not in "".join(screen_lines(run.summary())).lower()
