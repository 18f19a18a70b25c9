"""What other plugins may add. A conftest.py or an installed pytest plugin implements these by name."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pytest_methodgen.config.settings import LlmSettings
    from pytest_methodgen.records import Task
    from pytest_methodgen.results.layout import Sample


@pytest.hookspec
def pytest_methodgen_backends() -> "Mapping[str, Callable[[LlmSettings], Any]] | None":
    """Return model back ends for `llm.backend`, by name. Each takes the `llm` settings and returns a `Backend`."""


@pytest.hookspec
def pytest_methodgen_modes() -> "Mapping[str, Callable[[Task], str | None]] | None":
    """Return modes for `experiment.modes`, by name. Each takes a `Task` and returns the text to put above it."""


@pytest.hookspec
def pytest_methodgen_retrievers() -> "Mapping[str, Callable[..., Iterable[Any]]] | None":
    """Return retrievers by name. Each takes a `Query` and the `Document`s it may see, and returns some, best first."""


@pytest.hookspec
def pytest_methodgen_solvers() -> "Mapping[str, Callable[[Task, Any], str]] | None":
    """Return solvers by name. Each takes a `Task` and its `SolverTools`, and gives the answer as text."""


@pytest.hookspec
def pytest_methodgen_scorers() -> "Mapping[str, Callable[[Task, str, str], float]] | None":
    """Return scorers by name. Each takes a `Task`, its true body and a generated one, and gives a number."""


@pytest.hookspec
def pytest_methodgen_result(sample: "Sample") -> None:
    """Receive each finished item on the controller, once its sample is stored. Reused items are included."""
