"""The controller: it prepares each experiment once, before any worker starts."""

import functools
import signal
import sys
import threading
import time
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Any

import pytest

from pytest_methodgen.config.search import load_search
from pytest_methodgen.config.sniffing import is_search_benchmark
from pytest_methodgen.errors import ConfigError, MethodgenError
from pytest_methodgen.experiment.extensions import Extensions
from pytest_methodgen.experiment.parts import Parts
from pytest_methodgen.experiment.plan import Plan
from pytest_methodgen.experiment.posting import Posting
from pytest_methodgen.experiment.preparation import Preparation
from pytest_methodgen.experiment.run import Run
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.progress import Progress, StatusLine, printable
from pytest_methodgen.retrieval.benchmark import SearchBenchmark, SearchPlan
from pytest_methodgen.session.collection import Collector
from pytest_methodgen.session.header import header_lines, selection_hints
from pytest_methodgen.session.hosts import (
    is_elsewhere,
    let_arguments_travel,
    other_hosts,
    prepare_hosts,
    relative_arguments,
)
from pytest_methodgen.session.recorder import Recorder
from pytest_methodgen.session.search import SearchCollector, SearchRecorder
from pytest_methodgen.session.ticker import Ticker


def start_controller(session: pytest.Session, files: Sequence[Path]) -> None:
    config = session.config
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    status = StatusLine.on(sys.stdout) if terminal else None

    def write(line: str) -> None:
        if terminal:
            terminal.write_line(line)
            terminal.flush()

    _end_in_order_on_sigterm(config)
    try:
        experiments = _load(config, files, Progress(write, status))
        searches = _load_searches(config, files, Progress(write, status))
        if searches and other_hosts(config):
            raise ConfigError("A search benchmark runs on one machine. Run it on its own, without --tx.")
        if config.option.collectonly or config.option.setuponly or config.option.setupplan:
            plans = [Preparation(parts).plan() for parts in experiments]
        else:
            plans = _start_runs(config, experiments)
        search_plans = [search.plan() for search in searches]
        controller = Controller(config, list(zip(plans, experiments, strict=True)), search_plans)
        if other_hosts(config):
            prepare_hosts(config, controller.postings(), Progress(write, status))
            let_arguments_travel(config)
    except MethodgenError as error:
        raise pytest.UsageError(printable(str(error))) from error
    except OSError as error:
        raise pytest.UsageError(
            f"Preparation failed: {error}. Mend that and run again; finished steps are kept."
        ) from error
    for plan, parts in zip(plans, experiments, strict=True):
        for hint in selection_hints(plan, config.option.keyword, config.option.markexpr, config.rootpath):
            parts.progress.say(hint)
    config.pluginmanager.register(controller, "methodgen-controller")
    config.pluginmanager.register(SearchCollector(config, list(zip(search_plans, searches, strict=True))))
    config.pluginmanager.register(SearchRecorder(config, search_plans))
    config.pluginmanager.register(Collector(config, list(zip(plans, experiments, strict=True))), "methodgen-collector")
    if terminal:
        # With -s, what the items print would run into the bar.
        config.pluginmanager.register(
            Ticker(session, terminal, None if config.getoption("capture", "no") == "no" else status)
        )


def worker_count(config: pytest.Config, files: Sequence[Path]) -> int:
    """For `-n auto`: enough to keep the cores and the endpoint busy."""
    try:
        all_settings = [parts.settings for parts in _load(config, files, Progress())]
    except MethodgenError as error:
        raise pytest.UsageError(str(error)) from error
    llms = [llm for one in all_settings for mode in one.experiment.modes for llm in one.llms_of(mode)]
    return max([core_count(), *(llm.max_concurrent_requests or 1 for llm in llms)])


def _overrides(config: pytest.Config) -> list[str]:
    return [
        *config.option.methodgen_set,
        *(["compilability.enabled=false"] if config.option.methodgen_skip_compilability else []),
        *(["test_evaluation.enabled=false"] if config.option.methodgen_skip_tests else []),
    ]


def _load(config: pytest.Config, files: Sequence[Path], progress: Progress) -> list[Parts]:
    option, extensions = config.option, Extensions.from_hooks(config.hook)
    # File times come from a coarser clock than this one.
    not_before = time.time() - 0.05 if option.methodgen_fresh else 0.0
    experiments: dict[Path, Parts] = {}
    for path in filterfalse(is_search_benchmark, files):
        file = extensions.load(path, overrides=_overrides(config), output_dir=option.methodgen_output_dir)
        if other := experiments.get(file.settings.output.dir):
            raise ConfigError(
                f"{other.file} and {file.path} would share {file.settings.output.dir}. Run them one by one."
            )
        if option.methodgen_fail_under is not None and not file.settings.runs_tests:
            raise ConfigError(f"--methodgen-fail-under needs pass@1, but tests are off for {file.path}. Turn them on.")
        for note in file.notes:
            progress.say(note)
        parts = Parts(file.path, file.settings, extensions, progress, not_before=not_before)
        config.add_cleanup(parts.close)
        experiments[file.settings.output.dir] = parts
    return list(experiments.values())


def _load_searches(config: pytest.Config, files: Sequence[Path], progress: Progress) -> list[SearchBenchmark]:
    own, retrievers = list(filter(is_search_benchmark, files)), Extensions.from_hooks(config.hook).retrievers
    if own and len(files) > 1 and config.option.methodgen_output_dir:
        raise ConfigError(f"{files[0]} and {files[1]} would share --methodgen-output-dir. Run them one by one.")
    overrides = config.option.methodgen_set if len(own) == len(files) else ()  # else they are the experiments' keys
    loaded = (load_search(path, overrides, config.option.methodgen_output_dir, retrievers) for path in own)
    return [SearchBenchmark(file, retrievers, progress) for file in loaded]


def _start_runs(config: pytest.Config, experiments: Sequence[Parts]) -> list[Plan]:
    runs = []
    for parts in experiments:
        runs.append(Run(parts))
        config.add_cleanup(runs[-1].close)
    for run in runs:
        run.check_early()
    plans = [run.start() for run in runs]
    config.pluginmanager.register(Recorder(config, list(zip(plans, runs, strict=True))), "methodgen-recorder")
    return plans


def _end_in_order_on_sigterm(config: pytest.Config) -> None:
    """As after Ctrl-C, so that a job that a scheduler cancels still leaves its reports and its JUnit XML."""
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)

        @config.add_cleanup
        def restore() -> None:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


class Controller:
    def __init__(
        self, config: pytest.Config, experiments: Sequence[tuple[Plan, Parts]], searches: Sequence[SearchPlan]
    ) -> None:
        self._config = config
        self._experiments = experiments
        self._searches = searches

    def postings(self) -> list[Posting]:
        return [Posting.of(plan, parts, _overrides(self._config)) for plan, parts in self._experiments]

    def pytest_report_header(self) -> list[str]:
        return [line for plan, parts in self._experiments for line in header_lines(plan, parts)]

    @functools.cached_property
    def _for_local_workers(self) -> dict[str, list[str]]:
        return {
            "plans": [plan.model_dump_json() for plan, _ in self._experiments],
            "searches": [plan.model_dump_json() for plan in self._searches],
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        """xdist would copy pytest itself into each host's working folder, which may be the user's project."""
        manager = self._config.pluginmanager.getplugin("dsession").nodemanager
        manager.roots = [root for root in manager.roots if root.name not in ("pytest", "_pytest")]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if is_elsewhere(node.gateway.spec):
            postings = [posting.model_dump_json() for posting in self.postings()]
            node.workerinput["methodgen"] = {"postings": postings, "arguments": relative_arguments(self._config)}
        else:
            node.workerinput["methodgen"] = self._for_local_workers | {"arguments": self._config.args}
