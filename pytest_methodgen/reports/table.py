"""The tables of a summary, as rows of text that every format shares."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from pytest_methodgen.config.settings import RENAMED
from pytest_methodgen.records import Behaviour
from pytest_methodgen.reports.account import account_line
from pytest_methodgen.reports.agents import agent_rows
from pytest_methodgen.reports.aggregate import ModeSummary, Summary
from pytest_methodgen.reports.causes import cause_rows
from pytest_methodgen.reports.comparisons import Comparison, interval_ends, labelled, plural
from pytest_methodgen.reports.contamination import MEANINGS, contamination_rows
from pytest_methodgen.reports.overview import model_table, project_rows, subject_lines
from pytest_methodgen.reports.slices import FAIR, UNFAIR
from pytest_methodgen.reports.usage import usage_rows
from pytest_methodgen.reports.values import TITLES, Spread, is_share, title_of

Rows = list[list[str]]
"""The first row is the header."""

EITHER = "Either body may be the right one."
_MISSING = "N/A"
_LABELS = {
    "tests visible": "With tests visible, the agent could read and run the tests that judged it.",
    "release visible": "With a release visible, the agent could read the project's bytecode in a tool that needs it.",
}
_USUAL_RATES = {f"pass@{k}" for k in (2, 3, 4, 5, 10, 20, 25, 50, 100)}
_FEWEST_TO_SLICE = 10
"""The terminal shows slices only if a mode has this many methods. The files always have them."""


def comparison_table(summary: Summary) -> str:
    """Return the original pipeline's grid, with every row."""
    rows = _metric_rows(summary, lambda one: f"{one.mean:.4f} (std={one.std:.4f})")
    notes = [
        *subject_lines(summary),
        *behaviour_lines(summary),
        *([account_line(summary.tests)] if summary.tests else []),
    ]
    return "\n".join([*grid(rows, rule_each_row=True), *notes])


def terminal_lines(summary: Summary) -> list[str]:
    """Return the wide tables, and the findings in whole sentences."""
    is_large = any(mode.sample_count >= _FEWEST_TO_SLICE for mode in summary.modes.values())
    tables = [
        mean_rows(summary),
        behaviour_rows(summary),
        project_rows(summary),
        model_table(summary),
        slice_rows(summary) if is_large else [],
        cause_table(summary),
        contamination_table(summary),
        usage_table(summary),
        agent_table(summary),
        difference_rows(summary.comparisons[summary.metric]),
    ]
    grids = [line for rows in tables if len(rows) > 1 for line in (*grid(rows, rule_each_row=False), "")]
    answers = [f"{finding.question} {finding.answer}" for finding in summary.findings]
    return [*grids, *subject_lines(summary), *count_lines(summary), *([""] if answers else []), *answers]


def mean_rows(summary: Summary) -> Rows:
    """Return a row for each metric with a value, with 95% intervals.

    Of many pass@k, keep the usual ones and the last.
    """
    header, *rows = _metric_rows(summary, _with_interval)
    rates = [row[0] for row in rows if row[0].startswith("pass@")]
    unusual = {name for name in rates[:-1] if name not in _USUAL_RATES} if len(rates) > len(_USUAL_RATES) else set()
    usual = (row for row in rows if row[0].removeprefix("strict ") not in unusual)
    return [header, *(row for row in usual if any(cell != _MISSING for cell in row[1:]))]


def _metric_rows(summary: Summary, cell: Callable[[Spread], str]) -> Rows:
    """Return a header and a row for each metric. pass@1 is the `test_pass` row, so only higher k add rows."""
    modes = summary.modes.values()
    rows = {name: [mode.metrics[name] for mode in modes] for name in next(iter(modes)).metrics}
    names = max((mode.higher_rates for mode in modes), key=len)
    rows |= {name: [mode.higher_rates.get(name) for mode in modes] for name in names}
    header = ["Metric", *(labelled(name, mode.limits) for name, mode in summary.modes.items())]
    return [header, *([name, *(cell(one) if one else _MISSING for one in row)] for name, row in rows.items())]


def _with_interval(one: Spread) -> str:
    return f"{one.mean:.4f}" + (" [{:.2f}, {:.2f}]".format(*one.interval) if one.interval else "")


def slice_rows(summary: Summary) -> Rows:
    header = [f"{TITLES[summary.metric]} by slice", summary.column, *summary.modes]
    cells = ((one, (_with_interval(x) if x else _MISSING for x in one.modes.values())) for one in summary.slices)
    return [header, *([one.name, str(one.method_count), *own] for one, own in cells)]


def difference_rows(comparisons: Sequence[Comparison]) -> Rows:
    if not comparisons:
        return []
    title = f"Paired {title_of(comparisons[0].metric)}"
    unit = "Points" if is_share(comparisons[0].metric) else "Difference"
    rows = (
        [
            one.label,
            str(one.method_count),
            f"{one.mean:.4f}, {one.against_mean:.4f}",
            f"{one.difference_text} [{', '.join(interval_ends(one))}]",
            "<0.001" if one.p_value < 0.001 else f"{one.p_value:.3f}",
            f"{one.wins}/{one.losses}/{one.ties}",
        ]
        for one in comparisons
    )
    return [[title, f"{comparisons[0].kind.capitalize()}s", "Means", f"{unit} [95%]", "Holm p", "Win/loss/tie"], *rows]


def agent_table(summary: Summary) -> Rows:
    return agent_rows({name: mode.agents for name, mode in summary.modes.items() if mode.agents})


def cause_table(summary: Summary) -> Rows:
    return cause_rows({labelled(name, summary.modes[name].labels): own for name, own in summary.causes.items()})


def contamination_table(summary: Summary) -> Rows:
    return contamination_rows({summary.modes[name].label(name): own for name, own in summary.contamination.items()})


def contamination_notes(summary: Summary) -> list[str]:
    """Say what each of the signs that this run has can and cannot show."""
    signs = summary.contamination.values()
    has = {
        "cutoff": any(one.before or one.after for one in signs),
        "verbatim": any(one.long_bodies for one in signs),
        "renamed": RENAMED in summary.questioned,
    }
    return [meaning for sign, meaning in MEANINGS.items() if has[sign]]


def losses(summary: Summary) -> Iterator[str]:
    """Say what was not measured, stopped or cut off."""
    modes = summary.modes
    if counts := [f"{mode.not_measured} in {name}" for name, mode in modes.items() if mode.not_measured]:
        yield f"Not measured, and left out: {', '.join(counts)}."
    for name, usage in ((name, mode.usage) for name, mode in modes.items() if mode.usage):
        stopped = {stop.replace("_", " "): count for stop, count in usage.stops.items() if stop != "exited"}
        if limits := ", ".join(f"{count} by the {stop}" for stop, count in stopped.items()):
            others = usage.stops.get("exited")
            yield (
                f"Runs of {name} that were stopped: {limits}."
                + f" Of the others, {usage.unstopped_passes} of {others} pass." * bool(others)
            )
    if count := sum(mode.lost_comparisons for mode in modes.values()):
        yield f"Comparisons with the true body that were lost: {count}. Run again to make them."
    if count := sum(mode.cut_off for mode in modes.values()):
        total = plural(sum(mode.generation_count for mode in modes.values()), "generation")
        yield f"Cut off at llm.max_tokens: {count} of {total}."


def usage_table(summary: Summary) -> Rows:
    return usage_rows({labelled(name, mode.labels): mode.usage for name, mode in summary.modes.items() if mode.usage})


def behaviour_rows(summary: Summary) -> Rows:
    """Return how each mode's passes compare with the true bodies."""
    header = ["Mode", "Passes", "Same", "Differ", "Accepted", "Unchecked", "Agreement"]
    rows = []
    for name, mode in summary.modes.items():
        if passes := sum(mode.behaviours.values()):
            same, unchecked = (mode.behaviours.get(one, 0) for one in (Behaviour.SAME, Behaviour.UNCHECKED))
            counts = map(str, (passes, same, mode.differing, mode.accepted, unchecked))
            rows.append([mode.label(name), *counts, _agreement(mode.agreements) if mode.agreements else _MISSING])
    return [header, *rows]


def _agreement(shares: Sequence[float]) -> str:
    """Format the mean share, which reads 100% only if no call differs."""
    return f"{min(fmean(shares), 0.999 if min(shares) < 1 else 1):.1%}"


def count_lines(summary: Summary) -> list[str]:
    counts = (f"{mode.label(name)}: {_counts(mode)}" for name, mode in summary.modes.items())
    return [*counts, *behaviour_lines(summary), *caveats(summary)]


def behaviour_lines(summary: Summary, see: str = "See `methodgen witness`.") -> list[str]:
    """Say how many passes differ from the true body, if any were to be compared."""
    modes = summary.modes.values()
    if not (passes := sum(sum(mode.behaviours.values()) for mode in modes)):
        return []
    differing, accepted = sum(mode.differing for mode in modes), sum(mode.accepted for mode in modes)
    unchecked = sum(mode.behaviours.get(Behaviour.UNCHECKED, 0) for mode in modes)
    agreements = [share for mode in modes for share in mode.agreements]
    parts = [f"Passes that differ from the true body: {differing} of {passes}"]
    parts += [f"{accepted} more accepted"] if accepted else []
    parts += [f"{unchecked} not compared"] if unchecked else []
    parts += [f"agreement {_agreement(agreements)}"] if agreements else []
    return ["; ".join(parts) + ".", *([f"{EITHER} {see}"] if differing else [])]


def caveats(summary: Summary) -> list[str]:
    """List what a reader must know before trusting a column."""
    lines, compared = [], {one.mode for one in summary.comparisons[summary.metric]} | {summary.baseline}
    baseline = summary.modes.get(summary.baseline)
    for name, mode in summary.modes.items():
        if 0 < mode.stored_count < (most := max(other.stored_count for other in summary.modes.values())):
            lines.append(f"{name}: only {mode.stored_count} of {most} {summary.kind}s have been run")
        if mode.pass_at_k and (tested := mode.pass_at_k[1].count) < mode.sample_count:
            lines.append(f"{name}: pass@1 covers only the {plural(tested, 'method')} with a test result")
        if mode.unshuffled:
            lines.append(f"{name}: for {plural(mode.unshuffled, 'method')} no shuffle could differ from the true order")
        lines += [
            f"{name}: pass@{k} covers only the {plural(spread.count, 'method')} with {k} measured generations"
            for k, spread in mode.pass_at_k.items()
            if k > 1 and spread.count < mode.pass_at_k[k - 1].count
        ]
        if name not in compared and mode.sample_count and baseline and baseline.generation_count:
            lines.append(f"{name} against {summary.baseline}: no method has a {TITLES[summary.metric]} in both")
    lines += _fairness(summary)
    if any(mode.oracle for mode in summary.modes.values()):
        lines.append("An oracle mode is shown the calls of the true body, which a real user would not have.")
    lines += [meaning for label, meaning in _LABELS.items() if any(label in m.labels for m in summary.modes.values())]
    lines += filter(None, [summary.prices])
    if summary.tests:
        lines.append(account_line(summary.tests))
    return lines


def _fairness(summary: Summary) -> Iterator[str]:
    slices = {one.name: one for one in summary.slices}
    if unfair := slices.get(UNFAIR):
        fair = slices[FAIR].modes if FAIR in slices else {}
        rates = ", ".join(f"{one.mean:.1%} in {name}" for name, one in fair.items() if one)
        without = f" Without such tasks, {TITLES[summary.metric]} is {rates}." if rates else ""
        methods = plural(unfair.method_count, "method")
        yield f"The tests of {methods} demand a literal that the prompt does not show.{without}"


def _counts(mode: ModeSummary) -> str:
    if not mode.generation_count:
        return "no samples"
    parts = [", ".join(f"{count} {verdict}" for verdict, count in mode.verdicts.items())]
    if mode.not_measured:
        parts.append(f"{mode.not_measured} of {plural(mode.generation_count, 'generation')} left out of the means")
    if mode.lost_comparisons:
        parts.append(f"{plural(mode.lost_comparisons, 'comparison')} with the true body lost")
    if mode.cut_off:
        parts.append(f"{mode.cut_off} cut off at llm.max_tokens")
    return "; ".join(parts)


def grid(rows: Rows, *, rule_each_row: bool) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = "+" + "+".join("-" * (width + 2) for width in widths) + "+"
    header, *body = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    if rule_each_row:
        return [rule, header, rule.replace("-", "="), *(line for row in body for line in (row, rule))]
    return [rule, header, rule, *body, rule]
