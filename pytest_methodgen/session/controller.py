"""The controller: it prepares each experiment once, before any worker starts."""

import functools
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from itertools import filterfalse
from pathlib import Path
from typing import Any

import pytest

from pytest_methodgen.config.search import load_search
from pytest_methodgen.config.sniffing import is_search_benchmark
from pytest_methodgen.errors import ConfigError, MethodgenError
from pytest_methodgen.process.cores import core_count
from pytest_methodgen.progress import Progress, StatusLine, printable
from pytest_methodgen.reports.gate import blind_spots
from pytest_methodgen.reports.reading import StoredRun
from pytest_methodgen.results.folder import ResultsFolder
from pytest_methodgen.retrieval.benchmark import SearchBenchmark, SearchPlan
from pytest_methodgen.run.experiment import open_experiments
from pytest_methodgen.run.extensions import Extensions
from pytest_methodgen.run.project_run import ProjectRun
from pytest_methodgen.run.remote import RemotePlan
from pytest_methodgen.session.collection import Collector
from pytest_methodgen.session.header import header_lines, sample_warnings, selection_hints
from pytest_methodgen.session.hosts import (
    host_count,
    is_elsewhere,
    let_arguments_travel,
    other_hosts,
    prepare_hosts,
    relative_arguments,
)
from pytest_methodgen.session.lean_reports import LeanReports
from pytest_methodgen.session.prepared import PreparedFile
from pytest_methodgen.session.recorder import Recorder
from pytest_methodgen.session.search import SearchRecorder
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
        prepared = _load(config, files, Progress(write, status))
        searches = _load_searches(config, files, Progress(write, status))
        if searches and other_hosts(config):
            raise ConfigError("A search benchmark runs on one machine. Run it on its own, without --tx.")
        for experiment in (experiment for file in prepared for experiment in file.experiments):
            experiment.check_settings()
        writes_results = not (config.option.collectonly or config.option.setuponly or config.option.setupplan)
        baseline = _baseline(config, prepared, Progress(write, status))
        if writes_results:
            _open_results_folders(config, prepared)
        for file in prepared:
            file.prepare(host_count(config))
        if writes_results:
            config.pluginmanager.register(Recorder(config, prepared, baseline), "methodgen-recorder")
        search_plans = [search.plan() for search in searches]
        controller = Controller(config, prepared, search_plans)
        if other_hosts(config):
            prepare_hosts(config, controller.remote_plans(), Progress(write, status))
            let_arguments_travel(config)
    except MethodgenError as error:
        raise pytest.UsageError(printable(str(error))) from error
    except OSError as error:
        raise pytest.UsageError(
            f"Preparation failed: {error}. Mend that and run again; finished steps are kept."
        ) from error
    for file in prepared:
        plans = [plan for plan, _ in file.plans]
        hints = selection_hints(plans, config.option.keyword, config.option.markexpr, config.rootpath)
        for line in (*sample_warnings(plans), *hints):
            file.experiments[0].progress.say(line)
    config.pluginmanager.register(controller, "methodgen-controller")
    config.pluginmanager.register(SearchRecorder(config, search_plans))
    collector = Collector(config, controller.plans, controller.failed, list(zip(search_plans, searches, strict=True)))
    config.pluginmanager.register(collector, "methodgen-collector")
    if terminal:
        config.pluginmanager.register(LeanReports(config, terminal, [file.path.name for file in prepared]))
        # With -s, what the items print would run into the bar.
        config.pluginmanager.register(
            Ticker(session, terminal, None if config.getoption("capture", "no") == "no" else status)
        )


def worker_count(config: pytest.Config, files: Sequence[Path]) -> int:
    """Return the number of workers for `-n auto`, which is enough to keep the cores and the endpoint busy."""
    try:
        all_settings = [file.settings for file in _load(config, files, Progress())]
    except MethodgenError as error:
        raise pytest.UsageError(str(error)) from error
    return max([core_count(), *(settings.most_concurrent_requests for settings in all_settings)])


def _overrides(config: pytest.Config) -> list[str]:
    return [
        *config.option.methodgen_set,
        *(["compilability.enabled=false"] if config.option.methodgen_skip_compilability else []),
        *(["test_evaluation.enabled=false"] if config.option.methodgen_skip_tests else []),
    ]


def _load(config: pytest.Config, files: Sequence[Path], progress: Progress) -> list[PreparedFile]:
    option, extensions = config.option, Extensions.from_hooks(config.hook)
    # File times come from a coarser clock than this one.
    not_before = time.time() - 0.05 if option.methodgen_fresh else 0.0
    experiments: dict[Path, PreparedFile] = {}
    for path in filterfalse(is_search_benchmark, files):
        file = extensions.load(path, overrides=_overrides(config), output_dir=option.methodgen_output_dir)
        if other := experiments.get(file.settings.output.dir):
            raise ConfigError(
                f"{other.path} and {file.path} would share {file.settings.output.dir}. Run them one by one."
            )
        if option.methodgen_fail_under is not None and not file.settings.runs_tests:
            raise ConfigError(f"--methodgen-fail-under needs pass@1, but tests are off for {file.path}. Turn them on.")
        for note in file.notes:
            progress.say(note)
        config.add_cleanup((stack := ExitStack()).close)
        projects = stack.enter_context(open_experiments(file.path, file.settings, extensions, progress, not_before))
        experiments[file.settings.output.dir] = PreparedFile(file.path, file.settings, projects)
    return list(experiments.values())


def _baseline(config: pytest.Config, files: Sequence[PreparedFile], progress: Progress) -> StoredRun | None:
    """Open the results that the run is held against, so that a mistake shows before anything is paid for."""
    if (given := config.option.methodgen_baseline) is None:
        return None
    folder = (config.invocation_params.dir / given.expanduser()).resolve()
    if len(files) != 1:
        raise ConfigError("--methodgen-baseline goes with one experiment. Name its file alone.")
    if not folder.is_dir():
        raise ConfigError(f"--methodgen-baseline: there is no folder {folder}. Name the output.dir of an earlier run.")
    settings = files[0].settings
    if folder.is_relative_to(settings.output.dir) and "set-aside" not in folder.parts:
        raise ConfigError(f"--methodgen-baseline: this run writes to {folder}. Copy that folder, and name the copy.")
    baseline = StoredRun(folder, progress)
    if set(baseline.modes).isdisjoint(settings.experiment.modes):
        raise ConfigError(
            f"--methodgen-baseline: {folder} has only {', '.join(baseline.modes)}. Run one of those modes."
        )
    for line in blind_spots(baseline, settings.experiment.modes):
        progress.say(f"warning: {line}")
    return baseline


def _load_searches(config: pytest.Config, files: Sequence[Path], progress: Progress) -> list[SearchBenchmark]:
    own, retrievers = list(filter(is_search_benchmark, files)), Extensions.from_hooks(config.hook).retrievers
    if own and len(files) > 1 and config.option.methodgen_output_dir:
        raise ConfigError(f"{files[0]} and {files[1]} would share --methodgen-output-dir. Run them one by one.")
    overrides = config.option.methodgen_set if len(own) == len(files) else ()  # else they are the experiments' keys
    loaded = (load_search(path, overrides, config.option.methodgen_output_dir, retrievers) for path in own)
    return [SearchBenchmark(file, retrievers, progress) for file in loaded]


def _open_results_folders(config: pytest.Config, files: Sequence[PreparedFile]) -> None:
    config.add_cleanup((stack := ExitStack()).close)
    for file in files:
        if file.settings.projects:  # This locks the pool's folder too.
            stack.enter_context(closing(ResultsFolder(file.settings.output.dir, file.experiments[0].progress)))
        file.runs = {one.name: stack.enter_context(closing(ProjectRun(one))) for one in file.experiments}
    for run in (run for file in files for run in file.runs.values()):
        run.check_early()


def _end_in_order_on_sigterm(config: pytest.Config) -> None:
    """Treat SIGTERM like Ctrl-C, so that a job that a scheduler cancels still leaves its reports and its JUnit XML."""
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)

        @config.add_cleanup
        def restore() -> None:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


class Controller:
    """This plugin prints the header, and hands the plans to xdist's workers as they start."""

    def __init__(self, config: pytest.Config, files: Sequence[PreparedFile], searches: Sequence[SearchPlan]) -> None:
        self._config = config
        self._files = files
        self._searches = searches
        self.plans = [pair for file in files for pair in file.plans]
        self.failed = {str(file.path): file.failed for file in files}

    def remote_plans(self) -> list[RemotePlan]:
        return [RemotePlan.of(plan, experiment, _overrides(self._config)) for plan, experiment in self.plans]

    def pytest_report_header(self) -> list[str]:
        return [line for file in self._files for line in header_lines(file)]

    @functools.cached_property
    def _for_local_workers(self) -> dict[str, Any]:
        return {
            "plans": [plan.model_dump_json() for plan, _ in self.plans],
            "searches": [plan.model_dump_json() for plan in self._searches],
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        from pytest_methodgen.session.scheduling import ProjectScheduling

        return ProjectScheduling(config, log) if len(self.plans) > 1 and config.getvalue("dist") == "load" else None

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        """Keep xdist from copying pytest itself into each host's working folder, which may be the user's project."""
        manager = self._config.pluginmanager.getplugin("dsession").nodemanager
        manager.roots = [root for root in manager.roots if root.name not in ("pytest", "_pytest")]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if is_elsewhere(node.gateway.spec):
            plans = [plan.model_dump_json() for plan in self.remote_plans()]
            given = {"remote_plans": plans, "arguments": relative_arguments(self._config)}
        else:
            given = self._for_local_workers | {"arguments": self._config.args}
        node.workerinput["methodgen"] = {**given, "failed": self.failed}
