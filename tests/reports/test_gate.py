import json

import numpy as np
import pytest
from scipy import stats

from pytest_methodgen.metrics.inference import ALPHA, drop_p_value
from pytest_methodgen.progress import Progress
from pytest_methodgen.reports.files import write_reports
from pytest_methodgen.reports.gate import Check, blind_spots, check_count, hold_against
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.runs import compare_runs
from pytest_methodgen.reports.screen import screen_lines
from tests.support.results import generation, store, store_pool, store_verdicts


def opened(folder):
    return StoredRun(folder, Progress())


def gate(tmp_path, before, after):
    folders = (store_verdicts(tmp_path / name, **modes) for name, modes in (("before", before), ("after", after)))
    return hold_against(*map(opened, folders))


def pools(tmp_path, before, after, **keys):
    return [opened(store_pool(tmp_path / name, own, **keys)) for name, own in (("before", before), ("after", after))]


def subjects(lines):
    return [line.partition(" went ")[0].partition(", so it fails")[0] for line in lines]


def test_only_a_shown_drop_fails_and_the_changed_tasks_are_named(tmp_path):
    before = {"worse": "1" * 30, "better": "1" * 8 + "0" * 22, "noisy": "01" * 15}
    found = gate(tmp_path, before, {"worse": "0" * 24 + "1" * 6, "better": "1" * 30, "noisy": "00" + "01" * 14})

    assert found.problems == [
        "Worse than the baseline: worse went from 100.0% to 20.0% pass@1 "
        "(-80.0 points; 24 of 30 tasks lost and 0 gained, p < 0.001)."
    ]
    assert subjects(found.findings) == ["No drop shown: better", "No drop shown: noisy"]
    changed = list(found.changed_tasks())
    assert changed[0] == ("lost", "noisy", "shop.Cart0#m1(int,int)")
    assert [change for change, *_ in changed] == ["lost"] * 25 + ["gained"] * 22


STRONG = {"left": "1" * 13 + "0", "right": "1" * 12 + "00"}
WEAK = {"left": "0" * 11 + "110", "right": "0" * 9 + "11100"}


@pytest.mark.parametrize("projects_are", ["all", "sample"])
@pytest.mark.parametrize("class_size", [1, 2, 7, 14])
def test_a_drop_of_71_points_over_two_projects_fires_however_few_their_classes(tmp_path, class_size, projects_are):
    found = hold_against(*pools(tmp_path, STRONG, WEAK, class_size=class_size, projects_are=projects_are))

    assert subjects(found.problems) == [f"Worse than the baseline: a on {name}" for name in (*STRONG, "all projects")]
    assert "-71.4 points; 20 of 28 tasks lost and 0 gained" in found.problems[-1]


@pytest.mark.parametrize("class_size", [2, 14])
def test_reports_and_comparisons_are_about_the_listed_projects(tmp_path, class_size):
    runs = pools(tmp_path, STRONG, WEAK, class_size=class_size)

    (drop,), summary = compare_runs(runs).main, runs[0].summary()
    assert drop.is_significant
    assert drop.interval[1] < -0.3
    assert summary.modes["a"].metrics["test_pass"].interval[0] > 0.6
    assert "Intervals and findings are about these projects." in screen_lines(summary)


def test_a_run_that_took_its_projects_for_a_sample_is_reported_so(tmp_path):
    runs = pools(tmp_path, STRONG, WEAK, projects_are="sample")
    listed = opened(store_pool(tmp_path / "listed", WEAK))

    assert runs[0].summary().modes["a"].metrics["test_pass"].interval[0] < 0.2
    assert "about projects like these" in " ".join(screen_lines(runs[0].summary()))
    assert not compare_runs(runs).main[0].is_significant
    mixed = compare_runs([runs[0], listed])
    assert not mixed.main[0].is_significant
    assert "differ in experiment.projects_are" in mixed.notes[0]


def test_a_gain_in_one_project_does_not_hide_a_drop_in_another(tmp_path):
    runs = pools(tmp_path, {"large": "1" * 8 + "0" * 30, "small": "1" * 7}, {"large": "1" * 38, "small": "0" * 7})

    assert subjects(hold_against(*runs).problems) == ["Worse than the baseline: a on small"]


def test_small_drops_in_many_projects_add_up(tmp_path):
    runs = pools(tmp_path, dict.fromkeys("pqrs", "1" * 8), dict.fromkeys("pqrs", "000" + "1" * 5))

    assert subjects(hold_against(*runs).problems) == ["Worse than the baseline: a on all projects"]


@pytest.mark.parametrize("passes", range(7))
def test_the_gate_says_that_it_could_never_fire_just_where_losing_everything_would_not(tmp_path, passes):
    marks = "1" * passes + "0" * 20
    equal, ruined = (
        gate(tmp_path / "1", {"a": marks}, {"a": marks}),
        gate(tmp_path / "2", {"a": marks}, {"a": "0" * 26}),
    )

    blind = ["The gate could never fire for a"] if passes < 5 else []
    assert subjects(equal.problems) == subjects(blind_spots(opened(tmp_path / "1/before"), ["a", "new"])) == blind
    assert subjects(ruined.problems) == (blind or ["Worse than the baseline: a"])


def test_a_project_that_is_too_small_or_no_longer_there_fails_the_gate(tmp_path):
    before = {"large": "1" * 20, "small": "111", "gone": "1" * 20}
    found = hold_against(*pools(tmp_path, before, {"large": "1" * 20, "small": "111", "new": "0" * 20}))

    assert subjects(found.problems) == [f"The gate could never fire for a on {name}" for name in ("gone", "small")]
    assert "Not in the baseline, and so left out: new." in found.findings


def test_a_mode_with_no_measured_task_fails_the_gate(tmp_path):
    before, after = (store_verdicts(tmp_path / name, a="1" * 8, b="1" * 8) for name in ("before", "after"))
    for index in range(8):
        store(after, index, "b", "not_measured")

    assert subjects(hold_against(opened(before), opened(after)).problems) == ["The gate could never fire for b"]


def test_a_run_that_cannot_be_compared_does_not_pass(tmp_path):
    assert "cannot be held against" in gate(tmp_path, {"a": "11"}, {"b": "11"}).problems[0]


def test_fewer_generations_than_the_baselines_are_no_drop(tmp_path):
    """One generation in five passes. A single one mostly fails, and so is mostly below the mean of five."""
    for index in range(30):
        verdicts = ["passed" if (index + n) % 5 == 0 else "tests_failed" for n in range(6)]
        store(tmp_path / "before", index, "a", *verdicts[:5])
        store(tmp_path / "after", index, "a", verdicts[1])

    found = hold_against(opened(tmp_path / "before"), opened(tmp_path / "after"))

    assert found.problems == []
    assert "6 of 30 tasks lost and 6 gained" in found.findings[0]


def test_the_gates_test_is_mcnemars_and_the_exact_permutation_test():
    assert drop_p_value([-1] * 9 + [1] * 3 + [0] * 50) == pytest.approx(stats.binom.cdf(3, 12, 0.5))
    gaps = np.array([-1, -0.8, -0.6, -0.2, -0.2, 0.2, 0.4, -0.4, 0])
    exact = stats.permutation_test([gaps], np.sum, permutation_type="samples", alternative="less")
    assert drop_p_value(gaps.tolist()) == pytest.approx(exact.pvalue)
    assert drop_p_value([]) == 1


def share_that_fires(modes, sizes, generations, drop=0.0, trials=1000):
    """Projects, their classes and their tasks all differ in how hard they are. Only the first project drops."""
    chance, count, fired = np.random.default_rng(19), check_count(modes, len(sizes)), 0
    for _ in range(trials):
        checks = []
        for _ in range(modes):
            scores = []
            for at, size in enumerate(sizes):
                ease = chance.uniform(0.45, 0.75) + chance.uniform(-0.15, 0.15, 3)[chance.integers(3, size=size)]
                ease += chance.uniform(-0.1, 0.1, size)
                sides = (chance.binomial(generations, np.clip(ease - gap, 0, 1)) for gap in (0, drop * (at == 0)))
                scores.append(list(zip(*((side / generations).tolist() for side in sides), strict=True)))
            checks += [*scores, [one for own in scores for one in own]][: count // modes]
        fired += any(Check("", own, count).p_value < ALPHA for own in checks)
    return fired / trials


@pytest.mark.parametrize(
    ("modes", "sizes", "generations"), [(1, [100], 1), (1, [14, 14], 1), (4, [30, 15, 50], 1), (2, [20, 20], 5)]
)
def test_equal_models_fire_the_gate_at_most_5_times_in_100(modes, sizes, generations):
    print(share := share_that_fires(modes, sizes, generations))
    assert share <= 0.05


def test_a_drop_of_30_points_in_one_project_of_three_mostly_fires():
    print(share := share_that_fires(1, [60, 60, 60], 1, drop=0.3, trials=300))
    assert share >= 0.8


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
    assert "| A wrong value | 12 | 0 | 12 [-0 +12] |\n| An invented name | 4 | 4 | 0 [-4 +0] |" in report
    assert "| no_augmentation | 100.0% of 8 | 0.0% of 4 | +100.0 [" in report
    assert "| 0 | 2 of 8 |" in report
    assert all(words in report for words in ("Does renaming lower the score?", "newer code may also be harder"))
    assert summary["renamed"]["causes"]["removed"] == {"invented_name": 4}
    assert "| no_augmentation | 12 | 66.7% |" in (tmp_path / "summary.md").read_text()


def test_a_users_mode_that_is_called_renamed_is_asked_no_question(tmp_path):
    run = StoredRun(store_verdicts(tmp_path, no_augmentation="11", renamed="00"), Progress())

    assert run.summary().findings == []
