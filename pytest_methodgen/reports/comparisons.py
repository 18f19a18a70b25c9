"""Paired comparisons between modes or runs, and what they allow one to say."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from pytest_methodgen.config.settings import RAG, RENAMED
from pytest_methodgen.metrics.inference import (
    ALPHA,
    Interval,
    ProjectsAre,
    classes_needed,
    holm,
    holm_levels,
    paired_difference,
)
from pytest_methodgen.records import HIDDEN_LITERAL, Record
from pytest_methodgen.reports.values import RATES, by_task, class_of, is_share, observations, title_of
from pytest_methodgen.results.record import Result

_PLAIN = "no_augmentation"


class Comparison(Record):
    """A comparison sets one mode against another on one metric, over the methods that are measured in both."""

    mode: str
    against: str
    metric: str
    method_count: int
    class_count: int
    classes_needed: int
    """At least this many classes are needed to show any difference, given the number of comparisons."""
    sampled_projects: int | None = None
    """If the projects are taken for a sample, the methods come from this many."""
    mean: float
    against_mean: float
    difference: float
    interval: Interval
    """The interval shares the p-value's test and level, so it excludes 0 exactly when `is_significant`."""
    p_value: float
    """The p-value is corrected for the number of comparisons on this metric."""
    wins: int
    losses: int
    ties: int
    detectable: float | None
    kind: str = "method"
    labels: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    """These are the labels of the two sides."""

    @property
    def is_significant(self) -> bool:
        return self.p_value < ALPHA

    @property
    def scale(self) -> int:
        """Return the factor for showing a difference: 100 for shares, which are shown in points, and otherwise 1."""
        return 100 if is_share(self.metric) else 1

    @property
    def difference_text(self) -> str:
        return points(self.difference) if is_share(self.metric) else f"{self.difference:+.4g}"

    @property
    def label(self) -> str:
        return " against ".join(map(labelled, (self.mode, self.against), self.labels))


def labelled(name: str, labels: Sequence[str]) -> str:
    return f"{name} ({', '.join(labels)})" if labels else name


def labels_of(results: Sequence[Result]) -> tuple[str, ...]:
    return tuple(sorted({label for result in results for label in result.labels} - {HIDDEN_LITERAL}))


@dataclass(frozen=True)
class Pair:
    """A pair holds the names and the results of two sides that are to be compared."""

    mode: str
    against: str
    ours: Sequence[Result]
    theirs: Sequence[Result]


def compare(pairs: Sequence[Pair], metric: str, projects_are: ProjectsAre) -> list[Comparison]:
    """Compare the pairs as one family.

    Leave out a pair with no method in common, or just one for an unbounded score.
    """
    # One pair of unbounded scores would have an endless interval.
    bound, fewest = (1, 1) if is_share(metric) else (math.inf, 2)
    sides = ((pair, by_task(pair.ours, metric), by_task(pair.theirs, metric)) for pair in pairs)
    family = [(pair, ours, theirs) for pair, ours, theirs in sides if len(ours.keys() & theirs.keys()) >= fewest]
    gaps = [{m: ours[m] - theirs[m] for m in ours.keys() & theirs.keys()} for _, ours, theirs in family]
    tests = [
        paired_difference(observed, is_rate=metric in RATES, projects=projects, bound=bound)
        for observed, projects in (observations(one, projects_are) for one in gaps)
    ]
    p_values = [test.p_value for test in tests]
    return [
        Comparison(
            mode=pair.mode,
            against=pair.against,
            metric=metric,
            kind=pair.ours[0].task.kind,
            method_count=len(own),
            class_count=len(set(map(class_of, own))),
            sampled_projects=len({task.project for task in own}) if projects_are == "sample" else None,
            classes_needed=classes_needed(ALPHA / len(family)),
            mean=fmean(ours[method] for method in own),
            against_mean=fmean(theirs[method] for method in own),
            difference=test.mean,
            interval=test.interval(level),
            p_value=p_value,
            wins=sum(gap > 0 for gap in own.values()),
            losses=sum(gap < 0 for gap in own.values()),
            ties=sum(gap == 0 for gap in own.values()),
            detectable=test.detectable(ALPHA / len(family)) if is_share(metric) else None,
            labels=(labels_of(pair.ours), labels_of(pair.theirs)),
        )
        for (pair, ours, theirs), own, test, p_value, level in zip(
            family, gaps, tests, holm(p_values), holm_levels(p_values), strict=True
        )
    ]


def questions(modes: Sequence[str]) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yield each question that these modes can answer, with the pairs that answer it."""
    signatures = "ordered_augmentation" if "ordered_augmentation" in modes else "shuffled_augmentation"
    retrieving = [mode for mode in modes if mode == "retrieval_augmentation" or mode.startswith(RAG)]
    for question, pairs in {
        "Do signatures help?": [(signatures, _PLAIN)],
        "Does their order matter?": [("ordered_augmentation", "shuffled_augmentation")],
        "Does retrieval help?": [(mode, _PLAIN) for mode in retrieving],
        "Does renaming lower the score?": [(_PLAIN, RENAMED)],
        "Does the agent loop beat resampling?": [("agentcoder", "resample")],
        "Do separate agents beat a single one?": [("agentcoder", "single_agent")],
    }.items():
        if asked := [pair for pair in pairs if set(pair) <= set(modes)]:
            yield question, asked


def questioned(by_mode: Mapping[str, Sequence[Result]]) -> list[str]:
    """List the modes that a question may be about. A user's own mode may merely be called `renamed`."""
    return [name for name, results in by_mode.items() if name != RENAMED or any(one.prompt.renamed for one in results)]


def compared_modes(modes: Sequence[str], baseline: str, asked_of: Sequence[str] | None = None) -> list[tuple[str, str]]:
    """Pair each mode with the baseline, and add the pairs that answer a question."""
    names = [(mode, baseline) for mode in modes if mode != baseline and baseline in modes]
    for pair in (pair for _, asked in questions(asked_of or modes) for pair in asked):
        names += [] if pair in names or pair[::-1] in names else [pair]
    return names


def mode_pairs(by_mode: Mapping[str, Sequence[Result]], baseline: str) -> list[Pair]:
    names = compared_modes(list(by_mode), baseline, questioned(by_mode))
    return [Pair(mode, against, by_mode[mode], by_mode[against]) for mode, against in names]


class Finding(Record):
    """A finding answers one question about a mode in words."""

    question: str
    mode: str
    answer: str


def asked(modes: Sequence[str], comparisons: Sequence[Comparison]) -> Iterator[tuple[str, str, Comparison]]:
    """Yield each question that these comparisons answer, with the mode that it asks about and the comparison."""
    for question, pairs in questions(modes):
        for mode, against in pairs:
            yield from ((question, mode, one) for one in comparisons if {one.mode, one.against} == {mode, against})


def verdict(question: str, mode: str, one: Comparison) -> str:
    if not one.is_significant:
        return "No difference shown"
    return "Yes" if (one.difference > 0) == (one.mode == mode) or question.endswith("matter?") else "No"


def findings(modes: Sequence[str], comparisons: Sequence[Comparison], labels: Mapping[str, str]) -> list[Finding]:
    """Answer each question that the comparisons cover. The `labels` mark a mode as an oracle, or as degraded."""
    found = []
    for question, mode, one in asked(modes, comparisons):
        named = one.model_copy(update={"mode": labels[one.mode], "against": labels[one.against]})
        start = f"{verdict(question, mode, one)}: " if one.is_significant else ""
        found.append(Finding(question=question, mode=mode, answer=start + sentence(named)))
    return found


def sentence(one: Comparison) -> str:
    metric, details = (
        title_of(one.metric),
        f"{figures(one)}, {p_text(one.p_value)}, {plural(one.method_count, one.kind)}",
    )
    if one.is_significant:
        direction = "above" if one.difference > 0 else "below"
        return (
            f"{one.mode} is {abs(one.difference) * 100:.1f} points of {metric} {direction} {one.against} ({details})."
        )
    rates = f"{one.mode} has {one.mean:.1%} and {one.against} {one.against_mean:.1%}"
    return (
        f"No difference shown: {rates}, a gap of {points(one.difference)} points of {metric} ({details}); {reach(one)}."
    )


def figures(one: Comparison) -> str:
    return "95% interval {} to {}".format(*interval_ends(one))


def interval_ends(one: Comparison) -> list[str]:
    """Format the interval's ends, in points for a share. Use as many digits as it takes to show that 0 is excluded."""
    if not is_share(one.metric):
        return [f"{end:+.4g}" for end in one.interval]
    nearest = min(map(abs, one.interval)) * 100
    digits = next((n for n in range(1, 12) if round(nearest, n)), 1) if one.is_significant else 1
    return [f"{rounded:+.{digits}f}" if (rounded := round(end * 100, digits)) else "0.0" for end in one.interval]


def reach(one: Comparison) -> str:
    """Say what a sample that showed no difference could have shown."""
    if one.detectable:
        return f"this sample could have shown about {one.detectable * 100:.{int(one.detectable < 0.01)}f} points"
    if one.detectable == 0:
        return f"they {'differ alike' if one.difference else 'are equal'} on every {one.kind}"
    if 1 < one.class_count < one.classes_needed:
        return f"this sample has {one.class_count} classes, and it takes {one.classes_needed} to show any"
    if (one.sampled_projects or 0) > 1:
        return f"{one.sampled_projects} projects are too few to show any for projects like them"
    return "this sample is too small to show any"


def points(share: float) -> str:
    return f"{round(share * 100, 1) + 0.0:+.1f}"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
