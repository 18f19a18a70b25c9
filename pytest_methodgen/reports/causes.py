"""Why each mode's answers fail, and which causes a mode removes and adds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from pytest_methodgen.records import Cause, Record
from pytest_methodgen.results.record import Result

CHANGES = "In brackets: the failures of that cause that a mode removes and adds, task by task, against {}."
TITLES = {
    Cause.CUT_OFF: "Cut off",
    Cause.NO_BODY: "No answer",
    Cause.SYNTAX_ERROR: "A syntax error",
    Cause.INVENTED_NAME: "An invented name",
    Cause.WRONG_USE: "A real name used wrongly",
    Cause.MISSING_IMPORT: "A missing import",
    Cause.UNHANDLED_EXCEPTION: "An unhandled checked exception",
    Cause.OTHER_COMPILE_ERROR: "Another compile error",
    Cause.WRONG_VALUE: "A wrong value",
    Cause.MISSING_GUARD: "A missing guard",
    Cause.THROWS: "An unexpected exception",
    Cause.ENDLESS: "An endless loop or recursion",
    Cause.CRASH: "A crash of the JVM",
}


class CauseSummary(Record):
    """This summary counts one mode's wrong generations by cause."""

    counts: dict[Cause, int]
    removed: dict[Cause, int] | None
    """On tasks that both have measured, the baseline has this many failures that the mode has not."""
    added: dict[Cause, int] | None


def summarize_causes(results: Sequence[Result], baseline: Sequence[Result] | None) -> CauseSummary:
    generations = [one for result in results for one in result.generations]
    theirs, removed, added = {result.key: result for result in baseline or ()}, Counter[Cause](), Counter[Cause]()
    for result in (result for result in results if result.key in theirs):
        # Each side gives as many generations as the other has measured.
        pairs = list(zip(result.measured, theirs[result.key].measured, strict=False))
        own, other = (Counter(filter(None, (pair[side].cause for pair in pairs))) for side in (0, 1))
        removed, added = removed + (other - own), added + (own - other)
    return CauseSummary(
        counts=_in_order(Counter(one.cause for one in generations if one.cause)),
        removed=_in_order(removed) if baseline else None,
        added=_in_order(added) if baseline else None,
    )


def _in_order(counts: Counter[Cause]) -> dict[Cause, int]:
    return {cause: counts[cause] for cause in Cause if counts[cause]}


def cause_rows(modes: Mapping[str, CauseSummary]) -> list[list[str]]:
    """Return a header and a row for each cause, the commonest first. A cell also has what a mode removed and added."""

    def cell(one: CauseSummary, cause: Cause) -> str:
        count = str(one.counts.get(cause, 0))
        if one.removed is None or one.added is None:
            return count
        return f"{count} [-{one.removed.get(cause, 0)} +{one.added.get(cause, 0)}]"

    rows = (
        [TITLES[cause], str(count), *(cell(one, cause) for one in modes.values())]
        for cause, count in _totals(modes.values()).most_common()
    )
    return [["Cause", "In all", *modes], *rows]


def _totals(modes: Iterable[CauseSummary]) -> Counter[Cause]:
    return sum((Counter(one.counts) for one in modes), Counter[Cause]())


def commonest_causes(modes: Sequence[CauseSummary]) -> list[str]:
    listed = ", ".join(f"{TITLES[cause].lower()} ({count})" for cause, count in _totals(modes).most_common(3))
    return [f"Commonest failures: {listed}."] if listed else []
