"""The summary that ends a run. It fits one screen; the wide tables are in `table`."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from pytest_methodgen.reports.aggregate import ModeSummary, Summary
from pytest_methodgen.reports.causes import commonest_causes
from pytest_methodgen.reports.comparisons import (
    Comparison,
    asked,
    figures,
    interval_ends,
    plural,
    points,
    reach,
    verdict,
)
from pytest_methodgen.reports.overview import model_table, project_rows, subject_lines
from pytest_methodgen.reports.table import (
    Rows,
    behaviour_lines,
    caveats,
    contamination_table,
    losses,
    terminal_lines,
    usage_table,
)
from pytest_methodgen.reports.values import RATES, TITLES, Spread

WIDTH = 100
_MOST_LINES = 20
"""If the modes and their answers take more lines than this, each comparison gets one row instead of sentences."""


def screen_lines(summary: Summary) -> list[str]:
    answers = list(_answers(summary))
    if len(answers) + len(summary.modes) > _MOST_LINES:
        answers = aligned(_comparison_rows(summary.comparisons[summary.metric]))
    remarks = (
        *subject_lines(summary),
        *behaviour_lines(summary),
        *commonest_causes(list(summary.causes.values())),
        *_recall(summary),
        *losses(summary),
        *caveats(summary),
    )
    notes = [line for remark in remarks for line in wrapped(remark)]
    tables = (rows for rows in (project_rows(summary), model_table(summary)) if len(rows) > 1)
    further = [line for rows in tables for line in ("", *aligned(_for_the_screen(rows)))]
    if any(one.before or one.after for one in summary.contamination.values()):
        further += ["", *aligned([row[:4] for row in contamination_table(summary)])]
    if usage := usage_table(summary):
        kept = [at for at, title in enumerate(usage[0]) if title not in ("Stopped by", "Cost")]
        further += ["", *aligned([[row[at] for at in kept] for row in usage])]
    return [
        *opening_lines(summary),
        *aligned(mode_rows(summary)),
        *further,
        *(["", *answers] if answers else []),
        *(["", *notes] if notes else []),
    ]


def wide_lines(summary: Summary) -> list[str]:
    return [*opening_lines(summary), *terminal_lines(summary)]


def opening_lines(summary: Summary) -> list[str]:
    return [*(line for text in summary.opening for line in wrapped(text)), *[""] * bool(summary.opening)]


def wrapped(text: str, *, indent: str = "") -> list[str]:
    """Break a text at its spaces alone, so that a name or a path in it can still be copied."""
    return textwrap.TextWrapper(WIDTH, indent, "  ", break_long_words=False, break_on_hyphens=False).wrap(text)


def _for_the_screen(rows: Rows) -> Rows:
    """Turn a table on its side, and drop its intervals, since modes have long names. `-v` has the whole table."""
    return [[cell.partition(" [")[0] for cell in column] for column in zip(*rows, strict=True)]


def mode_rows(summary: Summary) -> Rows:
    metric, modes = summary.metric, summary.modes
    most = max((k for mode in modes.values() for k in mode.pass_at_k), default=1)
    columns: dict[str, Callable[[ModeSummary], object]] = {
        summary.column: lambda mode: str(mode.sample_count),
        TITLES[metric]: lambda mode: _percent(mode.metrics[metric]),
        "95% interval": lambda mode: _interval(mode.metrics[metric]),
    }
    if most > 1:
        columns[f"pass@{most}"] = lambda mode: _percent(mode.pass_at_k.get(most))
    if metric == "test_pass":
        columns["Compiles"] = lambda mode: _percent(mode.metrics["compilable"])
    if summary.kind != "method":
        columns["Target tests"] = lambda mode: _percent(mode.metrics["target_pass"])
    elif metric in RATES and most == 1:
        columns["Similarity"] = lambda mode: _percent(mode.metrics["es"])
    shown = {title: cell for title, cell in columns.items() if any(map(cell, modes.values()))}
    rows = ([mode.label(name), *(str(cell(mode) or "-") for cell in shown.values())] for name, mode in modes.items())
    return [["Mode", *shown], *rows]


def _percent(spread: Spread | None) -> str:
    return f"{spread.mean:.1%}" if spread else ""


def _interval(spread: Spread | None) -> str:
    return "{:.0%} to {:.0%}".format(*spread.interval) if spread and spread.interval else ""


def aligned(rows: Rows) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def _recall(summary: Summary) -> Iterator[str]:
    signs = summary.contamination.values()
    if count := sum(one.verbatim for one in signs):
        total = sum(one.long_bodies for one in signs)
        yield f"Long bodies repeated word for word, or with equal bytecode: {count} of {total}."


def _answers(summary: Summary) -> Iterator[str]:
    comparisons = summary.comparisons[summary.metric]
    answered = list(asked(summary.questioned, comparisons))
    for question, mode, one in answered:
        yield from _answer(question, verdict(question, mode, one), one)
    # A mode that no question names, such as one of the user's own, is still compared with the baseline.
    named = {name for *_, one in answered for name in (one.mode, one.against)}
    for one in comparisons:
        if one.mode not in named or one.against not in named:
            yield from _answer(f"Is {one.mode} better?", verdict("", one.mode, one), one)


def _comparison_rows(comparisons: Sequence[Comparison]) -> Rows:
    rows = (
        [one.label, points(one.difference), " to ".join(interval_ends(one)), "yes" if one.is_significant else "no"]
        for one in comparisons
    )
    return [["Comparison", "Points", "95% interval", "Difference shown"], *rows]


def _answer(question: str, word: str, one: Comparison) -> Sequence[str]:
    first = f"{question} {word}: {points(one.difference)} points ({figures(one)})."
    details = [f"{one.label}, on {plural(one.method_count, one.kind)}."]
    details += [] if one.is_significant else [f"{reach(one).capitalize()}."]
    return [*wrapped(first), *(line for detail in details for line in wrapped(detail, indent="  "))]
