"""The pages about results: a run's report, its preview before any model is called, and a comparison of runs."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from pytest_methodgen.errors import DamagedFileError
from pytest_methodgen.reports import table
from pytest_methodgen.reports.account import account_line, left_out_rows
from pytest_methodgen.reports.aggregate import UNSEALED, Summary
from pytest_methodgen.reports.causes import CHANGES
from pytest_methodgen.reports.causes import TITLES as CAUSES
from pytest_methodgen.reports.comparisons import Comparison, plural, sentence
from pytest_methodgen.reports.funnel import filtered, funnel_steps, rejections
from pytest_methodgen.reports.overview import forests, model_table, project_rows, subject_lines
from pytest_methodgen.reports.pages.rendering import write_page
from pytest_methodgen.reports.pages.samples import SampleData
from pytest_methodgen.reports.pages.terms import described
from pytest_methodgen.reports.plots import cost_plot, difference_plot, forest_plot, round_plot
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.reports.runs import Flip, RunComparison
from pytest_methodgen.reports.values import title_of
from pytest_methodgen.results.record import Result
from pytest_methodgen.store.files import read_json


def write_results_page(
    path: Path, run: StoredRun, summary: Summary, *, prompts: bool = True, code: bool = True
) -> None:
    data = SampleData(run.tasks(), run.modes, prompts=prompts, code=code)
    project = ", ".join(one.name for one in run.projects)
    rejected = rejections(run.admissions, with_details=code)
    curves = {name: m.agents.pass_by_round for name, m in summary.modes.items() if m.agents and m.agents.pass_by_round}
    gains, left_out = summary.retrieval_gains, left_out_rows(summary.tests)
    overview = {
        "summary": summary,
        "descriptions": {name: described(name, mode) for name, mode in summary.modes.items()},
        "metric": title_of(summary.metric),
        "caveats": [*table.losses(summary), *table.caveats(summary)],
        "account": summary.tests and account_line(summary.tests),
        "left_out": left_out if code else [row[:2] for row in left_out],
        "projects": project_rows(summary),
        "forests": [(rows[-1][1].label, Markup(forest_plot(rows))) for rows in forests(summary)],
        "models": model_table(summary),
        "subject": subject_lines(summary),
        "differing": table.behaviour_lines(summary, see="The samples show each difference."),
        "behaviours": table.behaviour_rows(summary),
        "means": table.mean_rows(summary),
        "slices": table.slice_rows(summary),
        "families": list(_families(summary.comparisons.values())),
        "funnel": list(funnel_steps(run.admissions, run.run.get("settings", {}))),
        "causes": table.cause_table(summary),
        "changes": CHANGES.format(summary.baseline),
        "contamination": table.contamination_table(summary),
        "contamination_notes": table.contamination_notes(summary),
        "agents": table.agent_table(summary),
        "usage": table.usage_table(summary),
        "cost_plot": Markup(cost_plot(summary) or ""),
        "rounds": Markup(round_plot(curves)) if curves else None,
        "gains": Markup(difference_plot(gains, tested=False)) if gains else None,
        "searches": list(_searches(run.folder, project)),
    }
    facts = [
        ", ".join(summary.models),
        run.projects[0].revision if len(run.projects) == 1 else None,
        plural(len(data.index), summary.kind),
        plural(len(run.modes), "mode"),
        UNSEALED if summary.unsealed else None,
    ]
    kind = "results" if code else "figures"
    title = project or run.folder.resolve().name
    write_page(
        path,
        "results.html",
        title=title,
        facts=filter(None, facts),
        overview=overview,
        data=data,
        modes=run.modes,
        kind=kind,
        rejected=rejected,
        filtered=filtered(run.admissions),
        causes=CAUSES,
    )


def write_preview_page(path: Path, project: str, methods: Iterable[Sequence[Result]], modes: Sequence[str]) -> None:
    data = SampleData(methods, modes, prompts=True, code=True)
    facts = ["Prompts only: no model was called", plural(len(data.index), "method")]
    write_page(
        path,
        "results.html",
        title=project,
        facts=facts,
        overview=None,
        data=data,
        modes=modes,
        kind="preview",
        rejected=[],
        filtered=[],
        causes={},
    )


def write_comparison_page(path: Path, found: RunComparison, *, code: bool = False) -> None:
    values = {
        "sentences": map(sentence, found.main),
        "notes": found.notes,
        "subjects": found.subjects,
        "models": found.models,
        "flips": [(flip, _answers(flip) if code else []) for flip in found.flips],
        "code": code,
        "families": list(_families(found.comparisons.values())),
    }
    write_page(path, "comparison.html", title="Runs compared", facts=["Paired by method and mode"], **values)


def _answers(flip: Flip) -> list[dict[str, str]]:
    """Return the true body and each side's answer. Of several generations, one that shows the change is taken."""
    results = flip.whole_results()
    truth = [{"title": "True body", "verdict": "", "code": one.task.body, "reason": ""} for one in results.values()]
    columns = truth[:1]
    for passes, (side, result) in zip((not flip.is_gain, flip.is_gain), results.items(), strict=False):
        one = next((one for one in result.generations if one.verdict.is_wrong != passes), result.generations[0])
        text = one.body or one.reply or ("The reply was not saved." if one.body is None else "")
        columns.append({"title": side, "verdict": one.verdict, "code": text, "reason": one.judgement.reason or ""})
    return [column | {"code": textwrap.dedent(column["code"]).strip("\r\n").rstrip()} for column in columns]


def _families(families: Iterable[Sequence[Comparison]]) -> Iterator[dict[str, Any]]:
    for family in families:
        if not family or family[0].metric == "strict_pass":  # Its plot would show a difference as a loss.
            continue
        plot = Markup(difference_plot(family))
        yield {"title": title_of(family[0].metric), "plot": plot, "rows": table.difference_rows(family)}


def _searches(folder: Path, project: str | None) -> Iterator[table.Rows]:
    """Yield the tables of this project's search benchmarks whose results lie beside this run's."""
    for path in sorted(folder.resolve().parent.glob("*/results.json")):
        try:
            results = read_json(path)
        except (OSError, DamagedFileError):  # Any program may have a results.json.
            continue
        if not project or results.get("corpus") != project:
            continue
        for kind, part in (("labelled", results), ("derived", results.get("derived") or {})):
            means = part.get("aggregate", {})
            names = [key.removeprefix("mean_file_ndcg_") for key in means if key.startswith("mean_file_ndcg_")]
            titles = {
                "ndcg": "NDCG@10 by symbol",
                "file_ndcg": "NDCG@10 by file",
                "mrr": "MRR@10",
                "recall": "Recall@10",
            }
            rows = [
                [
                    title,
                    *("degraded" if (x := means.get(f"mean_{key}_{name}")) is None else f"{x:.3f}" for name in names),
                ]
                for key, title in titles.items()
            ]
            if names:
                yield [[f"{path.parent.name}: {len(part['queries'])} {kind} queries", *names], *rows]
