"""The search benchmark's table, results.json, and TREC files."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.parse import quote

from pytest_methodgen.records import FORMAT_VERSION
from pytest_methodgen.reports.table import grid
from pytest_methodgen.retrieval.benchmark import DEPTH, Kind, SearchCase, SearchPlan, SearchResult
from pytest_methodgen.retrieval.labels import file_grades
from pytest_methodgen.store.files import write_json, write_text

_MEASURES = ("ndcg", "file_ndcg", "mrr", "recall")
_LONGEST_LISTING = 50


@dataclass(frozen=True)
class QuerySet:
    """A query set holds the results on one kind of query. The kinds are never pooled."""

    kind: Kind
    rows: list[tuple[SearchCase, dict[str, SearchResult]]]
    retrievers: list[str]

    def count(self, retriever: str) -> int:
        """Count the queries with a result from this retriever. An item that broke or was not selected has none."""
        return sum(retriever in row for _, row in self.rows)

    def mean(self, retriever: str, measure: str = "ndcg", tag: str | None = None) -> float | None:
        """Return the mean of a measure over a retriever's results, or None if there are none."""
        own = (row.get(retriever) for case, row in self.rows if tag is None or tag in case.tags)
        values = [getattr(result, measure) for result in own if result]
        return fmean(values) if values else None


def query_sets(plan: SearchPlan, results: Sequence[SearchResult]) -> list[QuerySet]:
    by_case: dict[int, dict[str, SearchResult]] = {}
    for result in sorted(results, key=lambda result: result.case):
        by_case.setdefault(result.case, {})[result.retriever] = result
    sets = []
    for kind in dict.fromkeys(plan.cases[at].kind for at in by_case):
        rows = [(plan.cases[at], row) for at, row in by_case.items() if plan.cases[at].kind == kind]
        names = [name for name in plan.file.settings.retrievers if any(name in row for _, row in rows)]
        sets.append(QuerySet(kind, rows, names))
    return sets


def search_lines(queries: QuerySet) -> Iterator[str]:
    names = queries.retrievers

    def means(title: str, measure: str, tag: str | None = None) -> list[str]:
        values = ((queries.mean(name, measure, tag), queries.count(name)) for name in names)
        return [title, *(_mean_cell(value, count, len(queries.rows), tagged=bool(tag)) for value, count in values)]

    if len(queries.rows) <= _LONGEST_LISTING:
        rows = ([case.id, *(_result_cell(row.get(name)) for name in names)] for case, row in queries.rows)
        yield from grid([[f"NDCG@{DEPTH} by symbol", *names], *rows], rule_each_row=False)
    tags = sorted({tag for case, _ in queries.rows for tag in case.tags})
    summary = [
        [f"Mean of {len(queries.rows)} {queries.kind} queries", *names],
        means(f"NDCG@{DEPTH} by symbol", "ndcg"),
        *(means(f"  tagged {tag}", "ndcg", tag) for tag in tags),
        means(f"NDCG@{DEPTH} by file", "file_ndcg"),
        means(f"MRR@{DEPTH}", "mrr"),
        means(f"Recall@{DEPTH}", "recall"),
    ]
    yield from grid(summary, rule_each_row=False)


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _mean_cell(mean: float | None, count: int, queries: int, *, tagged: bool) -> str:
    return _cell(mean) + (f" on {count} only" if count < queries and not tagged else "")


def _result_cell(result: SearchResult | None) -> str:
    return _cell(result.ndcg) if result else ""


def write_search_results(plan: SearchPlan, sets: Sequence[QuerySet]) -> None:
    folder = plan.file.settings.output.dir
    parts = {queries.kind: _as_json(queries) for queries in sets}
    head = {"format_version": FORMAT_VERSION, "corpus": plan.file.settings.project.name, "metric": f"ndcg@{DEPTH}"}
    labelled = parts.get("labelled", {"queries": [], "aggregate": {}})
    write_json(folder / "results.json", {**head, **labelled, "derived": parts.get("derived")})
    for kind in ("labelled", "derived"):  # an earlier run's files would not match these labels
        shutil.rmtree(folder / "trec" / kind, ignore_errors=True)
    for queries in sets:
        _write_trec(folder / "trec" / queries.kind, queries)


def _as_json(queries: QuerySet) -> dict[str, Any]:
    rows = []
    for case, row in queries.rows:
        scores = {
            f"{key}_{name}": getattr(row[name], key) for key in _MEASURES for name in queries.retrievers if name in row
        }
        extras: dict[str, Any] = {"ndcg_naive_grep": row["grep"].file_ndcg} if "grep" in row else {}
        extras |= {"hybrid_degraded": False} if "hybrid" in row else {}
        hits = {name: row[name].hits for name in queries.retrievers if name in row}
        rows.append({"id": case.id, "query": case.query, "tags": case.tags, **scores, **extras, "hits": hits})
    aggregate = {
        **{f"mean_{key}_{name}": queries.mean(name, key) for key in _MEASURES for name in queries.retrievers},
        **{f"count_{name}": queries.count(name) for name in queries.retrievers},
        "mean_ndcg_naive_grep": queries.mean("grep", "file_ndcg"),
        "hybrid_active_for_any_query": queries.mean("hybrid") is not None,
    }
    return {"queries": rows, "aggregate": aggregate}


def _write_trec(folder: Path, queries: QuerySet) -> None:
    def word(text: str) -> str:
        return quote(text, safe="/#()<>[],$@")

    for level in ("symbol", "file"):
        qrels = []
        for case, _ in queries.rows:
            grades = file_grades(case.answers) if level == "file" else {one.key: one.grade for one in case.answers}
            qrels += [f"{case.id} 0 {word(key)} {grade}\n" for key, grade in grades.items()]
        write_text(folder / f"{level}.qrels", "".join(qrels))
        for name in queries.retrievers:
            results = [(case, row[name]) for case, row in queries.rows if name in row]
            tag = word(name)
            # The scores fall strictly, because evaluators reorder ties.
            lines = (
                f"{case.id} Q0 {word(hit)} {rank} {DEPTH + 1 - rank} {tag}\n"
                for case, result in results
                for rank, hit in enumerate(result.files if level == "file" else result.hits, 1)
            )
            write_text(folder / f"{level}.{tag}.run", "".join(lines))
