"""What the controller hands to workers, and what pytest shows of an item."""

import secrets
from pathlib import Path
from typing import Self

from pydantic import Field

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.progress import printable
from pytest_methodgen.project.releases import Releases
from pytest_methodgen.records import Provenance, Record, Sample, Verdict
from pytest_methodgen.results import GenerationResult
from pytest_methodgen.run.accepted import Accepted
from pytest_methodgen.tasks.task_set import SampledMethod

Scalar = bool | int | float | str


class ItemStatus(Record):
    """An item's status is all that pytest shows of a sample: its outcome, its message and its JUnit properties."""

    verdict: Verdict
    """The verdict is the first generation's, or `not_measured` if any generation is not measured."""
    message: str
    properties: tuple[tuple[str, Scalar], ...]
    prompt_fingerprint: str

    @classmethod
    def of(cls, sample: Sample) -> Self:
        details = sample.metrics.compile_errors or (sample.test_eval.error_messages if sample.test_eval else ())
        verdict, message = sample.verdict, "\n".join(details) or sample.reason or ""
        lost = [one for one in sample.generations if one.verdict is Verdict.NOT_MEASURED]
        if lost and verdict is not Verdict.NOT_MEASURED:
            verdict = Verdict.NOT_MEASURED
            message = f"{len(lost)} of {len(sample.generations)} generations: {lost[0].reason}"
        names = sample.model_dump(mode="json", include={"task_id", "project", "method_id", "mode", "model", "verdict"})
        names |= sample.model_dump(mode="json", include={"behaviour", "agreement", "cause", "cost"}, exclude_none=True)
        names |= {"accepted": True} if sample.accepted else {}
        names |= {"labels": ", ".join(sample.labels)} if sample.labels else {}
        return cls(
            verdict=verdict,
            message=printable(f"{verdict}: {message}"),
            properties=(*names.items(), *GenerationResult.of(sample).scores.items()),
            prompt_fingerprint=sample.prompt_fingerprint,
        )


class Plan(Record):
    """A plan carries all that preparation found out about one project, so that no worker has to repeat it."""

    file: Path
    """The path names the experiment file on the controller."""
    settings: Settings
    project_fingerprint: str
    provenance: Provenance
    methods: tuple[SampledMethod, ...]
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

    @property
    def key(self) -> tuple[str, str]:
        """Name the plan among those of a pytest run."""
        return str(self.file), self.provenance.name
