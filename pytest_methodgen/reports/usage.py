"""What a mode's answers took: steps, tokens, cost and time."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean

from pytest_methodgen.records import Record, Verdict
from pytest_methodgen.results.record import Result


class UsageSummary(Record):
    """This summary holds a mode's means over its measured generations, and its whole cost."""

    steps: float
    input_tokens: float | None
    output_tokens: float | None
    solver_ms: float
    cost: float | None
    total_cost: float | None
    """The total includes what was spent on generations that could not be measured."""
    cost_per_pass: float | None
    stops: dict[str, int]
    """The reasons for which a coding agent ended map to their counts."""
    unstopped_passes: int = 0
    """This many of the agent's runs that no limit stopped have passed."""


def summarize_usage(results: Sequence[Result]) -> UsageSummary | None:
    measured = [one for result in results for one in result.measured]
    if not (usages := [one.usage for one in measured]):
        return None
    cost, passes = _mean(one.cost for one in usages), sum(one.verdict is Verdict.PASSED for one in measured)
    spent = [one.usage.cost or 0 for result in results for one in result.generations]
    return UsageSummary(
        steps=fmean(one.steps for one in usages),
        input_tokens=_mean(one.input_tokens for one in usages),
        output_tokens=_mean(one.output_tokens for one in usages),
        solver_ms=fmean(one.solver_ms for one in usages),
        cost=cost,
        total_cost=None if cost is None else fmean(spent) * len(spent),
        cost_per_pass=cost * len(usages) / passes if passes and cost is not None else None,
        stops=dict(sorted(Counter(one.stop for one in usages if one.stop).items())),
        unstopped_passes=sum(one.verdict is Verdict.PASSED and one.usage.stop == "exited" for one in measured),
    )


def _mean(values: Iterable[float | None]) -> float | None:
    """Return the mean, or None if a value is unknown, since the mean of the others would mislead."""
    listed = list(values)
    known = [value for value in listed if value is not None]
    return fmean(known) if len(known) == len(listed) else None


def money(amount: float | None) -> str:
    """Format a cost in the currency of `llm.price`, with three digits even where it is far below a cent."""
    if amount is None:
        return ""
    return f"{amount:,.2f}" if amount >= 1 or not amount else f"{amount:.{2 - int(f'{amount:e}'.partition('e')[2])}f}"


def usage_rows(modes: Mapping[str, UsageSummary]) -> list[list[str]]:
    """Return a header and a row for each mode. There are none unless a mode has a price or takes several steps."""
    if not any(one.cost is not None or one.stops or one.steps > 1 for one in modes.values()):
        return []

    def count(value: float | None) -> str:
        return "" if value is None else f"{value:,.0f}"

    columns: dict[str, Callable[[UsageSummary], str]] = {
        "Steps": lambda one: f"{one.steps:.1f}",
        "Tokens in": lambda one: count(one.input_tokens),
        "Tokens out": lambda one: count(one.output_tokens),
        "Seconds": lambda one: f"{one.solver_ms / 1000:.1f}",
        "Cost": lambda one: money(one.cost),
        "Cost per pass": lambda one: money(one.cost_per_pass),
        "Total cost": lambda one: money(one.total_cost),
        "Stopped by": lambda one: ", ".join(f"{count} {stop}" for stop, count in one.stops.items()),
    }
    shown = {title: cell for title, cell in columns.items() if any(map(cell, modes.values()))}
    rows = ([name, *(cell(one) or "N/A" for cell in shown.values())] for name, one in modes.items())
    return [["Per generation", *shown], *rows]
