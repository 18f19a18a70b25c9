"""Admitting a feature or a commit as a whole, and finding the literals that the tests of any task demand."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from pytest_methodgen.answers.answer import Answer
from pytest_methodgen.answers.diffs import diff_of
from pytest_methodgen.errors import ToolError, TrueBodyFailsError
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.coverage import CoverageIndex
from pytest_methodgen.judge.pool import JudgePool
from pytest_methodgen.judge.reach import Reach
from pytest_methodgen.judge.submission import Submission
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.commits import Commit
from pytest_methodgen.project.methods import Extraction, Method
from pytest_methodgen.records import MethodCoverage, Record, Task, Verdict
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import fingerprint
from pytest_methodgen.tasks.admission import Decision
from pytest_methodgen.tasks.commits import Rejected, change_of, changed_methods, written_tests
from pytest_methodgen.tasks.literals import TestTexts, hidden_literals, with_changed
from pytest_methodgen.tasks.sampled import SampledChange
from pytest_methodgen.tasks.starting_tree import StartingTree

_MOST_LITERALS = 100
"""Each costs a run of tests, and a table may have thousands."""


class _Literals(Record):
    literals: tuple[str, ...]


@dataclass
class TaskChecks:
    """These checks run the tests of one built project. `key` covers all that their results rest on."""

    project: Project
    baseline: Baseline
    coverage: CoverageIndex
    judges: JudgePool
    key: str

    @functools.cached_property
    def tests(self) -> TestTexts:
        return TestTexts(self.project)

    def literals(self, tree: StartingTree, methods: Sequence[Method]) -> tuple[str, ...]:
        """Return the literals that the task does not show, that tests quote, and whose change makes a test fail."""
        task, true_files = tree.task, {path: text for path, text in tree.true_patch.items() if isinstance(text, str)}
        if not (hidden := hidden_literals(true_files, task.starting_files, task.statement)):
            return ()
        files = {path for one in methods for path in self.coverage.test_files(one)}
        if task.commit:  # No coverage shows which tests read a constant.
            files |= self.tests.naming([PurePosixPath(path).stem for path in true_files])
        visible = "\n".join([task.statement, *task.starting_files.values()])
        quoting = {literal: own for literal in hidden if (own := self.tests.quoting(literal, files))}

        def is_demanded(literal: str) -> bool:
            """A resource or a helper of the tests may be used by any test class."""
            stems = {PurePosixPath(name).stem for name in quoting[literal]}
            own = {green.name for green in self.baseline.classes if green.name.rpartition(".")[2] in stems}
            patch = {**tree.true_patch, **with_changed(true_files, literal, visible)}
            with self.judges.borrow() as judge, suppress(ToolError):
                return judge.is_noticed(
                    Submission(tree.files_of(patch), tuple(methods)), own if len(own) >= len(stems) else ()
                )
            return False

        if not quoting:
            return ()
        path = self._folder / f"literals-{fingerprint(self.key, list(quoting), true_files)}.json"
        demanded = filter(is_demanded, islice(quoting, _MOST_LITERALS))
        return cached(path, _Literals, lambda: _Literals(literals=tuple(demanded))).literals

    @functools.cached_property
    def _folder(self) -> Path:
        (folder := self.project.cache / "verdicts").mkdir(exist_ok=True)
        return folder

    def decide(self, tree: StartingTree, methods: Sequence[Method]) -> Decision:
        """Check that the empty patch fails. The true one is the project itself, which the survey has run twice."""
        submission = Submission(tree.files_of({}), tuple(methods))

        def check() -> Decision:
            try:
                with self.judges.borrow() as judge:
                    judgement = judge.measure(submission, "bytecode", is_stub=tree.task.kind == "feature")
            except TrueBodyFailsError as error:
                return Decision(filter="true_body", reason=str(error).partition("\n")[0])
            if not judgement.verdict.is_wrong:
                return Decision(filter="no_failing_test", reason="every test passes without its patch")
            mains = (one for one in judgement.compile_errors if tree.is_main(one.partition(":")[0]))
            if problem := next(mains, judgement.reason if judgement.verdict is Verdict.MALFORMED else None):
                first = problem.partition("\n")[0]
                return Decision(filter="starting_tree", reason=f"the main sources do not compile without it: {first}")
            return Decision(tested=True, tests_compile=not judgement.compile_errors)

        return cached(self._folder / f"empty-{fingerprint(self.key, submission.key)}.json", Decision, check)

    def sampled(self, task: Task, methods: Sequence[Method], added: Sequence[str] = ()) -> SampledChange:
        """Complete a feature or a commit. Its statement gets the literals that its tests demand."""
        project, tree = self.project, StartingTree(self.project, task, added)
        if literals := self.literals(tree, methods):
            listed = "\n".join(f"- `{literal}`" for literal in literals)
            task = task.model_copy(
                update={"statement": f"{task.statement}\n\nThe tests expect these literals:\n{listed}"}
            )
        keys = {key for method in methods for key in self.coverage.covering(method).classes}
        steps = [step for step in project.model.compilations if not step.source_set.isdisjoint(tree.start)]
        files = sorted({path for method in methods for path in self.coverage.test_files(method)})
        return SampledChange.model_validate(
            {
                "kind": task.kind,
                "task_id": task.task_id,
                "shown": task,
                "methods": methods,
                "added": sorted(added),
                "body": Answer.of_patch(task, tree, tree.true_patch).body,
                "true_patch": diff_of(tree.true_patch, tree.read),
                "language_level": min(
                    (step.language_level or project.jdk_of(step).major for step in steps), default=project.jdk.major
                ),
                "tested": True,
                "test_seconds": sum(green.seconds for green in self.baseline.classes if green.key in keys),
                "coverage": MethodCoverage(test_file_paths=tuple(files)),
                "literals": literals,
            }
        )

    def of_commit(self, commit: Commit, extraction: Extraction) -> SampledChange:
        """Return the task of the commit at which the project is, or raise Rejected."""
        task, added, tests = change_of(commit, self.project)
        tree, lost = StartingTree(self.project, task, added), Reach(self.project.model, self.baseline.lost_classes)
        methods = tuple(changed_methods(self.project, extraction, tree))
        owners = (kind.binary_name for kind in extraction.classes if kind.file_path in tree.start)
        if any(map(lost.includes_class, owners)):
            raise Rejected("lost_tests", "a test that passes only outside our copy might run its code")
        if (decision := self.decide(tree, methods)).filter:
            raise Rejected(decision.filter, decision.reason or "")
        known = {"date": commit.day, "target_tests": () if decision.tests_compile else written_tests(tests)}
        return self.sampled(task, methods, added).model_copy(update=known)
