"""From a project to its task set: build, extract, filter, survey the tests, and admit."""

import functools
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from pytest_methodgen.config.settings import ExtractionSettings, Settings
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.judge.baseline import Baseline, baseline_notes
from pytest_methodgen.judge.coverage import CoverageIndex
from pytest_methodgen.judge.earlier_survey import Survey
from pytest_methodgen.judge.judge import Judge, judge_fingerprint
from pytest_methodgen.judge.pool import JudgePool
from pytest_methodgen.judge.reach import Reach
from pytest_methodgen.judge.survey import survey_of
from pytest_methodgen.llm.tokens import estimate_tokens
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import parallel_map
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.commits import Commit
from pytest_methodgen.project.extraction import extract, source_of
from pytest_methodgen.project.history import History
from pytest_methodgen.project.methods import Extraction, Method
from pytest_methodgen.store.files import code_digest, fingerprint
from pytest_methodgen.tasks import admission
from pytest_methodgen.tasks.admission import Admission, Decide, Decision
from pytest_methodgen.tasks.checks import TaskChecks
from pytest_methodgen.tasks.commit_sample import CommitSampler
from pytest_methodgen.tasks.feature_sample import FeatureSampler
from pytest_methodgen.tasks.features import Feature, FeatureGraph, can_lead
from pytest_methodgen.tasks.filters import Filter, history_filters, static_filters
from pytest_methodgen.tasks.frozen import Environment, FrozenProject, body_digest, frozen_project
from pytest_methodgen.tasks.sampled import Sampled, SampledChange, SampledMethod, clustered
from pytest_methodgen.tasks.starting_tree import StartingTree
from pytest_methodgen.tasks.task_set import Funnel, TaskSet, choose, stored_decisions

_FOR_A_MEMBER = ExtractionSettings(require_strong_tests=False)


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
        at: Callable[[str], "Preparation"],
    ) -> None:
        """`at` gives the preparation of the project as it is at a commit."""
        self._judges, self._at = judges, at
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
        if not settings.runs_tests or settings.dataset.kind == "commit":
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
        leading = Filter("cannot_lead", can_lead, lambda _: "each is private, local or a constructor")
        return [*static, *dated, *[leading] * (self._settings.dataset.kind == "feature")]

    @functools.cached_property
    def history(self) -> History:
        return History(self._project)

    @functools.cached_property
    def checks(self) -> TaskChecks:
        baseline = self.baseline
        assert baseline, "tasks are checked only when tests are on"
        key = fingerprint(self._project.fingerprint, baseline.identity, code_digest("tasks", "judge", "java"))
        return TaskChecks(self._project, baseline, self.coverage, self._judges(baseline), key)

    @functools.cached_property
    def judged_by(self) -> str:
        return judge_fingerprint(self._project, self._settings.test_evaluation, self.baseline)

    @functools.cached_property
    def task_set(self) -> TaskSet:
        dataset = self._settings.dataset
        frozen = frozen_project(dataset.frozen, self._settings) if dataset.frozen else None
        if dataset.kind == "commit":
            return (
                self.commits.frozen(frozen.tasks) if frozen else self.commits.sample(self._known, self._admission_key)
            )
        if frozen:
            return self._frozen_task_set(frozen)
        funnel = Funnel(self.extraction.methods)
        funnel.apply(self.filters)
        tasks: Sequence[Sampled]
        if dataset.kind == "feature":
            features, rejected = self._sample_features(funnel)
            tasks = self._feature_tasks(features)
        else:
            with self.admitting() as decide:
                admitted, rejected = choose(funnel, dataset, decide)
            tasks = self._method_tasks(admitted)
        self._say(f"{funnel}; {len(tasks)} sampled")
        return TaskSet(
            tasks=self._named(tasks),
            filtered=funnel.filtered,
            funnel={"methods": funnel.total, **funnel.dropped, "sampled": len(tasks)},
            rejected=rejected,
            admission_fingerprint=self._admission_key,
        )

    def _named(self, tasks: Sequence[Sampled]) -> tuple[Sampled, ...]:
        prefix = f"{self._project.name}/" if self._settings.projects else ""
        return tuple(task.model_copy(update={"task_id": prefix + task.task_id}) for task in tasks)

    @functools.cached_property
    def commits(self) -> CommitSampler:
        def admit(commit: Commit) -> SampledChange:
            own = self._at(commit.hash)
            title = f"Building and testing the commit {commit.hash[:12]}"
            with nullcontext() if own._project.is_built else self._project.progress.step(title):
                (task,) = self._named([own.checks.of_commit(commit, own.extraction)])
            assert isinstance(task, SampledChange)
            return task.model_copy(update={"judged_by": own.judged_by})

        return CommitSampler(self._project, self._settings.dataset, admit)

    @functools.cached_property
    def _graph(self) -> FeatureGraph:
        return FeatureGraph(self._project, self.extraction, self.coverage, self.checks.tests.strings)

    def _sample_features(self, funnel: Funnel) -> tuple[list[Feature], dict[str, Decision]]:
        """A feature's lead is admitted as a method task is. Tests must notice if any other member throws."""
        tested = self._settings.extraction.model_copy(update={"require_test_coverage": True})
        graph = self._graph
        with (
            self._project.progress.step("Checking that tests notice each feature and its methods", "checks"),
            self.admitting(tested, quietly=True) as leads,
            self.admitting(_FOR_A_MEMBER, quietly=True) as members,
        ):
            sampler = FeatureSampler(graph, self._settings.dataset, self.filters, leads, members, self._decide)
            return sampler.sample(funnel)

    def _decide(self, features: Sequence[Feature]) -> list[Decision]:
        def decide(pair: tuple[StartingTree, Sequence[Method]]) -> Decision:
            decision = self.checks.decide(*pair)
            self._project.progress.advance()
            return decision

        trees = [(StartingTree(self._project, self._graph.task_of(one)), one.methods) for one in features]
        self._project.progress.expect(len(trees))
        return parallel_map(decide, trees)

    def _feature_tasks(self, features: Sequence[Feature]) -> list[SampledChange]:
        self.history.read(method for feature in features for method in feature.stubs)
        tasks = parallel_map(lambda one: self.checks.sampled(self._graph.task_of(one), one.methods), features)
        days = ([self.history.date_of(method) or "" for method in feature.stubs] for feature in features)
        # A feature is as old as its oldest method, so that none after a cut-off holds code from before it.
        return clustered(
            [one.model_copy(update={"date": min(own) or None}) for one, own in zip(tasks, days, strict=True)]
        )

    def _method_tasks(self, admitted: Sequence[tuple[Method, Decision]]) -> list[SampledMethod]:
        self.history.read(method for method, _ in admitted)
        tasks = [self._sampled(method, decision) for method, decision in admitted]
        checks = self.checks if self.baseline else None

        def labelled(one: SampledMethod) -> SampledMethod:
            literals = checks.literals(one.tree(self._project), one.methods) if checks and one.tested else ()
            return one.model_copy(update={"literals": literals})

        return parallel_map(labelled, tasks)

    def _frozen_task_set(self, frozen: FrozenProject) -> TaskSet:
        """Take the file's tasks. If anything differs here, they go through admission again, lest a wrong body pass."""
        members, is_feature = self._methods_of(frozen), self._settings.dataset.kind == "feature"
        differences = list(frozen.environment.differences(Environment.of(self._project, self.baseline)))
        for difference in differences:
            self._say(f"warning: {self._project.name} is not as it was frozen: {difference}.")
        decisions = [Decision(tested=task.tested) for task in frozen.tasks]
        if differences or self._settings.extraction.mutant_count:
            with self.admitting(_FOR_A_MEMBER if is_feature else None) as decide:
                decide([method for own in members for method in own])
                decisions = [min(decide(own), key=lambda one: one.tested) for own in members]
        tasks: Sequence[Sampled]
        if is_feature:
            tasks = self._feature_tasks(features := list(map(self._graph.feature_of, members)))
            whole = self._decide(features) if differences else decisions
            decisions = [min(pair, key=lambda one: one.tested) for pair in zip(decisions, whole, strict=True)]
        else:
            tasks = self._method_tasks([(own[0], decision) for own, decision in zip(members, decisions, strict=True)])
        pairs = zip(frozen.tasks, tasks, strict=True)
        self._require_all(
            frozen, [f"{a.method_id} has another body" for a, b in pairs if a.body_digest != body_digest(b.body)]
        )
        sampled = []
        for task, own, decision in zip(frozen.tasks, tasks, decisions, strict=True):
            is_lost = decision.filter or (task.tested and self._settings.runs_tests and not decision.tested)
            problem = f"This frozen task cannot be judged here: {decision.reason or 'no test runs it'}."
            sampled.append(
                own.model_copy(update={"task_id": task.task_id, "why_unjudgeable": problem if is_lost else None})
            )
        self._say(f"{len(sampled)} tasks of {self._project.name} come from {self._settings.dataset.frozen}")
        total = len(self.extraction.methods)
        funnel = {"methods": total, "dataset.frozen": total - len(sampled), "sampled": len(sampled)}
        return TaskSet(tasks=tuple(sampled), funnel=funnel, rejected={}, admission_fingerprint="frozen")

    def _methods_of(self, frozen: FrozenProject) -> list[list[Method]]:
        by_id, problems = {method.method_id: method for method in self.extraction.methods}, []
        for task in frozen.tasks:
            problems += [f"{one} is missing" for one in task.method_ids or [task.method_id] if one not in by_id]
            if (method := by_id.get(task.method_id)) and body_digest(
                method.body(source_of(self._project, method))
            ) != task.body_digest:
                problems.append(f"{task.method_id} has another body")
        self._require_all(frozen, problems)
        return [[by_id[one] for one in task.method_ids or [task.method_id]] for task in frozen.tasks]

    def _require_all(self, frozen: FrozenProject, problems: Sequence[str]) -> None:
        if problems:
            raise ProjectError(
                f"{self._project.name} differs from the frozen task set in {len(problems)} of its tasks: "
                f"{'; '.join(problems[:5])}. Use the project at {frozen.environment.revision}, or freeze a new set."
            )

    @functools.cached_property
    def _admission_key(self) -> str:
        settings, code = self._settings, code_digest("tasks", "judge", "java")
        if settings.dataset.kind == "commit":
            return fingerprint(settings.project, settings.test_evaluation, self._project.jdk.version, code)
        rules = settings.extraction.model_dump(include=admission.RULES)
        return fingerprint(
            self._project.fingerprint, self.baseline and self.baseline.identity, rules, settings.dataset.kind, code
        )

    @property
    def _known(self) -> dict[str, Decision]:
        return stored_decisions(self._settings.output.dir / "dataset.json", self._admission_key)

    def _decisions_folder(self, baseline: Baseline, extraction: ExtractionSettings) -> Path:
        rules = extraction.model_dump(include=admission.RULES)
        unseen = self.coverage.has_blind_spots and baseline.identity
        folder = self._project.cache / f"admission-{fingerprint(rules, unseen, code_digest('tasks', 'judge', 'java'))}"
        if self.survey and (earlier := self.survey.earlier_cache) and not folder.exists():
            with suppress(OSError):  # It may have been pruned, or have had other rules.
                shutil.copytree(earlier / folder.name, folder)
        return folder

    @contextmanager
    def admitting(self, rules: ExtractionSettings | None = None, *, quietly: bool = False) -> Iterator[Decide]:
        """Yield a function that decides which methods become tasks. It repeats no decision that is stored."""
        settings, project = self._settings, self._project
        if (baseline := self.baseline) is None:
            yield lambda methods: [Decision()] * len(methods)
            return
        known, rules = self._known if settings.dataset.kind == "method" else {}, rules or settings.extraction
        lost, judges = Reach(project.model, baseline.lost_classes), self._judges(baseline)
        checks = Admission(project, rules, self.coverage, lost, judges, self._decisions_folder(baseline, rules))
        with ExitStack() as stack:
            step = functools.cache(
                lambda: stack.enter_context(project.progress.step("Checking that tests notice a wrong body", "methods"))
            )

            def look_up(method: Method) -> Decision | None:
                return known.get(method.method_id) or checks.decided(method)

            def decide(methods: Sequence[Method]) -> list[Decision]:
                if undecided := [method for method in methods if not look_up(method)]:
                    quietly or step()
                    checks.decide(undecided)
                return list(filter(None, map(look_up, methods)))

            yield decide

    def _sampled(self, method: Method, decision: Decision) -> SampledMethod:
        source = source_of(self._project, method)
        sampled = SampledMethod(
            task_id=method.task_id(source),
            date=self.history.date_of(method),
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
