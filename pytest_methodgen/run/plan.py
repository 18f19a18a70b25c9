"""What the controller hands to workers, and what pytest shows of an item."""

import secrets
from pathlib import Path
from typing import Self

from pydantic import Field

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.llm.cost_limit import CostLimit
from pytest_methodgen.progress import printable
from pytest_methodgen.project.releases import Releases
from pytest_methodgen.records import Provenance, Record, Verdict
from pytest_methodgen.results.record import Result
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.tasks.sampled import Sampled

Scalar = bool | int | float | str


class ItemStatus(Record):
    """An item's status is all that pytest shows of a result: its outcome, its message and its JUnit properties."""

    verdict: Verdict
    """The verdict is the first generation's, or `not_measured` if any generation is not measured."""
    message: str
    properties: tuple[tuple[str, Scalar], ...]
    prompt_fingerprint: str

    @classmethod
    def of(cls, result: Result) -> Self:
        task, first = result.task, result.generations[0]
        judgement, verdict = first.judgement, first.verdict
        details = judgement.compile_errors or (judgement.test_eval.error_messages if judgement.test_eval else ())
        message = "\n".join(details) or judgement.reason or ""
        lost = [one for one in result.generations if one.verdict is Verdict.NOT_MEASURED]
        if lost and verdict is not Verdict.NOT_MEASURED:
            verdict = Verdict.NOT_MEASURED
            message = f"{len(lost)} of {len(result.generations)} generations: {lost[0].judgement.reason}"
        properties = {
            "task_id": task.task_id,
            "project": task.project,
            "method_id": task.method_id,
            "kind": task.kind,
            "method_ids": " ".join(task.method_ids) or None,
            "commit": task.commit,
            "mode": result.mode,
            "model": result.model,
            **judgement.model_dump(mode="json", include={"verdict", "behaviour", "agreement"}),
            "cause": first.cause and first.cause.value,
            "cost": first.cost,
            "stopped_by": stop if (stop := first.usage.stop) != "exited" else None,
            "accepted": judgement.accepted or None,
            "labels": ", ".join(result.labels) or None,
        }
        return cls(
            verdict=verdict,
            message=printable(f"{verdict}: {message}"),
            properties=(*(pair for pair in properties.items() if pair[1] is not None), *sorted(first.scores.items())),
            prompt_fingerprint=result.prompt.fingerprint,
        )


class Plan(Record):
    """A plan carries all that preparation found out about one project, so that no worker has to repeat it."""

    file: Path
    """The path names the experiment file on the controller."""
    settings: Settings
    project_fingerprint: str
    provenance: Provenance
    tasks: tuple[Sampled, ...]
    baseline: Baseline | None
    windows: dict[str, int | None]
    """Each mode maps to the context window of its model."""
    designer_windows: dict[str, int | None] = {}
    fingerprints: dict[str, str]
    """Each mode maps to a digest of all that shapes its samples, apart from the prompt."""
    labels: dict[str, tuple[str, ...]] = {}
    releases: dict[str, Releases] = {}
    """Each coding agent's mode maps to the copies of the project that lie on this host."""
    stored: dict[str, dict[int, ItemStatus]] = {}
    """These samples, by mode and index, need no work if their prompt is unchanged."""
    accepted: Accepted = Accepted()
    ambiguous_ids: frozenset[str] = frozenset()
    """These method ids are among the tasks of several projects."""
    not_before: float = 0.0
    """Cached replies and verdicts from before this time are ignored."""
    secret: str = Field(default_factory=secrets.token_hex, repr=False)
    """With this, the processes of the run on one host find and trust each other."""
    run_id: str = ""
    """All plans of one pytest run have the same."""
    host_count: int = 1

    @property
    def cost_limit(self) -> CostLimit:
        return CostLimit.of(self.settings, self.run_id, self.host_count)

    @property
    def key(self) -> tuple[str, str]:
        """Name the plan among those of a pytest run."""
        return str(self.file), self.provenance.name
