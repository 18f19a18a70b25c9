"""From a project to its task set: build, extract, filter, survey the tests, and admit."""

import functools
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.judge.baseline import Baseline, baseline_notes
from pytest_methodgen.judge.coverage import CoverageIndex
from pytest_methodgen.judge.earlier_survey import Survey
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.judge.pool import JudgePool
from pytest_methodgen.judge.reach import Reach
from pytest_methodgen.judge.survey import survey_of
from pytest_methodgen.llm.tokens import estimate_tokens
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import extract, source_of
from pytest_methodgen.project.history import History
from pytest_methodgen.project.methods import Extraction, Method
from pytest_methodgen.store.files import code_digest, fingerprint
from pytest_methodgen.tasks import admission
from pytest_methodgen.tasks.admission import Admission, Decision
from pytest_methodgen.tasks.filters import Filter, history_filters, static_filters
from pytest_methodgen.tasks.frozen import Environment, FrozenProject, body_digest, frozen_project
from pytest_methodgen.tasks.task_set import Funnel, SampledMethod, TaskSet, choose, stored_decisions

Decide = Callable[[Sequence[Method]], list[Decision]]


class Preparation:
    """A preparation takes a project to its task set, and runs each step when it is first needed.

    The steps are cached by the project's content, so preparing again is quick.
    """

    def __init__(
        self,
        settings: Settings,
        project: Project,
        containment: Callable[[], Containment],
        judges: Callable[[Baseline], JudgePool],
    ) -> None:
        self._judges = judges
        self._settings = settings
        self._project = project
        self._containment = containment
        self._say = project.progress.say

    @functools.cached_property
    def extraction(self) -> Extraction:
        return extract(self._project)

    @functools.cached_property
    def survey(self) -> Survey | None:
        settings, project = self._settings, self._project
        if not settings.runs_tests:
            return None
        found = survey_of(project, self._containment(), settings.test_evaluation.timeout_seconds)
        for line in baseline_notes(found.baseline, fast=settings.test_evaluation.judge == "fast"):
            self._say(line)
        if not found.baseline.used_tests.green and settings.extraction.require_test_coverage is not False:
            if project.model.broken and not found.baseline.red:
                project.forget_build()  # The cause may lie outside the project, and be mended by the next run.
                raise ProjectError(
                    f"The project's tests do not build:\n{project.build_errors()}\nThe whole log is {project.log}. "
                    "Mend them, or set test_evaluation.enabled to false to go on without tests."
                )
            raise ProjectError(
                f"No test passes on the untouched project (log: {found.baseline.log}). Tests that need the network or "
                "variables get them with test_evaluation.allow_network and .pass_env. To go on without tests, set "
                "test_evaluation.enabled to false."
            )
        return found

    @property
    def baseline(self) -> Baseline | None:
        return self.survey.baseline if self.survey else None

    @functools.cached_property
    def coverage(self) -> CoverageIndex:
        assert self.survey, "there is coverage only when tests are on"
        return CoverageIndex(self._project, self.survey.coverage, self.survey.baseline)

    def new_judge(self) -> Judge:
        """Return a judge apart from the pool, which its caller must close."""
        return Judge(
            self._project, self._settings.test_evaluation, self._containment(), self.baseline, lambda: self.coverage
        )

    @functools.cached_property
    def filters(self) -> list[Filter]:
        """List the filters that need no test run."""
        sizes: dict[str, int] = {}

        def file_tokens(method: Method) -> int:
            if method.file_path not in sizes:
                sizes[method.file_path] = estimate_tokens(source_of(self._project, method).text)
            return sizes[method.file_path]

        static = list(static_filters(self._settings, file_tokens))
        dated = list(history_filters(self._settings.dataset, self.history))
        if self._settings.dataset.changed_after or self._settings.dataset.changed_before:
            if why := self.history.why_undated:
                self._say(f"warning: {self._project.name} {why}, and a choice by date leaves those out.")
            with self._project.progress.step("Dating the methods"):
                self.history.read(one for one in self.extraction.methods if all(rule.keeps(one) for rule in static))
        return [*static, *dated]

    @functools.cached_property
    def history(self) -> History:
        return History(self._project)

    def _dated(self, methods: Sequence[SampledMethod]) -> tuple[SampledMethod, ...]:
        self.history.read(sampled.method for sampled in methods)
        return tuple(sampled.model_copy(update={"date": self.history.date_of(sampled.method)}) for sampled in methods)

    @functools.cached_property
    def task_set(self) -> TaskSet:
        if path := self._settings.dataset.frozen:
            return self._frozen_task_set(frozen_project(path, self._settings))
        funnel = Funnel(self.extraction.methods)
        funnel.apply(self.filters)
        with self.admitting() as decide:
            admitted, rejected = choose(funnel, self._settings.dataset, decide)
        self._say(f"{funnel}; {len(admitted)} sampled")
        return TaskSet(
            methods=self._dated([self._sampled(method, decision) for method, decision in admitted]),
            funnel={"methods": funnel.total, **funnel.dropped, "sampled": len(admitted)},
            rejected=rejected,
            admission_fingerprint=self._admission_key,
        )

    def _frozen_task_set(self, frozen: FrozenProject) -> TaskSet:
        """Take the file's tasks. If anything differs here, they go through admission again, lest a wrong body pass."""
        methods = self._methods_of(frozen)
        differences = list(frozen.environment.differences(Environment.of(self._project, self.baseline)))
        for difference in differences:
            self._say(f"warning: {self._project.name} is not as it was frozen: {difference}.")
        with self.admitting() as decide:
            as_frozen = [Decision(tested=task.tested) for task in frozen.tasks]
            decisions = decide(methods) if differences or self._settings.extraction.mutant_count else as_frozen
        sampled = []
        for task, method, decision in zip(frozen.tasks, methods, decisions, strict=True):
            is_lost = decision.filter or (task.tested and self._settings.runs_tests and not decision.tested)
            problem = f"This frozen task cannot be judged here: {decision.reason or 'no test runs it'}."
            known = {"task_id": task.task_id, "why_unjudgeable": problem if is_lost else None}
            sampled.append(self._sampled(method, decision).model_copy(update=known))
        self._say(f"{len(sampled)} tasks of {self._project.name} come from {self._settings.dataset.frozen}")
        total = len(self.extraction.methods)
        funnel = {"methods": total, "dataset.frozen": total - len(sampled), "sampled": len(sampled)}
        return TaskSet(methods=self._dated(sampled), funnel=funnel, rejected={}, admission_fingerprint="frozen")

    def _methods_of(self, frozen: FrozenProject) -> list[Method]:
        by_id, problems = {method.method_id: method for method in self.extraction.methods}, []
        for task in frozen.tasks:
            if (method := by_id.get(task.method_id)) is None:
                problems.append(f"{task.method_id} is missing")
            elif body_digest(method.body(source_of(self._project, method))) != task.body_digest:
                problems.append(f"{task.method_id} has another body")
        if problems:
            raise ProjectError(
                f"{self._project.name} differs from the frozen task set in {len(problems)} of its tasks: "
                f"{'; '.join(problems[:5])}. Use the project at {frozen.environment.revision}, or freeze a new set."
            )
        return [by_id[task.method_id] for task in frozen.tasks]

    @functools.cached_property
    def _admission_key(self) -> str:
        rules = self._settings.extraction.model_dump(include=admission.RULES)
        tests = self.baseline and self.baseline.identity
        return fingerprint(self._project.fingerprint, tests, rules, code_digest("tasks", "judge", "java"))

    def _decisions_folder(self, baseline: Baseline) -> Path:
        rules = self._settings.extraction.model_dump(include=admission.RULES)
        unseen = self.coverage.has_blind_spots and baseline.identity
        folder = self._project.cache / f"admission-{fingerprint(rules, unseen, code_digest('tasks', 'judge', 'java'))}"
        if self.survey and (earlier := self.survey.earlier_cache) and not folder.exists():
            with suppress(OSError):  # It may have been pruned, or have had other rules.
                shutil.copytree(earlier / folder.name, folder)
        return folder

    @contextmanager
    def admitting(self) -> Iterator[Decide]:
        """Yield a function that decides which methods become tasks. It repeats no decision that is stored."""
        settings, project = self._settings, self._project
        if (baseline := self.baseline) is None:
            yield lambda methods: [Decision()] * len(methods)
            return
        known = stored_decisions(settings.output.dir / "dataset.json", self._admission_key)
        lost, judges = Reach(project.model, baseline.lost_classes), self._judges(baseline)
        checks = Admission(project, settings.extraction, self.coverage, lost, judges, self._decisions_folder(baseline))
        with ExitStack() as stack:
            step = functools.cache(
                lambda: stack.enter_context(project.progress.step("Checking that tests notice a wrong body", "methods"))
            )

            def look_up(method: Method) -> Decision | None:
                return known.get(method.method_id) or checks.decided(method)

            def decide(methods: Sequence[Method]) -> list[Decision]:
                if undecided := [method for method in methods if not look_up(method)]:
                    step()
                    checks.decide(undecided)
                return list(filter(None, map(look_up, methods)))

            yield decide

    def _sampled(self, method: Method, decision: Decision) -> SampledMethod:
        source, prefix = source_of(self._project, method), f"{self._project.name}/" if self._settings.projects else ""
        sampled = SampledMethod(
            task_id=prefix + method.task_id(source),
            method=method,
            body=method.body(source),
            body_line=len(re.findall(r"\r\n?|\n", source.text[: method.body_start])) + 1,
            outline=self.extraction.outline(method),
        )
        if not self._settings.runs_tests:
            return sampled
        keys = self.coverage.covering(method).classes
        seconds = sum(green.seconds for green in self.baseline.classes if green.key in keys) if self.baseline else 0.0
        coverage = self.coverage.describe(method).model_copy(update={"mutation_score": decision.mutation_score})
        return sampled.model_copy(update={"tested": decision.tested, "test_seconds": seconds, "coverage": coverage})
