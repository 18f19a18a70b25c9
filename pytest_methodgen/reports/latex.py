"""Tables for a paper. They need the booktabs package."""

import re
from collections.abc import Iterable

from pytest_methodgen.reports.table import Rows

_WORDS = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "<": "less", ">": "greater", "|": "bar"}


def latex_tables(tables: Iterable[Rows], note: str = "") -> str:
    comments = [f"% {line}" for line in ("Needs \\usepackage{booktabs}", note) if line]
    return "\n".join([*comments, *(_tabular(rows) for rows in tables if len(rows) > 1)])


def _tabular(rows: Rows) -> str:
    # The braces keep a row that starts with `[` or `*` from being read as part of the line break before it.
    header, *body = ("{}" + " & ".join(map(_escaped, row)) + r" \\" for row in rows)
    start = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    return "\n".join([start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def _escaped(text: str) -> str:
    text = re.sub(r"[&%$#_{}\\^~<>|]", lambda m: rf"\text{_WORDS[m[0]]}{{}}" if m[0] in _WORDS else f"\\{m[0]}", text)
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", text)
