"""A search benchmark under pytest: an item for each query and retriever, and the table at the end."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_methodgen.config.checks import PYTEST_MARKERS
from pytest_methodgen.errors import MethodgenError
from pytest_methodgen.reports.search import QuerySet, query_sets, search_lines, write_search_results
from pytest_methodgen.retrieval.benchmark import SearchBenchmark, SearchPlan, SearchResult
from pytest_methodgen.session.transport import receive, send

_SEARCH_RESULT = "search"


def _markers(words: Sequence[str]) -> list[str]:
    return [word for word in words if re.fullmatch(r"[A-Za-z]\w*", word) and word not in PYTEST_MARKERS]


def markers_of(plan: SearchPlan) -> list[str]:
    tags = sorted({tag for case in plan.cases for tag in case.tags})
    return _markers([*plan.file.settings.retrievers, "labelled", "derived", *tags])


class SearchItem(pytest.Item):
    """A search item scores one retriever on one query, and sends the result to the controller."""

    def __init__(self, *, plan: SearchPlan, benchmark: SearchBenchmark, at: int, retriever: str, **node: Any) -> None:
        super().__init__(**node)
        self.plan, self._benchmark, self._at, self._retriever = plan, benchmark, at, retriever
        for marker in _markers([retriever, plan.cases[at].kind, *plan.cases[at].tags]):
            self.add_marker(marker)

    def runtest(self) -> None:
        case = self.plan.cases[self._at]
        try:
            result = self._benchmark.score(self.plan, self._at, self._retriever)
        except MethodgenError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        send(self, _SEARCH_RESULT, json.dumps([str(self.plan.file.path), result.model_dump_json()]))
        self.user_properties += [
            ("query", case.id),
            *result.model_dump(include={"retriever", "ndcg", "file_ndcg", "mrr", "recall"}).items(),
        ]
        if case.min_ndcg is not None and self._retriever != "grep" and result.ndcg < case.min_ndcg:
            found = ", ".join(result.hits[:3]) or "nothing"
            pytest.fail(
                f"NDCG@10 is {result.ndcg:.3f}, under min_ndcg {case.min_ndcg:g}. First: {found}", pytrace=False
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class SearchModule(pytest.File):
    """This node collects a search benchmark's file, with an item for each query and retriever."""

    def __init__(self, *, plan: SearchPlan, benchmark: SearchBenchmark, **node: Any) -> None:
        super().__init__(**node)
        self._plan, self._benchmark = plan, benchmark

    def collect(self) -> Iterator[SearchItem]:
        for at, case in enumerate(self._plan.cases):
            for retriever in self._plan.file.settings.retrievers:
                name = f"search[{case.id}-{retriever}]"
                yield SearchItem.from_parent(
                    self, name=name, plan=self._plan, benchmark=self._benchmark, at=at, retriever=retriever
                )


class SearchRecorder:
    """This plugin gathers search results on the controller, and writes and prints them when the session ends."""

    def __init__(self, config: pytest.Config, plans: Sequence[SearchPlan]) -> None:
        self._config = config
        self._plans = {str(plan.file.path): plan for plan in plans}
        self._results: dict[str, list[SearchResult]] = {}
        self._reports: list[tuple[SearchPlan, list[QuerySet], list[str]]] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if payload := receive(report, _SEARCH_RESULT):
            path, result = json.loads(payload)
            self._results.setdefault(path, []).append(SearchResult.model_validate_json(result))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        for path, results in sorted(self._results.items()):
            plan = self._plans[path]
            sets = query_sets(plan, results)
            problems = list(_below_the_bar(plan, sets))
            try:
                write_search_results(plan, sets)
            except OSError as error:
                problems.append(f"Cannot write the results: {error}. Mend that and run again.")
            self._reports.append((plan, sets, problems))
            if problems and session.exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for plan, sets, problems in self._reports:
            terminalreporter.section(f"methodgen: {plan.file.path.name}")
            for line in (line for queries in sets for line in search_lines(queries)):
                terminalreporter.write_line(line)
            terminalreporter.write_line(f"Results: {plan.file.settings.output.dir}")
            for problem in problems:
                terminalreporter.write_line(problem, red=True)


def _below_the_bar(plan: SearchPlan, sets: Sequence[QuerySet]) -> Iterator[str]:
    """Yield a message for each miss of `min_ndcg`. Derived queries count only in a file with no labelled ones."""
    bar = plan.file.settings.min_ndcg
    for queries in sets:
        if bar is None or queries.kind != plan.cases[0].kind:
            continue
        means = {name: queries.mean(name) for name in queries.retrievers if name != "grep"}
        for name, mean in means.items():
            if mean is not None and mean < bar:
                yield f"The mean NDCG@10 of {name} is {mean:.3f}, which does not meet min_ndcg {bar:g}."
