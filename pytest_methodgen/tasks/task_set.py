"""The task set of one project: choosing it, and dataset.json, which keeps that choice with the results."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pytest_methodgen.config.settings import DatasetSettings, Settings
from pytest_methodgen.errors import ProjectError
from pytest_methodgen.project.methods import Method, ranked
from pytest_methodgen.records import Record
from pytest_methodgen.store.files import read_json
from pytest_methodgen.tasks.admission import Decision
from pytest_methodgen.tasks.filters import Filter
from pytest_methodgen.tasks.sampled import Sampled, SampledMethod, class_of


class Funnel:
    """A funnel applies filters to a project's methods, and counts how many each one dropped."""

    def __init__(self, methods: Sequence[Method]) -> None:
        self.left = list(methods)
        self.total = len(methods)
        self.dropped: dict[str, int] = {}
        self.filtered: dict[str, list[str]] = {}
        """Each filter maps to the ids of the methods that it dropped."""
        if not methods:
            raise ProjectError("The project has no method with a body outside its tests. Check project.path.")

    def apply(self, filters: Iterable[Filter]) -> None:
        for key, keeps, explain in filters:
            kept = list(filter(keeps, self.left))
            self.dropped[key] = len(self.left) - len(kept)
            self.filtered[key] = sorted({one.method_id for one in self.left} - {one.method_id for one in kept})
            if not kept:
                raise self.emptied_by(key, f", because {explain(self.left)}")
            self.left = kept

    def emptied_by(self, key: str, detail: str = "") -> ProjectError:
        remedy = (
            f"Loosen {key}." if "." in key else "Check the project's tests, or set test_evaluation.enabled to false."
        )
        if key == "dataset.feature_size":
            remedy = "Lower dataset.feature_size, or set dataset.kind to `method`."
        if key == "lost_tests":
            remedy = "Give those tests what they need, or leave them out, as the warning above says."
        return ProjectError(f"No method is left: {key} dropped the last ones{detail}. {remedy}\n{self}")

    def __str__(self) -> str:
        steps = [f"-{count} {key.removeprefix('extraction.')}" for key, count in self.dropped.items() if count]
        return ", ".join([f"Funnel: {self.total} methods", *steps])


class TaskSet(Record):
    """A task set holds the tasks that preparation chose from one project, with the funnel and the rejections."""

    tasks: tuple[Sampled, ...]
    funnel: dict[str, int]
    rejected: dict[str, Decision]
    admission_fingerprint: str
    filtered: dict[str, list[str]] = {}

    def as_json(self, settings: Settings) -> dict[str, Any]:
        return {
            "sample_count": len(self.tasks),
            "seed": settings.dataset.random_seed,
            "min_coverage_ratio": settings.extraction.min_coverage_ratio,
            "kind": settings.dataset.kind,
            "methods": list(map(_row, self.tasks)),
            "funnel": self.funnel,
            "filtered": {key: names for key, names in self.filtered.items() if names},
            "rejected": [
                {"method_id": method_id, "reason": decision.reason, "filter": decision.filter}
                for method_id, decision in self.rejected.items()
            ],
            "admission_fingerprint": self.admission_fingerprint,
        }


def _row(sampled: Sampled) -> dict[str, Any]:
    if isinstance(sampled, SampledMethod):
        method = sampled.method
        own = {
            **{"method_id": method.method_id, "file_path": method.file_path, "class_fqn": method.class_fqn},
            **{"method_name": method.name, "statement_count": method.statement_count},
            "invocation_count": len(method.calls),
        }
    else:
        own = sampled.shown.model_dump(include={"method_id", "file_path", "class_fqn", "method_ids", "commit"})
    return {
        "task_id": sampled.task_id,
        **own,
        **sampled.coverage.model_dump(include={"coverage_ratio", "mutation_score"}, exclude_none=True),
        "tested": sampled.tested,
        **({"body_date": sampled.date} if sampled.date else {}),
        **({"literals": sampled.literals} if sampled.literals else {}),
    }


def stored_decisions(path: Path, admission_fingerprint: str) -> dict[str, Decision]:
    """Return what an earlier run into this folder decided. Admission can depend on the machine, so is not repeated."""
    try:
        stored = read_json(path)
        if stored["admission_fingerprint"] != admission_fingerprint:
            return {}
        return {row["method_id"]: Decision.model_validate(row) for row in stored["methods"] + stored["rejected"]}
    except (ValueError, KeyError, TypeError):
        return {}


def choose(
    funnel: Funnel, settings: DatasetSettings, decide: Callable[[Sequence[Method]], Sequence[Decision]]
) -> tuple[list[tuple[Method, Decision]], dict[str, Decision]]:
    """Return the first `sample_count` methods that are admitted, and those rejected on the way."""
    admitted: list[tuple[Method, Decision]] = []
    rejected: dict[str, Decision] = {}
    untried = ranked(funnel.left, settings.random_seed)
    wanted = len(untried) if settings.sample_count == "all" else settings.sample_count
    # No batch is larger than what is still missing, so the outcome is that of deciding one by one.
    while batch := _within_cap(untried, admitted, settings.max_per_class)[: wanted - len(admitted)]:
        taken = {method.method_id for method in batch}
        untried = [method for method in untried if method.method_id not in taken]
        for method, decision in zip(batch, decide(batch), strict=True):
            if decision.filter:
                rejected[method.method_id] = decision
                funnel.dropped[decision.filter] = funnel.dropped.get(decision.filter, 0) + 1
            else:
                admitted.append((method, decision))
    if not admitted:
        method_id, last = list(rejected.items())[-1]
        raise funnel.emptied_by(last.filter or "", f" ({method_id}: {last.reason})")
    if cap := settings.max_per_class:
        sizes = Counter(class_of(method.method_id) for method, _ in admitted)
        funnel.dropped["dataset.max_per_class"] = sum(sizes[class_of(method.method_id)] >= cap for method in untried)
    funnel.dropped["dataset.sample_count"] = len(untried) - funnel.dropped.get("dataset.max_per_class", 0)
    places = {method.method_id: at for at, method in enumerate(ranked(funnel.left, settings.random_seed))}
    return sorted(admitted, key=lambda pair: places[pair[0].method_id]), rejected


def _within_cap(untried: list[Method], admitted: Sequence[tuple[Method, Decision]], cap: int | None) -> list[Method]:
    sizes, kept = Counter(class_of(method.method_id) for method, _ in admitted), []
    for method in untried if cap else ():
        sizes[class_of(method.method_id)] += 1
        kept += [method] if sizes[class_of(method.method_id)] <= (cap or 0) else []
    return kept if cap else untried
