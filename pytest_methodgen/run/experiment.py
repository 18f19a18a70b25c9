"""An experiment on one project. This is where settings become objects, and each is handed what it uses."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pytest_methodgen.config.settings import STRATEGIES, Mode, Settings
from pytest_methodgen.errors import ProjectError, ToolError
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.judge.judge import Judge, judge_fingerprint
from pytest_methodgen.judge.pool import JudgePool
from pytest_methodgen.migration import project_digest
from pytest_methodgen.process.child import withhold
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.commits import git_top
from pytest_methodgen.project.repository import git_folders
from pytest_methodgen.retrieval.index import index_of
from pytest_methodgen.retrieval.library import Library
from pytest_methodgen.run.coding_agents import CodingAgents, check_agent
from pytest_methodgen.run.commits import OpenCommits, settings_at
from pytest_methodgen.run.extensions import Extensions, plugin_digest
from pytest_methodgen.run.models import Models
from pytest_methodgen.run.names import ProjectNames
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.prompting import Prompter
from pytest_methodgen.store.files import code_digest, fingerprint, read_json
from pytest_methodgen.tasks.filters import idle_patterns
from pytest_methodgen.tasks.preparation import Preparation
from pytest_methodgen.tasks.sampled import Sampled
from pytest_methodgen.tasks.starting_tree import StartingTree

T = TypeVar("T")


class ProjectExperiment:
    """An experiment turns one project's settings into objects, each on first use.

    A file with several projects gives one experiment for each. Creating one builds nothing and asks no model.
    """

    def __init__(
        self,
        file: Path,
        settings: Settings,
        extensions: Extensions,
        progress: Progress,
        *,
        models: Models | None = None,
        not_before: float = 0.0,
        origin: Project | None = None,
    ) -> None:
        """With an `origin`, the experiment is on one commit of that project."""
        self._origin = origin
        self._commits = OpenCommits(self._open_commit, ProjectExperiment.end_jvms)
        self.file = file
        self.settings = settings
        self.name = str(settings.project.name)
        self.extensions = extensions
        self.progress = progress
        self.not_before = not_before
        """Cached replies and verdicts from before this time are ignored."""
        self.models = models or Models(extensions.backend, progress, not_before)
        self._judges: JudgePool | None = None
        self.modes = {name: settings.mode(name) for name in settings.experiment.modes}
        llms = [settings.llm, *(llm for name in settings.known_modes for llm in settings.mode(name).llms)]
        self._replay_files = [llm.replay_file for llm in llms if llm.replay_file]
        self._accepted_file = file.with_suffix(".accepted.json")
        for variable in filter(None, (llm.key_variable for llm in llms)):
            withhold(variable)

    @functools.cached_property
    def project(self) -> Project:
        # Our own files may lie in the project's folder. Editing them must not count as a change to the project.
        ours = [self.file, self._accepted_file, *self._replay_files, *filter(None, [self.settings.dataset.frozen])]
        settings = self.settings
        task, origin = settings.test_evaluation.task, self._origin.source if self._origin else None
        return Project(settings.project, self.progress, test_task=task, leave_out=ours, origin=origin)

    @property
    def is_of_commits(self) -> bool:
        """Tell whether each task has a project of its own. The user's own state of it is then never built."""
        return self.settings.dataset.kind == "commit"

    @property
    def project_fingerprint(self) -> str:
        return "" if self.is_of_commits else self.project.fingerprint

    def at(self, commit: str | None) -> "ProjectExperiment":
        return self._commits[commit] if commit and self.is_of_commits else self

    def of(self, sampled: Sampled) -> "ProjectExperiment":
        """Return the experiment in whose project a task is judged."""
        return self.at(sampled.commit)

    def tree(self, sampled: Sampled) -> StartingTree:
        return sampled.tree(self.of(sampled).project)

    @property
    def built(self) -> "ProjectExperiment":
        """Return this experiment, or that of its newest commit, to tell which tools build the project."""
        tasks = self.preparation.task_set.tasks if self.is_of_commits else ()
        return self.at(next((one.commit for one in tasks if not one.why_unjudgeable), None))

    def _open_commit(self, commit: str) -> "ProjectExperiment":
        settings = settings_at(self.settings, self.project, commit)
        return ProjectExperiment(
            self.file,
            settings,
            self.extensions,
            Progress(),
            models=self.models,
            not_before=self.not_before,
            origin=self.project,
        )

    @functools.cached_property
    def containment(self) -> Containment:
        settings = self.settings
        secret = [settings.pooled_dir, self._accepted_file, *self._replay_files]
        secret += filter(None, [settings.extraction.output])
        if self._origin:  # It holds the later commits.
            top = git_top(self._origin)
            secret += [top, *git_folders(top)]
        return Containment.of(settings.test_evaluation, secret)

    @functools.cached_property
    def preparation(self) -> Preparation:
        return Preparation(
            self.settings,
            self.project,
            lambda: self.containment,
            self.judges,
            lambda commit: self.at(commit).preparation,
        )

    def judges(self, baseline: Baseline | None) -> JudgePool:
        """Return this process's pool for the project. Admission warms up its JVMs for the items that follow."""
        settings = self.settings.test_evaluation
        self._judges = self._judges or JudgePool(
            lambda: Judge(
                self.project,
                settings,
                self.containment,
                baseline,
                lambda: self.preparation.coverage,
                not_before=self.not_before,
            )
        )
        return self._judges

    def end_jvms(self) -> None:
        self._commits.close()
        if self._judges:
            self._judges.close()

    @functools.cached_property
    def library(self) -> Library:
        retrievers = self.extensions.retrievers
        return Library(lambda: index_of(self.project, with_tests=False), retrievers, self.file.parent, self.progress)

    @functools.cached_property
    def names(self) -> ProjectNames:
        return ProjectNames(self.project, lambda: self.preparation.extraction)

    @functools.cached_property
    def prompter(self) -> Prompter:
        seed = self.settings.experiment.shuffle_seed
        return Prompter(self.project, self.library, self.models, self.extensions.modes, seed, self.names)

    @functools.cached_property
    def coding_agents(self) -> CodingAgents:
        return CodingAgents(
            self.settings, self.project, lambda: self.project_fingerprint, lambda: self.containment, self.models
        )

    def measured_digest(self) -> str | None:
        """Return the digest of the project that the stored results are about, or None if none is stored."""
        run = read_json(self.settings.output.dir / "run.json")
        return project_digest(run, self.project.digest, self.project.digest_without)

    def check_settings(self) -> None:
        """Raise for a wrong model or retriever, or for want of a sandbox. A usage error must come before any build."""
        if self.settings.compilability.enabled:
            Containment.of(self.settings.test_evaluation)
        for mode in self.modes.values():
            if mode.agent:
                check_agent(mode, self.settings)
                if {"temperature", "max_tokens"} & self.settings.modes[mode.name].llm.keys():
                    unsent = "chooses its own temperature and max_tokens. To overrule it, use llm.extra_body"
                    self.progress.say(f"warning: the agent of {mode.name} {unsent}.")
            else:
                self.models.check_settings(mode)
            if mode.retrieval:
                self.library.check(mode.retrieval)

    def draft_plan(self) -> Plan:
        """Return enough of a plan to make prompts from. It needs no model's weights."""
        for retrieval in filter(None, (mode.retrieval for mode in self.modes.values())):
            self.library.prepare(retrieval)
        tasks = self.preparation.task_set.tasks
        for mode in self.modes.values():
            self.prompter.renaming(mode)  # This fills the cache, and fails once if it must.
        if any(mode.llm.training_cutoff for mode in self.modes.values()) and (
            why := self.preparation.history.why_undated
        ):
            self.progress.say(f"warning: llm.training_cutoff is given, but {self.name} {why}.")
        return Plan(
            file=self.file,
            settings=self.settings,
            project_fingerprint=self.project_fingerprint,
            tasks=tasks,
            baseline=self.preparation.baseline,
            provenance=self.project.provenance,
            windows=self.models.windows(list(self.modes.values())),
            fingerprints=dict.fromkeys(self.modes, ""),
            not_before=self.not_before,
        )

    def plan(self) -> Plan:
        draft, modes = self.draft_plan(), self.modes.values()
        designers = {mode.name: self.models.get(mode.designer_llm) for mode in modes if mode.designer_llm}
        known = {
            "designer_windows": {name: model.context_window() for name, model in designers.items()},
            "fingerprints": {mode.name: self.fingerprint_of(mode, draft.baseline) for mode in modes},
        }
        return draft.model_copy(update=known | self.sealing())

    def sealing(self) -> dict[str, Any]:
        """Return the fields of a plan that say what its coding agents and its generated code can read on this host."""
        names, agents = [mode.name for mode in self.modes.values() if mode.agent], self.built.coding_agents
        # With tests off, only a plugin's solver can still run code.
        running = [
            m for m in self.modes.values() if self.settings.runs_tests or m.solver not in ("single", *STRATEGIES)
        ]
        unsealed = {mode.name: ("unsealed",) for mode in running if self.settings.test_evaluation.sandbox == "off"}
        return {
            "releases": {name: agents.releases(name) for name in names},
            "labels": unsealed | {name: agents.labels(name) for name in names},
        }

    def fingerprint_of(self, mode: Mode, baseline: Baseline | None) -> str:
        """Return a digest of all that shapes a mode's samples, apart from the prompt.

        Unlike samples are never mixed.
        """
        settings, extensions = self.settings, self.extensions
        return fingerprint(
            self.project_fingerprint,
            settings.compilability.enabled
            and not self.is_of_commits
            and judge_fingerprint(self.project, settings.test_evaluation, baseline),
            settings.test_evaluation.differential,
            settings.extraction.mutant_count,
            [self.models.get(llm).identity() for llm in mode.llms],
            (mode.llm.num_generations, mode.llm.title),
            (mode.context, mode.context == "shuffled_augmentation" and settings.experiment.shuffle_seed),
            mode.retrieval and (mode.retrieval, self.library.identity(mode.retrieval)),
            (mode.solver, plugin_digest(extensions.solvers.get(mode.solver))),
            mode.solver in STRATEGIES and settings.agents.model_dump(exclude={"programmer", "test_designer"}),
            mode.agent and self.coding_agents.identity(mode.name),
            (settings.metrics, {name: plugin_digest(scorer) for name, scorer in extensions.scorers.items()}),
            (settings.output.save_prompts, settings.output.save_responses),
            code_digest("run", "tasks", "answers", "solvers", "java", "metrics", "retrieval", "results"),
        )

    def close(self) -> None:
        self.end_jvms()
        self.models.close()


@contextmanager
def open_experiments(
    file: Path, settings: Settings, extensions: Extensions, progress: Progress, not_before: float = 0.0
) -> Iterator[list[ProjectExperiment]]:
    """Yield an experiment for each of a file's projects, and close their JVMs and shared models afterwards."""
    with closing(Models(extensions.backend, progress, not_before)) as models, ExitStack() as stack:
        experiments = [
            ProjectExperiment(file, own, extensions, progress, models=models, not_before=not_before)
            for own in settings.by_project()
        ]
        for experiment in experiments:
            stack.callback(experiment.end_jvms)
        yield experiments


def on_each_project(
    experiments: Sequence[ProjectExperiment], work: Callable[[ProjectExperiment], T]
) -> tuple[list[tuple[ProjectExperiment, T]], dict[str, str]]:
    """Return what `work` makes of each project, and the error of each that cannot be used. Raise if none can."""
    done, failed, progress = [], {}, experiments[0].progress
    for experiment in experiments:
        if experiment.settings.projects:
            progress.say(f"Project {experiment.name}")
        try:
            done.append((experiment, work(experiment)))
        except (ProjectError, ToolError) as error:
            if not experiment.settings.projects:
                raise
            failed[experiment.name] = str(error)
            progress.say(f"warning: the project {experiment.name} is left out. {error}")
        if len(experiments) > 1:
            experiment.end_jvms()  # A process keeps the JVMs of one project at a time.
    if not done:
        raise ProjectError("\n".join(["No project can be used.", *(f"{name}: {why}" for name, why in failed.items())]))
    if not experiments[0].is_of_commits:
        methods = [method for experiment, _ in done for method in experiment.preparation.extraction.methods]
        for warning in idle_patterns(experiments[0].settings, methods):
            progress.say(f"warning: {warning}")
    return done, failed


def with_ambiguous_ids(plans: Sequence[Plan]) -> list[Plan]:
    """Tell each plan which of its method ids another project's plan has too."""
    counts = Counter(sampled.method_id for plan in plans for sampled in plan.tasks)
    shared = frozenset(method_id for method_id, count in counts.items() if count > 1)
    return [plan.model_copy(update={"ambiguous_ids": shared}) for plan in plans]
