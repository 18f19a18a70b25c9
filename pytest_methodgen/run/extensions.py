"""What plugins add to the built-in back ends, modes, retrievers, solvers and scorers."""

import importlib.util
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pytest

from pytest_methodgen import hookspecs
from pytest_methodgen.config.loading import ExperimentFile, load_experiment
from pytest_methodgen.config.settings import COMBINED, CONTEXTS, RAG, RETRIEVER_NAMES, SOLVERS, STRATEGIES, LlmSettings
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.llm.backends import BUILT_IN
from pytest_methodgen.llm.protocol import Backend
from pytest_methodgen.metrics.scorers import Scorer
from pytest_methodgen.records import Task
from pytest_methodgen.reports.spreadsheet import COLUMNS
from pytest_methodgen.results.layout import BUILT_IN_SCORES
from pytest_methodgen.retrieval.custom import Function
from pytest_methodgen.solvers.protocol import Solver
from pytest_methodgen.store.files import file_digest


@dataclass(frozen=True)
class Extensions:
    """Extensions hold all that plugins add, by name. Each process gathers them from the hooks with `from_hooks`."""

    backends: Mapping[str, Callable[[LlmSettings], Backend]] = field(default_factory=dict)
    modes: Mapping[str, Callable[[Task], str | None]] = field(default_factory=dict)
    retrievers: Mapping[str, Function] = field(default_factory=dict)
    solvers: Mapping[str, Solver] = field(default_factory=dict)
    scorers: Mapping[str, Scorer] = field(default_factory=dict)

    @classmethod
    def from_hooks(cls, hook: Any) -> Self:
        modes = _merged("mode", (*CONTEXTS, *STRATEGIES), hook.pytest_methodgen_modes())
        if name := next((name for name in modes if name.startswith(RAG)), None):
            raise ConfigError(f"A plugin adds the mode {name!r}, but `{RAG}` is for retrievers. Give it another name.")
        solvers = _merged("solver", (*CONTEXTS, *SOLVERS, *modes), hook.pytest_methodgen_solvers())
        scorers = _merged("scorer", (*BUILT_IN_SCORES, *COLUMNS), hook.pytest_methodgen_scorers())
        if name := next((name for name in (*solvers, *scorers) if not re.fullmatch(r"[A-Za-z]\w*", name)), None):
            raise ConfigError(
                f"A plugin adds {name!r}, but a name is a letter, then letters, digits or `_`. Rename it."
            )
        return cls(
            _merged("back end", BUILT_IN, hook.pytest_methodgen_backends()),
            modes,
            _merged("retriever", (*RETRIEVER_NAMES, "default", COMBINED), hook.pytest_methodgen_retrievers()),
            solvers,
            scorers,
        )

    def load(
        self, path: Path, *, overrides: Iterable[str] = (), output_dir: Path | None = None, needs_model: bool = True
    ) -> ExperimentFile:
        return load_experiment(
            path,
            overrides=list(overrides),
            output_dir=output_dir,
            extra_modes=self.modes,
            extra_backends=self.backends,
            extra_retrievers=self.retrievers,
            extra_solvers=self.solvers,
            needs_model=needs_model,
        )

    @property
    def all_modes(self) -> list[str]:
        return [*self.modes, *(RAG + name for name in self.retrievers)]

    def backend(self, settings: LlmSettings) -> Backend:
        if settings.backend in self.backends:
            filled = {"max_tokens": settings.reply_tokens, "temperature": settings.sent_temperature}
            return self.backends[settings.backend](settings.model_copy(update=filled))
        return BUILT_IN[settings.backend](settings)


def extensions_in(home: Path) -> Extensions:
    """Load extensions from installed pytest plugins, and each conftest.py from the working folder down to `home`."""
    plugins = pytest.PytestPluginManager()
    plugins.load_setuptools_entrypoints("pytest11")
    if not hasattr(plugins.hook, "pytest_methodgen_result") or not plugins.hook.pytest_methodgen_result.has_spec():
        plugins.add_hookspecs(hookspecs)
    for folder in (home, *home.parents):
        conftest = folder / "conftest.py"
        if conftest.is_file() and (folder == home or folder.is_relative_to(Path.cwd())):
            spec = importlib.util.spec_from_file_location("conftest", conftest)
            assert spec
            assert spec.loader
            module = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(module)
            except Exception as error:
                raise ConfigError(f"{conftest} cannot be imported: {error!r}. Mend it and run again.") from error
            plugins.register(module, str(conftest))
    return Extensions.from_hooks(plugins.hook)


def plugin_digest(function: Callable[..., object] | None) -> str | None:
    """Return a digest of the file that defines a solver or a scorer, so that editing it makes stored samples stale."""
    inner = getattr(function, "func", function)  # This looks inside a functools.partial.
    try:
        return file_digest(Path(inspect.getfile(inner if inspect.isroutine(inner) else type(inner))))
    except (TypeError, OSError):
        return None


def _merged(kind: str, built_in: Iterable[str], offers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for offer in offers:
        for name, value in offer.items():
            if name in merged or name in built_in:
                raise ConfigError(f"A plugin adds the {kind} {name!r}, but that name is taken. Give it another.")
            merged[name] = value
    return merged
