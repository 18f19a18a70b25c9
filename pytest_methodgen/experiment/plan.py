"""What the controller hands to workers, and what comes back."""

from pathlib import Path
from typing import Self

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.experiment.dataset import Chosen
from pytest_methodgen.judge.baseline import Baseline
from pytest_methodgen.progress import printable
from pytest_methodgen.records import Record, Sample, Verdict

Scalar = bool | int | float | str


class Outcome(Record):
    """All that pytest shows of a sample."""

    verdict: Verdict
    """That of the first generation, unless any is not measured."""
    message: str
    properties: tuple[tuple[str, Scalar], ...]
    prompt_fingerprint: str

    @classmethod
    def of(cls, sample: Sample) -> Self:
        metrics = [(name, value) for name, value in sample.metrics if isinstance(value, bool | int | float)]
        details = sample.metrics.compile_errors or (sample.test_eval.error_messages if sample.test_eval else ())
        verdict, message = sample.verdict, "\n".join(details) or sample.reason or ""
        lost = [one for one in sample.generations if one.verdict is Verdict.NOT_MEASURED]
        if lost and verdict is not Verdict.NOT_MEASURED:
            verdict, message = (
                lost[0].verdict,
                f"{len(lost)} of {len(sample.generations)} generations: {lost[0].reason}",
            )
        return cls(
            verdict=verdict,
            message=printable(f"{verdict}: {message}"),
            properties=(
                ("method_id", sample.method_id),
                ("mode", sample.mode),
                ("verdict", sample.verdict.value),
                *metrics,
            ),
            prompt_fingerprint=sample.prompt_fingerprint,
        )


class Plan(Record):
    file: Path
    """On the controller."""
    settings: Settings
    project_fingerprint: str
    chosen: tuple[Chosen, ...]
    baseline: Baseline | None
    windows: dict[str, int | None]
    """The context window of each mode's model."""
    designer_windows: dict[str, int | None] = {}
    fingerprints: dict[str, str]
    """Of all that shapes each mode's samples, apart from the prompt."""
    stored: dict[str, dict[int, Outcome]] = {}
    """By mode and index: the samples that need no work if their prompt is unchanged."""
    not_before: float = 0.0
    """Cached replies and verdicts older than this are ignored."""
