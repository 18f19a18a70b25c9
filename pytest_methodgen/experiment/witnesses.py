"""Making the calls of stored witnesses again."""

from collections.abc import Iterator
from contextlib import closing

from pytest_methodgen.errors import ConfigError
from pytest_methodgen.experiment.audit import require_same_project, stored_samples
from pytest_methodgen.experiment.experiment import ProjectExperiment
from pytest_methodgen.records import Record, Witness


class Rerun(Record):
    """A rerun sets a stored witness beside what its call shows in a new JVM."""

    task_id: str
    method_id: str
    mode: str
    generation: int
    repeats: bool
    witness: Witness
    """This is the stored witness if it does not repeat."""


def reruns(experiment: ProjectExperiment, task: str, mode: str | None) -> Iterator[Rerun]:
    """Rerun each witness whose task id or method id holds `task`, in one `mode` or in all."""
    found = [
        (sample, number, generation, generation.witness)
        for sample in stored_samples(experiment)
        if mode in (None, sample.mode)
        if any(task in name for name in (sample.task_id, sample.method_id, sample.method_id.replace("#", ".")))
        for number, generation in enumerate(sample.generations)
        if generation.witness
    ]
    if not found:
        return
    require_same_project(experiment)
    if not experiment.settings.runs_tests:
        raise ConfigError("A witness takes its objects from the tests, which are now off. Turn them on again.")
    methods = {method.method_id: method for method in experiment.preparation.extraction.methods}
    with closing(experiment.preparation.new_judge()) as judge:
        for sample, number, generation, stored in found:
            if generation.generated is None:
                raise ConfigError("The bodies were not saved. Run the experiment again with output.save_responses on.")
            body = generation.generated.removesuffix("}")
            fresh = judge.rerun(methods[sample.method_id], body, generation.imports, stored)
            names = sample.model_dump(include={"task_id", "method_id", "mode"})
            yield Rerun(**names, generation=number, repeats=fresh is not None, witness=fresh or stored)
