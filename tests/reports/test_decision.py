"""The sentences with which every report opens."""

import re

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from pytest_methodgen.cli import main
from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.reading import StoredRun
from tests.support.results import generation, store

VERDICTS = {"1": "passed", "0": "tests_failed", "?": "not_measured"}


def run(folder, prices=(0.02, 0.01, 0.005), **modes):
    for (mode, marks), price in zip(modes.items(), prices, strict=False):
        for index, mark in enumerate(marks):
            one = generation(VERDICTS[mark], cost=price, llm_response={"latency_ms": 3000})
            store(folder, index, mode, one, oracle=mode == "oracle", model=f"{mode}-1", task_id=f"t{index}")
    return StoredRun(folder, Progress()).summary().decision


def test_a_clear_winner_is_named_with_what_a_solved_task_takes(tmp_path):
    decision = run(tmp_path, large="1" * 30 + "0" * 10, small="1" * 10 + "0" * 30)

    assert decision.paragraphs == [
        "Choose large (large-1): it is better. Its lead over every other is too large to be chance.",
        "large (large-1) solved the most: 30 of 40 tasks (75%), at 4.0 s and a cost of 0.0267 for each solved task. "
        "small (small-1) solved 10 of 40 tasks (25%), at 12 s and a cost of 0.0400 for each solved task.",
    ]


def test_of_equals_the_cheaper_is_named_and_a_worse_one_is_not_however_cheap(tmp_path):
    decision = run(tmp_path, large="1" * 81 + "0" * 39, small="1" * 80 + "0" * 40, tiny="0" * 120)

    assert decision.finding == "Choose small (small-1): it is as good, and is cheaper."
    assert decision.reason == (
        "large (large-1) and small (small-1) are equally good, to within 10 tasks in 100. "
        "The choice saves 50% against the next."
    )


def test_a_small_sample_says_how_many_more_tasks_it_takes_and_their_cost(tmp_path):
    decision = run(tmp_path, large="111100", small="110000")

    more, cost = re.search(r"about (\d+) more tasks, at \d+ min .* a cost of (\d+\.\d+)", decision.reason).groups()
    assert (decision.finding, float(cost)) == ("We cannot tell yet which to choose.", pytest.approx(0.03 * int(more)))


def test_an_oracle_is_never_recommended(tmp_path):
    decision = run(tmp_path, oracle="1" * 40, plain="1" * 5 + "0" * 35)

    assert decision.finding == "There is nothing to choose between."
    assert decision.standing.startswith("plain solved 5 of 40")


def test_only_tasks_that_all_have_measured_count_and_the_rest_weakens_the_finding(tmp_path):
    decision = run(tmp_path, large="1111??", small="110011")

    assert [one.count for one in decision.entrants] == ["4 of 4", "2 of 4"]
    assert decision.doubts == [
        "Answers that we could not measure: 2 of large (large-1).",
        "We left out 2 tasks for which not all have a result.",
    ]


def test_unfair_tasks_recall_and_a_missing_sandbox_weaken_it(tmp_path):
    for mode in "ab":
        store(tmp_path, 0, mode, generation("passed", verbatim=True), labels=["hidden literal", "unsealed"])

    said = StoredRun(tmp_path, Progress()).summary().decision.paragraphs[-1]

    for words in ("a and b ran without a sandbox", "1 task demand", "2 of 2 long answers repeat", "too easy"):
        assert words in said


@pytest.mark.slow
def test_the_terminal_the_summary_and_the_page_open_alike_and_the_decision_prints_as_one_page(tmp_path, page):
    decision = run(tmp_path, large="1" * 30 + "0" * 9 + "?", small="1" * 10 + "0" * 30, tiny="0" * 40)

    output = CliRunner().invoke(main, ["report", str(tmp_path)]).output
    page.goto((tmp_path / "report.html").as_uri())

    opening = " ".join(decision.paragraphs)
    assert " ".join(output.split()).startswith(opening)
    assert opening in " ".join((tmp_path / "summary.md").read_text().split()[:150])
    for part in (decision.finding, decision.standing, *decision.doubts):
        expect(page.locator("#decision").get_by_text(part)).to_be_in_viewport()
    page.keyboard.press("s")
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 1
