"""Benchmark how well a code model writes the Java methods of a project, under pytest.

The names in `__all__` are the public ones. They are imported on first use, because every pytest run loads this package.
"""

import importlib
import logging
from typing import TYPE_CHECKING

_HOMES = {
    "callgraph.graph": ("CallGraph", "load_call_graph"),
    "errors": ("ConfigError", "MethodgenError", "ModelError", "ModelUnavailableError", "ProjectError", "ToolError"),
    "api": ("TaskJudge", "open_judge"),
    "llm.protocol": ("Backend",),
    "metrics.scorers": ("Scorer",),
    "records": ("Behaviour", "Judgement", "Reply", "Request", "Task", "Verdict", "Witness"),
    "results.layout": ("Sample",),
    "retrieval.corpus": ("Document",),
    "retrieval.protocol": ("Query",),
    "solvers.protocol": ("Solver", "SolverTools"),
}

__all__ = [
    "Backend",
    "Behaviour",
    "CallGraph",
    "ConfigError",
    "Document",
    "Judgement",
    "MethodgenError",
    "ModelError",
    "ModelUnavailableError",
    "ProjectError",
    "Query",
    "Reply",
    "Request",
    "Sample",
    "Scorer",
    "Solver",
    "SolverTools",
    "Task",
    "TaskJudge",
    "ToolError",
    "Verdict",
    "Witness",
    "load_call_graph",
    "open_judge",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())

if TYPE_CHECKING:
    from pytest_methodgen.api import TaskJudge, open_judge
    from pytest_methodgen.callgraph.graph import CallGraph, load_call_graph
    from pytest_methodgen.errors import (
        ConfigError,
        MethodgenError,
        ModelError,
        ModelUnavailableError,
        ProjectError,
        ToolError,
    )
    from pytest_methodgen.llm.protocol import Backend
    from pytest_methodgen.metrics.scorers import Scorer
    from pytest_methodgen.records import Behaviour, Judgement, Reply, Request, Task, Verdict, Witness
    from pytest_methodgen.results.layout import Sample
    from pytest_methodgen.retrieval.corpus import Document
    from pytest_methodgen.retrieval.protocol import Query
    from pytest_methodgen.solvers.protocol import Solver, SolverTools
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
