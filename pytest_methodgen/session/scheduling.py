"""Handing items to xdist's workers so that each stays on one project, whose JVMs it has warmed up."""

import functools
from collections import Counter

from xdist.scheduler import LoadScheduling
from xdist.workermanage import WorkerController


class ProjectScheduling(LoadScheduling):  # type: ignore[misc]
    """This scheduler keeps a worker on its project until that has no items left.

    The worker then helps where most is left per worker.
    """

    @functools.cached_property
    def _project_of_item(self) -> list[str]:
        return [nodeid.rpartition("/" if "/" in nodeid.partition("::")[2] else "::")[0] for nodeid in self.collection]

    @functools.cached_property
    def _project_of_worker(self) -> dict[WorkerController, str]:
        return {}

    def _send_tests(self, node: WorkerController, num: int) -> None:
        sent: list[int] = []
        # A worker starts an item only when it knows the next one, so it may need the first item of another project.
        while self.pending and len(sent) < num and (not sent or len(sent) + len(self.node2pending[node]) < 2):
            project = self._project_for(node)
            own = [item for item in self.pending if self._project_of_item[item] == project][: num - len(sent)]
            taken = set(own)
            self.pending[:] = [item for item in self.pending if item not in taken]
            sent += own
        if sent:
            self.node2pending[node].extend(sent)
            node.send_runtest_some(sent)

    def _project_for(self, node: WorkerController) -> str:
        left = Counter(self._project_of_item[item] for item in self.pending)
        if self._project_of_worker.get(node) not in left:
            workers = Counter(self._project_of_worker.values())
            self._project_of_worker[node] = max(
                left, key=lambda name: (not workers[name], left[name] / (workers[name] + 1))
            )
        return self._project_of_worker[node]
