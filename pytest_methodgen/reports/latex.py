"""Tables for a paper. They need the booktabs package."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pytest_methodgen.reports.aggregate import Summary
from pytest_methodgen.reports.causes import CHANGES
from pytest_methodgen.reports.comparisons import Comparison
from pytest_methodgen.reports.overview import model_table, project_rows
from pytest_methodgen.reports.table import (
    EITHER,
    Rows,
    behaviour_rows,
    cause_table,
    contamination_table,
    difference_rows,
    mean_rows,
    usage_table,
)
from pytest_methodgen.reports.values import TITLES, Spread, is_share, title_of

_WORDS = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "<": "less", ">": "greater", "|": "bar"}
_NAMES = TITLES | {
    "em": "exact match",
    "iou": "token overlap",
    "lcs_length": "LCS length",
    "lcs_ratio": "LCS ratio",
    "recall_at_k": "retrieval recall",
    "api_coverage_at_k": "API coverage",
    "mrr": "MRR",
    "retrieval_precision_at_k": "retrieval precision",
    "retrieval_ndcg_at_k": "retrieval NDCG",
    "retrieval_type_iou": "type overlap",
    "owner_type_recall": "owner recall",
    "project_api_coverage": "project API coverage",
}
_MODES = {
    "no_augmentation": "no context",
    "ordered_augmentation": "ordered calls",
    "shuffled_augmentation": "shuffled calls",
    "retrieval_augmentation": "retrieved code",
}

Table = tuple[str, Rows]
"""A table is a caption and its rows."""


def summary_tables(summary: Summary) -> Iterator[Table]:
    rows = [["Metric", *(mode.label(name) for name, mode in summary.modes.items())]]
    for name, *_ in mean_rows(summary)[1:]:
        spreads = (mode.higher_rates.get(name) or mode.metrics.get(name) for mode in summary.modes.values())
        factor, unit = (100, " (%)") if "pass@" in name or is_share(name) else (1, "")
        rows.append([_NAMES.get(name, name) + unit, *(_figure(spread, factor) for spread in spreads)])
    yield "Means over methods, with 95% intervals.", rows
    yield f"Passes beside the true bodies. {EITHER}", behaviour_rows(summary)
    yield f"Wrong generations by cause. {CHANGES.format(_in_words(summary.baseline))}", cause_table(summary)
    yield "Signs that the model has seen the project.", contamination_table(summary)
    yield "What a generation took, on average.", usage_table(summary)
    yield "Each project and the pool, with 95% intervals.", project_rows(summary)
    yield "Models by modes, with 95% intervals.", model_table(summary)
    yield difference_table(summary.comparisons[summary.metric])


def difference_table(comparisons: Sequence[Comparison]) -> Table:
    rows = difference_rows(comparisons)
    for row, one in zip(rows[1:], comparisons, strict=True):
        row[2] = f"{one.mean * one.scale:.1f}, {one.against_mean * one.scale:.1f}"
    metric = title_of(comparisons[0].metric) if comparisons else ""
    return f"Paired differences in {metric}, in percentage points, with Holm's correction.", rows


def _figure(spread: Spread | None, factor: int) -> str:
    if spread is None:
        return "--"
    ends = [end * factor for end in spread.interval or ()]
    return f"{spread.mean * factor:.1f}" + (" [{:.1f}, {:.1f}]".format(*ends) if ends else "")


def latex_tables(tables: Iterable[Table], subject: str) -> str:
    """Return the tables as LaTeX. Each caption ends with the `subject`, which says what was measured."""
    floats = (_float(f"{caption} {subject}".strip(), rows) for caption, rows in tables if len(rows) > 1)
    return "\n".join(["% Needs \\usepackage{booktabs}", *floats])


def _float(caption: str, rows: Rows) -> str:
    # The braces keep a row that starts with `[` or `*` from being read as part of the line break before it.
    header, *body = ("{}" + " & ".join(_escaped(_in_words(cell)) for cell in row) + r" \\" for row in rows)
    start = [r"\begin{table}", r"\centering", rf"\caption{{{_escaped(caption)}}}"]
    start.append(rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}")
    return "\n".join(
        [*start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    )


def _in_words(cell: str) -> str:
    return re.sub(r"\w+", lambda word: _MODES.get(word[0], word[0]), cell)


def _escaped(text: str) -> str:
    text = re.sub(r"[&%$#_{}\\^~<>|]", lambda m: rf"\text{_WORDS[m[0]]}{{}}" if m[0] in _WORDS else f"\\{m[0]}", text)
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", text)
