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
    """Enforces `experiment.max_cost`, of which each of the run's hosts has an equal share."""

    file: Path | None = None
    """The run's id and its cost so far are kept in this file, which its processes on one host share."""
    limit: float = 0.0
    run: str = ""
    hosts: int = 1

    @classmethod
    def of(cls, settings: Settings, run: str, hosts: int = 1) -> Self:
        if (limit := settings.experiment.max_cost) is None:
            return cls()
        return cls(cache_dir("spending") / fingerprint(settings.pooled_dir), limit, run, hosts)

    @property
    def _spent(self) -> float:
        run, _, spent = (self.file.read_text() if self.file and self.file.exists() else "").partition(" ")
        return float(spent) if spent and run == self.run else 0.0

    def check(self) -> None:
        """Raise if no further request may be made."""
        if self.file and (spent := self._spent) >= self.limit / self.hosts:
            who, share = ("This run", "") if self.hosts == 1 else ("This host", "its share of ")
            raise ModelUnavailableError(
                f"{who} has spent {spent:.4g}, which reaches {share}experiment.max_cost ({self.limit:g}). "
                "Run it again to resume: it pays for no reply twice, and may spend that much once more."
            )

    def add(self, cost: float | None) -> None:
        if self.file and cost:
            with lock_for(self.file):
                write_text(self.file, f"{self.run} {self._spent + cost!r}")


NO_LIMIT = CostLimit()
