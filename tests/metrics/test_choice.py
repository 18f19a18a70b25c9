"""Seeded simulations of choosing among models. Classes differ in how hard they are, and in whom they suit."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from pytest_methodgen.metrics.choice import MARGIN, choose
from pytest_methodgen.metrics.inference import paired_difference

TRIALS = 400


def choices(rates, tasks, *, noise=0.5, trials=TRIALS):
    chance, count = np.random.default_rng(1), max(tasks * 3 // 10, 1)
    levels = stats.norm.ppf(rates) * np.sqrt(1 + 2 * noise**2)
    for _ in range(trials):
        uneven = chance.choice(count, tasks - count, p=chance.dirichlet(np.ones(count)))
        classes = np.concatenate([np.arange(count), uneven])
        ease = 0.8 * chance.normal(size=count)[classes] + 0.6 * chance.normal(size=tasks)
        passes = {
            str(at): (level + ease + noise * (chance.normal(size=count)[classes] + chance.normal(size=tasks)) > 0) * 1.0
            for at, level in enumerate(levels)
        }

        def paired(one, other, passes=passes, classes=classes):
            return paired_difference(
                list(zip(classes.tolist(), (passes[one] - passes[other]).tolist(), strict=True)), is_rate=True
            )

        yield choose({name: own.mean() for name, own in passes.items()}, paired, MARGIN)


@pytest.mark.parametrize("tasks", [30, 150])
@pytest.mark.parametrize("rates", [[0.5, 0.5], [0.9, 0.9], [0.5] * 4, [0.6, 0.6, 0.2]])
def test_a_false_better_comes_at_most_5_times_in_100(rates, tasks):
    assert np.mean([one.finding == "better" for one in choices(rates, tasks)]) <= 0.05


@pytest.mark.parametrize(("tasks", "noise"), [(40, 0.02), (100, 0.1), (300, 0.3)])
@pytest.mark.parametrize("rates", [[0.5, 0.4], [0.99, 0.89], [0.5, 0.5, 0.4]])
def test_a_false_equal_comes_at_most_5_times_in_100(rates, tasks, noise):
    worst = str(len(rates) - 1)
    false = [one.finding == "equal" and worst in one.contenders for one in choices(rates, tasks, noise=noise)]

    assert np.mean(false) <= 0.05


@pytest.mark.parametrize(("rates", "finding"), [([0.7, 0.4], "better"), ([0.5, 0.5], "equal")])
def test_as_many_tasks_as_a_small_sample_asks_for_mostly_give_the_right_finding(rates, finding):
    plans = [one.more_tasks for one in choices(rates, 20, trials=100) if one.finding == "unknown"]

    found = Counter(one.finding for one in choices(rates, 20 + int(np.median(plans)), trials=100))

    assert found[finding] >= 50
