import random

import numpy as np
import pytest
from scipy import stats

from pytest_methodgen.metrics.inference import design, detectable_in_advance, holm, mean_interval, paired_difference

TRIALS = 2000


def experiments(effect, *, level=0.0, seed):
    """100 methods in 30 classes of uneven size. Classes differ both in how hard they are and in what they gain."""
    chance = np.random.default_rng(seed)
    for _ in range(TRIALS):
        classes = np.concatenate([np.arange(30), chance.choice(30, 70, p=chance.dirichlet(np.ones(30)))])
        hardness = level + 0.8 * chance.normal(size=30)[classes] + 0.6 * chance.normal(size=100)
        skill = [hardness + 0.5 * chance.normal(size=30)[classes] + 0.5 * chance.normal(size=100) for _ in range(2)]
        yield list(map(str, classes)), (skill[0] + effect > 0).astype(float), (skill[1] > 0).astype(float)


def rate(level):
    return stats.norm.cdf(level / np.sqrt(0.8**2 + 0.6**2 + 2 * 0.5**2))


def difference(classes, ours, theirs):
    return paired_difference(list(zip(classes, (ours - theirs).tolist(), strict=True)), is_rate=True)


@pytest.mark.parametrize("level", [0.0, -1.0])
def test_intervals_cover_a_known_difference_95_times_in_100(level):
    truth = rate(level + 0.4) - rate(level)
    intervals = [difference(*one).interval() for one in experiments(0.4, level=level, seed=1)]
    assert 0.93 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.97


def test_ignoring_the_classes_would_not():
    truth = rate(0.4) - rate(0)
    intervals = [difference(["one"] * 100, *one[1:]).interval() for one in experiments(0.4, seed=1)]
    assert np.mean([low <= truth <= high for low, high in intervals]) < 0.92


@pytest.mark.parametrize("level", [0.0, -2.0])
def test_equal_modes_are_called_different_at_most_6_times_in_100(level):
    assert np.mean([difference(*one).p_value < 0.05 for one in experiments(0, level=level, seed=2)]) <= 0.06


def test_intervals_cover_a_known_rate():
    runs = experiments(0, level=-0.5, seed=3)
    intervals = [
        mean_interval(list(zip(classes, ours.tolist(), strict=True)), is_rate=True) for classes, ours, _ in runs
    ]
    assert 0.93 <= np.mean([low <= rate(-0.5) <= high for low, high in intervals]) <= 0.97


def test_the_effect_that_is_called_detectable_is_found_about_four_times_in_five():
    found = [difference(*one) for one in experiments(0.62, seed=4)]
    assert np.median([one.detectable(0.05) for one in found]) == pytest.approx(rate(0.62) - rate(0), abs=0.02)
    assert 0.72 <= np.mean([one.p_value < 0.05 for one in found]) <= 0.88


def test_with_a_class_for_each_method_it_is_the_paired_t_test():
    gaps = np.random.default_rng(5).normal(0.05, 0.2, 40)
    ours, theirs = (
        paired_difference([(str(n), gap) for n, gap in enumerate(gaps)], is_rate=False),
        stats.ttest_1samp(gaps, 0),
    )
    assert (ours.p_value, *ours.interval()) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))


def test_four_wins_out_of_four_show_nothing_and_all_ties_are_no_certainty():
    wins = paired_difference([(name, 1.0) for name in "abcd"], is_rate=True)
    assert (wins.p_value, wins.detectable(0.05)) == (0.125, None)
    ties = paired_difference([(str(n % 30), 0.0) for n in range(100)], is_rate=True)
    assert ties.interval()[0] < -0.01 < 0.01 < ties.interval()[1]
    assert ties.detectable(0.05) > 0.07


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("classes", [8, 10, 30])
def test_with_few_classes_the_detectable_effect_is_still_found_four_times_in_five(classes):
    names, chance, alpha = [str(n % classes) for n in range(100)], np.random.default_rng(6), 0.05 / 4
    gain = difference(names, np.zeros(100), np.zeros(100)).detectable(alpha)
    found = [difference(names, (chance.random(100) < gain) * 1.0, np.zeros(100)).p_value < alpha for _ in range(400)]
    assert np.mean(found) >= 0.75


def test_a_pooled_interval_covers_an_effect_that_differs_by_project():
    chance, covered, trials = random.Random(1), 0, 2000
    for _ in range(trials):
        differences, projects = [], []
        for project in range(8):
            effect = chance.uniform(-0.1, 0.4)
            for kind in range(chance.randint(8, 16)):
                ease = chance.uniform(0.15, 0.55)
                for _ in range(chance.randint(1, 6)):
                    differences.append(
                        (f"{project}.{kind}", (chance.random() < ease + effect) - (chance.random() < ease))
                    )
                    projects.append(str(project))
        low, high = paired_difference(differences, is_rate=True, projects=projects).interval()
        covered += low <= 0.15 <= high

    assert 0.93 <= covered / trials <= 0.97, covered


@pytest.mark.parametrize("class_counts", [(10, 10), (1, 1), (1, 4, 15)])
def test_intervals_about_the_listed_projects_cover_their_own_rate_and_difference(class_counts):
    """The projects gain unlike amounts. Each run draws other classes of a project, unless it has just one."""
    chance, hits, widths = np.random.default_rng(7), [], []
    rates, gains = np.array([0.3, 0.6, 0.45]), np.array([0.4, 0.0, 0.2])
    classes = [(str(at), str(n % count)) for at, count in enumerate(class_counts) for n in range(30)]
    project, kind = np.array(classes, dtype=int).T
    clusters, projects = design(classes, "all")
    for _ in range(1000):
        offsets = chance.uniform(-0.15, 0.15, (2, len(class_counts), 15)) * (np.array(class_counts) > 1)[:, None]
        ease = rates[project] + offsets[0, project, kind]
        theirs, ours = (chance.random(len(ease)) < p for p in (ease, ease + gains[project] + offsets[1, project, kind]))
        rate = mean_interval(list(zip(clusters, (theirs * 1.0).tolist(), strict=True)), is_rate=True, projects=projects)
        gain = difference(clusters, ours * 1.0, theirs * 1.0).interval()
        hits.append([rate[0] <= rates[project].mean() <= rate[1], gain[0] <= gains[project].mean() <= gain[1]])
        widths.append(rate[1] - rate[0])

    print(np.mean(hits, axis=0), np.mean(widths))
    assert min(np.mean(hits, axis=0)) >= 0.94
    assert np.mean(widths) < 0.35


def test_more_tasks_of_two_listed_projects_show_a_smaller_difference():
    few, many = ([(project, str(n)) for project in "pq" for n in range(count)] for count in (20, 200))

    assert detectable_in_advance(many, 0.5, 0.05, "all") < 0.11 < 0.3 < detectable_in_advance(few, 0.5, 0.05, "all")
    assert detectable_in_advance(few, 0.5, 0.05, "sample") is None


def test_a_few_equal_scores_give_no_narrow_interval():
    assert paired_difference([("a", 0), ("b", 0)], is_rate=False).interval() == (-1, 1)
