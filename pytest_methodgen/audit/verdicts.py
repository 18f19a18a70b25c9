"""Judging stored candidates again with the real build tool and the whole suite."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from pytest_methodgen.errors import ConfigError, ProjectError, ToolError
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Judgement, Record, Verdict
from pytest_methodgen.results.folder import read_result
from pytest_methodgen.results.record import Generation, Result
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.store.files import fingerprint

# The fast judge stops at the first failing test. The build goes on, and may then hang or die on the same wrong body.
_WRONG_AT_RUN_TIME = {Verdict.TESTS_FAILED, Verdict.TIMED_OUT, Verdict.CRASHED}


def agree(one: Verdict, other: Verdict) -> bool:
    return one is other or {one, other} <= _WRONG_AT_RUN_TIME


class Check(Record):
    """A check compares the stored verdict on one body with the build tool's verdict."""

    project: str
    method_id: str
    mode: str
    sample: str
    stored: Verdict
    build: Verdict
    agrees: bool
    stored_ms: float
    build_ms: float
    details: tuple[str, ...]
    """These messages come from the side that rejects the body."""


@dataclass(frozen=True)
class _Candidate:
    result: Result
    generation: Generation
    body: str


def second_opinion(
    judge: Judge, method: Method, body: str, stored: Verdict, *, tested: bool, imports: Sequence[str] = ()
) -> tuple[Judgement, float]:
    """Return the build's judgement, and the seconds that one build took.

    A failure that disagrees with the stored verdict is repeated, to rule out chance.
    """
    edits, build = judge.edits(method, body, imports), judge.build(method)
    with one_core():
        first = build.once(edits, tested=tested)
        settled = agree(stored, first.verdict) or not tested or first.verdict in (Verdict.PASSED, Verdict.COMPILE_ERROR)
        return first if settled else build.judge(edits), first.duration_ms / 1000


def audit(experiment: ProjectExperiment, count: int) -> Iterator[Check]:
    preparation, folder = experiment.preparation, experiment.settings.output.dir
    candidates = _candidates(experiment)
    if not candidates:
        raise ProjectError(f"{folder} holds no judged body. Run the experiment first, with output.save_responses on.")
    require_same_project(experiment)
    methods = {method.method_id: method for method in preparation.extraction.methods}
    with closing(preparation.new_judge()) as judge:
        for candidate in candidates[:count]:
            task, mode, stored = candidate.result.task, candidate.result.mode, candidate.generation.judgement
            tested = "test_pass" in candidate.generation.scores
            if tested and not experiment.settings.runs_tests:
                raise ConfigError(f"The samples in {folder} were tested, but tests are now off. Turn them on again.")
            try:
                build, seconds = second_opinion(
                    judge,
                    methods[task.method_id],
                    candidate.body,
                    stored.verdict,
                    tested=tested,
                    imports=stored.imports,
                )
            except ToolError as error:
                experiment.progress.say(str(error))
                build, seconds = Judgement(verdict=Verdict.NOT_MEASURED), 0.0
            tests = build.test_eval.error_messages if build.test_eval else ()
            yield Check(
                project=experiment.name,
                method_id=task.method_id,
                mode=mode,
                sample=f"{mode}/samples/sample_{task.index:03d}.json",
                stored=stored.verdict,
                build=build.verdict,
                agrees=agree(stored.verdict, build.verdict),
                stored_ms=stored.duration_ms,
                build_ms=seconds * 1000,
                details=(*build.compile_errors, *tests) or ((stored.reason,) if stored.reason else ()),
            )


def require_same_project(experiment: ProjectExperiment) -> None:
    folder = experiment.settings.output.dir
    if experiment.measured_digest() != experiment.project.digest:
        raise ConfigError(f"The project has changed since {folder} was written. Run the experiment again first.")


def stored_results(experiment: ProjectExperiment) -> Iterator[Result]:
    for path in sorted(experiment.settings.output.dir.glob("*/samples/sample_*.json")):
        if result := read_result(path):
            yield result
        else:
            experiment.progress.say(f"{path} is damaged, and is left out.")


def _candidates(experiment: ProjectExperiment) -> list[_Candidate]:
    """Return the distinct bodies in a fixed order that takes each verdict in turn, so a small audit meets them all."""
    distinct: dict[str, _Candidate] = {}
    for result in stored_results(experiment):
        for one in result.generations:
            if one.judgement.route and one.body is not None:
                key = fingerprint(result.task.method_id, one.body.strip(), *one.judgement.imports)
                distinct.setdefault(key, _Candidate(result, one, one.body))
    turns: dict[Verdict, int] = {}
    order = []
    for key, candidate in sorted(distinct.items()):
        turns[candidate.generation.verdict] = turn = turns.get(candidate.generation.verdict, 0) + 1
        order.append((turn, key))
    return [distinct[key] for _, key in sorted(order)]
