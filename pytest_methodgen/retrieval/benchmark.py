"""The search benchmark: from a file of queries to cases, and scoring one retriever on one of them."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Literal

from pytest_methodgen.config.search import SearchFile
from pytest_methodgen.config.settings import RetrievalSettings
from pytest_methodgen.errors import ConfigError, ProjectError
from pytest_methodgen.java.source import SourceFile
from pytest_methodgen.metrics.ranking import ndcg, reciprocal_rank
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import extract, source_of
from pytest_methodgen.project.methods import Method, ranked
from pytest_methodgen.records import Record
from pytest_methodgen.retrieval.custom import Function
from pytest_methodgen.retrieval.grep import compile_pattern, pattern_for
from pytest_methodgen.retrieval.index import index_of
from pytest_methodgen.retrieval.labels import Qrel, credit, file_grades, resolve
from pytest_methodgen.retrieval.library import Library
from pytest_methodgen.retrieval.measures import callees
from pytest_methodgen.retrieval.protocol import Query
from pytest_methodgen.retrieval.view import IndexView

DEPTH = 10
Kind = Literal["labelled", "derived"]
_NEAR_DUPLICATE = RetrievalSettings().near_duplicate_threshold


class SearchCase(Record):
    """A case is one query of the benchmark, labelled or derived, with its right answers."""

    id: str
    kind: Kind
    query: str
    answers: tuple[Qrel, ...]
    grep_pattern: str | None = None
    min_ndcg: float | None = None
    tags: tuple[str, ...] = ()
    masked: Method | None = None


class SearchPlan(Record):
    """A plan holds a benchmark's file and all the cases that were made from it."""

    file: SearchFile
    cases: tuple[SearchCase, ...]


class SearchResult(Record):
    """A result holds the hits and scores of one retriever on one case."""

    case: int
    retriever: str
    hits: tuple[str, ...]
    """Each hit is named by the label that it earned, or else by its method id."""
    files: tuple[str, ...]
    ndcg: float
    file_ndcg: float
    mrr: float
    recall: float


class SearchBenchmark:
    """This class runs one benchmark file.

    `plan` checks it and makes the cases, and `score` then runs a retriever on one.
    """

    def __init__(self, file: SearchFile, plugged_in: Mapping[str, Function], progress: Progress) -> None:
        self._file, self._settings, self._progress = file, file.settings, progress
        self._libraries: dict[Kind, Library] = {
            "labelled": Library(
                lambda: index_of(self._project, with_tests=True), plugged_in, file.path.parent, progress
            ),
            "derived": Library(
                lambda: index_of(self._project, with_tests=False), plugged_in, file.path.parent, progress
            ),
        }

    @functools.cached_property
    def _project(self) -> Project:
        return Project(self._settings.project, self._progress, leave_out=[self._file.path])

    def plan(self) -> SearchPlan:
        retrievers = list(map(self._settings.retrieval, self._settings.retrievers))
        for retriever in retrievers:
            self._libraries["labelled"].check(retriever)
        for at, query in enumerate(self._settings.queries):
            try:
                compile_pattern(query.grep_pattern or query.query)
            except ConfigError as error:
                raise ConfigError(f"{self._file.places[f'queries.{at}']}: query {query.id}: {error}") from error
        cases = (*self._labelled(), *self._derived())
        for case in (case for case in cases if case.grep_pattern):
            if not any(map(compile_pattern(case.grep_pattern or "").search, self._texts.values())):
                hint = r" In a basic regular expression, `or` is `\|`." if "|" in (case.grep_pattern or "") else ""
                self._progress.say(f"warning: the grep_pattern of {case.id} matches no file, so grep scores 0.{hint}")
        for kind in dict.fromkeys(case.kind for case in cases):
            for retriever in retrievers:
                self._libraries[kind].prepare(retriever, typed=kind == "labelled")
        return SearchPlan(file=self._file, cases=cases)

    def _labelled(self) -> Iterator[SearchCase]:
        stale = []
        for at, query in enumerate(self._settings.queries):
            answers: dict[frozenset[str], Qrel] = {}
            for number, label in enumerate(query.relevant):
                place = f"{self._file.places[f'queries.{at}.relevant.{number}']}: query {query.id}"
                try:
                    answer = resolve(label, self._libraries["labelled"].index.corpus, place)
                except ConfigError as error:
                    stale.append(str(error))
                    continue
                if answers.setdefault(frozenset(answer.method_ids), answer) is not answer:
                    stale.append(f"{place}: the label {label.name} is given twice. Remove one, or add `signature`.")
            keys = query.model_dump(exclude={"relevant"})
            yield SearchCase(**keys, kind="labelled", answers=tuple(answers.values()))
        if stale:
            raise ConfigError("\n".join(stale))

    def _derived(self) -> list[SearchCase]:
        if not (wanted := self._settings.derived_queries):
            return []
        methods = [method for method in extract(self._project).methods if method.category == "NORMAL"]
        cases: list[SearchCase] = []
        omitted = 0
        for method in ranked(methods, self._settings.random_seed):
            if len(cases) == wanted:
                break
            query, view = self._masking(method)
            target = view.index.documents[view.corpus.position_of[method.method_id]]
            called = (view.index.documents[at] for at in callees(target, view).values())
            if answers := [Qrel(key=d.method_id, path=d.file_path, grade=1, method_ids=(d.method_id,)) for d in called]:
                name = method.short_name
                cases.append(
                    SearchCase(id=name, kind="derived", query=query.text, answers=tuple(answers), masked=method)
                )
            else:
                omitted += 1
        if not cases:
            raise ProjectError("No method calls a project method in another file. Remove derived_queries.")
        self._progress.say(f"Derived {len(cases)} queries; passed over {omitted} methods that call no other file.")
        return cases

    def _masking(self, method: Method) -> tuple[Query, IndexView]:
        index = self._libraries["derived"].index
        target = index.documents[index.corpus.position_of[method.method_id]]
        task = method.task(source_of(self._project, method))
        return Query.for_method(target, task), IndexView.masking(index, target, _NEAR_DUPLICATE)

    def score(self, plan: SearchPlan, at: int, retriever: str) -> SearchResult:
        case, settings = plan.cases[at], self._settings.retrieval(retriever)
        library = self._libraries[case.kind]
        if case.masked:
            query, view = self._masking(case.masked)
        else:
            query, view = Query(text=case.query, grep_pattern=case.grep_pattern), IndexView(library.index)
        found = [view.index.documents[position] for position, _ in library.search(settings, query, view).hits]
        paths: Iterable[str] = dict.fromkeys(document.file_path for document in found)
        if retriever == "grep" and not case.masked:  # as `grep -l` does, it also reads what is outside methods
            paths = (path for path, text in self._texts.items() if pattern_for(query).search(text))
        files, grades = tuple(islice(paths, DEPTH)), file_grades(case.answers)
        credited = credit((document.method_id for document in found[:DEPTH]), case.answers)
        gains, possible = [gain for _, gain in credited], [answer.grade for answer in case.answers if answer.grade]
        return SearchResult(
            case=at,
            retriever=retriever,
            hits=tuple(name for name, _ in credited),
            files=files,
            ndcg=ndcg(gains, possible, DEPTH),
            file_ndcg=ndcg([grades.get(path, 0) for path in files], grades.values(), DEPTH),
            mrr=reciprocal_rank(gains),
            recall=sum(map(bool, gains)) / len(possible),
        )

    @functools.cached_property
    def _texts(self) -> dict[str, str]:
        paths = sorted(self._libraries["labelled"].index.corpus.imports)
        return {path: SourceFile.read(self._project.model.root / path, None).text for path in paths}
