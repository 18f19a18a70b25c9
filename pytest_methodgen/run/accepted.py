"""The file beside an experiment that lists the differences which its user has accepted as no error."""

from dataclasses import replace
from pathlib import Path
from typing import Self, TypeVar

from pydantic import ConfigDict

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.records import BehaviourCheck, Record, Witness
from pytest_methodgen.results.record import Generation, Result

Check = TypeVar("Check", bound=BehaviourCheck)


class Difference(Record):
    task_id: str
    call: str
    where: str
    expected: str
    actual: str
    agreement: float = 0.0
    """A body with this witness and a lower agreement differs in more, so it is not covered."""


def difference_of(task_id: str, witness: Witness, agreement: float | None) -> Difference:
    shown = witness.model_dump(include={"call", "where", "expected", "actual"})
    return Difference(task_id=task_id, agreement=agreement or 0.0, **shown)


def accepted_file(experiment_file: Path) -> Path:
    return experiment_file.with_suffix(".accepted.json")


class Accepted(Record):
    """The accepted differences of an experiment. It marks the results that show one."""

    model_config = ConfigDict(extra="forbid")

    differences: tuple[Difference, ...] = ()

    @classmethod
    def beside(cls, experiment_file: Path) -> Self:
        path = accepted_file(experiment_file)
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError) as error:
            raise ConfigError(
                f"{path} cannot be read as accepted differences. Mend it, or delete it and use "
                "`methodgen witness --accept` again."
            ) from error

    def mark(self, task_id: str, check: Check) -> Check:
        if check.witness is None:
            return check
        known = (one for one in self.differences if one.agreement <= (check.agreement or 0.0))
        accepted = any(one == difference_of(task_id, check.witness, one.agreement) for one in known)
        return check.model_copy(update={"accepted": accepted})

    def mark_result(self, result: Result) -> Result:
        def marked(one: Generation) -> Generation:
            judgement = self.mark(result.task.task_id, one.judgement)
            return replace(one, judgement=judgement).with_scores({"strict_pass": judgement.is_strict})

        return replace(result, generations=tuple(marked(g) if g.judgement.witness else g for g in result.generations))
