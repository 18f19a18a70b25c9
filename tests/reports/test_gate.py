import json
import random

import pytest

from pytest_methodgen.metrics.inference import ALPHA, detectable_in_advance, paired_difference
from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.files import write_reports
from pytest_methodgen.reports.gate import hold_against
from pytest_methodgen.reports.reading import StoredRun
from tests.support.results import generation, store, store_verdicts


def gate(tmp_path, before, after):
    folders = (store_verdicts(tmp_path / name, **modes) for name, modes in (("before", before), ("after", after)))
    return hold_against(*(StoredRun(folder, Progress()) for folder in folders))


def test_only_a_shown_drop_fails_and_the_changed_tasks_are_named(tmp_path):
    before = {"worse": "1" * 30, "better": "0" * 30, "noisy": "01" * 15}
    found = gate(tmp_path, before, {"worse": "0" * 24 + "1" * 6, "better": "1" * 30, "noisy": "00" + "01" * 14})

    assert [line.split(" is ")[0] for line in found.problems] == ["Worse than the baseline: this run in worse"]
    changed = list(found.changed_tasks())
    assert changed[0] == ("lost", "noisy", "shop.Cart0#m1(int,int)")
    assert [change for change, *_ in changed] == ["lost"] * 25 + ["gained"] * 30


def test_a_gate_that_cannot_fire_says_so(tmp_path):
    assert "no drop at all can fail" in gate(tmp_path, {"a": "1" * 8}, {"a": "0" * 8}).findings[0]


def test_a_run_that_cannot_be_compared_does_not_pass(tmp_path):
    assert "cannot be held against" in gate(tmp_path, {"a": "11"}, {"b": "11"}).problems[0]


@pytest.mark.parametrize("spread", [0, 0.3], ids=["unrelated", "classes_differ"])
def test_the_gate_seldom_fires_for_equal_models_and_mostly_for_a_detectable_drop(spread):
    """The gate fires on a negative difference with p below ALPHA, as the test above shows."""
    chance = random.Random(19)
    classes = [f"C{int(40 * chance.random() ** 1.5)}" for _ in range(200)]
    drop = detectable_in_advance([("p", name) for name in classes], 0.5, ALPHA)

    def fires(drop):
        rates = {name: 0.55 + chance.uniform(-spread, spread) for name in sorted(set(classes))}
        gaps = [(name, (chance.random() < rates[name] - drop) - (chance.random() < rates[name])) for name in classes]
        test = paired_difference(gaps, is_rate=True)
        return test.p_value < ALPHA and test.mean < 0

    false_alarms, power = (sum(fires(size) for _ in range(2000)) / 2000 for size in (0, drop))

    print(f"drop {drop:.3f}, false alarms {false_alarms}, power {power}")
    assert (false_alarms <= 0.06, 0.75 <= power <= 0.92) == (True, True)


def test_causes_and_signs_of_recall_reach_the_reports(tmp_path):
    invented = {
        "cause": "invented_name",
        "unknown_name": {"name": "x", "right_name": "y", "right_name_in_prompt": True},
    }
    for index in range(12):
        dates = {"body_date": "2020-01-01", "after_cutoff": index >= 8}
        plain = generation("passed", verbatim=index < 2) if index < 8 else generation("compile_error", **invented)
        store(tmp_path, index, "no_augmentation", plain, **dates)
        store(tmp_path, index, "renamed", generation("tests_failed", cause="wrong_value"), renamed=True, **dates)
    run = StoredRun(tmp_path, Progress())
    write_reports(tmp_path, run.summary(), list(run.results.values()))

    report, summary = (tmp_path / "report.md").read_text(), json.loads((tmp_path / "summary.json").read_text())
    assert "| An invented name | 4 | 0 [-4 +0] |\n| A wrong value | 0 | 12 [-0 +12] |" in report
    assert "| Invented, with the right name in the prompt | 4 of 4 | 0 of 0 |" in report
    assert "| no_augmentation | 100.0% of 8 | 0.0% of 4 | +100.0 [" in report
    assert "| 0 | 2 of 8 |" in report
    assert all(words in report for words in ("Does renaming lower the score?", "newer code may also be harder"))
    assert summary["renamed"]["causes"]["removed"] == {"invented_name": 4}
    assert "| no_augmentation | 12 | 66.7% |" in (tmp_path / "summary.md").read_text()


def test_a_users_mode_that_is_called_renamed_is_asked_no_question(tmp_path):
    run = StoredRun(store_verdicts(tmp_path, no_augmentation="11", renamed="00"), Progress())

    assert run.summary().findings == []
