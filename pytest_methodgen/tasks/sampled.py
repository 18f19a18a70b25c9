"""Our side of a task. It holds the true code, so no solver may see it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from pytest_methodgen.java.names import package_and_class
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.extraction import source_of
from pytest_methodgen.project.methods import Method
from pytest_methodgen.records import MethodCoverage, Outline, Record, Task
from pytest_methodgen.tasks.starting_tree import StartingTree


class _Sampled(Record):
    task_id: str
    body: str
    """This is a method's true body, or the lines that a larger task's true patch adds."""
    tested: bool = False
    test_seconds: float = 0.0
    """The build takes this long over the test classes that run the task's methods."""
    coverage: MethodCoverage = MethodCoverage()
    date: str | None = None
    """On this day the true code last changed, if git knows that."""
    why_unjudgeable: str | None = None
    """This says why a task of a frozen set cannot be judged on this machine."""
    literals: tuple[str, ...] = ()
    """The tests demand these literals, and the task's files do not show them."""
    cluster: str = ""
    """Tasks that share code have the same cluster. A method has none, since its class serves."""
    judged_by: str = ""
    """A commit has a build and tests of its own, and this is the fingerprint of their judge."""


class SampledMethod(_Sampled):
    kind: Literal["method"] = "method"
    method: Method
    body_line: int = 1
    outline: Outline

    @property
    def method_id(self) -> str:
        return self.method.method_id

    @property
    def methods(self) -> tuple[Method, ...]:
        return (self.method,)

    @property
    def commit(self) -> None:
        return None

    def task(self, project: Project) -> Task:
        return self.method.task(source_of(project, self.method), self.task_id, project.name)

    def tree(self, project: Project) -> StartingTree:
        return StartingTree(project, self.task(project))


class SampledChange(_Sampled):
    """A change is a task of several methods or files: a feature or a commit."""

    kind: Literal["feature", "commit"]
    shown: Task
    methods: tuple[Method, ...] = ()
    """The true patch writes or changes these methods, private helpers included."""
    added: tuple[str, ...] = ()
    """The true patch adds these files."""
    true_patch: str = ""
    language_level: int = 0
    target_tests: tuple[str, ...] = ()
    """A commit has written these tests. They are named only where the tests do not compile before the patch."""

    @property
    def method_id(self) -> str:
        return self.shown.method_id

    @property
    def commit(self) -> str | None:
        return self.shown.commit

    def task(self, project: Project) -> Task:
        return self.shown.model_copy(update={"task_id": self.task_id, "project": project.name})

    def tree(self, project: Project) -> StartingTree:
        """Return the starting tree. A commit needs the project as it is at that commit."""
        return StartingTree(project, self.task(project), self.added)


Sampled = Annotated[SampledMethod | SampledChange, Field(discriminator="kind")]


def class_of(method_id: str) -> str:
    """Return the top-level class of a method or a task, with its package."""
    return ".".join(package_and_class(method_id.partition("#")[0]))


def clustered(tasks: Sequence[SampledChange]) -> list[SampledChange]:
    """Put tasks into one cluster if their main class is the same, or if they change the same method."""
    clusters: list[set[str]] = []
    for task in tasks:
        own = {class_of(task.method_id), *(method.method_id for method in task.methods)}
        apart = [other for other in clusters if own.isdisjoint(other)]
        clusters = [*apart, own.union(*(other for other in clusters if other not in apart))]
    names = {name: min(one for one in cluster if "#" not in one) for cluster in clusters for name in cluster}
    return [task.model_copy(update={"cluster": names[class_of(task.method_id)]}) for task in tasks]
