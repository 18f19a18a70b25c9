"""The coding agents of an experiment, and the cache that keeps any of their runs from being paid for twice."""

import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pytest_methodgen.coding.agent import CodingAgent, never_readable
from pytest_methodgen.coding.installation import Installation
from pytest_methodgen.coding.instruction import instruction_for
from pytest_methodgen.coding.outcome import Outcome
from pytest_methodgen.config.settings import Mode, Settings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.llm.proxy.journal import Journal
from pytest_methodgen.llm.proxy.relay import Relay
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.releases import ReleaseFinder, Releases
from pytest_methodgen.records import Task
from pytest_methodgen.run.models import Models
from pytest_methodgen.run.plan import Plan
from pytest_methodgen.run.released_runs import RELEASED_CODE, Limits, migrate_run
from pytest_methodgen.store.cache import cache_dir, load
from pytest_methodgen.store.files import file_digest, fingerprint, write_text
from pytest_methodgen.tasks.sampled import Sampled


def check_agent(mode: Mode, settings: Settings) -> None:
    """Raise unless the mode's agent is installed, and can be sealed in or is allowed to run without that."""
    assert mode.agent
    Containment.of(settings.test_evaluation)
    Installation.of(mode.agent, mode.name)


class CodingAgents:
    """This object makes each mode's agent for one project on first use, and runs it."""

    def __init__(
        self,
        settings: Settings,
        project: Project,
        project_fingerprint: Callable[[], str],
        containment: Callable[[], Containment],
        models: Models,
    ) -> None:
        self._project_fingerprint = project_fingerprint
        self._settings, self._project, self._containment, self._models = settings, project, containment, models
        self._agent = functools.cache(self._new_agent)
        self.identity = functools.cache(self._identity)
        self.releases = functools.cache(self._releases)

    def _new_agent(self, name: str) -> CodingAgent:
        threshold = self._settings.retrieval.near_duplicate_threshold
        return CodingAgent(self._settings.mode(name), self._project, self._containment(), threshold)

    def _limits(self, mode: Mode) -> Limits:
        assert mode.agent
        return Limits(mode.agent.timeout_seconds, self._settings.agents.budget(is_coding_agent=True))

    def _identity(self, name: str, released: Limits | None = None) -> str:
        """Return a digest of all that shapes a run of a mode's agent, apart from its task and its instruction.

        Our own code is no part of it. It was in the release, whose runs are found by their `released` limits.
        """
        settings, mode, installed = self._settings, self._settings.mode(name), None
        assert mode.agent
        with suppress(ConfigError):  # A mode that is only among the stored results need not be installed.
            installed = Installation.of(mode.agent, name).identity()
        limits = released or self._limits(mode)
        own = {"timeout_seconds": limits.seconds, "tests": mode.agent.tests}
        files = [(key, _digest(path)) for key, path in sorted(mode.agent.files.items())]
        return fingerprint(
            (self._project_fingerprint(), installed, own, *files),
            (self._models.get(mode.llm).identity()["backend"], mode.llm.model_name, mode.llm.extra_body),
            (limits.tokens, settings.retrieval.near_duplicate_threshold),
            (settings.test_evaluation.sandbox == "off", RELEASED_CODE if released else ""),
        )

    @functools.cached_property
    def _finder(self) -> ReleaseFinder:
        return ReleaseFinder(self._project, never_readable(self._project, self._containment()))

    def _releases(self, name: str) -> Releases:
        progress = self._project.progress
        with progress.step(f"Looking for copies of {self._project.name} that {name} could read"):
            return self._agent(name).releases(self._finder)

    def labels(self, name: str) -> tuple[str, ...]:
        return self._agent(name).labels(self.releases(name))

    def run(self, plan: Plan, sampled: Sampled, task: Task, mode: Mode, repeat: int) -> Outcome:
        assert mode.agent
        item = plan.labels[mode.name], sampled.method_id, repeat
        instruction = instruction_for(task, self._project.tool.command, shows_tests=mode.agent.tests == "visible")
        path = _file(self.identity(mode.name), *item, instruction)
        limits = self._limits(mode)
        for earlier in limits.as_released(self._settings.agents):
            if task.kind == "method" and not path.exists():
                old = _file(self._identity(mode.name, earlier), *item)
                migrate_run(old, path, task, sampled.tree(self._project), mode.llm, earlier.stops_raised_to(limits))
        if (outcome := load(path, Outcome, not_before=plan.not_before)) is None:
            journal = path.with_suffix(".jsonl")
            relay = Relay(self._models.get(mode.llm), limits.tokens, plan.cost_limit, Journal(journal, plan.not_before))
            releases = self.releases(mode.name) if sampled.commit else plan.releases[mode.name]
            outcome = self._agent(mode.name).run(sampled, relay, releases)
            if not outcome.fault:
                write_text(path, outcome.model_dump_json())
                journal.unlink(missing_ok=True)
        return outcome


def _digest(path: Path) -> list[tuple[str, str]]:
    return [
        (str(file.relative_to(path)), file_digest(file)) for file in (path, *sorted(path.rglob("*"))) if file.is_file()
    ]


def _file(*key: object) -> Path:
    name = fingerprint(*key)
    return cache_dir("replies", name[:2]) / f"{name}.json"
