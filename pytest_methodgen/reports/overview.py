"""What a report is about, and its tables of projects by modes and of models by modes."""

from collections.abc import Iterator, Mapping, Sequence

from pytest_methodgen.records import Provenance
from pytest_methodgen.reports.aggregate import ModeSummary, Summary
from pytest_methodgen.reports.comparisons import Comparison
from pytest_methodgen.reports.values import Spread, title_of

POOLED = "pooled"
_SCOPES = {
    "all": "Intervals and findings are about these projects.",
    "sample": "Intervals and findings are about projects like these, and so are wide where there are few.",
}
Cell = tuple[str, str]
"""A cell of the table of models is a model's label and a column."""


def project_text(project: Provenance) -> str:
    return f"{project.name} ({project.revision})" if project.revision else project.name


def subject_lines(summary: Summary) -> list[str]:
    """Say which models and projects a summary is about. Results that do not tell give no line."""
    parts = [", ".join(summary.models), ", ".join(map(project_text, summary.projects))]
    failed = (f"{name} is left out: {why.splitlines()[0]}" for name, why in summary.failed_projects.items())
    scope = [_SCOPES[summary.projects_are]] if summary.by_project else []
    subject = [f"Results of {' on '.join(filter(None, parts))}."] if any(parts) else []
    return [*subject, *failed, *unsealed_lines(summary), *scope]


def unsealed_lines(summary: Summary) -> list[str]:
    if not summary.unsealed:
        return []
    projects = [name for name, own in summary.by_project.items() if own.unsealed]
    where = f" in {', '.join(projects)}" if len(projects) < len(summary.by_project) else ""
    return [f"These results are unsealed{where}: code ran without a sandbox, and so could read the true bodies."]


def percent_with_interval(spread: Spread | None) -> str:
    if spread is None:
        return "N/A"
    return f"{spread.mean:.1%}" + (" [{:.1%}, {:.1%}]".format(*spread.interval) if spread.interval else "")


def project_rows(summary: Summary) -> list[list[str]]:
    """Return the main score of each project and of the pool, by mode. One project gives the header alone."""
    parts = {**summary.by_project, POOLED: summary} if summary.by_project else {}
    rows = (
        [
            name,
            str(max(mode.sample_count for mode in part.modes.values())),
            *(percent_with_interval(mode.metrics[summary.metric]) for mode in part.modes.values()),
        ]
        for name, part in parts.items()
    )
    return [[f"{title_of(summary.metric)} by project", summary.column, *summary.modes], *rows]


def forests(summary: Summary) -> Iterator[list[tuple[str, Comparison]]]:
    """Yield, for each paired difference, that of every project and last the pooled one."""
    for pooled in summary.comparisons[summary.metric] if summary.by_project else ():
        parts = ((name, one) for name, part in summary.by_project.items() for one in part.comparisons[summary.metric])
        yield [
            *((name, one) for name, one in parts if (one.mode, one.against) == (pooled.mode, pooled.against)),
            (POOLED, pooled),
        ]


def cells_of(modes: Mapping[str, ModeSummary], label: str | None = None) -> dict[Cell, str]:
    """Return the mode in each cell. Modes share a column if they differ in their model alone."""
    cells: dict[Cell, str] = {}
    measured = {name: mode for name, mode in modes.items() if mode.stored_count}
    has_several_models = len({mode.model for mode in measured.values()}) > 1
    for name, mode in measured.items():
        row = f"{label}: {mode.model}" if label and has_several_models else label or mode.model
        column = mode.approach if has_several_models and mode.approach and (row, mode.approach) not in cells else name
        cells[row, column] = name
    return cells


def model_rows(cells: Mapping[Cell, ModeSummary], metric: str) -> list[list[str]]:
    """Lay the cells out as models by modes. One model gives the header alone."""
    models: Sequence[str] = list(dict.fromkeys(model for model, _ in cells))
    columns = list(dict.fromkeys(column for _, column in cells))
    figures = {cell: mode.metrics[metric] for cell, mode in cells.items()}
    rows = ([model, *(percent_with_interval(figures.get((model, column))) for column in columns)] for model in models)
    return [[f"{title_of(metric)} by model", *columns], *(rows if len(models) > 1 else ())]


def model_table(summary: Summary) -> list[list[str]]:
    return model_rows({cell: summary.modes[name] for cell, name in cells_of(summary.modes).items()}, summary.metric)
