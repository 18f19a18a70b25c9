"""Holding a run against a stored one: is any mode worse on these tasks, in any one project or in all together?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.metrics.inference import ALPHA, drop_p_value, losses_needed
from pytest_methodgen.reports.comparisons import Pair, p_text, plural, points
from pytest_methodgen.reports.overview import unsealed_lines
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.runs import Flip, compare_runs
from pytest_methodgen.reports.values import title_of, values_of

_STORED, _THIS = "the baseline", "this run"


@dataclass(frozen=True)
class Gate:
    """A gate holds what the comparison with a baseline found."""

    problems: Sequence[str]
    """Each of these fails the run."""
    findings: Sequence[str] = ()
    flips: Sequence[Flip] = ()

    def changed_tasks(self) -> Iterator[tuple[str, str, str]]:
        """Yield `lost` or `gained`, the mode and the task, the losses first."""
        for flip in sorted(self.flips, key=lambda flip: flip.is_gain):
            mode = _mode_of(flip.pair.removesuffix(f" against {_STORED}"))
            yield "gained" if flip.is_gain else "lost", mode, flip.name


@dataclass(frozen=True)
class Check:
    """A check is one test of the gate: a mode on one project, or on all projects together."""

    name: str
    scores: Sequence[tuple[float, float]]
    """Each task has its score in the baseline and in this run."""
    checks: int
    """The gate makes this many checks, which share its chance of a false alarm."""
    is_pool: bool = False

    @property
    def p_value(self) -> float:
        return min(drop_p_value([after - before for before, after in self.scores]) * self.checks, 1)

    @property
    def losable(self) -> int:
        return sum(before > 0 for before, _ in self.scores)

    @property
    def can_fire(self) -> bool:
        return self.losable >= losses_needed(ALPHA / self.checks)

    def text(self, metric: str) -> str:
        before, after = (fmean(side) for side in zip(*self.scores, strict=True))
        lost, gained = sum(a < b for b, a in self.scores), sum(a > b for b, a in self.scores)
        return (
            f"{self.name} went from {before:.1%} to {after:.1%} {title_of(metric)} ({points(after - before)} points; "
            f"{lost} of {plural(len(self.scores), 'task')} lost and {gained} gained, {p_text(self.p_value)})."
        )

    def why_it_cannot_fire(self) -> str:
        return (
            f"The gate could never fire for {self.name}, so it fails. It takes {losses_needed(ALPHA / self.checks)} "
            f"lost tasks, and the baseline has {self.losable} to lose among the {len(self.scores)} in common. "
            "Make a new baseline with more tasks, or with fewer modes or projects; or use --methodgen-fail-under."
        )


def check_count(modes: int, projects: int) -> int:
    return modes * (projects + (projects > 1))


def checks_of(pairs: Sequence[Pair], projects: Sequence[str], metric: str) -> Iterator[Check]:
    """Yield the checks of each pair on each of the baseline's projects, and on their pool."""
    count = check_count(len(pairs), len(projects))
    for pair in pairs:
        mode, scores = _mode_of(pair.mode), {project: list[tuple[float, float]]() for project in projects}
        for ours, theirs in zip(pair.ours, pair.theirs, strict=True):
            # With as many generations on each side, chance is as likely to show a gain as a loss.
            if both := list(zip(values_of(theirs, metric), values_of(ours, metric), strict=False)):
                scores[theirs.task.project].append((fmean(one for one, _ in both), fmean(one for _, one in both)))
        for project, own in scores.items():
            yield Check(f"{mode} on {project}" if len(projects) > 1 else mode, own, count)
        if len(projects) > 1:
            yield Check(f"{mode} on all projects", [one for own in scores.values() for one in own], count, is_pool=True)


def blind_spots(baseline: StoredRun, modes: Iterable[str]) -> list[str]:
    """Say where no run of these modes could fire the gate, which is known before the run."""
    by_mode = {mode: [one for one in baseline.results.values() if one.mode == mode] for mode in modes}
    pairs = [Pair(mode, _STORED, own, own) for mode, own in by_mode.items() if own]
    return _blind(checks_of(pairs, _projects(baseline), baseline.summary().metric))


def hold_against(baseline: StoredRun, run: StoredRun) -> Gate:
    try:
        found = compare_runs([baseline, run], [_STORED, _THIS])
    except ConfigError as error:
        return Gate([f"This run cannot be held against the baseline. {error}"])
    stored, metric, projects = baseline.summary(), found.main[0].metric, _projects(baseline)
    checks = list(checks_of(found.pairs, projects, metric))
    problems, findings = [], []
    for check in (check for check in checks if check.can_fire):
        if check.p_value < ALPHA:
            problems.append(f"Worse than the baseline: {check.text(metric)}")
        else:
            findings.append(f"No drop shown: {check.text(metric)}")
    if metric != stored.metric:
        problems.append(
            f"The baseline was judged by {stored.metric}, but this run shares only {metric} with it. Judge both alike."
        )
    if len(run.projects) > 1 and (new := sorted(set(_projects(run)) - set(projects))):
        findings.append(f"Not in the baseline, and so left out: {', '.join(new)}.")
    findings += [f"The baseline: {line}" for line in unsealed_lines(stored)]
    return Gate([*problems, *_blind(checks)], [*findings, *found.notes], found.flips)


def _blind(checks: Iterable[Check]) -> list[str]:
    return [check.why_it_cannot_fire() for check in checks if not (check.can_fire or check.is_pool)]


def _projects(run: StoredRun) -> list[str]:
    return sorted({result.task.project for result in run.results.values()})


def _mode_of(side: str) -> str:
    return side.removeprefix(f"{_THIS} in ")
