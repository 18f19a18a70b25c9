"""The working parts of an experiment. Each is made when it is first needed, on the controller and workers alike."""

import functools
from pathlib import Path

from pytest_methodgen.config.settings import LlmSettings, Settings
from pytest_methodgen.experiment.extensions import Extensions
from pytest_methodgen.llm.model import Model
from pytest_methodgen.process.child import withhold
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.progress import Progress
from pytest_methodgen.project.build import Project
from pytest_methodgen.retrieval.index import index_of
from pytest_methodgen.retrieval.library import Library


class Parts:
    def __init__(
        self, file: Path, settings: Settings, extensions: Extensions, progress: Progress, *, not_before: float = 0.0
    ) -> None:
        self.file = file
        self.settings = settings
        self.extensions = extensions
        self.progress = progress
        self.not_before = not_before
        self._models: dict[str, Model] = {}
        self._llms = [settings.llm, *(llm for mode in settings.known_modes for llm in settings.llms_of(mode))]
        for llm in self._llms:
            if llm.key_variable:
                withhold(llm.key_variable)

    @functools.cached_property
    def project(self) -> Project:
        # Our own files may lie in the project's folder. Editing them must not count as a change to the project.
        ours = [self.file, *self._replay_files]
        return Project(
            self.settings.project, self.progress, test_task=self.settings.test_evaluation.task, leave_out=ours
        )

    @functools.cached_property
    def containment(self) -> Containment:
        settings = self.settings
        secret = [settings.output.dir, *self._replay_files, *filter(None, [settings.extraction.output])]
        return Containment.of(settings.test_evaluation, self.progress, secret)

    @property
    def _replay_files(self) -> list[Path]:
        return [llm.replay_file for llm in self._llms if llm.replay_file]

    @functools.cached_property
    def library(self) -> Library:
        return Library(
            lambda: index_of(self.project, with_tests=False),
            self.extensions.retrievers,
            self.file.parent,
            self.progress,
        )

    def model(self, mode: str) -> Model:
        return self.model_for(self.settings.llm_of(mode))

    def model_for(self, llm: LlmSettings) -> Model:
        """Modes and roles with equal settings share one model."""
        key = llm.model_dump_json()
        if key not in self._models:
            self._models[key] = Model(llm, self.extensions.backend(llm), not_before=self.not_before)
        return self._models[key]

    def close(self) -> None:
        for model in self._models.values():
            model.close()
