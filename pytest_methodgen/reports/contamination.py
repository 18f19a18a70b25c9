"""The signs that a model has seen the project: better rates before its cut-off, and bodies repeated word for word."""

import math
from collections.abc import Mapping, Sequence

from pytest_methodgen.metrics.inference import Interval, ProjectsAre
from pytest_methodgen.records import Record
from pytest_methodgen.reports.comparisons import points
from pytest_methodgen.reports.values import RATES, Spread, by_task, spread
from pytest_methodgen.results.record import Result

MEANINGS = {
    "cutoff": "A lower rate after the cut-off suggests recall, but newer code may also be harder. Equal rates clear "
    "nothing: a small edit renews a body's date.",
    "verbatim": "A long body that is repeated word for word, or with equal bytecode, was probably seen, unless code "
    "nearby gives it away. A model can know a body and not repeat it.",
    "renamed": "A drop under other names suggests recall, but the new names are also less natural. "
    "No drop clears nothing, since comments, strings and structure still identify the code.",
}


class Contamination(Record):
    """This record holds one mode's signs of having seen the project."""

    before: Spread | None
    """This is the main score on the bodies that last changed before the model's cut-off."""
    after: Spread | None
    drop: Interval | None
    """This is the 95% interval of `before` less `after`."""
    undated: int
    long_bodies: int
    """This many generations had a true body that is long enough to tell, and that their prompt did not show."""
    verbatim: int


def summarize_contamination(results: Sequence[Result], metric: str, projects_are: ProjectsAre) -> Contamination:
    sides = ([one for one in results if one.after_cutoff is side] for side in (False, True))
    before, after = (spread(by_task(own, metric), metric, projects_are) for own in sides)
    repeats = [one.verbatim for result in results for one in result.measured if one.verbatim is not None]
    return Contamination(
        before=before,
        after=after,
        drop=_difference(before, after) if before and after and metric in RATES else None,
        undated=sum(one.task.body_date is None for one in results),
        long_bodies=len(repeats),
        verbatim=sum(repeats),
    )


def _difference(first: Spread, second: Spread) -> Interval:
    """Combine the intervals of two rates on different tasks, by Newcombe's method."""
    (low, high), (other_low, other_high) = first.interval or (0, 1), second.interval or (0, 1)
    gap = first.mean - second.mean
    return gap - math.hypot(first.mean - low, other_high - second.mean), gap + math.hypot(
        high - first.mean, second.mean - other_low
    )


def contamination_rows(modes: Mapping[str, Contamination]) -> list[list[str]]:
    """Return a header and a row for each mode. Without any sign to report, return the header alone."""

    def rate(one: Spread | None) -> str:
        return f"{one.mean:.1%} of {one.count}" if one else "N/A"

    def drop(one: Contamination) -> str:
        if not (one.before and one.after and one.drop):
            return "N/A"
        return f"{points(one.before.mean - one.after.mean)} [{', '.join(map(points, one.drop))}]"

    columns: dict[str, list[str]] = {}
    if any(one.before or one.after for one in modes.values()):
        columns["Before the cut-off"] = [rate(one.before) for one in modes.values()]
        columns["After it"] = [rate(one.after) for one in modes.values()]
        columns["Drop in points [95%]"] = list(map(drop, modes.values()))
        columns["Undated"] = [str(one.undated) for one in modes.values()]
    if any(one.long_bodies for one in modes.values()):
        columns["Long bodies repeated"] = [f"{one.verbatim} of {one.long_bodies}" for one in modes.values()]
    return [["Mode", *columns], *(map(list, zip(modes, *columns.values(), strict=True)) if columns else ())]
