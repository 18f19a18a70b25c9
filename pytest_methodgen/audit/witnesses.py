"""Finding stored witnesses, making their calls again, and accepting them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from pytest_methodgen.audit.verdicts import own_judges, require_same_project, stored_results, submission_of
from pytest_methodgen.errors import ConfigError
from pytest_methodgen.project.task_ids import names_task, parse_id
from pytest_methodgen.records import Record, Witness
from pytest_methodgen.results.folder import ResultsFolder
from pytest_methodgen.results.record import Result
from pytest_methodgen.run.accepted import Accepted, accepted_file, difference_of
from pytest_methodgen.run.experiment import ProjectExperiment
from pytest_methodgen.run.project_run import write_all_reports
from pytest_methodgen.store.files import write_json


class Found(Record):
    """A stored witness, with the generation that it belongs to."""

    task_id: str
    method_id: str
    mode: str
    generation: int
    agreement: float | None
    accepted: bool
    witness: Witness


class Rerun(Found):
    """Its witness is what the call shows in a new JVM, or the stored one if it does not repeat."""

    repeats: bool


@dataclass(frozen=True)
class Selection:
    task: str = ""
    mode: str | None = None
    generation: int | None = None

    def among(self, experiment: ProjectExperiment) -> Iterator[tuple[Result, Found]]:
        typed = parse_id(self.task)
        mode = self.mode or (typed.mode if typed else None)
        for result in stored_results(experiment):
            task = result.task
            if mode in (None, result.mode) and names_task(self.task, task.task_id, task.method_id):
                names = {"task_id": task.task_id, "method_id": task.method_id, "mode": result.mode}
                for number, one in enumerate(result.generations):
                    if one.judgement.witness and self.generation in (None, number):
                        shown = one.judgement.model_dump(include={"agreement", "accepted", "witness"})
                        yield result, Found(**names, generation=number, **shown)


def reruns(experiment: ProjectExperiment, selection: Selection) -> Iterator[Rerun]:
    if not (selected := list(selection.among(experiment))):
        return
    require_same_project(experiment)
    if not experiment.settings.runs_tests:
        raise ConfigError("A witness takes its objects from the tests, which are now off. Turn them on again.")
    with closing(own_judges(experiment)) as judges:
        for result, found in selected:
            if (generation := result.generations[found.generation]).body is None:
                raise ConfigError("The bodies were not saved. Run the experiment again with output.save_responses on.")
            fresh = judges[result.task.commit or ""].rerun(submission_of(experiment, result, generation), found.witness)
            yield Rerun(**dict(found) | {"witness": fresh or found.witness}, repeats=fresh is not None)


def accept(experiments: Sequence[ProjectExperiment], selection: Selection) -> list[Found]:
    """Record the selected differences of one task as no error, and bring the stored results up to date."""
    selected = [found for experiment in experiments for _, found in selection.among(experiment)]
    if len(tasks := sorted({found.task_id for found in selected})) > 1:
        raise ConfigError(f"{selection.task!r} matches several tasks with a witness: {', '.join(tasks)}. Name one.")
    if not selected:
        return []
    file, pooled_dir = experiments[0].file, experiments[0].settings.pooled_dir
    differences = (difference_of(one.task_id, one.witness, one.agreement) for one in selected)
    accepted = Accepted(differences=tuple(dict.fromkeys([*Accepted.beside(file).differences, *differences])))
    with ExitStack() as locks:
        folders = [
            (one, locks.enter_context(closing(ResultsFolder(one.settings.output.dir, one.progress))))
            for one in experiments
        ]
        write_json(accepted_file(file), accepted.model_dump())
        changed = []
        for experiment, folder in folders:
            for result in stored_results(experiment):
                if (marked := accepted.mark_result(result)) != result:
                    folder.save(marked)
                    changed.append(folder.path)
        for path in dict.fromkeys([*changed, pooled_dir]):
            write_all_reports(path)
    return [found.model_copy(update={"accepted": True}) for found in selected]
