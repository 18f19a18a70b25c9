"""From an experiment file to a plan: build, extract, filter, take the baseline, admit."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext

from pytest_methodgen.errors import ProjectError
from pytest_methodgen.experiment import admission
from pytest_methodgen.experiment.admission import Admission, Decision
from pytest_methodgen.experiment.dataset import Chosen, Dataset, Funnel, choose, stored_decisions
from pytest_methodgen.experiment.filters import idle_patterns, static_filters
from pytest_methodgen.experiment.identity import mode_fingerprint
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.judge.baseline import Baseline, baseline_notes
from pytest_methodgen.judge.coverage import CoverageIndex
from pytest_methodgen.judge.judge import Judge
from pytest_methodgen.judge.reach import Reach
from pytest_methodgen.judge.survey import Survey, survey
from pytest_methodgen.llm.model import Model
from pytest_methodgen.llm.tokens import estimate_tokens
from pytest_methodgen.project.extraction import extract, source_of
from pytest_methodgen.project.methods import Extraction, Method
from pytest_methodgen.prompts.choosing import format_for, format_warnings
from pytest_methodgen.store.files import fingerprint


class Preparation:
    """Every step is cached by the project's content, so preparing again is quick."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.settings = parts.settings
        self._checked = False
        for mode in self.settings.experiment.modes:
            self._check_settings(parts.model(mode), mode)  # a usage error must come before any build
            if retrieval := self.settings.retrieval_of(mode):
                parts.library.check(retrieval)

    def check_models(self) -> None:
        if not self._checked:
            self._checked = True
            llms = (llm for mode in self.settings.experiment.modes for llm in self.settings.llms_of(mode))
            for model in dict.fromkeys(map(self.parts.model_for, llms)):
                title = f"Loading {model.settings.model_name}"  # which may mean downloading and converting it
                with self.parts.progress.step(title) if model.settings.backend == "local" else nullcontext():
                    warnings = model.check()
                self._warn(warnings)
                if not model.is_token and not model.settings.is_chat and (is_token := model.is_served_token()):
                    self._warn(format_warnings(model.settings, format_for(model.settings), is_token))

    def _check_settings(self, model: Model, mode: str) -> None:
        llm, is_token = model.settings, model.is_token
        chosen = format_for(llm, is_token)
        self._warn(format_warnings(llm, chosen, is_token) if is_token else [])
        is_greedy = not llm.temperature and llm.backend != "replay" and self.settings.strategy_of(mode) != "resample"
        if is_greedy and llm.num_generations > 1:
            repeats = f"at temperature 0 the {llm.num_generations} generations of a method are all but the same"
            self._warn([f"{repeats}, so pass@k says no more than pass@1. Raise llm.temperature, to 0.8 say."])

    def _warn(self, warnings: Sequence[str]) -> None:
        for warning in warnings:
            self.parts.progress.say(f"warning: {warning}")

    @functools.cached_property
    def extraction(self) -> Extraction:
        return extract(self.parts.project)

    @functools.cached_property
    def _survey(self) -> Survey | None:
        if not self.settings.runs_tests:
            return None
        found = survey(self.parts.project, self.parts.containment, self.settings.test_evaluation.timeout_seconds)
        for line in baseline_notes(found.baseline, fast=self.settings.test_evaluation.judge == "fast"):
            self.parts.progress.say(line)
        if not found.baseline.used_tests.green and self.settings.extraction.require_test_coverage is not False:
            project = self.parts.project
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
        return self._survey.baseline if self._survey else None

    @functools.cached_property
    def coverage(self) -> CoverageIndex:
        assert self._survey, "there is coverage only when tests are on"
        return CoverageIndex(self.parts.project, self._survey.coverage, self._survey.baseline)

    def new_judge(self, **changes: str) -> Judge:
        settings = self.settings.test_evaluation.model_copy(update=changes)
        return Judge(self.parts.project, settings, self.parts.containment, self.baseline)

    @functools.cached_property
    def dataset(self) -> Dataset:
        project, settings = self.parts.project, self.settings
        sizes: dict[str, int] = {}

        def file_tokens(method: Method) -> int:
            if method.file_path not in sizes:
                sizes[method.file_path] = estimate_tokens(source_of(project, method).text)
            return sizes[method.file_path]

        self._warn(list(idle_patterns(settings, self.extraction.methods)))
        funnel = Funnel(self.extraction.methods)
        funnel.apply(static_filters(settings, file_tokens))
        rules = settings.extraction.model_dump(include=admission.RULES)
        key = fingerprint(project.fingerprint, self.baseline and self.baseline.identity, rules, admission.VERSION)
        with self._deciding(key) as decide:
            admitted, rejected = choose(funnel, settings.dataset, decide)
        self.parts.progress.say(f"{funnel}; {len(admitted)} sampled")
        return Dataset(
            chosen=tuple(self._chosen(method, decision) for method, decision in admitted),
            funnel={"methods": funnel.total, **funnel.dropped, "sampled": len(admitted)},
            rejected=rejected,
            admission_fingerprint=key,
        )

    @contextmanager
    def _deciding(self, key: str) -> Iterator[Callable[[Sequence[Method]], list[Decision]]]:
        if not self.settings.runs_tests:
            yield lambda methods: [Decision()] * len(methods)
            return
        project, known = self.parts.project, stored_decisions(self.settings.output.dir / "dataset.json", key)
        # Always the fast judge, so that the sample does not depend on which one judges the model.
        new_judge = functools.partial(self.new_judge, judge="fast")
        lost = Reach(project.model, self.baseline.lost_classes if self.baseline else ())
        folder = project.cache / f"admission-{key}"
        door = Admission(project, self.settings.extraction, self.coverage, lost, new_judge, folder)
        with ExitStack() as stack, closing(door):
            step = functools.cache(
                lambda: stack.enter_context(project.progress.step("Checking that tests notice a wrong body", "methods"))
            )

            def look_up(method: Method) -> Decision | None:
                return known.get(method.method_id) or door.decided(method)

            def decide(methods: Sequence[Method]) -> list[Decision]:
                if undecided := [method for method in methods if not look_up(method)]:
                    step()
                    door.decide(undecided)
                return list(filter(None, map(look_up, methods)))

            yield decide

    def _chosen(self, method: Method, decision: Decision) -> Chosen:
        body = method.body(source_of(self.parts.project, method))
        chosen = Chosen(method=method, body=body, outline=self.extraction.outline(method))
        if not self.settings.runs_tests:
            return chosen
        covering = self.coverage.covering(method) if decision.tested else None
        return chosen.model_copy(update={"covering": covering, "coverage": self.coverage.describe(method)})

    def fingerprint_of(self, mode: str) -> str:
        return mode_fingerprint(self.parts, self.baseline, mode)

    def windows(self) -> dict[str, int | None]:
        """The context window of each mode's model."""
        windows = {mode: self.parts.model(mode).context_window() for mode in self.settings.experiment.modes}
        llms = [self.settings.llm_of(mode) for mode, window in windows.items() if window is None]
        if any(llm.context_window is None and llm.backend != "replay" for llm in llms):
            self.parts.progress.say(
                "The model's context window is unknown, so no prompt is trimmed. Set llm.context_window."
            )
        return windows

    def draft(self) -> Plan:
        """Enough of a plan to make prompts from. It needs no model's weights."""
        for retrieval in filter(None, map(self.settings.retrieval_of, self.settings.experiment.modes)):
            self.parts.library.prepare(retrieval)
        return Plan(
            file=self.parts.file,
            settings=self.settings,
            project_fingerprint=self.parts.project.fingerprint,
            chosen=self.dataset.chosen,
            baseline=self.baseline,
            windows=self.windows(),
            fingerprints=dict.fromkeys(self.settings.experiment.modes, ""),
            not_before=self.parts.not_before,
        )

    def plan(self) -> Plan:
        draft, modes = self.draft(), self.settings.experiment.modes
        designers = {mode: llm for mode in modes if (llm := self.settings.designer_of(mode))}
        known = {
            "designer_windows": {mode: self.parts.model_for(llm).context_window() for mode, llm in designers.items()},
            "fingerprints": {mode: self.fingerprint_of(mode) for mode in modes},
        }
        return draft.model_copy(update=known)
