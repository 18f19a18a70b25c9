"""Reports in Markdown. They hold no source code."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pytest_methodgen.records import Behaviour, Judgement
from pytest_methodgen.reports.account import left_out_rows
from pytest_methodgen.reports.aggregate import Summary
from pytest_methodgen.reports.causes import CHANGES
from pytest_methodgen.reports.comparisons import Comparison, sentence
from pytest_methodgen.reports.gate import Gate
from pytest_methodgen.reports.overview import model_table, project_rows, subject_lines
from pytest_methodgen.reports.runs import RunComparison
from pytest_methodgen.reports.screen import mode_rows
from pytest_methodgen.reports.table import (
    agent_table,
    behaviour_lines,
    behaviour_rows,
    cause_table,
    caveats,
    contamination_notes,
    contamination_table,
    count_lines,
    difference_rows,
    losses,
    mean_rows,
    slice_rows,
    usage_table,
)
from pytest_methodgen.results.record import Result

_MOST_TASKS = 200


def markdown_report(summary: Summary, results: Sequence[Result]) -> str:
    sections = {
        "The decision": _opening(summary),
        "Subject": [f"- {_code(line)}" for line in subject_lines(summary)],
        "Findings": [f"- **{finding.question}** {finding.answer}" for finding in summary.findings],
        "Metrics": ["Means over methods, with 95% intervals. `test_pass` is pass@1.", "", *_table(mean_rows(summary))],
        "Behaviour beyond the tests": _table(behaviour_rows(summary)),
        "Projects": _table(project_rows(summary)),
        "Models": _table(model_table(summary)),
        "Paired differences": _differences(summary.comparisons.values()),
        "Verdicts": [f"- {line}" for line in count_lines(summary)],
        "Causes of failure": _table(cause_table(summary), CHANGES.format(summary.baseline)),
        "Had the model seen it?": [
            *_table(contamination_table(summary)),
            *(f"\n{note}" for note in contamination_notes(summary)),
        ],
        "Tests left out": _left_out_table(summary),
        "Steps, tokens, cost and time": _table(usage_table(summary)),
        "Agents": _table(agent_table(summary)),
        "Slices": _table(slice_rows(summary)),
        "Methods": _method_table(list(summary.modes), results),
    }
    return _document("Method generation report", sections)


def markdown_summary(summary: Summary, problems: Sequence[str] = (), gate: Gate | None = None) -> str:
    """Return the short report for a CI job's page."""
    changed = [[change, mode, _code(task)] for change, mode, task in gate.changed_tasks()] if gate else []
    more = f"{len(changed) - _MOST_TASKS} more tasks changed." if changed[_MOST_TASKS:] else ""
    remarks = [*map(_code, subject_lines(summary)), *behaviour_lines(summary), *losses(summary), *caveats(summary)]
    sections = {
        "The decision": _opening(summary),
        "Why the run fails": [f"- **{line}**" for line in problems],
        "Against the baseline": [f"- {line}" for line in gate.findings] if gate else [],
        "Rates": [*_table(mode_rows(summary)), *(["", *(f"- {line}" for line in remarks)] if remarks else [])],
        "Findings": [f"- **{finding.question}** {finding.answer}" for finding in summary.findings],
        "Steps, tokens, cost and time": _table(usage_table(summary)),
        "Causes of failure": _table(cause_table(summary), CHANGES.format(summary.baseline)),
        "Tasks that changed": _table([["Change", "Mode", "Task"], *changed[:_MOST_TASKS]], more),
    }
    return _document("Method generation", sections)


def markdown_comparison(found: RunComparison) -> str:
    lines = [f"- {line}" for line in (*map(sentence, found.main), *found.notes)]
    flips = [[flip.pair, _code(flip.name), "gained" if flip.is_gain else "lost"] for flip in found.flips]
    sections = {
        "Subject": [f"- {_code(line)}" for line in found.subjects],
        "Findings": lines,
        "Models": _table(found.models),
        "Paired differences": _differences(found.comparisons.values()),
        "Tasks that flipped": _table([["Pair", "Task", "Change"], *flips]),
    }
    return _document("Runs compared", sections)


def _opening(summary: Summary) -> list[str]:
    """A model's name is the user's text, and must not become markup."""
    return ["\n\n".join(re.sub(r"([<\[*`\\])", r"\\\1", text) for text in summary.opening)] * bool(summary.opening)


def _document(title: str, sections: dict[str, list[str]]) -> str:
    parts = (f"## {heading}\n\n" + "\n".join(lines) for heading, lines in sections.items() if lines)
    return "\n\n".join([f"# {title}", *parts]) + "\n"


def _differences(families: Iterable[Sequence[Comparison]]) -> list[str]:
    return [line for family in families if family for line in ("", *_table(difference_rows(family)))][1:]


def _left_out_table(summary: Summary) -> list[str]:
    header, *rows = left_out_rows(summary.tests)
    # A test's message can quote the project's data, so only the start of a cause is given, such as the exception.
    return _table([header, *([_code(test), kind, _code(cause.partition(": ")[0])] for test, kind, cause in rows)])


def _method_table(modes: list[str], results: Sequence[Result]) -> list[str]:
    cells = {(_name(result), result.mode): _verdicts(result) for result in results}
    methods = dict.fromkeys(_name(result) for result in results)
    rows = [[_code(method), *(cells.get((method, mode), "") for mode in modes)] for method in methods]
    return _table([["Method", *modes], *rows])


def _name(result: Result) -> str:
    task = result.task
    return f"{task.project}: {task.method_id}" if "/" in task.task_id else task.method_id


def _verdicts(result: Result) -> str:
    words = [f"{one.verdict}{_difference(one.judgement)}" for one in result.generations]
    if len(words) == 1:
        return words[0]
    counts = Counter(words)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())


def _difference(one: Judgement) -> str:
    return "" if one.behaviour is not Behaviour.DIVERGES else " (accepted)" if one.accepted else " (differs)"


def _code(text: str) -> str:
    # Outside a code span, `<init>` would vanish as an HTML tag.
    return "`" + re.sub(r"[`\r\n]", " ", text).replace("|", "\\|") + "`"


def _table(rows: list[list[str]], remark: str = "") -> list[str]:
    if len(rows) < 2:
        return []
    header, *body = ("| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in row) + " |" for row in rows)
    return [header, "|" + "---|" * len(rows[0]), *body, *(["", remark] if remark else [])]
