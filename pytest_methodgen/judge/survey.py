"""Studying the untouched project once: its green tests, how to run them fast, and what they cover."""

import functools
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pytest_methodgen.errors import MethodgenError, ProjectError
from pytest_methodgen.java.jvm import again_if_it_exits
from pytest_methodgen.judge.baseline import ClassKey, GreenClass, Launch, baseline_of
from pytest_methodgen.judge.build_command import BuildRun, run_build
from pytest_methodgen.judge.copies import Copies
from pytest_methodgen.judge.coverage import ClassCoverage, Coverage
from pytest_methodgen.judge.earlier_survey import EarlierSurvey, Survey, earlier_survey
from pytest_methodgen.judge.fast.bytecode import ASM
from pytest_methodgen.judge.fast.isolation import ClassStudy
from pytest_methodgen.judge.fast.launch import launch_of
from pytest_methodgen.judge.fast.ordering import sharing_state, tied_to_earlier
from pytest_methodgen.judge.fast.reads import Reads
from pytest_methodgen.judge.fast.runner import Runner
from pytest_methodgen.judge.fast.testng import special_set_up
from pytest_methodgen.judge.instrumenter import Instrumenter
from pytest_methodgen.judge.junit_xml import in_running_order
from pytest_methodgen.judge.losses import find_losses, left_out_tests
from pytest_methodgen.judge.reference import run_as_the_user
from pytest_methodgen.judge.sandbox import Sandbox
from pytest_methodgen.process.containment import Containment
from pytest_methodgen.process.cores import in_parallel
from pytest_methodgen.project.build import Project
from pytest_methodgen.store.cache import cached
from pytest_methodgen.store.files import code_digest, fingerprint, write_text

_WORKSPACE = re.compile(r"/\S*/workspaces/\d+/copy/[^/\s]+")
LONGEST_SUITE_SECONDS = 3600


def survey_of(project: Project, containment: Containment, timeout: float | None) -> Survey:
    variables = {name: os.environ.get(name) for name in (*containment.pass_env, "TZ")}
    setting = fingerprint(containment.identity, variables, code_digest("judge", "java", "process"))
    path = project.cache / f"survey-{fingerprint(project.fingerprint, setting)}.json"
    marker = project.cache / f"lineage-{fingerprint(project.lineage, setting, code_digest('project'))}"
    seconds = max(timeout or 0, LONGEST_SUITE_SECONDS)
    surveyor = functools.partial(_Surveyor, project, containment, seconds, path.with_suffix(".log"))

    def carry_out() -> Survey:
        if earlier := earlier_survey(project, marker):
            project.progress.say(
                f"The edit cannot reach {len(earlier.untouched)} of {len(earlier.survey.test_classes)} test classes, "
                "which are not run again."
            )
        found = (earlier and earlier.completed(surveyor(earlier).run())) or surveyor().run()
        write_text(marker, path.name)
        return found

    found = cached(path, Survey, carry_out)
    if not found.baseline.used_tests.green:  # the cause may lie outside the project, and be mended by the next run
        path.unlink(missing_ok=True)
    return found


class _Surveyor:
    """A surveyor carries out one survey. `run` is called once, and writes the log even if the survey fails.

    Given an `earlier` survey, it runs only the classes that must be repeated, but gives the coverage of all.
    """

    def __init__(
        self,
        project: Project,
        containment: Containment,
        timeout: float,
        log: Path,
        earlier: EarlierSurvey | None = None,
    ) -> None:
        self._earlier = earlier
        self._timeout = timeout
        self._project = project
        self._containment = containment
        self._log = log
        self._logged: list[str] = []
        self._reasons: list[str] = []
        """Each reason says why something is left to the build tool."""
        self._special_suites: dict[str, str] = {}

    def run(self) -> Survey:
        try:
            return self._run()
        finally:
            write_text(self._log, "\n".join(self._logged))

    def _run(self) -> Survey:
        """Run the whole suite, and then study each class."""
        project = self._project
        project.fetch(ASM)  # No test judges a body without the guard, which needs this.
        with project.progress.step("Running the tests of the untouched project"):
            first = self._build(self._earlier.to_repeat if self._earlier else None)
            first = replace(first, classes=in_running_order(first.classes, first.process.output))
            losses = find_losses(project, self._containment, first, self._build, self._build_as_the_user)
        found = self._study_all(first)
        left_out = left_out_tests(first, found.baseline, losses, project.model.broken)
        account = {
            "left_out": tuple(one.model_copy(update={"cause": _WORKSPACE.sub(".", one.cause)}) for one in left_out),
            "lost_classes": tuple(sorted(losses.classes)),
            "failing_modules": tuple(sorted({failure.module for failure in first.failures})),
            "crashed": first.crashed,
        }
        known = {"test_classes": tuple(result.key for result in first.classes), "files": project.built_files}
        return found.model_copy(update=known | {"baseline": found.baseline.model_copy(update=account)})

    def _study_all(self, first: BuildRun) -> Survey:
        progress = self._project.progress
        baseline = baseline_of([first.classes], first.process.seconds, self._log)
        results = {result.key: result for result in first.classes}
        studies = [ClassStudy(green, results[green.key]) for green in baseline.classes]
        launches, coverage = dict[str, Launch](), Coverage()
        if studies:
            with progress.step("Running each test class on its own, with coverage", "classes"):
                launches = self._launches(first, {study.green.suite for study in studies})
                coverage = self._study([study for study in studies if study.green.suite in launches], launches)
        self._logged += [line for study in studies for line in study.log]
        isolated = {one.green.key: None if one.green.suite in self._special_suites else one.isolated for one in studies}
        runs, needs_whole_suite = [first], False
        if stubborn := [study.green for study in studies if not isolated[study.green.key]]:
            with progress.step("Running again with the build tool what did not run on its own"):
                again = self._build([green.key for green in stubborn])
                needs_whole_suite = bool(_differing(first, again, stubborn))
                runs.append(self._build() if needs_whole_suite else again)
        flaky = {study.green.key: study.flaky for study in studies}
        baseline = baseline_of([run.classes for run in runs], first.process.seconds, self._log, flaky)
        needy = [key for key, kind in isolated.items() if kind and kind.needs_earlier]
        footprints = tied_to_earlier({one.green.key: one.footprint for one in studies}, needy)
        known = {key: {"isolated": kind, "footprint": footprints[key]} for key, kind in isolated.items()}
        fast = {
            "classes": tuple(green.model_copy(update=known[green.key]) for green in baseline.classes),
            "launches": launches,
            "needs_whole_suite": needs_whole_suite,
            "fallback_reasons": tuple(dict.fromkeys(self._reasons)),
            "special_suites": self._special_suites,
        }
        return Survey(baseline=baseline.model_copy(update=fast), coverage=coverage)

    def _build(self, classes: Sequence[ClassKey] | None = None) -> BuildRun:
        """Run the untouched project's tests, and run them once more if a JVM crashed.

        A test that ends its JVM does so again, unlike whatever else may have killed it.
        """
        for _ in range(2):
            with closing(Sandbox(self._project, self._containment)) as sandbox:
                build = self._finished(run_build(sandbox, {}, only=_by_suite(classes), timeout=self._timeout))
            if not build.crashed:
                break
        return build

    def _build_as_the_user(self, classes: Sequence[ClassKey] | None) -> BuildRun:
        return self._finished(run_as_the_user(self._project, self._containment, _by_suite(classes), self._timeout))

    def _finished(self, build: BuildRun) -> BuildRun:
        self._logged.append(build.process.output)
        if build.process.code is None:
            raise ProjectError(
                f"The untouched project's tests did not end within {self._timeout:.0f} s (log: {self._log}). "
                "If one waits for the network, set test_evaluation.allow_network. "
                "If they need longer, raise test_evaluation.timeout_seconds."
            )
        self._project.tool.require_finished(build.process, self._project.cache)
        return build

    def _launches(self, build: BuildRun, suites: set[str]) -> dict[str, Launch]:
        launches = {}
        for suite in (suite for suite in build.suites if suite["suite"] in suites):
            try:
                launches[suite["suite"]] = launch_of(self._project, suite)
            except MethodgenError as error:
                self._fall_back(error)
                continue
            if reason := special_set_up(suite, launches[suite["suite"]]):
                self._special_suites[suite["suite"]] = reason
        return launches

    def _fall_back(self, error: MethodgenError) -> None:
        self._reasons.append(str(error).partition("\n")[0])
        self._logged.append(str(error))

    def _study(self, studies: Sequence[ClassStudy], launches: Mapping[str, Launch]) -> Coverage:
        coverage = Coverage()
        try:
            coverage = again_if_it_exits(lambda: self._measure_coverage(studies, launches))
        except MethodgenError as error:  # every class is then opaque, and runs for every candidate
            self._fall_back(error)
            for study in studies:
                study.probed = study.warm = study.in_order = None
        failed = [study for study in studies if not coverage.probes or study.green_in(study.probed) is None]
        self._observe(failed, launches)
        by_key = {kind.key: kind for kind in coverage.classes}
        by_key |= {study.green.key: own for study in failed if study.green.key in by_key and (own := study.coverage)}
        return coverage.model_copy(update={"classes": tuple(by_key.values())})

    def _measure_coverage(self, studies: Sequence[ClassStudy], launches: Mapping[str, Launch]) -> Coverage:
        project, model = self._project, self._project.model
        outputs = {step.output for step in model.compilations if not step.is_test and step.output.is_dir()}
        folders = sorted(folder for folder in outputs if not outputs.intersection(folder.parents))
        with tempfile.TemporaryDirectory(dir=project.cache) as overlay, closing(Instrumenter(project)) as instrumenter:
            probes = instrumenter.instrument(
                {folder: Path(overlay, folder.relative_to(model.root)) for folder in folders}
            )
            self._observe(studies, launches, Path(overlay), len(probes))
            self._observe_in_order(studies, launches, Path(overlay), len(probes))
            classes: list[ClassCoverage] = self._earlier.coverage(probes) if self._earlier else []
            classes += filter(None, (study.coverage for study in studies))
            lines = {str(folder): instrumenter.lines(folder, [kind.lines for kind in classes]) for folder in folders}
        return Coverage(probes=tuple(probes), classes=tuple(sorted(classes, key=lambda kind: kind.key)), lines=lines)

    def _observe(
        self,
        studies: Sequence[ClassStudy],
        launches: Mapping[str, Launch],
        overlay: Path | None = None,
        probes: int = 0,
    ) -> None:
        archives = Copies(self._project).built_archives
        self._project.progress.expect(len(studies), sum(study.green.seconds for study in studies))

        def work(own: Iterator[ClassStudy]) -> None:
            with (
                closing(Sandbox(self._project, self._containment, overlay)) as sandbox,
                closing(Runner(sandbox, launches, can_watch=True)) as runner,
                closing(Reads(sandbox, archives)) as reads,
            ):
                for study in own:
                    try:
                        launched = study.observe(sandbox, runner, reads, probes)
                    except MethodgenError as error:
                        self._fall_back(error)
                        continue
                    finally:
                        self._project.progress.advance(cost=study.green.seconds)
                    study.probed, study.plain = (launched, None) if overlay else (study.probed, launched)

        in_parallel(work, sorted(studies, key=lambda study: (study.green.suite, -study.green.seconds)))

    def _observe_in_order(
        self, studies: Sequence[ClassStudy], launches: Mapping[str, Launch], overlay: Path, probes: int
    ) -> None:
        """Run the classes that share state as the build does, since they may then run other code than alone."""
        by_key = {study.green.key: study for study in studies}
        shared = [by_key[key] for key in sharing_state({key: one.footprint for key, one in by_key.items()}, launches)]
        if not shared:
            return
        with (
            closing(Sandbox(self._project, self._containment, overlay)) as sandbox,
            closing(Runner(sandbox, launches, can_watch=True)) as runner,
            closing(Reads(sandbox, Copies(self._project).built_archives)) as reads,
        ):
            loaded: Collection[str] = ()
            for study in shared:
                if launches[study.green.suite].forks_per_class:
                    runner.close()
                loaded = study.observe_in_order(runner, reads, probes, sum(one.green.seconds for one in shared), loaded)


def _by_suite(classes: Sequence[ClassKey] | None) -> dict[str, list[str]] | None:
    return {suite: [name for own, name in classes if own == suite] for suite, _ in classes} if classes else None


def _differing(first: BuildRun, again: BuildRun, classes: Sequence[GreenClass]) -> list[GreenClass]:
    """Return those of these classes that have fewer green tests in the second build."""
    both = baseline_of([first.classes, again.classes], 0, Path()).classes
    ran, counts = {result.key for result in again.classes}, {green.key: green.count for green in both}
    return [green for green in classes if green.key not in ran or counts.get(green.key) != green.count]
