"""Asking the model about admitted methods while admission still checks the others."""

import logging
import queue
import threading

from pytest_methodgen.config.settings import CONTEXTS, Mode
from pytest_methodgen.experiment.experiment import ProjectExperiment
from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.experiment.solver_tools import Tools
from pytest_methodgen.experiment.task_set import SampledMethod
from pytest_methodgen.judge.designed.executor import ExecutorJvms
from pytest_methodgen.solvers.single import single_request

_log = logging.getLogger(__name__)


class EarlyRequests:
    """These requests only fill the reply cache, where the items then find their replies.

    They are made for single-request modes that ask a server and need no retrieval. The first fault ends them, and is
    left for an item to meet and report. After `close`, only the requests that are under way are finished.
    """

    def __init__(self, experiment: ProjectExperiment, threads: int) -> None:
        self._experiment = experiment
        self._threads = threads
        self._modes = [mode for mode in experiment.modes.values() if _can_be_early(mode)]
        self._waiting: queue.SimpleQueue[tuple[SampledMethod, Mode, int] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._has_started = self._has_ended = False

    def add(self, sampled: SampledMethod) -> None:
        """Queue the requests of a method that will be a task. Any thread may call this."""
        with self._lock:
            if self._modes and not self._has_started:
                self._has_started = True
                self._experiment.models.check_ready(self._modes)
                plan = self._experiment.plan_without_tasks()
                for _ in range(self._threads):
                    threading.Thread(target=self._ask, args=(plan,), daemon=True).start()
        for mode in self._modes:
            for repeat in range(mode.llm.num_generations):
                self._waiting.put((sampled, mode, repeat))

    def _ask(self, plan: Plan) -> None:
        experiment = self._experiment
        while (item := self._waiting.get()) and not self._has_ended:
            sampled, mode, repeat = item
            task = sampled.task(experiment.project)
            try:
                single_request(task, Tools(plan, sampled, task, mode, repeat, experiment.prompter, _no_jvms, ()))
            except Exception as error:
                _log.debug("Early requests end with %r", error)
                self._has_ended = True

    def close(self) -> None:
        self._has_ended = True
        for _ in range(self._threads):
            self._waiting.put(None)


def _can_be_early(mode: Mode) -> bool:
    return mode.solver == "single" and mode.llm.backend == "http" and mode.context in CONTEXTS and not mode.retrieval


def _no_jvms() -> ExecutorJvms:
    raise AssertionError("a single request runs no code")
