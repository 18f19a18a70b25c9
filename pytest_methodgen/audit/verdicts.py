"""Judging stored candidates again with the real build tool and the whole suite."""

from collections.abc import Iterator
from contextlib import closing

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import answer_of_diff
from pytest_methodgen.errors import ConfigError, ProjectError, ToolError
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.process.cores import one_core
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import Judgement, Record, Verdict
from pytest_methodgen.results.folder import read_result
from pytest_methodgen.results.record import Generation, Result
from pytest_methodgen.run.commits import OpenCommits
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.starting_tree import StartingTree

# The fast judge stops at the first failing test. The build goes on, and may then hang or die on the same wrong body.
_WRONG_AT_RUN_TIME = {Verdict.TESTS_FAILED, Verdict.TIMED_OUT, Verdict.CRASHED}


def agree(one: Verdict, other: Verdict) -> bool:
    return one is other or {one, other} <= _WRONG_AT_RUN_TIME


class Check(Record):
    """A check compares the stored verdict on one body with the build tool's verdict."""

    project: str
    task_id: str
    method_id: str
    name: str
    """This is a method's own id, or the task id of a feature or commit."""
    mode: str
    generation: int
    sample: str
    stored: Verdict
    build: Verdict
    agrees: bool
    stored_ms: float
    build_ms: float
    details: tuple[str, ...]
    """These messages come from the side that rejects the body."""


def submission_of(experiment: ProjectExperiment, result: Result, generation: Generation) -> Submission:
    """Return what was judged: a generation's patch, or where that is not stored, its body."""
    task, judgement = result.task, generation.judgement
    methods: tuple[Method, ...]
    if task.kind == "method":
        methods = tuple(one for one in experiment.preparation.extraction.methods if one.method_id == task.method_id)
        tree = StartingTree(experiment.project, methods[0].task(source_of(experiment.project, methods[0])))
    elif sampled := next((one for one in experiment.preparation.task_set.tasks if one.task_id == task.task_id), None):
        methods, tree = sampled.methods, experiment.tree(sampled)
    else:
        raise ConfigError(f"{task.task_id} is no longer a task of this experiment. Run it again first.")
    if judgement.patch is None:
        answer = Answer.of_body(tree.task, generation.body or "", judgement.imports)
    else:
        answer = answer_of_diff(judgement.patch, tree.task, tree)
    if answer.problem:
        raise ConfigError(f"The stored answer to {task.method_id} cannot be used: {answer.problem}. Run again first.")
    return Submission(tree.files_of(answer.patch), methods, "test_pass" in generation.scores)


def second_opinion(judge: Judge, submission: Submission, stored: Verdict) -> tuple[Judgement, float]:
    """Return the build's judgement, and the seconds that one build took.

    A failure that disagrees with the stored verdict is repeated, to rule out chance.
    """
    with one_core():
        first = judge.by_the_build(submission, confirm=False)
        settled = agree(stored, first.verdict) or first.verdict not in _WRONG_AT_RUN_TIME
        return first if settled else judge.by_the_build(submission), first.duration_ms / 1000


def audit(experiment: ProjectExperiment, count: int) -> Iterator[Check]:
    folder = experiment.settings.output.dir
    candidates = _candidates(experiment)
    if not candidates:
        raise ProjectError(f"{folder} holds no judged body. Run the experiment first, with output.save_responses on.")
    require_same_project(experiment)
    with closing(own_judges(experiment)) as judges:
        for result, generation in sorted(candidates[:count], key=lambda pair: pair[0].task.commit or ""):
            task, mode, stored = result.task, result.mode, generation.judgement
            submission = submission_of(experiment, result, generation)
            if submission.tested and not experiment.settings.runs_tests:
                raise ConfigError(f"The samples in {folder} were tested, but tests are now off. Turn them on again.")
            try:
                build, seconds = second_opinion(judges[task.commit or ""], submission, stored.verdict)
            except ToolError as error:
                experiment.progress.say(str(error))
                build, seconds = Judgement(verdict=Verdict.NOT_MEASURED), 0.0
            tests = build.test_eval.error_messages if build.test_eval else ()
            yield Check(
                project=experiment.name,
                task_id=task.task_id,
                method_id=task.method_id,
                name=task.method_id if task.kind == "method" else task.task_id,
                mode=mode,
                generation=result.generations.index(generation),
                sample=f"{mode}/samples/sample_{task.index:03d}.json",
                stored=stored.verdict,
                build=build.verdict,
                agrees=agree(stored.verdict, build.verdict),
                stored_ms=stored.duration_ms,
                build_ms=seconds * 1000,
                details=(*build.compile_errors, *tests) or ((stored.reason,) if stored.reason else ()),
            )


def own_judges(experiment: ProjectExperiment) -> OpenCommits[Judge]:
    """Return judges apart from the pool, by commit. That of the project itself has an empty one."""
    return OpenCommits(lambda commit: experiment.at(commit).preparation.new_judge(), Judge.close)


def require_same_project(experiment: ProjectExperiment) -> None:
    folder = experiment.settings.output.dir
    if not experiment.is_of_commits and experiment.measured_digest() != experiment.project.digest:
        raise ConfigError(f"The project has changed since {folder} was written. Run the experiment again first.")


def stored_results(experiment: ProjectExperiment) -> Iterator[Result]:
    for path in sorted(experiment.settings.output.dir.glob("*/samples/sample_*.json")):
        if result := read_result(path):
            yield result
        else:
            experiment.progress.say(f"{path} is damaged, and is left out.")


def _candidates(experiment: ProjectExperiment) -> list[tuple[Result, Generation]]:
    """Return the distinct answers in a fixed order that takes each verdict in turn, so a small audit meets them all."""
    distinct: dict[str, tuple[Result, Generation]] = {}
    for result in stored_results(experiment):
        for one in result.generations:
            if one.judgement.route and one.body is not None:
                key = fingerprint(
                    result.task.method_id, one.judgement.patch or (one.body.strip(), *one.judgement.imports)
                )
                distinct.setdefault(key, (result, one))
    turns: dict[Verdict, int] = {}
    order = []
    for key, (_, generation) in sorted(distinct.items()):
        turns[generation.verdict] = turn = turns.get(generation.verdict, 0) + 1
        order.append((turn, key))
    return [distinct[key] for _, key in sorted(order)]
