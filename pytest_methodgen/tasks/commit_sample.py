"""Sampling a project's commits, newest first. Each is built and surveyed as a project of its own."""

from collections import Counter
from collections.abc import Callable, Sequence

from pytest_methodgen.config.settings import DatasetSettings
from pytest_methodgen.errors import ProjectError, ToolError
from pytest_methodgen.project.build import Project
from pytest_methodgen.project.commits import Commit, commits_in
from pytest_methodgen.records import Task
from pytest_methodgen.tasks.admission import Decision
from pytest_methodgen.tasks.commits import Rejected, screen
from pytest_methodgen.tasks.frozen import FrozenTask
from pytest_methodgen.tasks.sampled import SampledChange, class_of, clustered
from pytest_methodgen.tasks.task_set import TaskSet

_MOST_BROKEN = 10
"""After this many commits in a row that do not build, the older ones are not tried."""


class CommitSampler:
    """`admit` makes the task of a commit at that commit, or raises Rejected."""

    def __init__(self, project: Project, dataset: DatasetSettings, admit: Callable[[Commit], SampledChange]) -> None:
        self._project, self._dataset, self._admit = project, dataset, admit

    def commits(self) -> tuple[list[Commit], int]:
        """Return the chosen range, and how many of its commits `changed_since` has left out."""
        project, dataset = self._project, self._dataset
        commits = commits_in(project, dataset.commits or "HEAD", "dataset.commits")
        if not (ref := dataset.changed_since):
            return commits, 0
        newer = {
            one.hash for one in commits_in(project, f"{dataset.commits or 'HEAD'} ^{ref}", "dataset.changed_since")
        }
        return [one for one in commits if one.hash in newer], len(commits) - len(newer)

    def decide(self, commit: Commit, *, is_frozen: bool = False) -> SampledChange | Decision:
        progress = self._project.progress
        try:
            if not is_frozen:
                screen(self._project, commit, self._dataset)
            return self._admit(commit)
        except Rejected as rejected:
            return rejected.decision
        except (ProjectError, ToolError) as error:
            progress.say(f"The commit {commit.hash[:12]} is left out. {(reason := _cause(error))}")
            return Decision(filter="does_not_build", reason=reason)

    def sample(self, known: dict[str, Decision], fingerprint: str) -> TaskSet:
        """`known` has the rejections of an earlier run, which are not tried again."""
        dataset, (commits, older) = self._dataset, self.commits()
        tasks, rejected, broken = list[SampledChange](), dict[str, Decision](), 0
        for commit in commits:
            if len(tasks) == dataset.sample_count or broken == _MOST_BROKEN:
                break
            name = f"commit-{commit.hash[:12]}"
            found = known[name] if name in known and known[name].filter == "does_not_build" else self.decide(commit)
            if isinstance(found, SampledChange):
                siblings = sum(class_of(one.method_id) == class_of(found.method_id) for one in tasks)
                is_full = siblings == dataset.max_per_class
                found = (
                    Decision(filter="dataset.max_per_class", reason="its class has enough tasks") if is_full else found
                )
            if isinstance(found, Decision):
                rejected[name], broken = found, broken + (found.filter == "does_not_build")
            else:
                tasks, broken = [*tasks, found], 0
        dropped = Counter({"dataset.changed_since": older}) + Counter(str(one.filter) for one in rejected.values())
        dropped["older_builds" if broken == _MOST_BROKEN else "dataset.sample_count"] = (
            len(commits) - len(tasks) - len(rejected)
        )
        steps = ", ".join(
            [f"Funnel: {len(commits) + older} commits", *(f"-{n} {key}" for key, n in dropped.items() if n)]
        )
        if not tasks:
            last = "".join(f" The last is {name}: {one.reason}." for name, one in list(rejected.items())[-1:])
            raise ProjectError(
                f"No commit gives a task.{last} One that does changes main sources, and has tests that then pass. "
                f"Choose others with dataset.commits, or set dataset.kind to `feature`.\n{steps}"
            )
        self._project.progress.say(f"{steps}; {len(tasks)} sampled")
        if dropped["does_not_build"]:
            self._project.progress.say("To try again the commits that do not build, delete the results' dataset.json.")
        funnel = {"commits": len(commits) + older, **dropped, "sampled": len(tasks)}
        return TaskSet(
            tasks=tuple(clustered(tasks)), funnel=funnel, rejected=rejected, admission_fingerprint=fingerprint
        )

    def frozen(self, tasks: Sequence[FrozenTask]) -> TaskSet:
        """Admit a frozen set's commits again, since each has an environment of its own."""
        sampled = []
        for task in tasks:
            commits = commits_in(self._project, f"{task.commit}^!", "dataset.frozen")
            if isinstance(found := self.decide(commits[0], is_frozen=True), Decision):
                shown = Task(kind="commit", method_id=task.method_id, file_path=task.file_path, commit=task.commit)
                problem = f"This frozen task cannot be judged here: {found.reason}."
                found = SampledChange(kind="commit", task_id="", body="", shown=shown, why_unjudgeable=problem)
            sampled.append(found.model_copy(update={"task_id": task.task_id}))
        funnel = {"commits": len(tasks), "sampled": len(tasks)}
        return TaskSet(tasks=tuple(clustered(sampled)), funnel=funnel, rejected={}, admission_fingerprint="frozen")


def _cause(error: Exception) -> str:
    """Return an error's first line, with the cause that it announces."""
    lines = [line.strip() for line in str(error).splitlines()]
    cause = next((line for line in lines if not line.endswith(":")), "")
    return (f"{lines[0]} {cause}" if lines[0].endswith(":") else cause)[:400].rstrip(".")
