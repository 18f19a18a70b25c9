"""The report files of a results folder, in the original pipeline's layout."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytest_methodgen.reports.aggregate import Summary
from pytest_methodgen.reports.markdown import markdown_report, markdown_summary
from pytest_methodgen.reports.spreadsheet import flat_record, write_csv
from pytest_methodgen.reports.table import comparison_table
from pytest_methodgen.reports.values import Spread
from pytest_methodgen.results.record import Result
from pytest_methodgen.store.files import open_whole, write_json, write_text


def write_reports(folder: Path, summary: Summary, results: Sequence[Result]) -> None:
    """Write the report files. They do not depend on the order of `results`, and only `_ms` fields hold timings."""
    modes = list(summary.modes)
    ordered = sorted(
        (result for result in results if result.mode in modes),
        key=lambda result: (result.task.project, result.task.index, result.task.method_id, modes.index(result.mode)),
    )
    aggregates = {name: _aggregate(name, summary) for name in modes}
    for name, aggregate in aggregates.items():
        write_json(folder / name / "aggregate.json", aggregate)
    write_json(folder / "summary.json", aggregates)
    write_text(folder / "comparison_table.txt", comparison_table(summary) + "\n")
    write_text(folder / "report.md", markdown_report(summary, ordered))
    write_text(folder / "summary.md", markdown_summary(summary))
    with open_whole(folder / "results.csv") as stream:
        write_csv(stream, ordered, summary.projects)
    with open_whole(folder / "records.jsonl") as stream:
        stream.writelines(json.dumps(flat_record(result)) + "\n" for result in ordered)


def _aggregate(name: str, summary: Summary) -> dict[str, Any]:
    """Return the content of a mode's aggregate.json.

    What concerns several modes goes with the first of them, since scripts take each top-level key for a mode.
    """
    mode = summary.modes[name]
    if not mode.generation_count:
        return {}
    compared: dict[str, Any] = {"behaviours": dict(mode.behaviours)}
    compared |= {key: getattr(mode, key) for key in ("checked_share", "agreement", "accepted", "lost_comparisons")}
    return {
        "sample_count": mode.sample_count,
        **{metric: _rounded(spread) for metric, spread in mode.metrics.items()},
        **{f"pass@{k}": _rounded(spread) for k, spread in mode.pass_at_k.items()},
        **{f"strict_pass@{k}": _rounded(spread) for k, spread in mode.strict_pass_at_k.items()},
        **(compared if mode.strict_pass_at_k or mode.behaviours else {}),
        "generation_count": mode.generation_count,
        "verdicts": dict(mode.verdicts),
        "not_measured": mode.not_measured,
        "cut_off": mode.cut_off,
        "oracle": mode.oracle,
        "degraded": mode.degraded,
        "labels": mode.labels,
        "effort": mode.usage and mode.usage.model_dump(exclude=set() if mode.usage.stops else {"solver_ms"}),
        "causes": summary.causes.get(name),
        "contamination": summary.contamination.get(name),
        "model": mode.model,
        "projects": [project.model_dump(exclude={"tests"}) for project in summary.projects],
        **(
            {
                "by_project": {key: _aggregate(name, own) for key, own in summary.by_project.items()},
                "projects_are": summary.projects_are,
            }
            if summary.by_project
            else {}
        ),
        **({"tests": summary.tests} if summary.tests else {}),
        **({"agents": mode.agents} if mode.agents else {}),
        "comparisons": [one for family in summary.comparisons.values() for one in family if one.mode == name],
        "findings": [finding for finding in summary.findings if finding.mode == name],
        "slices": {
            one.name: {"count": x.count, summary.metric: _rounded(x)}
            for one in summary.slices
            if (x := one.modes[name])
        },
    }


def _rounded(spread: Spread | None) -> dict[str, Any] | None:
    if spread is None:
        return None
    figures = {name: round(getattr(spread, name), 4) for name in ("mean", "median", "std")}
    return figures | {"interval": spread.interval and [round(end, 4) for end in spread.interval]}
