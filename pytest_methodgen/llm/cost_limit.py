"""The limit on what one run may pay for its requests."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pytest_methodgen.config.settings import Settings
from pytest_methodgen.errors import ModelUnavailableError
from pytest_methodgen.store.cache import cache_dir, lock_for
from pytest_methodgen.store.files import fingerprint, write_text


@dataclass(frozen=True)
class CostLimit:
    """Enforces `experiment.max_cost`. Without a limit it does nothing."""

    file: Path | None = None
    """The cost so far is kept in this file, which all processes of the run share."""
    limit: float = 0.0

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Return the limit of the run that holds this experiment's results folder."""
        if (limit := settings.experiment.max_cost) is None:
            return cls()
        return cls(cache_dir("spending") / fingerprint(settings.pooled_dir), limit)

    def start(self) -> None:
        if self.file:
            write_text(self.file, "0")

    def check(self) -> None:
        """Raise if no further request may be made."""
        if self.file and (spent := float(self.file.read_text())) >= self.limit:
            raise ModelUnavailableError(
                f"This run has spent {spent:.4g}, which reaches experiment.max_cost ({self.limit:g}). "
                "Run it again to resume: it pays for no reply twice, and may spend that much once more."
            )

    def add(self, cost: float | None) -> None:
        if self.file and cost:
            with lock_for(self.file):
                write_text(self.file, repr(float(self.file.read_text()) + cost))


NO_LIMIT = CostLimit()
